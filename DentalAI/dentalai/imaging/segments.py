"""A scan's segments, and the label maps that they make. A probability map is above 0.5 inside its segment."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dentalai.geometry import Array, Grid, Region, slabs
from dentalai.imaging.masks import Mask
from dentalai.volume import Volume

#: A label map has the scan's own voxels, split or joined by whole factors if they are outside this range.
VOXEL_RANGE_MM = (0.125, 0.5)
#: The same for each group of segments. The jaws are large, and were outlined at coarser voxels than the teeth.
GROUP_VOXELS_MM = {"segments": VOXEL_RANGE_MM, "anatomy": (0.35, 0.55), "canals": (0.2, 0.4), "pulps": VOXEL_RANGE_MM}
#: A label map has one byte for each voxel.
_MOST_IN_LAYER = 255
#: A segment is resampled in slabs of this size, since a whole jaw in fine voxels would take hundreds of megabytes.
_SLAB_VOXELS = 1_000_000
#: The tag in which a segment keeps its checksum.
MEASURED_TAG = "DentalAI.Measured"


@dataclass(frozen=True, eq=False)
class Drawn:
    """A segment as a file or the scene holds it, cropped to its voxels."""

    name: str
    inside: Array
    grid: Grid
    #: Its checksum when it was last measured.
    measured: str = ""
    #: The value of the code that its file gives it, if any.
    code: str = ""

    @property
    def is_edited(self) -> bool:
        return self.measured != checksum(self.inside)

    @property
    def probability_map(self) -> Volume:
        padded = np.pad(self.inside, 1).astype(np.float32)
        return Volume(padded, Grid(padded.shape, self.grid.points((-1, -1, -1)), self.grid.steps))

    def thinned(self, voxel_mm: float) -> Drawn:
        """With only every so many voxels, which are then up to that far apart."""
        steps = np.maximum(voxel_mm // self.grid.spacing, 1).astype(int)
        inside = self.inside[:: steps[0], :: steps[1], :: steps[2]]
        grid = Grid(inside.shape, self.grid.origin, self.grid.steps * steps[:, None])
        return Drawn(self.name, inside, grid) if inside.any() else self

    def on_pixels(self, radiograph: Grid) -> Mask:
        """Segment Editor may have put it on another grid."""
        if not (region := radiograph.region(self.grid.corners)):
            return Mask.of(np.zeros((1, 1)))
        if (part := radiograph.crop(region)).coincides(self.grid):
            return Mask.of(self.inside[0], region[1].start, region[2].start)
        own = Volume(self.inside.astype(np.uint8), self.grid).resample(part, nearest=True)
        return Mask.of(own.array[0], region[1].start, region[2].start)


def checksum(inside: Array) -> str:
    return str(zlib.crc32(np.packbits(inside).tobytes()))


def cut_out(labels: Volume, wanted: Collection[int] | None = None) -> dict[int, tuple[Array, Grid]]:
    """The voxels of each value, cropped to them, with their grid."""
    # Only the ends of runs can bound a value. They are found ten times faster than scipy's find_objects works.
    flat, columns = labels.array.ravel(), labels.array.shape[2]
    changes, starts = np.flatnonzero(flat[1:] != flat[:-1]), np.arange(0, flat.size, columns)
    ends = np.concatenate([changes, changes + 1, starts, starts + columns - 1])
    ends = ends[flat[ends] > 0]
    ends = ends[np.argsort(flat[ends], kind="stable")]
    values, firsts = np.unique(flat[ends], return_index=True)
    indices = np.column_stack(np.unravel_index(ends, labels.array.shape))
    found = {}
    for value, own in zip(values.tolist(), np.split(indices, firsts[1:]), strict=False):
        if wanted is None or value in wanted:
            region = tuple(map(slice, own.min(0).tolist(), (own.max(0) + 1).tolist()))
            found[value] = labels.array[region] == value, labels.grid.crop(region)
    return found


def surface_points(field: Volume) -> Array:
    """Where a probability map passes 0.5 between neighbouring voxels."""
    values = np.pad(field.array, 1)
    flat, inside, indices = values.ravel(), values.ravel() > 0.5, []
    for axis, stride in enumerate(np.array(values.strides) // values.itemsize):
        first = np.flatnonzero(inside[:-stride] != inside[stride:])
        crossings = np.column_stack(np.unravel_index(first, values.shape)) - 1.0
        crossings[:, axis] += (0.5 - flat[first]) / (flat[first + stride] - flat[first])
        indices.append(crossings)
    return field.grid.points(np.vstack(indices))


def kept_apart(ids: Iterable[str], overlap: Callable[[str, str], object]) -> list[list[str]]:
    """The IDs in layers. Each goes to the first layer that has room, and in which it overlaps no other."""
    layers: list[list[str]] = [[]]
    for one in ids:
        free = (own for own in layers if len(own) < _MOST_IN_LAYER and not any(overlap(one, other) for other in own))
        if (layer := next(free, None)) is None:
            layers.append(layer := [])
        layer.append(one)
    return layers


def in_layers(segments: Mapping[str, Volume], layer_of: Callable[[str], str]) -> list[list[str]]:
    """Segments for which `layer_of` gives the same name exclude each other, and so count as not overlapping."""
    names = {segment_id: layer_of(segment_id) for segment_id in segments}
    return kept_apart(
        segments, lambda a, b: (not names[a] or names[a] != names[b]) and _overlap(segments[a], segments[b])
    )


def _overlap(a: Volume, b: Volume) -> bool:
    if not (region := a.grid.region(b.grid.corners)):
        return False
    return bool(((a.array[region] > 0.5) & (b.resample(a.grid.crop(region)).array > 0.5)).any())


def lattice_around(
    segments: Collection[Volume], scan: Grid, voxel_range_mm: tuple[float, float] = VOXEL_RANGE_MM
) -> Grid:
    """The part of the scan's lattice that holds them all."""
    finest, coarsest = voxel_range_mm
    factors = np.ceil(finest / scan.spacing - 1e-3) / np.ceil(scan.spacing / coarsest - 1e-3)
    shape = tuple(int(n) for n in np.ceil(scan.shape / factors - 1e-6))
    lattice = Grid(shape, scan.points((factors - 1) / 2), scan.steps * factors[:, None])
    region = lattice.region(np.vstack([segment.grid.corners for segment in segments])) if segments else None
    return lattice.crop(region or (slice(0, 1),) * 3)


def label_map(segments: Sequence[Volume], grid: Grid, values: Sequence[int] = ()) -> Volume:
    """Each segment as its value, or else segment i as i + 1. Where they overlap, the later one counts."""
    values = values or range(1, len(segments) + 1)
    labels = np.zeros(grid.shape, np.min_scalar_type(max(values, default=0)))
    for value, segment in zip(values, segments, strict=True):
        if part := grid.region(segment.grid.corners):
            for slab in slabs(part, _SLAB_VOXELS):
                own = grid.crop(slab)
                if region := _reached(segment, own):
                    labels[slab][region][segment.resample(own.crop(region)).array > 0.5] = value
    return Volume(labels, grid)


def _reached(segment: Volume, grid: Grid) -> Region | None:
    """The block of the grid that can be inside the segment. A canal fills little of the box around it."""
    if not (near := segment.grid.region(grid.corners, margin=1)):
        return None
    inside = Volume(segment.array[near], segment.grid.crop(near)).cropped(0.5, margin=1)
    return grid.region(inside.grid.corners) if inside else None
