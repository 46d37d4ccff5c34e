"""Paths through space, and the tubes around them."""

import numpy as np
from numpy.typing import ArrayLike

from dentalai.geometry import Array, Box, Grid, axes_from
from dentalai.system.deferred import ndimage
from dentalai.volume import Volume

#: Voxels that are out of a tube's reach count as this far outside it.
_FAR_MM = 3.0


def lengths_along(path: Array) -> Array:
    """The distance of each point from the first, along the path."""
    return np.asarray(np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])


def evenly(path: Array, step_mm: float) -> Array:
    """The same path from end to end, with points about that far apart."""
    along = lengths_along(path)
    wanted = np.linspace(0, along[-1], max(round(along[-1] / step_mm), 1) + 1)
    return np.column_stack([np.interp(wanted, along, values) for values in path.T])


def smoothed(path: Array, sigma: float) -> Array:
    """By a Gaussian over its points. Its ends stay where they are."""
    pad = int(4 * sigma) + 1
    padded = np.pad(path, ((pad, pad), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(ndimage.gaussian_filter1d(padded, sigma, axis=0)[pad:-pad])


def tangents(path: Array) -> Array:
    steps = np.gradient(path, axis=0)
    return np.asarray(steps / np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-9))


def tube_depth(grid: Grid, path: Array, radii_mm: ArrayLike, reach_mm: float = 2.0) -> Array:
    """The depth of every voxel inside a round tube along a polyline, which has a radius at each of its points.

    It is exact up to `reach_mm` outside the tube.
    """
    depth = np.full(grid.shape, -_FAR_MM, np.float32)
    radii = np.broadcast_to(radii_mm, len(path)).tolist()
    for a, b, radius_a, radius_b in zip(path, path[1:], radii, radii[1:], strict=False):
        if region := grid.region(Box.bounding([a, b], margin_mm=max(radius_a, radius_b) + reach_mm).corners):
            length = float(np.linalg.norm(b - a))
            x, y, z = grid.crop(region).coordinates(a, axes_from(b - a, (0, 0, 1)) if length else None)
            along = z.clip(0, length)
            radius = radius_a + (radius_b - radius_a) / (length or 1) * along
            np.maximum(depth[region], radius - np.sqrt(x**2 + y**2 + (z - along) ** 2), out=depth[region])
    return depth


def tube_map(path: Array, radii_mm: ArrayLike, voxel_mm: float = 0.4) -> Volume:
    """The tube as a probability map."""
    grid = Grid.covering(Box.bounding(path, margin_mm=float(np.asarray(radii_mm).max()) + 2 * voxel_mm), voxel_mm)
    return Volume((tube_depth(grid, path, radii_mm, voxel_mm) / (2 * voxel_mm) + 0.5).clip(0, 1), grid)
