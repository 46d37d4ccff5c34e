"""Reading a scan from DICOM, NIfTI, NRRD or MetaImage, alone or in a folder or ZIP."""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dentalai.errors import DentalAIError
from dentalai.io import dicom
from dentalai.io.discovery.dicom_headers import Header, discreetly, read_header
from dentalai.io.discovery.file_types import PICTURE
from dentalai.io.discovery.search import (
    ImageSource,
    chosen,
    find_images,
    first_problem,
    found_among,
    is_archive,
    searched_folder,
    type_of_input,
)
from dentalai.io.pictures import NO_GEOMETRY
from dentalai.io.volume_files import read_volume_file
from dentalai.volume import Volume


def read_scan(path: Path | str, volume: int | None = None) -> Volume:
    """Read a file, the series that one DICOM file belongs to, or the volume in a folder or ZIP.

    If there are several, `volume` is the number that the error lists the wanted one under.

        scan = read_scan("disc.zip", volume=2)
    """
    return read_found(find_scan(Path(path), volume))


def find_scan(path: Path, volume: int | None = None) -> ImageSource:
    if not path.exists():
        raise DentalAIError("there is no such file or folder")
    if folder := searched_folder(path):
        found = find_images(folder)
        # A ZIP that cannot be opened stays a choice, since it may hold the scan that is meant.
        if not (scans := [one for one in found if one.is_scan and (not one.problem or is_archive(one.path))]):
            raise DentalAIError(f"it holds no DICOM volume and no NIfTI, NRRD or MHA file{first_problem(found)}")
        unpacked = [one for one in scans if not one.archive and not is_archive(one.path)]
        return chosen(unpacked or scans, volume, "volume", folder)
    if (own := type_of_input(path)).problem:
        raise DentalAIError(own.problem)
    if own.kind == "volume":
        return ImageSource(is_scan=True, is_dicom=False, files=[str(path)])
    if own == PICTURE:
        raise DentalAIError(f"it is a picture, and even {NO_GEOMETRY}")
    if not (headers := headers_of([path])):
        raise DentalAIError("it is not a DICOM image, or a NIfTI, NRRD or MHA file")
    if not (header := headers[0]).shape:
        raise DentalAIError("it is damaged or incomplete")
    is_whole = header.shape[0] > 1 and not header.concatenation
    # It comes first, so that it is the one that is kept if it is a copy of another.
    others = [] if is_whole else [file for file in _around(path, header) if file.absolute() != path.absolute()]
    for one in found_among([path, *others]):
        if one.is_scan and str(path) in one.files:
            return one
    raise DentalAIError("it is a single image, not part of a 3D scan")


def read_found(found: ImageSource) -> Volume:
    try:
        with found.on_disk() as paths:
            if not found.is_dicom:
                return read_volume_file(paths[0])
            if not (headers := found.known_headers or headers_of(paths)):
                raise DentalAIError("its files are no longer DICOM images")
            return dicom.read_volume(headers)
    except RuntimeError as error:  # SimpleITK's, whose second line is the cause
        cause = str(error).strip().splitlines()[:2][-1].split("): ")[-1].removeprefix("sitk::ERROR: ")
        raise DentalAIError(f"it is damaged or incomplete ({cause})") from error
    except (EOFError, zlib.error) as error:
        raise DentalAIError("it is damaged or incomplete") from error
    except OSError as error:
        raise DentalAIError(f"it cannot be read ({error})") from error


def headers_of(paths: Sequence[Path]) -> list[Header]:
    with discreetly():
        return list(filter(None, map(read_header, paths)))


def _around(path: Path, header: Header) -> list[Path]:
    """The files beside a slice, and those of the neighbouring folders that its series goes on in."""
    folders = [path.parent]
    for folder in path.absolute().parent.parent.glob("*/") if header.series else ():
        with suppress(OSError), os.scandir(folder) as entries:
            first = [Path(entry) for entry in islice(entries, 2) if entry.is_file()]
            if folder != path.absolute().parent and any(other.series == header.series for other in headers_of(first)):
                folders.append(folder)
    return [file for folder in folders for file in sorted(folder.glob("[!.]*")) if file.is_file()]
