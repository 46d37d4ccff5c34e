"""What ties a result to the image that it was made from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from dentalai.geometry import Array, Grid

_SAMPLES = 256
# The places are a low-discrepancy sequence with these steps (Roberts, 2018), so no random generator can change them.
_STEPS = np.array([0.8191725134, 0.6710436067, 0.5497004779])
# Decoders differ by a grey level or two of 255. Two exposures, even of one patient, differ by more at many places.
_SAME_LEVELS, _SAME_SHARE = 2, 0.97
# With fewer different values than this, their order would not tell one image from another.
_LEAST_VALUES = 32


@dataclass(frozen=True, eq=False)
class Signature:
    """An image's grid, and its grey values at a few scattered voxels. No picture can be made of them."""

    grid: Grid
    #: From 0 to 255, so that they do not depend on a file's slope and intercept.
    samples: bytes

    @classmethod
    def of(cls, array: Array, grid: Grid) -> Signature:
        """A radiograph is a volume of one slice."""
        return cls(grid, _levels(array, _places(grid)).tobytes())

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Signature:
        grid = Grid(tuple(content["shape"]), np.array(content["origin"], float), np.array(content["steps"], float))
        return cls(grid, bytes.fromhex(content["samples"]))

    def to_dict(self) -> dict[str, Any]:
        origin, steps = self.grid.origin.round(9).tolist(), self.grid.steps.round(9).tolist()
        return {"shape": list(self.grid.shape), "origin": origin, "steps": steps, "samples": self.samples.hex()}

    def matches(self, array: Array, grid: Grid) -> bool:
        """Whether that image has the same values at the same places in space, in whatever order it stores them.

        They may follow another grey curve, since not every reader applies a DICOM file's VOI table.
        """
        indices = grid.indices(self.grid.points(_places(self.grid))).round().astype(int)
        if (indices < 0).any() or (indices >= array.shape).any():
            return False
        own, values = np.frombuffer(self.samples, np.uint8).astype(int), array[tuple(indices.T)]
        candidates = [_levels(array, indices)]
        if min(len(np.unique(own)), len(np.unique(values))) >= _LEAST_VALUES:
            ranks = np.lexsort((own, values)).argsort()
            candidates.append(np.sort(own)[ranks])
        return any((np.abs(levels - own) <= _SAME_LEVELS).mean() >= _SAME_SHARE for levels in candidates)

    def matches_voxels(self, array: Array) -> bool:
        """Whether that is the image's own array, wherever it lies now."""
        return array.shape == self.grid.shape and self.matches(array, self.grid)


def _places(grid: Grid) -> Array:
    """Indices in the middle of the image, clear of any padding around the field of view."""
    shares = 0.2 + 0.6 * (np.outer(np.arange(_SAMPLES), _STEPS) % 1)
    return np.asarray((shares * grid.shape).astype(int))


def _levels(array: Array, indices: Array) -> Array:
    values = array[tuple(indices.T)].astype(float)
    finite = np.isfinite(values)
    low, high = (values[finite].min(), values[finite].max()) if finite.any() else (0, 0)
    return np.asarray(np.where(finite, 255 * (values - low) / ((high - low) or 1), 0).round(), np.uint8)
