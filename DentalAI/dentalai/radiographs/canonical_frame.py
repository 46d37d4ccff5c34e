"""The standard frame: where the teeth stand once a device's framing and proportions are taken out.

Its origin lies between the central incisors, x runs to the image's right and y down. A unit is about 0.28 mm.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dentalai import teeth
from dentalai.geometry import Array, rectangle_middles

#: The usual length of a unit.
UNIT_MM = 0.28

# The middle (x, y) and height of each tooth type's bounding rectangle: medians of AKUDENTAL's training images.
_TYPICAL = {
    "upper": ((13, -43, 82), (35, -44, 80), (58, -48, 87), (78, -46, 79), (100, -47, 76), (130, -48, 72),
              (163, -54, 70), (189, -67, 60)),
    "lower": ((8, 42, 67), (25, 44, 71), (46, 48, 82), (68, 45, 76), (91, 44, 77), (127, 37, 76), (165, 26, 70),
              (201, 11, 58)),
}  # fmt: skip
#: A primary tooth stands where its successor will, and is this much as tall.
_PRIMARY_SIZE = 0.65


def typical(fdi: int) -> Array:
    """The x and y of the middle of that tooth, and its height."""
    place = np.array(_TYPICAL[teeth.jaw_of(fdi)][teeth.position(fdi) - 1], float)
    place[1:] *= _PRIMARY_SIZE if teeth.is_primary(fdi) else 1
    place[0] *= 1 if teeth.is_left(fdi) else -1
    return place


@dataclass(frozen=True, eq=False)
class CanonicalFrame:
    """A point of the standard frame lies at `origin + point * scale` in the image."""

    origin: Array
    scale: Array

    @classmethod
    def of_teeth(cls, rectangles: Mapping[int, Array], proportions: float = 1.0) -> CanonicalFrame | None:
        """The frame that fits numbered teeth, or None if they are too few or all in one place.

        `proportions` is the height in pixels that a unit is expected to have, over its width.
        """
        places = np.array([typical(fdi) for fdi in rectangles]).reshape(-1, 3)
        if len(places) < 4 or np.ptp(places[:, 0]) < 60:
            return None
        boxes = np.array(list(rectangles.values()), float)
        middles = rectangle_middles(boxes)
        apart = np.subtract.outer(places[:, 0], places[:, 0])
        across = np.median(np.subtract.outer(middles[:, 0], middles[:, 0])[apart > 50] / apart[apart > 50])
        down = np.quantile((boxes[:, 3] - boxes[:, 1]) / places[:, 2], 0.6)
        if across <= 0:
            return None
        # Roots under a bridge are outlined without a crown, so height alone would mislead.
        scale = np.array([across, max(down, 0.85 * proportions * across)])
        return cls(np.median(middles - places[:, :2] * scale, 0), scale)

    def to_image(self, points: Array) -> Array:
        """Points, or a rectangle as (x0, y0, x1, y1)."""
        return np.asarray(self.origin + np.reshape(points, (-1, 2)) * self.scale).reshape(np.shape(points))

    def area_mm2(self, pixels: float) -> float:
        """About, judged by the size of the teeth, so that it needs no calibration."""
        return float(pixels / self.scale.prod() * UNIT_MM**2)

    def from_image(self, points: Array) -> Array:
        return np.asarray((np.reshape(points, (-1, 2)) - self.origin) / self.scale).reshape(np.shape(points))


def reading_area(around_teeth: Array, frame: CanonicalFrame, units: Sequence[float]) -> Array:
    """A rectangle of that many units of the frame, at the height of the bite and around the rectangle of the teeth."""
    middle = np.array([rectangle_middles(around_teeth)[0], frame.to_image(np.array([0, -10.0]))[1]])
    return np.asarray(np.r_[middle - frame.scale * units / 2, middle + frame.scale * units / 2])
