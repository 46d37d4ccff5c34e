"""Scalar fields that phantoms are made of: depth below a surface, and smooth noise."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from dentalai.geometry import Array, Box, Grid, Region
from dentalai.volume import Volume

#: Depths are exact only this close to a surface.
REACH_MM = 3.0


def ellipsoid(grid: Grid, center: ArrayLike, radii: ArrayLike, axes: Array | None = None) -> tuple[Region, Array]:
    """The voxels near an ellipsoid, and their depth inside it in mm (negative outside)."""
    axes = np.eye(3) if axes is None else axes
    radii = np.broadcast_to(radii, 3).astype(np.float32)
    region = grid.region(Box(np.asarray(center), axes, 2 * (radii + REACH_MM)).corners) or (slice(0, 0),) * 3
    squares = grid.crop(region).coordinates(center, axes / radii[:, None]) ** 2 + np.float32(1e-8)
    level = np.sqrt(squares.sum(0))
    slope = np.sqrt(squares[0] / radii[0] ** 2 + squares[1] / radii[1] ** 2 + squares[2] / radii[2] ** 2)
    return region, level * (1 - level) / slope


class Solid:
    """A shape built by adding and carving ellipsoids, kept as the depth of every voxel."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.depth = np.full(grid.shape, -REACH_MM, np.float32)

    def add(self, center: ArrayLike, radii: ArrayLike, axes: Array | None = None) -> None:
        region, depth = ellipsoid(self.grid, center, radii, axes)
        np.maximum(self.depth[region], depth, out=self.depth[region])

    def carve(self, center: ArrayLike, radii: ArrayLike, axes: Array | None = None) -> None:
        region, depth = ellipsoid(self.grid, center, radii, axes)
        self.depth[region] = np.where(depth > -REACH_MM, np.minimum(self.depth[region], -depth), self.depth[region])

    def sweep(self, path: ArrayLike, radii: ArrayLike, *, carve: bool = False) -> None:
        """Add or carve a tube along a polyline; `radii` may be given for each of its points."""
        path = np.asarray(path, float)
        radii = np.broadcast_to(radii, path.shape)
        for a, b, radii_a, radii_b in zip(path, path[1:], radii, radii[1:], strict=False):
            count = int(np.linalg.norm((b - a) / np.minimum(radii_a, radii_b)) * 1.3) + 2
            for t in np.linspace(0, 1, count):
                (self.carve if carve else self.add)(a + t * (b - a), radii_a + t * (radii_b - radii_a))


def joined(a: Array, b: Array, fillet_mm: float) -> Array:
    """The union of two depths, with the crease between them filled."""
    return np.asarray(np.maximum(a, b) + (fillet_mm - np.abs(a - b)).clip(0) ** 2 / (4 * fillet_mm))


def rounded(a: Array, b: Array, radius_mm: float) -> Array:
    """The intersection of two depths, with the edge between them rounded off."""
    return -joined(-a, -b, radius_mm)


def placed(depth: Volume, grid: Grid) -> Array:
    """The depth on another grid. Only the part that they share is resampled."""
    own = np.full(grid.shape, -REACH_MM, np.float32)
    source = depth.grid.region(Box.bounding(grid.corners, margin_mm=2 * depth.grid.spacing.max()).corners)
    if source and depth.array[source].max() > 0.5 - REACH_MM and (region := grid.region(depth.grid.corners)):
        own[region] = depth.resample(grid.crop(region), outside=-REACH_MM).array
    return own


def axis_coordinates(grid: Grid) -> tuple[Array, Array, Array]:
    """The x, y and z of an upright grid, shaped so that they broadcast against each other."""
    z, y, x = (
        start + step * np.arange(n) for start, step, n in zip(grid.origin[::-1], grid.spacing, grid.shape, strict=True)
    )
    return x.astype(np.float32)[None, None], y.astype(np.float32)[None, :, None], z.astype(np.float32)[:, None, None]


def depth_of(mask: Array, voxel_mm: float) -> Array:
    """Signed distance to a mask's surface in mm, positive inside, with the voxel steps smoothed away."""
    inside, outside = ndimage.distance_transform_edt(mask), ndimage.distance_transform_edt(~mask)
    depth = np.where(mask, inside - 0.5, 0.5 - outside).astype(np.float32) * voxel_mm
    return np.asarray(ndimage.gaussian_filter(depth, 0.7))


def smooth_noise(rng: np.random.Generator, grid: Grid, scale_mm: ArrayLike) -> Array:
    """Noise of unit variance whose features are about `scale_mm` wide."""
    bases = []
    for count, step in zip(grid.shape, grid.spacing / np.asarray(scale_mm), strict=True):
        at = np.arange(count) * min(step, 1.5) + rng.random() + 1
        distance = np.minimum(np.abs(at[:, None] - np.arange(int(at[-1]) + 3)), 4)
        basis = np.exp(-1.2 * distance**2)
        bases.append((basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32))
    noise = rng.standard_normal([basis.shape[1] for basis in bases], np.float32)
    for basis in bases:
        noise = np.tensordot(noise, basis, (0, 1))
    return noise


def sheet(depth: Array, thickness_mm: Array | float, edge_mm: float) -> Array:
    """The share of a voxel that a layer on the outside of the surface fills, however thin it is."""
    return np.asarray(cover(depth + thickness_mm, edge_mm) - cover(depth, edge_mm))


def cover(depth: Array, edge_mm: float) -> Array:
    """The share of a voxel `edge_mm` wide that lies below the surface."""
    return np.asarray(np.clip(depth * np.float32(1 / edge_mm) + np.float32(0.5), 0, 1))
