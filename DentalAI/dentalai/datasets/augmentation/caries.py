"""Generating caries in the sound crowns of real teeth."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import special

from dentalai.datasets.augmentation.intensity import blurred, noise
from dentalai.geometry import Array, unit
from dentalai.imaging.masks import Mask
from dentalai.radiographs.long_axis import long_axis

# Lengths are in units of the standard frame.
_CROWN_HEIGHT, _ENAMEL_THICKNESS, _MARGIN = 27.0, 4.0, 6
#: How often each pattern is generated. In gross decay much of the crown is gone.
_PATTERNS = {"proximal": 0.45, "occlusal": 0.22, "cervical": 0.08, "gross": 0.25}
# A crown that is less bright than this over its surroundings, with grey values from 0 to 1, would not show a lesion.
_LEAST_CONTRAST = 0.08


@dataclass(frozen=True, eq=False)
class SoundTooth:
    """An erupted tooth with no lesion and no restoration."""

    outline: Mask
    is_upper: bool
    is_front: bool


def add_lesion(
    rng: np.random.Generator, pixels: Array, tooth: SoundTooth, pixels_per_unit: float
) -> tuple[str, Mask] | None:
    """Darken part of the crown in place, as the loss of mineral does, and return the lesion's type and outline."""
    margin = round(_MARGIN * pixels_per_unit)
    padded = Mask(np.pad(tooth.outline.block, margin), tooth.outline.top - margin, tooth.outline.left - margin)
    if min(padded.top, padded.left) < 0 or (padded.rectangle[2:] > pixels.shape[::-1]).any():
        return None
    patch, inside = pixels[padded.slices], padded.block
    across, depth = _crown_coordinates(inside, tooth.is_upper, pixels_per_unit)
    crown = inside & (depth < _CROWN_HEIGHT)
    surroundings = float(np.quantile(patch[~inside & (depth < _CROWN_HEIGHT)], 0.12))
    if np.median(patch[crown]) - surroundings < _LEAST_CONTRAST:
        return None

    pattern = str(rng.choice(list(_PATTERNS), p=list(_PATTERNS.values())))
    pattern = "proximal" if pattern == "occlusal" and tooth.is_front else pattern
    center, radii, loss = _placement(rng, pattern, half_width=float(across[crown].max()))
    distance = np.hypot((across - center[0]) / radii[0], (depth - center[1]) / radii[1])
    distance += rng.uniform(0.06, 0.2) * noise(rng, patch.shape, 0.7 * min(radii) * pixels_per_unit)
    extent = special.expit((1 - distance) / rng.uniform(0.06, 0.22))
    lost = loss * extent * (1 + 0.1 * noise(rng, patch.shape, 4 * pixels_per_unit))
    if rng.random() < 0.6:  # decay spreads in the dentin, and often leaves a shell of enamel
        below_surface = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 3) / pixels_per_unit
        lost *= 1 - rng.uniform(0.2, 0.7) * (1 - below_surface / _ENAMEL_THICKNESS).clip(0, 1)
    within = blurred(cv2.dilate(inside.astype(np.float32), np.ones((3, 3))), 0.8 * pixels_per_unit)
    # The grain of the image is kept, since only the smooth part of the tooth's brightness is taken away.
    patch -= (lost.clip(0, 1) * within * (blurred(patch, 0.6 * pixels_per_unit) - surroundings).clip(0)).astype("f4")
    lesion = Mask.of(inside & (extent > 0.45), padded.top, padded.left)
    if pattern == "gross":
        pattern = "occlusal" if abs(center[0]) < 6 else "proximal"
    return (pattern, lesion) if lesion.area else None


def _crown_coordinates(inside: Array, is_upper: bool, pixels_per_unit: float) -> tuple[Array, Array]:
    """For each pixel, how far it lies to the side of the crown's middle, and from the biting edge."""
    places = np.moveaxis(np.indices(inside.shape)[::-1], 0, -1) / pixels_per_unit
    toward_bite = np.array([0, 1.0 if is_upper else -1.0])
    axis = unit(np.subtract(*long_axis(places[inside], toward_bite)))
    axis = axis if axis @ toward_bite > 0.7 else toward_bite
    depth, across = (places[inside] @ axis).max() - places @ axis, places @ (axis[::-1] * (1, -1))
    crown = across[inside & (depth < _CROWN_HEIGHT)]
    return across - (crown.min() + crown.max()) / 2, depth


def _placement(rng: np.random.Generator, pattern: str, half_width: float) -> tuple[Array, Array, float]:
    """A lesion's centre and radii, across the crown and along it, and the share of the brightness that it takes."""
    side, size = float(rng.choice([-1, 1])), rng.random() ** 1.5
    if pattern == "proximal":
        center = (side * (half_width - rng.uniform(1, 4)), rng.uniform(11, 22))
        radii, loss = (4 + size * 0.7 * half_width, 4 + size * 6), rng.uniform(0.35, 0.8)
    elif pattern == "cervical":  # only deep ones, since a faint shadow at the neck is the normal cervical burnout
        center = (side * (half_width - rng.uniform(2, 5)), rng.uniform(24, 31))
        radii, loss = (6 + size * 0.5 * half_width, 4 + size * 4), rng.uniform(0.65, 0.95)
    elif pattern == "occlusal":
        center = (rng.uniform(-0.45, 0.45) * half_width, rng.uniform(8, 14))
        radii, loss = (4 + size * 0.55 * half_width, 4.5 + size * 6), rng.uniform(0.35, 0.65)
    else:
        center = (rng.uniform(-0.9, 0.9) * half_width, rng.uniform(4, 15))
        radii, loss = (rng.uniform(0.7, 1.4) * half_width, rng.uniform(12, 21)), rng.uniform(0.55, 1.0)
    return np.array(center), np.array(radii) * np.exp(rng.normal(0, 0.12, 2)), float(loss)
