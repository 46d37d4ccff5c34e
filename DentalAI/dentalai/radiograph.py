"""A dental radiograph as it is meant to be seen."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dentalai.geometry import Array, Grid, unit

_LUMA = np.array([299, 587, 114])
#: For an image that lies across each of the L, P and S axes, the directions of a view's right and its bottom.
_SCREENS = np.array([[[0, 1, 0], [0, 0, -1]], [[1, 0, 0], [0, 0, -1]], [[1, 0, 0], [0, 1, 0]]])


class Turn(NamedTuple):
    """Exchange rows and columns, then reverse the order of either."""

    transpose: bool = False
    rows: bool = False
    columns: bool = False

    @property
    def undone(self) -> Turn:
        return Turn(True, self.columns, self.rows) if self.transpose else self


TURNS = tuple(Turn(*choice) for choice in product((False, True), repeat=3))


def turn_onto_screen(row: Array, column: Array) -> Turn:
    """What brings pixels into the order in which a view shows them, from where a row and a column run in LPS."""
    right, down = _SCREENS[np.abs(np.cross(row, column)).argmax()]
    row, column = unit(row), unit(column)
    transpose = abs(row @ down) > abs(row @ right)
    column, row = (row, column) if transpose else (column, row)
    return Turn(bool(transpose), rows=bool(column @ down < 0), columns=bool(row @ right < 0))


class StatedRegion(NamedTuple):
    """What a file states that an intraoral image shows."""

    #: FDI numbers.
    places: tuple[int, ...]
    #: The image's middle, as shares of the picture's width and height, and whether it was mounted with others.
    middle: tuple[float, float] = (0.5, 0.5)
    is_mounted: bool = False

    def turned(self, turn: Turn) -> StatedRegion:
        x, y = self.middle[:: -1 if turn.transpose else 1]
        return self._replace(middle=(1 - x if turn.columns else x, 1 - y if turn.rows else y))


@dataclass(frozen=True, eq=False)
class Radiograph:
    """Grey `pixels` with the top row first, and the patient's right on the left. Dense things are bright."""

    pixels: Array
    #: Where the pixels lie, as a volume of one slice.
    grid: Grid
    #: Whether the grid's units are true millimetres. Otherwise only the pixels' proportions count.
    calibrated: bool = False
    regions: tuple[StatedRegion, ...] = ()

    @classmethod
    def of(cls, pixels: Array, spacing: ArrayLike = 1.0, *, calibrated: bool = False) -> Radiograph:
        """From (rows, columns) or (rows, columns, channels), and the pixels' width and height."""
        width, height = np.broadcast_to(spacing, 2)
        steps = np.array([[0, 0, 1], [0, height, 0], [width, 0, 0]], float)
        return cls(grey(pixels), Grid((1, *pixels.shape[:2]), np.zeros(3), steps), calibrated)

    @property
    def spacing(self) -> Array:
        """A pixel's width and height."""
        return self.grid.spacing[:0:-1]

    def turned(self, turn: Turn) -> Radiograph:
        """With the pixels in another order, each at the same place in space."""
        if not any(turn):
            return self
        pixels, origin, steps = self.pixels, self.grid.origin, self.grid.steps.copy()
        if turn.transpose:
            pixels, steps = pixels.T, steps[[0, 2, 1]]
        for axis in np.flatnonzero(turn[1:]).tolist():
            pixels, origin = np.flip(pixels, axis), origin + (pixels.shape[axis] - 1) * steps[axis + 1]
            steps[axis + 1] *= -1
        steps[0] *= (-1) ** sum(turn)
        grid, regions = Grid((1, *pixels.shape), origin, steps), tuple(one.turned(turn) for one in self.regions)
        return Radiograph(np.ascontiguousarray(pixels), grid, self.calibrated, regions)


def to_space(grid: Grid, points: ArrayLike) -> Array:
    """(x, y) in pixels from a radiograph's top left corner as LPS points."""
    x, y = np.moveaxis(np.asarray(points, float) - 0.5, -1, 0)
    return grid.points(np.stack([0 * x, y, x], -1))


def from_space(grid: Grid, points: ArrayLike) -> Array:
    return np.asarray(grid.indices(points)[..., :0:-1] + 0.5)


def grey(pixels: Array) -> Array:
    """The luminance of a colour image. An alpha channel is ignored."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3 or all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2)):
        return np.ascontiguousarray(pixels[..., 0])
    return np.asarray(sum(pixels[..., i] * np.float32(weight / 1000) for i, weight in enumerate(_LUMA)))


def invert(values: Array) -> None:
    """Exchange dark and bright, in place and within the same range."""
    lowest = np.nanmin(values)
    np.subtract(np.nanmax(values), values, out=values)  # an integer that wraps around here wraps back below
    values += lowest
