"""Training samples for the intraoral model. A label is the set of classes that a pixel may have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from dentalai.datasets.aligned_panoramics import number_of
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.augmentation.intensity import blurred, noise, random_intensity, unit_range
from dentalai.datasets.cases import Case
from dentalai.datasets.labels import UNNUMBERED
from dentalai.datasets.training_data import DataSet, TrainingData, required, weighted_draws
from dentalai.geometry import Array, rectangle_middles
from dentalai.imaging.resampling import resampled, standardised, whole
from dentalai.periapical.classes import BACKGROUND, CLASSES, IN_TOOTH
from dentalai.radiographs.canonical_frame import CanonicalFrame

# A film is about this many units of a panoramic's frame across.
_FILM_UNITS = 110


@dataclass(frozen=True, eq=False)
class _Film:
    pixels: Array
    #: For each pixel, a bit for each class that it may have.
    allowed: Array
    #: The rectangles that a view may be taken around.
    places: Array


class _Bits:
    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = classes

    def __call__(self, *names: str) -> int:
        """A class that the model lacks counts as what a data set without it would call it."""
        known = {name if name in self.classes else "tooth" if name in IN_TOOTH else BACKGROUND for name in names}
        return sum(1 << self.classes.index(name) for name in known)


def intraoral_samples(
    rng: np.random.Generator, training_data: TrainingData, *, classes: Sequence[str], size: Sequence[int]
) -> Iterator[Sample]:
    bits = _Bits(classes)
    groups = training_data.prepared("films", lambda case, part: _film(case, part, bits, size[0]))
    for film, part in weighted_draws(rng, required(groups, "labelled radiograph")):
        image, allowed = _view(rng, film, size)
        if part.kind == "panoramic":  # the grain of bone, which a panoramic blurs away
            grain = np.abs(noise(rng, image.shape, rng.uniform(2, 5))) - 0.7
            image -= rng.uniform(0, 0.05) * grain * (allowed & 1) * (3 * image).clip(0, 1)
        if {"pulp", "root_canal_filling"} <= set(classes) and rng.random() < 0.25:
            _fill_a_canal(rng, image, allowed, bits)
        image = random_intensity(rng, image, rng.uniform(0, 0.9))
        yield {"image": standardised(image)[None], "allowed": allowed}


def _film(case: Case, part: DataSet, bits: _Bits, side: int) -> _Film | None:
    film = _from_panoramic(case, bits) if part.kind == "panoramic" else _from_intraoral(case, part.covers, bits)
    if film is None:
        return None
    zoom = np.minimum(1, 1.3 * side / (film.places[0, 2:] - film.places[0, :2]))
    size = np.round(film.pixels.shape[::-1] * zoom).astype(int).tolist()
    allowed = cv2.resize(film.allowed, size, interpolation=cv2.INTER_NEAREST_EXACT)
    pixels = (resampled(film.pixels, whole(film.pixels), size).clip(0, 1) * 255).round().astype(np.uint8)
    return _Film(pixels, allowed, film.places * np.tile(zoom, 2))


def _from_intraoral(case: Case, covers: Sequence[str], bits: _Bits) -> _Film:
    silent = [name for name in CLASSES if covers and name not in covers]
    allowed = np.full(case.pixels.shape, bits(BACKGROUND, *(name for name in silent if name not in IN_TOOTH)), np.int16)
    for name in CLASSES:
        for shape in (shape for shape in case.shapes if shape.label == name):
            also = [other for other in silent if other in IN_TOOTH and name == "tooth"]
            allowed[shape.mask.slices][shape.mask.block] = bits(name, *also)
    return _Film(unit_range(case.pixels), allowed, whole(case.pixels)[None])


def _from_panoramic(case: Case, bits: _Bits) -> _Film | None:
    """Its teeth are outlined whole, so all that is known within one is that the rim of its root is no pulp."""
    frame = CanonicalFrame.of_teeth({fdi: shape.mask.rectangle for shape in case.shapes if (fdi := number_of(shape))})
    if frame is None:
        return None
    allowed = np.full(
        case.pixels.shape, bits(*(name for name in CLASSES if name not in ("tooth", *IN_TOOTH)), BACKGROUND), np.int16
    )
    teeth = [shape.mask for shape in case.shapes if number_of(shape) or shape.label in (UNNUMBERED, "primary")]
    pixels = unit_range(case.pixels)
    for mask in teeth:
        depth = cv2.distanceTransform(np.pad(mask.block, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        inner = depth > 0.6 * depth.max(1, keepdims=True)
        own = pixels[mask.slices]
        bright = own > blurred(own, 4 * frame.scale[0]) + 0.04
        metal = own > 0.85
        codes = (
            bits("tooth")
            | inner * bits("pulp")
            | (bright | metal) * bits("root_canal_filling")
            | metal * bits("crown", "filling")
        )
        allowed[mask.slices][mask.block] = codes[mask.block]
    restored = {
        "filling": bits("filling", "crown", "root_canal_filling"),
        "bridge": bits("crown"),
        "implant": bits("implant", "crown"),
    }
    for shape in (shape for shape in case.shapes if shape.label in restored):
        allowed[shape.mask.slices][shape.mask.block] = restored[shape.label]
    middles, half = rectangle_middles(np.array([mask.rectangle for mask in teeth])), frame.scale * _FILM_UNITS / 2
    middles[:, 1] += 8 * frame.scale[1] * np.sign(middles[:, 1] - frame.origin[1])
    return _Film(pixels, allowed, np.hstack([middles - half * (0.85, 0.9), middles + half * (0.85, 0.9)]))


def _view(rng: np.random.Generator, film: _Film, size: Sequence[int]) -> tuple[Array, Array]:
    place = film.places[rng.integers(len(film.places))]
    sides = (place[2:] - place[:2]) * np.exp(rng.normal(-0.08, 0.1) + rng.normal(0, 0.1, 2))
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.04, 0.25], p=[0.65, 0.35]))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (rng.choice([-1, 1]), 1)
    linear = sides[:, None] * turn / size
    start = rectangle_middles(place) + rng.normal(0, 0.06, 2) * sides - linear @ (np.array(size) - 1) / 2 - 0.5
    matrix, inverse = np.column_stack([linear, start]), cv2.WARP_INVERSE_MAP
    border = int(rng.choice([cv2.BORDER_CONSTANT, cv2.BORDER_REFLECT]))
    image = cv2.warpAffine(
        film.pixels.astype(np.float32) / 255, matrix, tuple(size), flags=inverse | cv2.INTER_CUBIC, borderMode=border
    )
    allowed = cv2.warpAffine(
        film.allowed, matrix, tuple(size), flags=inverse | cv2.INTER_NEAREST, borderMode=border, borderValue=1
    )
    low, high = np.percentile(image[::4, ::4], (1, 99.5))
    return ((image - low) / max(high - low, 0.05)).astype(np.float32), allowed


def _fill_a_canal(rng: np.random.Generator, image: Array, allowed: Array, bits: _Bits) -> None:
    """Root canal fillings are rare in the labels. One looks like a bright pulp, or a line down a tooth's middle."""
    count, labels = cv2.connectedComponents((allowed & bits("pulp") > 0).astype(np.uint8))
    if count > 1:
        canal = labels == rng.choice(labels[labels > 0])
        if (allowed[canal] != bits("pulp")).any():
            depth = cv2.distanceTransform(canal.astype(np.uint8), cv2.DIST_L2, 3)
            crest = cv2.dilate(depth, np.ones((7, 7)))
            canal &= (depth > crest - rng.uniform(1, 2.5)) & (crest < 6)  # the crown is where it is wide
        image += blurred(canal.astype(np.float32), 0.7) * rng.uniform(0.3, 0.8) * (1.15 - image)
        allowed[canal] = bits("root_canal_filling")
