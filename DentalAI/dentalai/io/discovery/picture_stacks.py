"""Telling a scan that was saved as numbered pictures from a folder of radiographs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.geometry import Array
from dentalai.imaging.resampling import resampled, whole
from dentalai.io.discovery.dicom_headers import Place
from dentalai.io.pictures import read_picture
from dentalai.radiograph import Radiograph

_LEAST_PICTURES = 16
# Neighbouring slices differ by less than this share of what slices do that are a quarter of the stack apart.
_NEIGHBOUR_SHARE = 0.6
# A single section through the front teeth may pass for a periapical, so pictures from all over the run are classified.
_CLASSIFIED, _LEAST_RADIOGRAPHS = 5, 4


def stacks_among(pictures: Iterable[Place]) -> list[list[Place]]:
    """The pictures of each stack.

    Their names differ only in a number, each looks much like the next, and they are not recognised as radiographs.
    """
    numbered = defaultdict(list)
    for place in pictures:
        if parts := re.fullmatch(r"(.*?)(\d+)(\D*)", place.name):
            numbered[str(place.parent), parts[1], parts[3]].append((int(parts[2]), place))
    runs = ([place for _, place in sorted(own, key=lambda pair: pair[0])] for own in numbered.values())
    gradual = (run for run in runs if len(run) >= _LEAST_PICTURES and _changes_gradually(run))
    return [run for run in gradual if not _are_radiographs(run)]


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


def _are_radiographs(run: Sequence[Place]) -> bool:
    """Repeated exposures of one mouth change gradually too, so only what the pictures show tells them from slices."""
    # Only such a run waits for the network.
    from dentalai.models.runtime import Models
    from dentalai.radiographs.classifier import PreparedRadiograph

    models, recognised = Models(device="cpu"), 0
    for index in np.linspace(0, len(run) - 1, _CLASSIFIED).astype(int):
        with suppress(DentalAIError, OSError):  # a scan's first and last slices may be blank
            recognised += PreparedRadiograph(_picture(run[index]), models).classification.view != "other"
    return recognised >= _LEAST_RADIOGRAPHS


def _thumbnail(place: Place) -> tuple[tuple[int, ...], Array]:
    """The picture's size, and a copy so small that it has no noise."""
    pixels = _picture(place).pixels
    return pixels.shape, resampled(pixels, whole(pixels), (32, 32))


def _picture(place: Place) -> Radiograph:
    with place.open("rb") as file:
        return read_picture(file)
