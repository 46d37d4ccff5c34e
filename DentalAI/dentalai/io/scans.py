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
from dentalai.io.discovery.search import ImageSource, chosen, find_images, found_among, is_archive, is_volume_file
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
    if path.is_dir() or is_archive(path):
        found = find_images(path)
        if not (scans := [one for one in found if one.is_scan]):
            problem = next((f"; {one.path.name}: {one.problem}" for one in found if one.problem), "")
            raise DentalAIError(f"it holds no DICOM volume and no NIfTI, NRRD or MHA file{problem}")
        unpacked = [one for one in scans if not one.archive and not is_archive(one.path)]
        return chosen(unpacked or scans, volume, "volume", path)
    if is_volume_file(path.name):
        return ImageSource(is_scan=True, files=[str(path)])
    if not (headers := headers_of([path])):
        raise DentalAIError("it is not a DICOM image, or a NIfTI, NRRD or MHA file")
    if not headers[0].shape:
        raise DentalAIError("it is damaged or incomplete")
    for one in found_among([path] if headers[0].shape[0] > 1 else _around(path, headers[0])):
        if one.is_scan and str(path) in one.files:
            return one
    raise DentalAIError("it is a single image, not part of a 3D scan")


def read_found(found: ImageSource) -> Volume:
    try:
        with found.on_disk() as paths:
            return read_volume_file(paths[0]) if is_volume_file(paths[0].name) else dicom.read_volume(headers_of(paths))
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
