"""Grids and boxes in patient space. Points are LPS millimetres; arrays are indexed [k, j, i]."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Region = tuple[slice, ...]

_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


def unit(vector: ArrayLike) -> Array:
    vector = np.asarray(vector, float)
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12))


def rotation(x_deg: float = 0, y_deg: float = 0, z_deg: float = 0) -> Array:
    """The matrix that turns a column vector about x, then y, then z."""
    (cx, cy, cz), (sx, sy, sz) = (f(np.radians([x_deg, y_deg, z_deg])) for f in (np.cos, np.sin))
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    return np.asarray(about_z @ about_y @ about_x)


def axes_from(z: ArrayLike, near_y: ArrayLike) -> Array:
    """Right-handed unit axes, one a row, whose third is `z` and whose second is closest to `near_y`."""
    z = unit(z)
    x = np.cross(np.asarray(near_y, float), z)
    x = unit(x if np.linalg.norm(x) > 1e-6 else np.cross(np.eye(3)[np.argmin(np.abs(z))], z))
    return np.array([x, np.cross(z, x), z])


def angle_deg(a: ArrayLike, b: ArrayLike) -> float:
    return float(np.degrees(np.arccos(np.clip(unit(a) @ unit(b), -1, 1))))


@dataclass(frozen=True, eq=False)
class Grid:
    """Where an array's voxels lie: voxel `index` is at `origin + index @ steps`."""

    shape: tuple[int, ...]
    origin: Array
    steps: Array

    @classmethod
    def around(cls, center: ArrayLike, shape: Iterable[int], voxel_mm: ArrayLike, axes: Array | None = None) -> Grid:
        """A grid whose i, j and k run along the rows of `axes`. `shape` and `voxel_mm` are in array order."""
        shape = tuple(int(n) for n in shape)
        steps = (np.eye(3) if axes is None else axes)[::-1] * np.broadcast_to(voxel_mm, 3)[:, None]
        return cls(shape, np.asarray(center, float) - (np.array(shape) - 1) / 2 @ steps, steps)

    @classmethod
    def covering(cls, box: Box, voxel_mm: ArrayLike, multiple: int = 1) -> Grid:
        """The smallest grid along the box's axes that covers it, each side a multiple of `multiple` voxels."""
        shape = np.ceil(box.size[::-1] / np.asarray(voxel_mm) / multiple - 1e-6).clip(1) * multiple
        return cls.around(box.center, shape, voxel_mm, box.axes)

    @property
    def spacing(self) -> Array:
        return np.asarray(np.linalg.norm(self.steps, axis=1))

    @property
    def voxel_mm3(self) -> float:
        return float(abs(np.linalg.det(self.steps)))

    @property
    def center(self) -> Array:
        return self.points((np.array(self.shape) - 1) / 2)

    @property
    def corners(self) -> Array:
        return np.asarray(self.center + (_CUBE * self.shape) @ self.steps)

    @property
    def whole(self) -> Region:
        return tuple(slice(0, side) for side in self.shape)

    def points(self, indices: ArrayLike) -> Array:
        return np.asarray(self.origin + np.asarray(indices) @ self.steps)

    def indices(self, points: ArrayLike) -> Array:
        return np.asarray((np.asarray(points) - self.origin) @ np.linalg.inv(self.steps))

    def holds(self, point: ArrayLike) -> bool:
        indices = self.indices(point)
        return bool(((indices > -0.5) & (indices < np.array(self.shape) - 0.5)).all())

    def coincides(self, other: Grid) -> bool:
        """Whether they have the same voxels in the same order, to within a hundredth of one."""
        return self.shape == other.shape and np.allclose(
            self.indices(other.corners), self.indices(self.corners), 0, 0.01
        )

    def region(self, points: ArrayLike, margin: int = 0) -> Region | None:
        """The block of voxels that bounds `points`, and that many around it. None if it lies outside the grid."""
        indices = self.indices(points)
        low = np.maximum(np.ceil(indices.min(0)) - margin, 0).astype(int)
        high = np.minimum(np.floor(indices.max(0)) + 1 + margin, self.shape).astype(int)
        return tuple(map(slice, low.tolist(), high.tolist())) if (high > low).all() else None

    def crop(self, region: Region) -> Grid:
        return Grid(tuple(s.stop - s.start for s in region), self.points([s.start for s in region]), self.steps)

    def binned(self, factors: ArrayLike) -> Grid:
        """The grid of blocks of `factors` voxels; what is left over at the far ends is dropped."""
        factors = np.broadcast_to(factors, 3)
        shape = tuple(int(n) for n in np.array(self.shape) // factors)
        return Grid(shape, self.points((factors - 1) / 2), self.steps * factors[:, None])

    def transformed(self, matrix: Array) -> Grid:
        """This grid moved by a 4x4 matrix."""
        return Grid(self.shape, matrix[:3, :3] @ self.origin + matrix[:3, 3], self.steps @ matrix[:3, :3].T)

    def coordinates(self, origin: ArrayLike = 0.0, axes: Array | None = None) -> Array:
        """Every voxel's `axes @ (point - origin)`, with shape (len(axes), *shape)."""
        axes = np.eye(3) if axes is None else axes
        start = (axes @ (self.origin - np.asarray(origin))).astype(np.float32)[:, None, None, None]
        k, j, i = (
            np.outer(axes @ step, np.arange(n)).astype(np.float32)
            for step, n in zip(self.steps, self.shape, strict=True)
        )
        return np.asarray(start + k[:, :, None, None] + j[:, None, :, None] + i[:, None, None, :])


@dataclass(frozen=True, eq=False)
class Box:
    """A box with three unit `axes`, one a row, and the full edge length along each."""

    center: Array
    axes: Array
    size: Array

    @classmethod
    def bounding(cls, points: ArrayLike, axes: Array | None = None, margin_mm: ArrayLike = 0.0) -> Box:
        axes = np.eye(3) if axes is None else axes
        local = axes @ np.asarray(points).T
        low, high = local.min(1), local.max(1)
        return cls((low + high) / 2 @ axes, axes, high - low + 2 * np.asarray(margin_mm))

    @property
    def corners(self) -> Array:
        return np.asarray(self.center + (_CUBE * self.size) @ self.axes)

    def contains(self, points: ArrayLike) -> Array:
        return np.asarray((np.abs((np.asarray(points) - self.center) @ self.axes.T) <= self.size / 2 + 1e-9).all(-1))

    def transformed(self, matrix: Array) -> Box:
        """This box moved by a 4x4 matrix; under a shear, the upright box that bounds the result."""
        linear = matrix[:3, :3]
        axes = axes_from(linear @ self.axes[2], linear @ self.axes[1])
        return Box.bounding(self.corners @ linear.T + matrix[:3, 3], axes)


def slabs(region: Region, most_voxels: int) -> Iterator[Region]:
    """The block in parts of whole planes. Each has up to that many voxels, or else one plane."""
    heights, *plane = region
    step = max(most_voxels // math.prod(span.stop - span.start for span in plane), 1)
    for first in range(heights.start, heights.stop, step):
        yield slice(first, min(first + step, heights.stop)), *plane


def rectangle_middles(rectangles: Array) -> Array:
    return np.asarray((rectangles[..., :2] + rectangles[..., 2:]) / 2)


def rectangle_union(rectangles: Array) -> Array:
    return np.asarray(np.r_[rectangles[:, :2].min(0), rectangles[:, 2:].max(0)])


def rectangle_iou(a: Array, b: Array) -> Array:
    """Intersection over union of every pair of (x0, y0, x1, y1) rectangles, with shape (len(a), len(b))."""
    shared = (np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])).clip(0).prod(-1)
    area_a, area_b = ((r[:, 2:] - r[:, :2]).prod(-1) for r in (a, b))
    return np.asarray(shared / np.maximum(area_a[:, None] + area_b - shared, 1e-9))
