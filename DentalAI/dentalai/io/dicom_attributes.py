"""Reading DICOM attributes from wherever the standard lets them stand, and as devices really write them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dentalai.system.deferred import pydicom

FUNCTIONAL_GROUPS = ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence")
#: The parts of a functional group that place a frame, and those that map its grey values.
GEOMETRY = ("PlanePositionSequence", "PlaneOrientationSequence", "PixelMeasuresSequence")
GREY_SCALE = ("PixelValueTransformationSequence", "FrameVOILUTSequence")
#: The attributes that place a frame, and those that space frames, each with its count of numbers.
PLANE = {"ImagePositionPatient": 3, "ImageOrientationPatient": 6, "PixelSpacing": 2}
STEPS = {"SpacingBetweenSlices": 1, "SliceThickness": 1}


def holders_of(dataset: pydicom.Dataset, frame: int, macros: Sequence[str]) -> list[pydicom.Dataset]:
    """Where a frame's attributes may stand, in order of precedence: its own group, the shared one, and the file."""
    own, shared = (dataset.get(keyword) or [] for keyword in FUNCTIONAL_GROUPS)
    groups = [*own[frame : frame + 1], *shared[:1]]
    return [*(item for group in groups for macro in macros for item in group.get(macro) or []), dataset]


def raw_text(holder: pydicom.Dataset, keyword: str) -> str:
    """A value as the file has it, with a backslash between its parts. Pydicom's checked values take far longer."""
    element = holder.get_item(pydicom.datadict.tag_for_keyword(keyword) or 0)
    if element is None or element.value is None:
        return ""
    if isinstance(element.value, bytes):
        return element.value.decode("latin-1").strip("\0 ")
    return (
        "\\".join(map(str, element.value))
        if isinstance(element.value, pydicom.multival.MultiValue)
        else str(element.value)
    )


def decimals(holders: Sequence[pydicom.Dataset], keyword: str, count: int) -> tuple[float, ...]:
    """The first `count` numbers of the first holder that states them, or else none.

    Devices that follow their computer's language write commas, as the decimal point or between the numbers.
    """
    for text in (raw_text(holder, keyword) for holder in holders):
        parts = text.split("," if "\\" not in text and text.count(",") == count - 1 > 0 else "\\")
        with suppress(ValueError):
            numbers = tuple(float(part.replace(",", ".")) for part in parts[:count])
            if len(numbers) == count and all(map(math.isfinite, numbers)):
                return numbers
    return ()


def conforming_headers(paths: Sequence[Path]) -> list[pydicom.Dataset]:
    """The headers of one image's files as strict libraries need them: with decimal points, and of one series."""
    datasets: list[pydicom.Dataset] = [pydicom.dcmread(path, stop_before_pixels=True, force=True) for path in paths]
    for dataset in datasets:
        dataset.SeriesInstanceUID = datasets[0].get("SeriesInstanceUID", "")
        frames = range(len(dataset.get("PerFrameFunctionalGroupsSequence") or [None]))
        for holder in (holder for frame in frames for holder in holders_of(dataset, frame, GEOMETRY)):
            for keyword, count in {**PLANE, **STEPS, "ImagerPixelSpacing": 2}.items():
                if "," in raw_text(holder, keyword):
                    holder.add_new(keyword, "DS", list(decimals([holder], keyword, count)))
    return datasets
