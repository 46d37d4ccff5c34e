"""Growing and shrinking boolean arrays of any dimension. SciPy's functions for that take ten times as long."""

import numpy as np

from dentalai.geometry import Array


def dilated(mask: Array) -> Array:
    """By one cell along each axis."""
    grown = mask.copy()
    for axis in range(mask.ndim):
        source, target = np.moveaxis(mask, axis, 0), np.moveaxis(grown, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return grown


def eroded(mask: Array) -> Array:
    """By one cell along each axis. What lies beyond the array counts as inside."""
    return ~dilated(~mask)
