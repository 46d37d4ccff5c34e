"""A tooth's long axis, from its outline."""

import numpy as np

from dentalai.geometry import Array


def long_axis(points: Array, toward_crown: Array) -> tuple[Array, Array]:
    """The crown's end and the root's end of the principal axis of `points`."""
    middle = points.mean(0)
    direction = np.linalg.eigh(np.cov((points - middle).T, bias=True))[1][:, -1]
    direction *= 1 if direction @ toward_crown >= 0 else -1
    along = (points - middle) @ direction
    return middle + along.max() * direction, middle + along.min() * direction
