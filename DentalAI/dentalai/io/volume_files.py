"""Reading NIfTI, NRRD and MetaImage. Where a header says nothing, or two opposite things, ITK guesses; we refuse."""

import gzip
import math
import os
import re
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Grid, unit
from dentalai.io.discovery.detached_data import data_names
from dentalai.io.discovery.search import type_of
from dentalai.io.itk_files import header_of, voxel_bytes
from dentalai.system.atomic import scratch
from dentalai.volume import Volume, array_of

_NO_SPACING = "its header gives no voxel spacing"
_NO_ORIENTATION = "its header gives no patient orientation, so left and right are unknown"
_PATIENT_SPACES = re.compile(rb"\nspace: *(?:[LR]AS|LPS|(?:left|right)[- ](?:anterior|posterior)[- ]superior)", re.I)
#: MetaImage names the side that each axis comes from. These are the directions, in LPS, that it then runs in.
_COMING_FROM = dict(zip("RAILPS", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
# However oblique an axis is, it is at least this near to the patient's axis that it is named after.
_LEAST_COSINE = 0.3
_SQUARE = 1e-4
_RAS_TO_LPS = (-1, -1, 1)
_DETACHED = (".mhd", ".nhdr")


class _UnplacedError(DentalAIError):
    """The header states no spacing or no orientation."""


def read_volume_file(path: Path) -> Volume:
    with _named_by_content(path) as named, _skew_allowed():
        return _read(named)


def read_label_map(path: Path) -> Volume:
    """One that states no geometry is a bare array, with voxels of 1 mm from the origin."""
    try:
        return read_volume_file(path)
    except _UnplacedError:
        array = array_of(header_of(path).Execute())
        return Volume(array, Grid(array.shape, np.zeros(3), np.eye(3)[::-1]))


@contextmanager
def _named_by_content(path: Path) -> Iterator[Path]:
    """ITK goes by the suffix, so a file such as `scan.nii (1).gz` is read from a copy."""
    suffix = type_of(path).suffix
    if path.name.lower().endswith((suffix, *_DETACHED)):
        yield path
        return
    with scratch() as folder:
        yield Path(shutil.copyfile(path, folder / f"scan{suffix}"))


@contextmanager
def _skew_allowed() -> Iterator[None]:
    """Only through the environment can ITK be told to accept an sform that is off square."""
    name = "ITK_NIFTI_SFORM_PERMISSIVE"
    was_set, warned = name in os.environ, sitk.ProcessObject.GetGlobalWarningDisplay()
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    os.environ.setdefault(name, "1")
    try:
        yield
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(warned)
        if not was_set:
            os.environ.pop(name, None)


def _read(path: Path) -> Volume:
    for name in data_names(path) if path.suffix.lower() in _DETACHED else ():
        if not (path.parent / name).is_file():
            raise DentalAIError(f"its header names the data file {name}, which is not beside it")
    reader = header_of(path)
    size = reader.GetSize()
    if len(size) < 3 or math.prod(size[3:]) > 1 or reader.GetNumberOfComponents() > 1:
        raise DentalAIError("it is not a 3D grey image")
    direction, data_bytes = direction_that_itk_misses(path), math.prod(size) * voxel_bytes(reader)
    if _is_metaimage(path):
        _check_metaimage(path, data_bytes)
    elif _is_nrrd(path):
        if b"\nspace directions:" not in _start(path):
            raise _UnplacedError(_NO_SPACING)
    else:
        _check_nifti(path, int(float(reader.GetMetaData("vox_offset"))) + data_bytes)
    reader.SetExtractSize([*size[:3], *[0] * (len(size) - 3)] if len(size) > 3 else [])
    image = reader.Execute()
    if direction is not None:
        image.SetDirection(direction.T.ravel().tolist())
    return Volume.from_itk(image)


def direction_that_itk_misses(path: Path) -> Array | None:
    """The direction of each axis, one a row, or None if ITK reads it rightly. An unusable orientation is refused."""
    if _is_metaimage(path):
        return _metaimage_direction(path)
    if not _is_nrrd(path):
        with _skew_allowed():
            return _nifti_direction(path)
    if not _PATIENT_SPACES.search(_start(path).split(b"\n\n")[0]):
        raise _UnplacedError(_NO_ORIENTATION)
    return None


def _is_metaimage(path: Path) -> bool:
    return path.suffix.lower() in (".mha", ".mhd")


def _is_nrrd(path: Path) -> bool:
    return path.suffix.lower() in (".nrrd", ".nhdr")


def _start(path: Path) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        return bytes(file.read(65536))


def _opposite(first: str, second: str) -> DentalAIError:
    return DentalAIError(f"its header's {first} and {second} give opposite directions, so left and right are unknown")


def _nifti_direction(path: Path) -> Array | None:
    reader = header_of(path)
    stated = [int(reader.GetMetaData(f"{form}_code")) > 0 for form in ("qform", "sform")]
    if not any(stated):
        raise _UnplacedError(_NO_ORIENTATION)
    sform = np.array([reader.GetMetaData(f"srow_{axis}").split()[:3] for axis in "xyz"], float)
    if all(stated):
        b, c, d = (float(reader.GetMetaData(f"quatern_{part}")) for part in "bcd")
        a, cross = math.sqrt(max(1 - b * b - c * c - d * d, 0)), np.array([[0, -d, c], [d, 0, -b], [-c, b, 0]])
        qform = np.eye(3) + 2 * a * cross + 2 * cross @ cross
        if _start(path)[76:80] in (struct.pack("<f", -1), struct.pack(">f", -1)):  # qfac, which ITK does not pass on
            qform[:, 2] *= -1
        if ((qform * sform).sum(0) < _LEAST_COSINE * np.linalg.norm(sform, axis=0)).any():
            raise _opposite("qform", "sform")
    if stated[0]:
        return None
    axes = np.array([unit(axis) for axis in sform.T * _RAS_TO_LPS])
    return None if np.allclose(axes @ axes.T, np.eye(3), atol=_SQUARE) else axes  # ITK would square it


def _metaimage_header(path: Path) -> re.Match[bytes]:
    """Its group is where the voxels are."""
    if header := re.match(rb".*?ElementDataFile *= *([^\r\n]*)(?:\r?\n|$)", _start(path), re.DOTALL):
        return header
    raise DentalAIError("its header is cut short")


def _metaimage_direction(path: Path) -> Array | None:
    header = _metaimage_header(path)[0].decode("latin-1")
    letters = re.search(r"^AnatomicalOrientation *= *([RLAPSI]{3})", header, re.M)
    named = np.array([_COMING_FROM[letter] for letter in letters[1]]) if letters else None
    if not re.search(r"^(?:TransformMatrix|Rotation|Orientation) *=", header, re.M):
        if named is None or not np.linalg.det(named):
            raise _UnplacedError(_NO_ORIENTATION)
        return None if np.array_equal(named, np.eye(3)) else named
    reader = header_of(path)
    matrix = np.reshape(reader.GetDirection(), (reader.GetDimension(), -1))[:3, :3].T
    if named is not None and ((named * matrix).sum(1) < _LEAST_COSINE).any():
        raise _opposite("matrix", "AnatomicalOrientation")
    return None


def _check_metaimage(path: Path, data_bytes: int) -> None:
    """ITK takes a missing spacing for 1 mm, and prints lines of its own about a file that is cut short."""
    header = _metaimage_header(path)
    if not re.search(rb"Element(Spacing|Size)", header[0]):
        raise _UnplacedError(_NO_SPACING)
    if header[1].strip() == b"LOCAL":
        if packed := re.search(rb"CompressedDataSize *= *(\d+)", header[0]):
            data_bytes = int(packed[1])
        elif b"CompressedData = True" in header[0]:
            data_bytes = 0
        _check_length(path.stat().st_size, header.end() + data_bytes)


def _check_nifti(path: Path, expected_bytes: int) -> None:
    """ITK takes a pixdim of 0 for 1 mm, and reads a file that is cut short without complaint."""
    if 0 in struct.unpack_from("3i", _start(path), 80):
        raise _UnplacedError(_NO_SPACING)
    with path.open("rb") as file:
        if path.suffix.lower() == ".gz":
            file.seek(-4, 2)
            if int.from_bytes(file.read(), "little") == expected_bytes % 2**32:  # gzip ends with the unpacked size
                return
            with gzip.open(path) as unpacked:
                found_bytes = unpacked.seek(expected_bytes)
        else:
            found_bytes = file.seek(0, 2)
    _check_length(found_bytes, expected_bytes)


def _check_length(found_bytes: int, expected_bytes: int) -> None:
    if found_bytes < expected_bytes:
        raise DentalAIError(f"it is incomplete: {found_bytes:,} of {expected_bytes:,} bytes")
