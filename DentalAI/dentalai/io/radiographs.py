"""Reading a radiograph from DICOM, PNG, JPEG, TIFF or BMP."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.imaging.validation import check_pixels
from dentalai.io.dicom_attributes import GEOMETRY, decimals, holders_of, raw_text
from dentalai.io.dicom_region import stated_places
from dentalai.io.discovery.dicom_headers import discreetly, read_header
from dentalai.io.discovery.file_types import DICOM, PICTURE, UNOPENED_ARCHIVE
from dentalai.io.discovery.search import (
    ImageSource,
    chosen,
    find_images,
    first_problem,
    is_archive,
    searched_folder,
    type_of,
    type_of_input,
)
from dentalai.io.patient_orientation import dicom_turn
from dentalai.io.pictures import read_picture, stated_picture_turn
from dentalai.radiograph import Radiograph, StatedRegion, Turn, invert
from dentalai.radiographs.mounts import MOST_IMAGES, mounted
from dentalai.system.deferred import pydicom

#: Images that are no projection radiograph, whatever they look like.
_OTHER_MODALITIES = ("ES", "GM", "MG", "MR", "NM", "OCT", "OP", "OPT", "PT", "SM", "US", "XC")


def read_radiograph(path: Path | str, image: int | None = None) -> Radiograph:
    """Read a radiograph from a file, folder or ZIP: upright as the file states it, and with dense things bright.

    If a folder or ZIP holds several, `image` is the number that the error lists the wanted one under.

        radiograph = read_radiograph("panoramic.dcm")
    """
    return read_found(find_radiograph(Path(path), image))


def find_radiograph(path: Path, image: int | None = None) -> ImageSource:
    if not path.exists():
        raise DentalAIError("there is no such file")
    if not (folder := searched_folder(path)):
        return ImageSource(is_scan=False, is_dicom=type_of_input(path) == DICOM, files=[str(path)])
    found = find_images(folder)
    flat = [one for one in found if (not one.is_scan and not one.is_passed_over) or is_archive(one.path)]
    if not (candidates := [one for one in flat if one.problem != UNOPENED_ARCHIVE.problem]):
        raise DentalAIError(f"it holds no radiograph{first_problem(found)}")
    return chosen(candidates, image, "image", folder)


def read_found(found: ImageSource) -> Radiograph:
    try:
        with found.on_disk() as (path, *_):
            if (own := type_of(path)) == DICOM:
                return _read_dicom(path)
            if own != PICTURE:
                raise DentalAIError(own.problem or "it is not a DICOM, PNG, JPEG, TIFF or BMP image")
            with path.open("rb") as file:
                return read_picture(file)
    except OSError as error:
        raise DentalAIError(f"it cannot be read ({error.strerror})") from error


class Stated(NamedTuple):
    """What a file says of its stored pixels, for when other software has read them."""

    #: What would bring them upright.
    turn: Turn
    #: The teeth that they show.
    regions: tuple[StatedRegion, ...] = ()


def stated_by(path: Path) -> Stated:
    if type_of(path) != DICOM:
        with path.open("rb") as file:
            return Stated(stated_picture_turn(file))
    with discreetly():
        dataset = _image_header(path)
        return Stated(_dicom_turn(dataset), _regions(dataset))


def _regions(dataset: pydicom.Dataset) -> tuple[StatedRegion, ...]:
    return (StatedRegion(places),) if (places := stated_places(dataset)) else ()


def _image_header(path: Path) -> pydicom.Dataset:
    header = read_header(path)
    if header and not header.shape:
        raise DentalAIError("it is damaged or incomplete")
    try:
        dataset = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    except Exception as error:  # pydicom raises many kinds
        raise DentalAIError("it is damaged or incomplete") from error
    if (modality := raw_text(dataset, "Modality")) in _OTHER_MODALITIES:
        raise DentalAIError(f"its modality is {modality}, so it is not a dental radiograph")
    if not header:
        stored_as = dataset.file_meta.get("MediaStorageSOPClassUID")
        raise DentalAIError(f"it is a DICOM file that holds no radiograph{f' ({stored_as.name})' if stored_as else ''}")
    return dataset


def _read_dicom(path: Path) -> Radiograph:
    from dentalai.io.dicom_pixels import DicomFrames  # Slicer's own process may lack the codecs

    with discreetly():
        dataset = _image_header(path)
        if (count := int(dataset.get("NumberOfFrames") or 1)) > MOST_IMAGES:
            raise DentalAIError(f"it holds {count} frames, so it is a scan rather than a radiograph")
        check_pixels((dataset.Rows * count, dataset.Columns))
        frames, holders, turn = DicomFrames(path), holders_of(dataset, 0, GEOMETRY), _dicom_turn(dataset)
        planes = np.array([frames.presented(index) for index in range(count)])
        regions = _regions(dataset)
    if frames.is_inverse:
        invert(planes)
    spacing, calibrated = np.ones(2), False
    for keyword in ("PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio"):
        if (sides := np.array(decimals(holders, keyword, 2)[::-1])).size and (sides > 0).all():
            spacing, calibrated = (sides / sides[0], False) if keyword == "PixelAspectRatio" else (sides, True)
            break
    images = [Radiograph.of(plane, spacing, calibrated=calibrated) for plane in planes]
    radiograph = mounted(images) if count > 1 else images[0]
    origin = np.array(decimals(holders, "ImagePositionPatient", 3) or (0.0, 0.0, 0.0))
    return replace(radiograph, grid=replace(radiograph.grid, origin=origin), regions=regions).turned(turn)


def _dicom_turn(dataset: pydicom.Dataset) -> Turn:
    letters = [part.strip() for part in raw_text(dataset, "PatientOrientation").split("\\")]
    return dicom_turn(letters, decimals(holders_of(dataset, 0, GEOMETRY), "ImageOrientationPatient", 6))
