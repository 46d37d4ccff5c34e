"""Running a 3D network over a volume of any size, by the overlap-tile strategy of Ronneberger et al. (2015)."""

from collections.abc import Callable
from itertools import product

import numpy as np

from dentalai.geometry import Array

# Each tile gives only its middle. Its margin is context, since a network is least sure at the edge of its input.
_MIDDLE, _MARGIN = (64, 224, 224), 16
#: A network takes about 100 bytes for each voxel.
_MOST_VOXELS = 4_400_000
#: The outputs for a larger image are kept in half precision, which saves memory and is slower to compute with.
_HALVED_VOXELS = 6_000_000


def tiled(network: Callable[[Array], Array], image: Array) -> Array:
    """The network's outputs, channels first. Each side of `image` must suit the network."""
    if image.size <= _MOST_VOXELS:
        return np.asarray(network(image[None, None])[0])
    outputs = np.empty(0, np.float32)
    for corner in product(*(range(0, side, step) for side, step in zip(image.shape, _MIDDLE, strict=True))):
        own = [slice(first, first + step) for first, step in zip(corner, _MIDDLE, strict=True)]
        tile = tuple(slice(max(span.start - _MARGIN, 0), span.stop + _MARGIN) for span in own)
        middle = (slice(a.start - b.start, a.stop - b.start) for a, b in zip(own, tile, strict=True))
        output = network(image[tile][None, None])[0][:, *middle]
        if not outputs.size:
            outputs = np.empty((len(output), *image.shape), np.float16 if image.size > _HALVED_VOXELS else np.float32)
        outputs[:, *own] = output
        del output  # before the next is made
    return outputs
