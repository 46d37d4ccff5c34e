"""An array placed in patient space."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from dentalai.geometry import Array, Box, Grid, slabs
from dentalai.system.deferred import ndimage, sitk

#: A volume with more voxels is never copied whole for resampling.
_LARGE = 2**26
_SLAB = 16
#: So many voxels stay in the processor's cache while they are worked on.
_CACHED_VOXELS = 400_000


@dataclass(frozen=True, eq=False)
class Volume:
    """A scan or a map: an array of slices, rows and columns, and the grid that places it in LPS millimetres."""

    array: Array
    grid: Grid

    @classmethod
    def from_itk(cls, image: sitk.Image) -> Volume:
        steps = (np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()).T[::-1]
        return cls(array_of(image), Grid(image.GetSize()[::-1], np.array(image.GetOrigin()), steps))

    def to_itk(self) -> sitk.Image:
        return self._placed(sitk.GetImageFromArray(self.array, isVector=self.array.ndim == 4))

    def _placed(self, image: sitk.Image) -> sitk.Image:
        origin, spacing, direction = _itk_geometry(self.grid)
        image.SetOrigin(origin)
        image.SetSpacing(spacing)
        image.SetDirection(direction)
        return image

    @cached_property
    def _image(self) -> sitk.Image:
        return self.to_itk()

    def _image_under(self, grid: Grid) -> sitk.Image:
        """An image that holds every voxel that resampling on `grid` reads."""
        if self.array.size <= _LARGE or "_image" in vars(self):
            return self._image
        margin = self.grid.steps.sum(0)
        region = self.grid.region(np.vstack([grid.corners - margin, grid.corners + margin])) or (slice(0, 1),) * 3
        part = Volume(self.array[region], self.grid.crop(region))
        image = sitk.Image(part.array.shape[::-1], sitk.GetImageFromArray(part.array[:1, :1, :1]).GetPixelID())
        array_of(image)[:] = part.array
        return part._placed(image)

    def resample(self, grid: Grid, *, outside: float = 0, nearest: bool = False) -> Volume:
        """The values on another grid: linear and as float32, or else the nearest voxel's."""
        to_indices = grid.steps @ np.linalg.inv(self.grid.steps)
        if not nearest and np.abs(to_indices - np.diag(scales := np.diag(to_indices))).max() < 1e-9:
            return Volume(_axis_by_axis(self.array, self.grid.indices(grid.origin), scales, grid.shape, outside), grid)
        source = self._image_under(grid)
        image = sitk.Resample(
            source,
            grid.shape[::-1],
            sitk.Transform(),
            sitk.sitkNearestNeighbor if nearest else sitk.sitkLinear,
            *_itk_geometry(grid),
            float(outside),
            source.GetPixelID() if nearest else sitk.sitkFloat32,
        )
        return Volume(array_of(image), grid)

    def at(self, points: Array) -> Array:
        """The values at points, linear between voxels, and 0 outside."""
        indices = np.moveaxis(self.grid.indices(points), -1, 0)
        return np.asarray(ndimage.map_coordinates(self.array, indices, np.float32, order=1))

    def cropped(self, level: float, margin: int = 2) -> Volume | None:
        """To what is above `level`, with a margin of voxels so that it resamples smoothly. None if nothing is."""
        inside = self.array > level
        plan = np.asarray(inside.any(0))
        occupied = [np.flatnonzero(own) for own in (inside.any((1, 2)), plan.any(1), plan.any(0))]
        if not len(occupied[0]):
            return None
        region = tuple(
            slice(max(int(own[0]) - margin, 0), min(int(own[-1]) + 1 + margin, side))
            for own, side in zip(occupied, inside.shape, strict=True)
        )
        return Volume(self.array[region].copy(), self.grid.crop(region))

    def around(self, box: Box, voxel_mm: float) -> Volume:
        """The part that is needed to resample `box` at `voxel_mm` without aliasing."""
        region = self.grid.region(Box(box.center, box.axes, box.size + 10).corners)
        return (Volume(self.array[region], self.grid.crop(region)) if region else self).shrunk(voxel_mm)

    def shrunk(self, voxel_mm: float) -> Volume:
        """The means of the largest blocks of voxels that are about `voxel_mm` wide or less."""
        factors = np.clip((voxel_mm / self.grid.spacing + 0.25).astype(int), 1, self.grid.shape)
        if (factors == 1).all():
            return self
        grid = self.grid.binned(factors)
        # The means are made in an image, or resampling them would take a copy.
        image = sitk.Image([int(side) for side in grid.shape[::-1]], sitk.sitkFloat32)
        means = Volume(array_of(image), grid)
        vars(means)["_image"] = means._placed(image)
        block_means(self.array[*map(slice, grid.shape * factors)], factors.tolist(), means.array)
        return means


