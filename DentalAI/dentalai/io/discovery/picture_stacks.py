"""Telling a scan that was saved as numbered pictures from a folder of radiographs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.geometry import Array
from dentalai.imaging.resampling import resampled, whole
from dentalai.io.discovery.dicom_headers import Place
from dentalai.io.pictures import read_picture

_LEAST_PICTURES = 16
# Neighbouring slices differ by less than this share of what slices do that are a quarter of the stack apart.
_NEIGHBOUR_SHARE = 0.6


def stacks_among(pictures: Iterable[Place]) -> list[list[Place]]:
    """The pictures of each stack: their names differ only in a number, and each looks much like the next."""
    numbered = defaultdict(list)
    for place in pictures:
        if parts := re.fullmatch(r"(.*?)(\d+)(\D*)", place.name):
            numbered[str(place.parent), parts[1], parts[3]].append((int(parts[2]), place))
    runs = ([place for _, place in sorted(own, key=lambda pair: pair[0])] for own in numbered.values())
    return [run for run in runs if len(run) >= _LEAST_PICTURES and _changes_gradually(run)]


def _changes_gradually(run: Sequence[Place]) -> bool:
    middle, quarter = len(run) // 2, len(run) // 4
    try:
        size, center = _thumbnail(run[middle])

        def difference(offset: int) -> float:
            own_size, own = _thumbnail(run[middle + offset])
            return float(np.abs(own - center).mean()) if own_size == size else np.nan

        return all(difference(side) < _NEIGHBOUR_SHARE * difference(side * quarter) for side in (1, -1))
    except (DentalAIError, OSError):  # it is reported when it is read
        return False


def _thumbnail(place: Place) -> tuple[tuple[int, ...], Array]:
    """The picture's size, and a copy so small that it has no noise."""
    with place.open("rb") as file:
        pixels = read_picture(file).pixels
    return pixels.shape, resampled(pixels, whole(pixels), (32, 32))
