"""What the retouching of labelled panoramics shares: a tooth's own coordinates, and the bone behind it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic
from dentalai.datasets.augmentation.intensity import blurred
from dentalai.datasets.cases import Annotation
from dentalai.geometry import Array
from dentalai.panoramic.channels import RESTORATIONS
from dentalai.radiographs.long_axis import long_axis

#: In units of the frame. An outline that is shorter is of a stump, or of a root under a bridge.
_WHOLE_TOOTH = 55


@dataclass(frozen=True, eq=False)
class Axis:
    """A line from a tooth's tip to its apex."""

    tip: Array
    apex: Array

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.apex - self.tip))

    def along(self, x: Array, y: Array) -> Array:
        """0 at the tip and 1 at the apex."""
        dx, dy = ((self.apex - self.tip) / self.length**2).tolist()
        return np.asarray((x - float(self.tip[0])) * dx + (y - float(self.tip[1])) * dy)

    def across(self, x: Array, y: Array) -> Array:
        """In pixels."""
        dx, dy = ((self.apex - self.tip) / self.length).tolist()
        return np.asarray((x - float(self.tip[0])) * dy - (y - float(self.tip[1])) * dx)

    def points(self, along: Array, across: Array) -> tuple[Array, Array]:
        """Their x and y."""
        (x, y), (dx, dy) = self.tip.tolist(), (self.apex - self.tip).tolist()
        return x + along * dx + across * dy / self.length, y + along * dy - across * dx / self.length


@dataclass(frozen=True, eq=False)
class OutlinedTooth(Axis):
    shape: Annotation

    @classmethod
    def of(cls, shape: Annotation, jaw: teeth.Jaw) -> OutlinedTooth:
        return cls(*long_axis(shape.mask.points[::3], np.array([0, 1 if jaw == "upper" else -1])), shape)

    @classmethod
    def whole(cls, aligned: AlignedPanoramic, fdi: int) -> OutlinedTooth | None:
        """The tooth, if it has erupted and is outlined with its crown."""
        shape = aligned.tooth(fdi)
        if not shape or shape.unerupted or shape.boxed or len(shape.mask.block) < _WHOLE_TOOTH * aligned.frame.scale[1]:
            return None
        return cls.of(shape, teeth.jaw_of(fdi))

    @classmethod
    def sound(cls, aligned: AlignedPanoramic, fdi: int) -> OutlinedTooth | None:
        """The same, if it has no restoration."""
        if (tooth := cls.whole(aligned, fdi)) is None:
            return None
        mask, down = tooth.shape.mask, 1 if teeth.jaw_of(fdi) == "upper" else -1
        reach = replace(mask, top=mask.top + 6 * down)  # a root's outline ends where its bridge begins
        is_restored = any(other.label in RESTORATIONS and other.mask.shared(reach) > 15 for other in aligned.shapes)
        return None if is_restored else tooth

    @property
    def width(self) -> float:
        """Of its crown."""
        x, y = self.shape.mask.points[::2].T
        return float(np.ptp(self.across(x, y)[self.along(x, y) < 0.35])) + 1


def around(pixels: Array, points: Array, margin: float) -> tuple[tuple[slice, slice], Array, Array]:
    """The block of an image that holds the points, and the x and y of its pixels."""
    left, top = (points.min(0) - margin).clip(0).astype(int)
    right, bottom = np.clip(points.max(0) + margin, 0, pixels.shape[::-1]).astype(int)
    x, y = np.meshgrid(np.arange(left, right, dtype=np.float32) + 0.5, np.arange(top, bottom, dtype=np.float32) + 0.5)
    return (slice(top, bottom), slice(left, right)), x, y


def behind(image: Array, known: Array, sigma: float) -> Array:
    """The image as the `known` pixels around each point suggest it."""
    weight = known.astype(np.float32) + 1e-4
    return np.asarray(blurred(image * weight, sigma) / blurred(weight, sigma))
