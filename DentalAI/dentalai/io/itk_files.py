"""Reading and writing whole images through ITK, with the checks that it lacks."""

from __future__ import annotations

import errno
import math
import os
import threading
from pathlib import Path

from dentalai.imaging.validation import check_size
from dentalai.system.deferred import sitk

_NIFTI_HEADER_BYTES = 352
# The C library under ITK's NRRD writer keeps global state.
_WRITING = threading.Lock()


def header_of(path: Path) -> sitk.ImageFileReader:
    """A reader that has read the header, unless the image is past the size limits."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_size(reader.GetSize()[::-1], voxel_bytes(reader))
    return reader


def voxel_bytes(image: sitk.ImageFileReader | sitk.Image) -> int:
    count = image.GetNumberOfComponentsPerPixel() if isinstance(image, sitk.Image) else image.GetNumberOfComponents()
    return int(count * sitk.Image([1, 1], image.GetPixelID()).GetSizeOfPixelComponent())


def write_image(image: sitk.Image, path: Path, *, compressed: bool = True) -> None:
    """As `.nrrd` or `.nii.gz`. ITK may leave a file cut short, with no error, when the disk fills up."""
    expected = math.prod(image.GetSize()) * voxel_bytes(image) + (0 if path.suffix == ".nrrd" else _NIFTI_HEADER_BYTES)
    try:
        with _WRITING:
            sitk.WriteImage(image, str(path), useCompression=compressed, compressionLevel=1)
    except RuntimeError as error:
        raise _not_written(path) from error
    if _data_bytes(path, compressed) != (expected % 2**32 if compressed else expected):
        raise _not_written(path)


def _data_bytes(path: Path, compressed: bool) -> int:
    with path.open("rb") as file:
        if compressed:  # gzip ends with the unpacked size
            file.seek(max(path.stat().st_size - 4, 0))
            return int.from_bytes(file.read(), "little")
        while file.readline().strip():  # a blank line ends the header
            pass
        return os.fstat(file.fileno()).st_size - file.tell()


def _not_written(path: Path) -> OSError:
    return OSError(errno.ENOSPC, f"{path.name} could not be written completely; is the disk full?")
