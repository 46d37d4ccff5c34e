"""Reading a radiograph from DICOM, PNG, JPEG, TIFF or BMP."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from PIL import ExifTags, Image, UnidentifiedImageError

from dentalai.errors import DentalAIError
from dentalai.imaging.validation import MAX_PIXELS, check_pixels
from dentalai.io import PICTURE_SUFFIXES
from dentalai.io.dicom import reader_for
from dentalai.io.discovery.search import UNOPENED_ARCHIVE, ImageSource, chosen, find_images, is_archive
from dentalai.io.patient_orientation import dicom_turn
from dentalai.radiograph import Radiograph, Turn
from dentalai.radiographs.mounts import MOST_IMAGES, mounted

_FORMATS = ("BMP", "JPEG", "PNG", "TIFF")
_EXIF_TURNS = {
    2: Turn(columns=True),
    3: Turn(rows=True, columns=True),
    4: Turn(rows=True),
    5: Turn(transpose=True),
    6: Turn(transpose=True, columns=True),
    7: Turn(transpose=True, rows=True, columns=True),
    8: Turn(transpose=True, rows=True),
}
_PIXEL_SPACING, _IMAGER_SPACING, _ASPECT = "0028|0030", "0018|1164", "0028|0034"
_PHOTOMETRIC, _PRESENTATION_SHAPE = "0028|0004", "2050|0020"
_PATIENT_ORIENTATION, _IMAGE_ORIENTATION, _MODALITY = "0020|0020", "0020|0037", "0008|0060"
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
    if not path.is_dir() and not is_archive(path):
        return ImageSource(is_scan=False, files=[str(path)])
    found = [one for one in find_images(path) if not one.is_scan or one.problem]
    if not found:
        raise DentalAIError("it holds no radiograph")
    return chosen([one for one in found if one.problem != UNOPENED_ARCHIVE] or found, image, "image", path)


def read_found(found: ImageSource) -> Radiograph:
    with found.on_disk() as (path, *_):
        return _read(path)


def _read(path: Path) -> Radiograph:
    try:
        if reader := _dicom_header(path):
            return _read_dicom(reader).turned(_dicom_turn(reader))
        return _read_picture(path)
    except UnidentifiedImageError:
        raise DentalAIError("it is not a DICOM, PNG, JPEG, TIFF or BMP image") from None
    except Image.DecompressionBombError:
        raise DentalAIError(f"it has more than the limit of {MAX_PIXELS:,} pixels") from None
    except PermissionError as error:
        raise DentalAIError(f"it cannot be read ({error.strerror})") from error
    except (OSError, RuntimeError, SyntaxError, ValueError) as error:  # Pillow's and SimpleITK's
        raise DentalAIError("it is damaged or incomplete") from error


def stated_turn(path: Path) -> Turn:
    """What the file says would bring its stored pixels upright, for when other software has read them."""
    if reader := _dicom_header(path):
        return _dicom_turn(reader)
    if path.suffix.lower() not in (".jpeg", ".jpg", ".png"):  # readers of TIFF turn it themselves
        return Turn()
    with Image.open(path, formats=_FORMATS) as image:
        return _exif_turn(image)


def _exif_turn(image: Image.Image) -> Turn:
    return _EXIF_TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1), Turn())


def _read_picture(path: Path) -> Radiograph:
    # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles one that is to be turned.
    with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
        check_pixels(image.size[::-1])
        pixels = np.asarray(image if image.mode.startswith(("I", "F", "L", "RGB")) else image.convert("RGB"))
        dots = np.array(image.info.get("dpi", (1, 1)), float)
        dots = dots if (dots > 1).all() else np.full(2, 25.4)
        # Dots per inch are no calibration. They give the pixels' shape, and for two formats the size that Slicer gives.
        spacing = 25.4 / dots if image.format in ("JPEG", "MPO", "TIFF") else dots[0] / dots
        upright = Radiograph.of(pixels.astype(pixels.dtype.newbyteorder("=")), spacing).turned(_exif_turn(image))
    return Radiograph.of(upright.pixels, upright.spacing)


def _dicom_header(path: Path) -> sitk.ImageFileReader | None:
    with path.open("rb") as file:
        marked = file.read(132)[128:] == b"DICM"
    if not marked and path.suffix.lower() in PICTURE_SUFFIXES:
        return None
    reader = reader_for(path)
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        if marked:
            raise DentalAIError("it is a DICOM file that holds no image, or is damaged or incomplete") from None
        return None
    return reader


def _tag(reader: sitk.ImageFileReader, tag: str) -> list[str]:
    return [part.strip() for part in reader.GetMetaData(tag).split("\\")] if reader.HasMetaDataKey(tag) else []


def _read_dicom(reader: sitk.ImageFileReader) -> Radiograph:
    columns, rows, frames = reader.GetSize()
    for modality in set(_tag(reader, _MODALITY)) & set(_OTHER_MODALITIES):
        raise DentalAIError(f"its modality is {modality}, so it is not a dental radiograph")
    if frames > MOST_IMAGES:
        raise DentalAIError(f"it holds {frames} frames, so it is a scan rather than a radiograph")
    check_pixels((rows * frames, columns))
    planes = sitk.GetArrayFromImage(reader.Execute())  # ITK inverts MONOCHROME1
    if _tag(reader, _PRESENTATION_SHAPE) == ["INVERSE"] and _tag(reader, _PHOTOMETRIC) == ["MONOCHROME2"]:
        planes = planes.max() - planes + planes.min()
    spacing, calibrated = np.ones(2), False
    for tag in (_PIXEL_SPACING, _IMAGER_SPACING, _ASPECT):
        sides = np.array([float(part) for part in _tag(reader, tag) if part][::-1])
        if len(sides) == 2 and (sides > 0).all():
            spacing, calibrated = (sides / sides[0], False) if tag == _ASPECT else (sides, True)
            break
    images = [Radiograph.of(plane, spacing, calibrated=calibrated) for plane in planes]
    radiograph = mounted(images) if frames > 1 else images[0]
    return replace(radiograph, grid=replace(radiograph.grid, origin=np.array(reader.GetOrigin())))


def _dicom_turn(reader: sitk.ImageFileReader) -> Turn:
    cosines = [float(part) for part in _tag(reader, _IMAGE_ORIENTATION) if part]
    return dicom_turn(_tag(reader, _PATIENT_ORIENTATION), cosines)
