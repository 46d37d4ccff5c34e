"""Draws a fixed orthodontic appliance into a labelled panoramic."""

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic
from dentalai.datasets.augmentation.intensity import blurred
from dentalai.datasets.augmentation.retouching import OutlinedTooth
from dentalai.datasets.cases import Annotation
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask

#: Shapes are drawn this many times larger, which gives them smooth edges.
_FINE = 3


def with_braces(rng: np.random.Generator, aligned: AlignedPanoramic) -> AlignedPanoramic:
    """Brackets on a wire in one jaw or both, or else a retainer behind the front teeth."""
    metal = np.zeros(np.multiply(aligned.pixels.shape, _FINE), np.uint8)
    unit, is_retainer = float(aligned.frame.scale.mean()), rng.random() < 0.15
    last, height = 3 if is_retainer else rng.choice([5, 6, 6, 7]), rng.uniform(0.15, 0.22)
    size, wings = rng.uniform((4, 3.5), (6.5, 6)) * unit, rng.random() < 0.7
    for jaw in (teeth.JAWS, teeth.JAWS, teeth.JAWS[:1], teeth.JAWS[1:])[rng.integers(4)]:
        row = {fdi: OutlinedTooth.whole(aligned, fdi) for fdi in teeth.ARCH[jaw] if teeth.position(fdi) <= last}
        middles = {fdi: own.tip + height * (own.apex - own.tip) for fdi, own in row.items() if own}
        if len(middles) < 4:
            continue
        wire = np.array(list(middles.values()))
        wire[:, 1] = np.polyval(np.polyfit(wire[:, 0], wire[:, 1], min(4, len(wire) - 2)), wire[:, 0])
        cv2.polylines(metal, [_fine(wire)], False, int(rng.integers(110, 256)), round(rng.uniform(1, 2) * unit * _FINE))
        for fdi, middle in zip(middles if not is_retainer else (), wire, strict=False):
            own = size * (0.75 if jaw == "lower" and teeth.position(fdi) < 3 else 1, 1)
            _draw_bracket(rng, metal, middle, own, wings=wings, is_molar=teeth.position(fdi) > 5)
    shadow = cv2.resize(metal, aligned.pixels.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    opacity = blurred(shadow, rng.uniform(0.4, 1)) * rng.uniform(0.5, 1)
    pixels = aligned.pixels + opacity * (1.08 - aligned.pixels)
    appliance = Annotation("orthodontic_device", Mask.of(shadow > 0.25))
    return AlignedPanoramic(pixels.clip(0, 1), [*aligned.shapes, appliance], aligned.frame) if shadow.any() else aligned


def _draw_bracket(
    rng: np.random.Generator, metal: Array, middle: Array, half: Array, *, wings: bool, is_molar: bool
) -> None:
    """A molar has a tube, or a band all around it."""

    def box(center: Array, reach: Array, value: int) -> None:
        cv2.fillConvexPoly(metal, _fine(center + reach * [(-1, -1), (1, -1), (1, 1), (-1, 1)]), value)

    half = half * rng.uniform(0.85, 1.15, 2)
    if is_molar:
        if rng.random() < 0.4:
            box(middle, half * (3.4, 1.4), int(rng.integers(90, 230)))
        box(middle, half * (1.4, 0.6), 255)
    elif wings:
        box(middle, half * (1, 0.8), int(rng.integers(80, 220)))
        for side in (-0.65, 0.65):
            box(middle + half * (side, 0), half * (0.33, 1.1), 255)
    else:
        box(middle, half, 255)


def _fine(points: Array) -> Array:
    return np.asarray(points * _FINE).round().astype(np.int32)
