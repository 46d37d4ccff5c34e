"""Running a 3D network over a volume of any size, by the overlap-tile strategy of Ronneberger et al. (2015)."""

from collections.abc import Callable
from itertools import product

import numpy as np

from dentalai.geometry import Array

# Each tile gives only its middle. Its margin is context, since a network is least sure at the edge of its input.
_MIDDLE, _MARGIN = 160, 16


def tiled(network: Callable[[Array], Array], image: Array) -> Array:
    """The network's outputs, channels first. Each side of `image` must suit the network."""
    if image.size <= 1.2 * (_MIDDLE + 2 * _MARGIN) ** 3:
        return np.asarray(network(image[None, None])[0])
    outputs = np.empty(0, np.float16)
    for corner in product(*(range(0, side, _MIDDLE) for side in image.shape)):
        tile = tuple(slice(max(first - _MARGIN, 0), first + _MIDDLE + _MARGIN) for first in corner)
        middle = (
            slice(first - own.start, first - own.start + _MIDDLE) for first, own in zip(corner, tile, strict=True)
        )
        (output,) = network(image[tile][None, None])
        if not outputs.size:
            outputs = np.empty((len(output), *image.shape), np.float16)
        outputs[:, *(slice(first, first + _MIDDLE) for first in corner)] = output[:, *middle]
    return outputs
