"""Patches of panoramics, and of crops of single teeth, for the models that look for small things."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from dentalai.datasets.aligned_panoramics import number_of, with_marks_applied
from dentalai.datasets.augmentation import intensity
from dentalai.datasets.cases import Case
from dentalai.datasets.labels import UNNUMBERED
from dentalai.datasets.training_data import DataSet
from dentalai.geometry import Array, rectangle_union
from dentalai.imaging.resampling import whole
from dentalai.radiographs.canonical_frame import UNIT_MM, CanonicalFrame, reading_area

# The mean and deviation of the area of the teeth in a usual panoramic, for crops that do not show all of it.
USUAL_GREY = (0.48, 0.17)


def in_reading_area(
    case: Case, part: DataSet, units: Sequence[float], size: Sequence[int]
) -> tuple[Case, CanonicalFrame] | None:
    """The case as the model reads it, in 8 bits, and its frame there. None if too few teeth tell where that lies."""
    pixels_per_unit = np.divide(size, units)
    if part.pixel_mm:
        frame, area = CanonicalFrame(np.zeros(2), np.full(2, UNIT_MM / part.pixel_mm)), whole(case.pixels)
        size = np.maximum(area[2:] / frame.scale * pixels_per_unit, 2).round().astype(int).tolist()
        pixels = case.pixels / np.float32(255 if case.pixels.dtype == np.uint8 else case.pixels.max())
    else:
        fitted = CanonicalFrame.of_teeth(
            {fdi: shape.mask.rectangle for shape in case.shapes if (fdi := number_of(shape))}
        )
        if fitted is None:
            return None
        outlines = [shape.mask.rectangle for shape in case.shapes if number_of(shape) or shape.label == UNNUMBERED]
        frame, pixels = fitted, intensity.unit_range(case.pixels)
        area = reading_area(rectangle_union(np.array(outlines)), frame, units)
    case = Case(case.name, pixels, with_marks_applied(case.shapes)).reframed(area, size)
    pixels = np.nan_to_num(case.pixels, nan=float(np.nanmean(case.pixels))).clip(0, 1)
    return (
        replace(case, pixels=(pixels * 255).round().astype(np.uint8)),
        CanonicalFrame((frame.origin - area[:2]) / frame.scale * pixels_per_unit, pixels_per_unit),
    )


def patch_points(
    rng: np.random.Generator,
    center: Array,
    patch: Sequence[int],
    size: Sequence[int],
    *,
    is_crop: bool,
    off_center: float = 0.28,
) -> tuple[Array, Array]:
    """The view's x and y at each pixel of a patch."""
    across, down = np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 - side / 2 for side in patch))
    is_whole = np.array_equal(patch, size) and not is_crop
    center = np.array(size) / 2 if is_whole else center + rng.uniform(-off_center, off_center, 2) * patch
    # Upper and lower teeth look alike, so a patch may be turned over.
    flips = rng.choice([-1, 1], 2)
    turn = rng.normal(0, 0.03 if is_whole else 0.2)
    zoom = np.exp(rng.normal(0, 0.08 if is_whole else 0.14) + rng.normal(0, 0.08, 2)) * flips
    x = center[0] + zoom[0] * (across * np.cos(turn) - down * np.sin(turn))
    y = center[1] + zoom[1] * (across * np.sin(turn) + down * np.cos(turn))
    x, y = ((axis + rng.uniform(0, 2) * intensity.noise(rng, axis.shape, 32) - 0.5).astype("f4") for axis in (x, y))
    return x, y


def patch_image(rng: np.random.Generator, pixels: Array, x: Array, y: Array, *, is_crop: bool) -> Array:
    is_equalised = rng.random() < 0.4
    if is_equalised:
        pixels = intensity.locally_equalised(rng, pixels, (1, 1) if is_crop else (8, 4))
    if not is_crop and rng.random() < 0.2:
        pixels = intensity.washed_out(rng, pixels)
    mean, deviation = float(pixels[::4, ::4].mean()), float(pixels[::4, ::4].std())
    if is_crop and not is_equalised:
        mean, deviation = USUAL_GREY
    image: Array = cv2.remap(pixels, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.3:
        image = intensity.edge_enhanced(rng, image)
    image = intensity.random_intensity(rng, image, rng.uniform(0, 0.9))
    if rng.random() < 0.5:
        image = intensity.degraded(rng, image)
    image = (image - mean) / max(deviation, 0.02) * np.exp(rng.normal(0, 0.15)) + rng.normal(0, 0.2)
    return np.asarray(image.clip(-4, 4), np.float32)
