"""Sections across a mandibular canal, stacked so that it runs straight through them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai.geometry import Array, Grid
from dentalai.imaging.tubes import evenly, smoothed, tangents

# The sections follow only the broad sweep of the canal, and go on past its ends to find the foramina.
_SMOOTHING_MM, _BEYOND_MM = 5.0, 9.0


def section_axes(along: Array, *, left: bool, head_left: Array) -> Array:
    """Toward the cheek, upward, and `along` the canal toward the ramus. A right canal then looks like a left one."""
    side = 1 if left else -1
    along = along / np.linalg.norm(along, axis=-1, keepdims=True)
    buccal = side * (head_left - along * (along @ head_left)[..., None])
    buccal /= np.linalg.norm(buccal, axis=-1, keepdims=True)
    return np.stack([buccal, side * np.cross(buccal, along), along], -2)


@dataclass(frozen=True, eq=False)
class Straightened:
    """The stack. Its own coordinates are millimetres from the middle of the first section."""

    centers: Array
    axes: Array
    grid: Grid

    @classmethod
    def along(
        cls, path: Array, voxel_mm: float, sides: tuple[int, int], multiple: int, *, left: bool, head_left: Array
    ) -> Straightened:
        """`path` starts at the front, and its points are a millimetre apart."""
        # The mental canal turns out to the cheek, and must not take the sections with it.
        trimmed = path[4:] if len(path) > 20 else path
        course = smoothed(trimmed, _SMOOTHING_MM)
        first, last = tangents(course)[[0, -1]]
        front_mm = _BEYOND_MM + len(path) - len(trimmed)
        centers = evenly(np.vstack([course[0] - front_mm * first, course, course[-1] + _BEYOND_MM * last]), voxel_mm)
        centers = np.pad(centers, ((0, -len(centers) % multiple), (0, 0)), "reflect", reflect_type="odd")
        grid = Grid.around((0, 0, (len(centers) - 1) / 2 * voxel_mm), (len(centers), *sides), voxel_mm)
        return cls(centers, section_axes(tangents(smoothed(centers, 4)), left=left, head_left=head_left), grid)

    def indices_in(self, scan: Grid) -> Array:
        """Where each voxel of the stack lies in a scan, with shape (3, *grid.shape)."""
        x, y = (
            own[0].astype(np.float32)
            for own in self.grid.crop((slice(0, 1), *map(slice, (0, 0), self.grid.shape[1:]))).coordinates()[:2]
        )
        middle = scan.indices(self.centers).T.astype(np.float32)[..., None, None]
        buccal, upward, _ = (
            (self.axes @ np.linalg.inv(scan.steps)).transpose(1, 2, 0).astype(np.float32)[..., None, None]
        )
        return np.asarray(middle + x * buccal + y * upward)

    def to_patient(self, points: Array) -> Array:
        at = points[:, 2] / self.grid.spacing[0]
        center, buccal, upward = (
            np.column_stack([ndimage.map_coordinates(values, [at], order=1, mode="nearest") for values in own.T])
            for own in (self.centers, self.axes[:, 0], self.axes[:, 1])
        )
        return np.asarray(center + points[:, :1] * buccal + points[:, 1:2] * upward)
