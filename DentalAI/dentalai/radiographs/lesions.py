"""From a network's map of lesions to single, scored ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above

#: The most sensitive setting.
LEAST_THRESHOLD = 0.1


class Blob(NamedTuple):
    #: The upper quartile of the network's probability within it.
    probability: float
    #: In the image's pixels, and in the map's cells.
    mask: Mask
    cells: Mask


def blobs(probabilities: Array, area: Array, shape: Sequence[int], level: float) -> Iterator[Blob]:
    """Where a map of that `area` of an image is above `level`. A faint one is outlined at half its peak."""
    for around in Mask.of(probabilities > LEAST_THRESHOLD / 2).pieces():
        values = np.where(around.block, probabilities[around.slices], 0)
        own_level = min(level, float(values.max()) / 2)
        for cells in Mask.of(values > own_level, around.top, around.left).pieces():
            probability = float(np.quantile(probabilities[cells.slices][cells.block], 0.75))
            if probability >= LEAST_THRESHOLD:
                field = np.where(cells.full(probabilities.shape) | (probabilities <= own_level), probabilities, 0)
                if (mask := mask_above(field.astype(np.float32), own_level, area, shape)).area:
                    yield Blob(probability, mask, cells)
