"""What a DICOM file's header says of its image."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from dentalai.io.dicom_attributes import FUNCTIONAL_GROUPS, GEOMETRY, PLANE, STEPS, decimals, holders_of, raw_text
from dentalai.io.discovery.file_types import START_BYTES, is_dicom
from dentalai.io.discovery.zip_member import Member
from dentalai.system.deferred import pydicom

#: A file on a disk or in a ZIP.
Place = Path | Member

_EMPTY_ELEMENT, _MOST_EMPTY_ELEMENTS = bytes(8), 1000
_NOT_IMAGES = ("RTDOSE", "SEG", "XC")
_CT_CLASS = b"1.2.840.10008.5.1.4.1.1.2\0"
_IMAGE_CLASSES = (
    _CT_CLASS,
    b"1.2.840.10008.5.1.4.1.1.2.1",
    b"1.2.840.10008.5.1.4.1.1.1.",
    b"1.2.840.10008.5.1.4.1.1.13",
)
_PATIENT = ("PatientID", "PatientName")
_KEYWORDS = [*PLANE, *STEPS, *_PATIENT, *FUNCTIONAL_GROUPS, "SliceLocation", "NumberOfFrames", "Rows", "Columns"]
_KEYWORDS += ["SeriesInstanceUID", "ConcatenationUID", "SeriesNumber", "Modality", "ImageType", "SamplesPerPixel"]
#: All that says how a slice's stored bytes become grey values, and what says so in ways that are not compared.
_CODING = ["Rows", "Columns", "SamplesPerPixel", "PhotometricInterpretation", "BitsAllocated", "BitsStored"]
_CODING += ["PixelRepresentation", "NumberOfFrames", "RescaleSlope", "RescaleIntercept", "PresentationLUTShape"]
_OWN_CODING = ["ModalityLUTSequence", "ExtendedOffsetTable", *FUNCTIONAL_GROUPS]


@cache
def _tags(*keywords: str) -> list[Any]:
    return list(map(pydicom.tag.Tag, keywords))


class Plane(NamedTuple):
    """Where a frame lies. Each part is empty if it is not stated."""

    position: tuple[float, ...] = ()
    orientation: tuple[float, ...] = ()
    spacing: tuple[float, ...] = ()


class Header(NamedTuple):
    place: Place
    series: str = ""
    series_number: str = ""
    #: What the parts of a multi-frame image share, if it is divided among several files.
    concatenation: str = ""
    #: Equal for the files of one patient, within this process. It tells nothing of them.
    patient: int = 0
    modality: str = ""
    is_scout: bool = False
    is_colour: bool = False
    #: Frames, rows and columns. Empty for a file that is damaged.
    shape: tuple[int, ...] = ()
    #: One for each frame, or one for all.
    planes: tuple[Plane, ...] = (Plane(),)
    #: The stated distance between slices, or else their thickness, or else 0.
    slice_step: float = 0.0
    slice_location: tuple[float, ...] = ()
    #: Equal for files whose pixels are decoded alike, within this process. 0 for a file that is like no other.
    coding: int = 0
    #: Where in the file its Pixel Data element starts.
    pixels_at: int = 0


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
    """None for what is no DICOM image."""
    with place.open("rb") as file:
        if not is_dicom(start := file.read(START_BYTES)):
            return None
        file.seek(0)
        try:
            return _parsed(place, cast(IO[bytes], _StoppingAtZeros(file)))
        except Exception:  # pydicom raises many kinds for a damaged file
            start = start[:512]  # further on, a report names the classes of the images that it refers to
            is_image = any(name in start for name in _IMAGE_CLASSES) or not any(start[132:])
            return Header(place, modality="CT" if _CT_CLASS in start else "") if is_image else None


def _parsed(place: Place, file: IO[bytes]) -> Header | None:
    tags = _tags(*_KEYWORDS, *_CODING, *_OWN_CODING)
    dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True, specific_tags=list(tags))
    coding = _coding(dataset)  # while its values are still as the file has them
    shape = (int(dataset.get("NumberOfFrames") or 1), int(dataset.Rows), int(dataset.Columns))
    if (modality := raw_text(dataset, "Modality")) in _NOT_IMAGES:
        return None
    described = len(dataset.get("PerFrameFunctionalGroupsSequence") or [None])
    frames = [holders_of(dataset, frame, GEOMETRY) for frame in range(described)]
    steps = [step for keyword in STEPS for step in decimals(frames[0], keyword, 1) if step]
    return Header(
        place,
        series=raw_text(dataset, "SeriesInstanceUID"),
        series_number=raw_text(dataset, "SeriesNumber"),
        concatenation=raw_text(dataset, "ConcatenationUID"),
        patient=hash(tuple(raw_text(dataset, keyword) for keyword in _PATIENT)),
        modality=modality,
        is_scout=modality == "CT" and "LOCALIZER" in raw_text(dataset, "ImageType"),
        is_colour=dataset.get("SamplesPerPixel") == 3,
        shape=shape,
        planes=tuple(Plane(*(decimals(holders, *part) for part in PLANE.items())) for holders in frames),
        slice_step=steps[0] if steps else 0.0,
        slice_location=decimals([dataset], "SliceLocation", 1),
        coding=coding,
        pixels_at=file.tell(),
    )


def _coding(dataset: pydicom.FileDataset) -> int:
    syntax, elements = raw_text(dataset.file_meta, "TransferSyntaxUID"), dict(dataset.items())
    is_unusual = syntax in ("", pydicom.uid.DeflatedExplicitVRLittleEndian, pydicom.uid.ExplicitVRBigEndian)
    is_grey = raw_text(dataset, "PhotometricInterpretation").startswith("MONOCHROME")
    if is_unusual or not is_grey or elements.keys() & _tags(*_OWN_CODING):
        return 0
    return hash((syntax, *((own.VR, own.value) if (own := elements.get(tag)) else None for tag in _tags(*_CODING))))
