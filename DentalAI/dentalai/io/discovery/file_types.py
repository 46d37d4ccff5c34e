"""What a file holds, by how it starts. Its name counts only where its content has no mark."""

import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from dentalai.io import PICTURE_SUFFIXES, VOLUME_SUFFIXES

START_BYTES = 2048

_EXPORT_DICOM = "export the scan as DICOM from the scanner's software"
_THROUGH_SLICER = "open it in Slicer, check its left and right, and save it as NRRD"
_SAVE_AS_PNG = "save it as PNG, or export the radiograph as DICOM"


class FileType(NamedTuple):
    #: `dicom`, `picture`, `volume`, `archive`, `unmarked` if only its name says that it is an image, or `other`.
    kind: str
    #: The one that ITK needs for a volume.
    suffix: str = ""
    #: For a format that DentalAI does not read: its name, and what to do.
    problem: str = ""


def _unread(kind: str, name: str, advice: str) -> FileType:
    return FileType(kind, problem=f"it is {name}, which DentalAI does not read; {advice}")


DICOM, PICTURE, UNMARKED, OTHER = map(FileType, ("dicom", "picture", "unmarked", "other"))
UNOPENED_ARCHIVE = FileType("archive", problem="it is an archive that DentalAI cannot open; unpack it first")
_NIFTI = FileType("volume", ".nii")

_BY_START = {
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|BM.{4}\0{4}": PICTURE,
    rb".{344}n\+1\0": _NIFTI,
    rb"NRRD000": FileType("volume", ".nrrd"),
    rb"(?:\w+ *=[^\n]*\n)*NDims *=": FileType("volume", ".mha"),
    rb".{252}(?:\xef\xff\xe9\xb0|\x2a\xe3\x89\xb8)": _unread("volume", "a GIPL volume", _THROUGH_SLICER),
    rb".{4}n\+2\0": _unread("volume", "a NIfTI-2 volume", "save it as NIfTI-1 or NRRD"),
    rb"(?:\x5c\x01\0\0|\0\0\x01\x5c).{344}": _unread("volume", "an Analyze or two-file NIfTI volume", _THROUGH_SLICER),
    rb".{0,8}JmVolumeVersion": _unread("volume", "a volume in Morita's own format", _EXPORT_DICOM),
    rb"7z\xbc\xaf|Rar!|.{257}ustar": UNOPENED_ARCHIVE,
    rb"%PDF": _unread("other", "a PDF", "export the image itself, as DICOM or PNG"),
    rb"GIF8": _unread("other", "a GIF picture", _SAVE_AS_PNG),
    rb"RIFF.{4}WEBP": _unread("other", "a WebP picture", _SAVE_AS_PNG),
    rb".{4}ftyp(?:hei|mif|avif)": _unread("other", "an HEIC or AVIF picture", _SAVE_AS_PNG),
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": _unread("other", "a JPEG 2000 picture", _SAVE_AS_PNG),
}
# A file that is named as one that DentalAI reads is reported when it is read, and so is not passed over in silence.
_BY_SUFFIX: dict[tuple[str, ...], FileType] = {
    (*PICTURE_SUFFIXES, ".dcm"): UNMARKED,
    **{(suffix,): FileType("volume", suffix) for suffix in VOLUME_SUFFIXES},
    (".7z", ".iso", ".rar", ".tar", ".tar.gz", ".tgz", ".zip"): UNOPENED_ARCHIVE,
    (".mgh", ".mgz", ".mnc", ".vti"): _unread("other", "an MGH, MINC or VTK volume", _THROUGH_SLICER),
    (".inv", ".vol", ".xstd"): _unread("other", "a volume in a vendor's own format", _EXPORT_DICOM),
    (".dex", ".pano"): _unread("other", "a radiograph in a vendor's own format", "export it as DICOM"),
    (".npy", ".npz", ".raw"): _unread("other", "a bare array with no spacing or orientation", _EXPORT_DICOM),
    (".obj", ".ply", ".stl"): _unread("other", "a surface model", "give the scan itself"),
    (".mrb", ".mrml"): _unread("other", "a Slicer scene", "open it in Slicer"),
}


def is_dicom(start: bytes) -> bool:
    """Old devices leave out the preamble and its mark. The file then starts with a tag of group 2 or 8."""
    return start[128:132] == b"DICM" or (start[:2] in (b"\x02\0", b"\x08\0") and start[3:4] == b"\0")


def file_type(start: bytes, name: str) -> FileType:
    """`start` is its first `START_BYTES`."""
    if is_dicom(start):
        return DICOM
    if is_packed := start.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, START_BYTES)
    marked = next((own for pattern, own in _BY_START.items() if re.match(pattern, start, re.DOTALL)), None)
    if is_packed and marked == _NIFTI:
        return FileType("volume", ".nii.gz")
    if is_packed and (is_dicom(start) or (marked and not marked.problem)):
        return UNOPENED_ARCHIVE
    return marked or next((own for suffixes, own in _BY_SUFFIX.items() if name.lower().endswith(suffixes)), OTHER)
