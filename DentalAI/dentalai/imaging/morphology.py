"""Growing and shrinking boolean arrays of any dimension. SciPy's functions for that take ten times as long."""

import numpy as np

from dentalai.geometry import Array


def dilated(mask: Array, *, diagonally: bool = False) -> Array:
    """By one cell along each axis, and perhaps toward the corners too."""
    grown = mask.copy()
    for axis in range(mask.ndim):
        source, target = np.moveaxis(grown.copy() if diagonally else mask, axis, 0), np.moveaxis(grown, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return grown


def eroded(mask: Array, *, diagonally: bool = False) -> Array:
    """In the same way. What lies beyond the array counts as inside."""
    return ~dilated(~mask, diagonally=diagonally)