def block_means(array: Array, factors: Sequence[int], out: Array | None = None) -> Array:
    """As float32, for an array of any dimension. The last block along an axis may be smaller."""
    counts = [np.bincount(np.arange(side) // factor) for side, factor in zip(array.shape, factors, strict=True)]
    out = np.empty([len(own) for own in counts], np.float32) if out is None else out
    sizes = np.ix_(*(own.astype(np.float32) for own in counts))
    in_plane = math.prod(sizes[1:])
    for planes, *_ in slabs(tuple(slice(0, side) for side in out.shape), _CACHED_VOXELS // math.prod(factors)):
        sums = array[planes.start * factors[0] : planes.stop * factors[0]]
        for axis, factor in enumerate(factors):  # adding whole strides is twice as fast as summing over a short axis
            first, *others = (sums[*[slice(None)] * axis, start::factor] for start in range(factor))
            sums = first.astype(np.float32)
            for other in others:
                sums[*map(slice, other.shape)] += other
        np.divide(sums, sizes[0][planes] * in_plane, out=out[planes])
    return out


def _axis_by_axis(array: Array, first: Array, scales: Array, shape: tuple[int, ...], outside: float) -> Array:
    """Linear interpolation between grids whose axes are parallel. It gives what ITK does, five times as fast."""
    indices = [start + scale * np.arange(count) for start, scale, count in zip(first, scales, shape, strict=True)]
    inside = [
        np.flatnonzero((own >= -0.5) & (own < side - 0.5)) for own, side in zip(indices, array.shape, strict=True)
    ]
    values = np.full(shape, outside, np.float32)
    if not all(own.size for own in inside):
        return values
    places = [own[kept].clip(0, side - 1) for own, kept, side in zip(indices, inside, array.shape, strict=True)]
    rows, columns = (slice(int(own.min()), int(np.ceil(own.max())) + 1) for own in places[1:])
    target = values[tuple(slice(own[0], own[-1] + 1) for own in inside)]
    for start in range(0, len(target), _SLAB):  # a slab at a time, which stays in the processor's cache
        heights = places[0][start : start + _SLAB]
        slab = array[int(heights.min()) : int(np.ceil(heights.max())) + 1, rows, columns].astype(np.float32)
        for axis, own in ((2, places[2]), (1, places[1]), (0, heights)):
            own = own - int(own.min())
            low, high = slab.take(own.astype(int), axis), slab.take(np.ceil(own).astype(int), axis)
            high -= low
            high *= (own % 1).astype(np.float32).reshape(-1, *[1] * (2 - axis))
            slab = np.add(low, high, out=low)
        target[start : start + _SLAB] = slab
    return values


def array_of(image: sitk.Image) -> Array:
    """The image's own voxels, which the array keeps alive. A copy would double the memory that a large scan takes."""
    interface = sitk.GetArrayViewFromImage(image).__array_interface__
    return np.asarray(
        SimpleNamespace(image=image, __array_interface__={**interface, "data": (interface["data"][0], False)})
    )


def _itk_geometry(grid: Grid) -> tuple[list[float], list[float], list[float]]:
    direction = (grid.steps / grid.spacing[:, None])[::-1].T.round(14)  # ITK cannot invert tiny entries
    return grid.origin.tolist(), grid.spacing[::-1].tolist(), direction.ravel().tolist()
