"""Outlines of teeth, and the label map that they make in a scan's space."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dentalai.geometry import Array, Grid
from dentalai.imaging.masks import Mask
from dentalai.volume import Volume

#: A label map has the scan's own voxels, split or joined by whole factors if they are outside this range.
VOXEL_RANGE_MM = (0.125, 0.5)
#: The tag in which a segment keeps its checksum.
MEASURED_TAG = "DentalAI.Measured"


@dataclass(frozen=True)
class Segment:
    id: str
    fdi: int | None
    #: Above 0.5 inside the segment.
    membership: Volume


@dataclass(frozen=True, eq=False)
class Drawn:
    """A segment as a file or the scene holds it, cropped to its voxels."""

    name: str
    inside: Array
    grid: Grid
    #: Its checksum when it was last measured.
    measured: str = ""

    @property
    def is_edited(self) -> bool:
        return self.measured != checksum(self.inside)

    @property
    def membership(self) -> Volume:
        padded = np.pad(self.inside, 1).astype(np.float32)
        return Volume(padded, Grid(padded.shape, self.grid.points((-1, -1, -1)), self.grid.steps))

    def on_pixels(self, radiograph: Grid) -> Mask:
        """Segment Editor may have put it on another grid."""
        if not (region := radiograph.region(self.grid.corners)):
            return Mask.of(np.zeros((1, 1)))
        own = Volume(self.inside.astype(np.uint8), self.grid).resample(radiograph.crop(region), nearest=True)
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


def label_map(segments: Sequence[Segment], scan: Grid) -> Volume:
    """Segment i as value i + 1, on the part of the scan's lattice that holds them all."""
    finest, coarsest = VOXEL_RANGE_MM
    factors = np.ceil(finest / scan.spacing - 1e-3) / np.ceil(scan.spacing / coarsest - 1e-3)
    shape = tuple(int(n) for n in np.ceil(scan.shape / factors - 1e-6))
    lattice = Grid(shape, scan.points((factors - 1) / 2), scan.steps * factors[:, None])
    region = lattice.region(np.vstack([s.membership.grid.corners for s in segments])) if segments else None
    grid = lattice.crop(region or (slice(0, 1),) * 3)
    labels = np.zeros(grid.shape, np.uint8)
    for value, segment in enumerate(segments, 1):
        if part := grid.region(segment.membership.grid.corners):
            labels[part][segment.membership.resample(grid.crop(part)).array > 0.5] = value
    return Volume(labels, grid)
