"""Sorting DICOM files into volumes and radiographs, from their headers alone."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import pydicom

from dentalai.io.discovery.zip_member import Member

#: A file on a disk or in a ZIP.
Place = Path | Member

#: Fewer images than this are scouts or radiographs.
_LEAST_SLICES = 8
_EMPTY_ELEMENT, _MOST_EMPTY_ELEMENTS = bytes(8), 1000
_RADIOGRAPHIC, _NOT_IMAGES = ("CR", "DX", "IO", "PX", "RG"), ("RTDOSE", "SEG", "XC")
_CT_CLASS = b"1.2.840.10008.5.1.4.1.1.2\0"
_IMAGE_CLASSES = (
    _CT_CLASS,
    b"1.2.840.10008.5.1.4.1.1.2.1",
    b"1.2.840.10008.5.1.4.1.1.1.",
    b"1.2.840.10008.5.1.4.1.1.13",
)
_NUMBERS = ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
_TAGS = [*_NUMBERS, "SeriesInstanceUID", "SeriesNumber", "Modality", "ImageType", "SamplesPerPixel"]
_TAGS += ["NumberOfFrames", "Rows", "Columns"]


class Header(NamedTuple):
    place: Place
    series: str = ""
    series_number: str = ""
    modality: str = ""
    #: Frames, rows and columns. Empty for a file that is damaged.
    shape: tuple[int, ...] = ()
    #: Each is empty if it is not stated.
    position: tuple[float, ...] = ()
    orientation: tuple[float, ...] = ()
    spacing: tuple[float, ...] = ()
    is_colour: bool = False


class _StoppingAtZeros:
    """A file for pydicom, which would take minutes to read a zero-filled one as empty elements of eight bytes."""

    def __init__(self, file: IO[bytes]) -> None:
        self.seek, self.tell, self._read, self._empty_elements = file.seek, file.tell, file.read, 0

    def read(self, size: int = -1) -> bytes:
        data = self._read(size)
        if size == len(_EMPTY_ELEMENT):
            self._empty_elements = self._empty_elements + 1 if data == _EMPTY_ELEMENT else 0
            if self._empty_elements > _MOST_EMPTY_ELEMENTS:
                raise ValueError("it is filled with zeros")
        return data


@contextmanager
def discreetly() -> Iterator[None]:
    """Pydicom and highdicom quote a value that breaks a rule, and it may be a patient's name."""
    disabled, pydicom.config.logger.disabled = pydicom.config.logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        pydicom.config.logger.disabled = disabled


def read_header(place: Place) -> Header | None:
    """None for what is no DICOM image, and for a scout."""
    with place.open("rb") as file:
        start = file.read(512)
        if start[128:132] != b"DICM" and start[:2] not in (b"\x02\0", b"\x08\0"):
            return None
        file.seek(0)
        try:
            return _parsed(place, cast(IO[bytes], _StoppingAtZeros(file)))
        except Exception:  # pydicom raises many kinds for a damaged file
            is_image = any(name in start for name in _IMAGE_CLASSES) or not any(start[132:])
            return Header(place, modality="CT" if _CT_CLASS in start else "") if is_image else None


def _parsed(place: Place, file: IO[bytes]) -> Header | None:
    dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True, specific_tags=list(_TAGS))
    shape = (int(dataset.get("NumberOfFrames") or 1), int(dataset.Rows), int(dataset.Columns))
    modality = str(dataset.get("Modality", ""))
    if modality in _NOT_IMAGES or (modality == "CT" and "LOCALIZER" in (dataset.get("ImageType") or "")):
        return None
    position, orientation, spacing = (_numbers(dataset, name) for name in _NUMBERS)
    series, number = str(dataset.get("SeriesInstanceUID", "")), str(dataset.get("SeriesNumber") or "")
    return Header(
        place, series, number, modality, shape, position, orientation, spacing, dataset.get("SamplesPerPixel") == 3
    )


def _numbers(dataset: Any, name: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, dataset.get_item(name).value.strip(b"\0 ").split(b"\\")))
    except (AttributeError, ValueError):
        return ()


def sorted_out(headers: Iterable[Header]) -> tuple[list[list[Header]], list[Header]]:
    """The files of each volume, and all the others. A damaged slice counts to each volume beside it."""
    groups: dict[object, list[Header]] = defaultdict(list)
    volumes, others = [], []
    for header in headers:
        if header.shape[:1] == (1,) and not header.is_colour:
            groups[header.series, header.shape, tuple(round(part, 2) for part in header.orientation)].append(header)
        elif header.shape and not header.is_colour and _is_volume([header]):
            volumes.append([header])
        else:
            others.append(header)
    for group in (copy for series in groups.values() for copy in _copies(series)):
        if _is_volume(group):
            volumes.append(group)
        else:
            others += [header for header in group if not (header.modality == "CT" and header.position)]
    beside = defaultdict(list)
    for volume in volumes:
        for folder in {str(header.place.parent) for header in volume if header.shape[0] == 1}:
            beside[folder].append(volume)
    for header in [header for header in others if not header.shape and header.modality == "CT"]:
        for volume in beside[str(header.place.parent)]:
            volume.append(header)
    return volumes, [h for h in others if h.shape or h.modality != "CT" or not beside[str(h.place.parent)]]


def _is_volume(group: list[Header]) -> bool:
    """Some scanners call their slices radiographs, and a set of intraoral images may be one series."""
    count, first = len(group) * group[0].shape[0], group[0]
    placed = len({header.position for header in group}) > 1 or first.shape[0] > 32
    return count >= _LEAST_SLICES and (placed or first.modality not in _RADIOGRAPHIC)


def _copies(group: list[Header]) -> list[list[Header]]:
    """A series may be spread over several folders, or lie whole in each of them."""
    folders = defaultdict(list)
    for header in group:
        folders[str(header.place.parent)].append(header)
    places = [{header.position for header in own} for own in folders.values()]
    repeats = sum(map(len, places)) - len(set().union(*places))
    return list(folders.values()) if repeats >= _LEAST_SLICES else [group]
