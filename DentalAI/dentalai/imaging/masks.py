"""Areas of a radiograph. Points are (x, y) in pixels from the top left corner, so a pixel's centre ends in .5."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dentalai.geometry import Array, rectangle_union
from dentalai.imaging.morphology import eroded
from dentalai.system.deferred import ndimage


@dataclass(frozen=True, eq=False)
class Mask:
    """A set of pixels, kept as the boolean block that bounds it."""

    block: Array
    top: int = 0
    left: int = 0

    @classmethod
    def of(cls, inside: Array, top: int = 0, left: int = 0) -> Mask:
        rows, columns = np.flatnonzero(inside.any(1)), np.flatnonzero(inside.any(0))
        if not rows.size:
            return cls(np.zeros((0, 0), bool))
        block = inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].astype(bool)
        return cls(block, top + int(rows[0]), left + int(columns[0]))

    @classmethod
    def decoded(cls, content: Mapping[str, Any]) -> Mask:
        x0, y0, x1, y1 = content["rectangle"]
        runs = content["runs"]
        return cls(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(y1 - y0, x1 - x0), y0, x0)

    def encoded(self) -> dict[str, Any]:
        """Its rectangle, and the lengths of the runs outside and inside it in turn, row by row."""
        changes = np.flatnonzero(np.diff(self.block.ravel(), prepend=False))
        return {
            "rectangle": self.rectangle.tolist(),
            "runs": np.diff(changes, prepend=0, append=self.block.size).tolist(),
        }

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.block))

    @property
    def rectangle(self) -> Array:
        """(x0, y0, x1, y1)."""
        return np.array([self.left, self.top, self.left + self.block.shape[1], self.top + self.block.shape[0]])

    @property
    def slices(self) -> tuple[slice, slice]:
        x0, y0, x1, y1 = self.rectangle.tolist()
        return slice(y0, y1), slice(x0, x1)

    @property
    def points(self) -> Array:
        """The centre of each pixel."""
        rows, columns = np.divmod(np.flatnonzero(self.block), max(self.block.shape[1], 1))
        return np.column_stack([columns + (self.left + 0.5), rows + (self.top + 0.5)])

    def sample(self, count: int = 1500) -> Array:
        """About that many of its points, evenly spread, so that a fine image takes no longer than a coarse one."""
        step = max(int(np.sqrt(self.area / count)), 1)
        cells = np.argwhere(self.block[step // 2 :: step, step // 2 :: step])[:, ::-1] * step + step // 2
        return np.asarray(cells + np.array([self.left, self.top]) + 0.5) if len(cells) else self.points

    @cached_property
    def edge_points(self) -> Array:
        """The centres of the pixels along its edge."""
        inner = eroded(np.pad(self.block, 1))[1:-1, 1:-1]
        return Mask(self.block & ~inner, self.top, self.left).points

    def holds(self, points: Array) -> Array:
        """Whether each point lies in it."""
        cells = np.floor(points - (self.left, self.top)).astype(int)
        inside = ((cells >= 0) & (cells < self.block.shape[::-1])).all(1)
        inside[inside] = self.block[cells[inside, 1], cells[inside, 0]]
        return np.asarray(inside)

    def within(self, rectangle: Array) -> Mask:
        x0, y0, x1, y1 = (rectangle - np.tile((self.left, self.top), 2)).clip(0).tolist()
        return Mask.of(self.block[y0:y1, x0:x1], self.top + y0, self.left + x0)

    def both(self, other: Mask) -> Mask:
        """The pixels that they share."""
        near = self.within(other.rectangle)
        return near.without(near.without(other)) if near.area else near

    def full(self, shape: Sequence[int]) -> Array:
        image = np.zeros(shape, bool)
        image[self.slices] = self.block
        return image

    def shared(self, other: Mask) -> int:
        """How many pixels are in both."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        a, b = self.block[top - self.top :, left - self.left :], other.block[top - other.top :, left - other.left :]
        if not a.size or not b.size:
            return 0
        rows, columns = min(a.shape[0], b.shape[0]), min(a.shape[1], b.shape[1])
        return int(np.count_nonzero(a[:rows, :columns] & b[:rows, :columns]))

    def union(self, other: Mask) -> Mask:
        if not self.area or not other.area:
            return self if self.area else other
        left, top, right, bottom = rectangle_union(np.array([self.rectangle, other.rectangle])).tolist()
        block = np.zeros((bottom - top, right - left), bool)
        for mask in (self, other):
            block[Mask(mask.block, mask.top - top, mask.left - left).slices] |= mask.block
        return Mask(block, top, left)

    def without(self, other: Mask) -> Mask:
        if not (other := other.within(self.rectangle)).area:
            return self
        both = self.union(other)
        both.block[Mask(other.block, other.top - both.top, other.left - both.left).slices] &= ~other.block
        return Mask.of(both.block, both.top, both.left)

    def iou(self, other: Mask) -> float:
        shared = self.shared(other)
        return shared / max(self.area + other.area - shared, 1)

    def pieces(self) -> list[Mask]:
        """Its 4-connected parts, the largest first."""
        if not self.area:
            return []
        labels, count = ndimage.label(self.block)
        if count == 1:
            return [Mask.of(self.block, self.top, self.left)]
        pieces = [
            Mask(labels[rows, columns] == value, self.top + rows.start, self.left + columns.start)
            for value, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
        ]
        return sorted(pieces, key=lambda piece: -piece.area)
