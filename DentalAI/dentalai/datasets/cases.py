"""Labelled images."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from dentalai import teeth
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above, resampled
from dentalai.imaging.segments import Drawn
from dentalai.volume import Volume


@dataclass(frozen=True, eq=False)
class Annotation:
    label: str
    mask: Mask
    unerupted: bool = False
    #: Whether the mask is only the rectangle around the instance.
    boxed: bool = False
    #: Whether its set labels only some of the teeth.
    is_one_of_some: bool = False


@dataclass(frozen=True, eq=False)
class Case:
    """A radiograph."""

    name: str
    pixels: Array
    shapes: list[Annotation] = field(default_factory=list)
    #: The size of a pixel, if it is known.
    pixel_mm: float = 0

    @property
    def names(self) -> list[str]:
        return [shape.label for shape in self.shapes]

    def reframed(self, rectangle: Array, size: Sequence[int]) -> Case:
        """That part of the image at that size, with its shapes."""
        zoom = np.tile(size / (rectangle[2:] - rectangle[:2]), 2)

        def moved(mask: Mask) -> Mask:
            block = (mask.rectangle + np.array([-8, -8, 8, 8]) - np.tile(rectangle[:2], 2)) * zoom
            return mask_above(np.pad(mask.block, 8), 0.5, block, size[::-1])

        shapes = [replace(shape, mask=mask) for shape in self.shapes if (mask := moved(shape.mask)).area]
        return Case(self.name, resampled(self.pixels, rectangle, size), shapes)


@dataclass(frozen=True, eq=False)
class ScanCase:
    name: str
    scan: Volume
    #: The value i + 1 is the instance that `names[i]` labels.
    labels: Volume
    names: list[str]
    #: For a segmentation of structures, which may overlap, in place of `labels`. Each is named as its label.
    structures: list[Drawn] | None = None
    #: 1 in the pulps and 0 elsewhere, if they are labelled.
    pulps: Volume | None = None

    @property
    def numbers(self) -> Volume:
        """The FDI number in each voxel, else 0."""
        table = np.array([0, *(teeth.parse(name) or 0 for name in self.names)], np.uint8)
        return Volume(table[self.labels.array], self.labels.grid)

    def transformed(self, matrix: Array) -> ScanCase:
        scan, labels = (Volume(part.array, part.grid.transformed(matrix)) for part in (self.scan, self.labels))
        pulps = self.pulps and Volume(self.pulps.array, self.pulps.grid.transformed(matrix))
        return replace(self, scan=scan, labels=labels, pulps=pulps)


def with_unerupted(case: Case, names: Sequence[str]) -> Case:
    """With the teeth that `names` gives as `IMAGE:FDI` flagged as unerupted."""
    shapes = [replace(s, unerupted=True) if f"{case.name}:{s.label}" in names else s for s in case.shapes]
    return replace(case, shapes=shapes)
