"""A tooth's long axis, size and box, from its voxels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentalai import teeth
from dentalai.cbct import arch
from dentalai.geometry import Array, Box, angle_deg, axes_from, unit
from dentalai.imaging.head_frame import HeadFrame


@dataclass(frozen=True, eq=False)
class ToothMorphometry:
    #: The voxels' centres in head coordinates.
    points: Array
    voxel_mm: float
    jaw: teeth.Jaw

    @property
    def volume_mm3(self) -> float:
        return len(self.points) * self.voxel_mm**3

    @cached_property
    def center(self) -> Array:
        return np.asarray(self.points.mean(0))

    @cached_property
    def _longest(self) -> Array | None:
        if self.volume_mm3 < 80:
            return None
        spreads, directions = np.linalg.eigh(np.cov(self.points.T))
        return directions[:, -1] if spreads[-1] >= 1.4 * spreads[-2] else None

    @property
    def has_axis(self) -> bool:
        """A stump or germ that is no longer than it is wide has none."""
        return self._longest is not None

    @cached_property
    def axis(self) -> Array:
        """From crown to apex. A tooth without an axis of its own is taken to be upright."""
        rootward = arch.rootward(self.jaw)
        if (axis := self._longest) is None:
            return rootward
        # A tooth that lies on its side tapers toward its apex.
        sign = axis @ rootward if abs(axis @ rootward) > 0.35 else np.mean(((self.points - self.center) @ axis) ** 3)
        return np.asarray(axis if sign >= 0 else -axis)

    @cached_property
    def along(self) -> Array:
        """Each voxel's distance from the cusp tip, along the axis."""
        along = self.points @ self.axis
        return np.asarray(along - along.min())

    @cached_property
    def crown(self) -> Array:
        return np.asarray(self.points[self.along < 6].mean(0))

    @property
    def length_mm(self) -> float:
        return float(self.along.max() + self.voxel_mm / 2)

    @property
    def tilt_deg(self) -> float:
        return angle_deg(self.axis, arch.rootward(self.jaw))

    def box(self, frame: HeadFrame) -> Box:
        """In LPS, with its second axis as near as can be to the direction of the cheek."""
        angle = float(arch.bearing(self.center))
        outward = unit([np.sin(angle), -max(np.cos(angle), 0.2), 0])
        box = Box.bounding(self.points, axes_from(self.axis, outward), self.voxel_mm)
        return Box(frame.from_head(box.center), box.axes @ frame.axes, box.size)
