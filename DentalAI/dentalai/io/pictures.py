"""Reading PNG, JPEG, TIFF and BMP with all their bits, and writing PNG.

Slicer's own process imports this before imagecodecs and tifffile are installed, so each is imported where it is used.
"""

import logging
import re
from typing import IO

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from dentalai.errors import DentalAIError
from dentalai.geometry import Array
from dentalai.imaging.validation import MAX_PIXELS, check_pixels
from dentalai.radiograph import Radiograph, Turn, grey, invert

NO_GEOMETRY = (
    "a stack of pictures states no spacing or orientation; export the scan as DICOM, or load the stack in Slicer, give "
    "it those, and save it as NRRD"
)
STACK = f"it is a scan, but {NO_GEOMETRY}"

_FORMATS = ("BMP", "JPEG", "PNG")
_EXIF_TURNS = {
    2: Turn(columns=True),
    3: Turn(rows=True, columns=True),
    4: Turn(rows=True),
    5: Turn(transpose=True),
    6: Turn(transpose=True, columns=True),
    7: Turn(transpose=True, rows=True, columns=True),
    8: Turn(transpose=True, rows=True),
}
# With this many pages of full size, a TIFF is a scan.
_STACK_PAGES = 8
_INCH_MM = 25.4

# Without a handler, Python prints their remarks on a colour profile, or on damage that is reported anyway.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_picture(file: IO[bytes]) -> Radiograph:
    """Upright, as the file states it."""
    start = file.read(2)
    file.seek(0)
    try:
        upright = _read_tiff(file) if start in (b"II", b"MM") else _read_with_pillow(file, start)
    except Image.DecompressionBombError:
        raise DentalAIError(f"it has more than the limit of {MAX_PIXELS:,} pixels") from None
    except (DentalAIError, MemoryError):
        raise
    except Exception as error:  # the decoders raise many kinds
        if bits := re.search(r"cannot handle (\d+)-bit", str(error)):
            raise DentalAIError(
                f"it is a JPEG of {bits[1]} bits, which DentalAI reads only within DICOM; export it as DICOM, or as a "
                "PNG or TIFF of 16 bits"
            ) from None
        raise DentalAIError("it is damaged or incomplete") from error
    return Radiograph.of(upright.pixels, upright.spacing)


def stated_picture_turn(file: IO[bytes]) -> Turn:
    """What would bring the pixels upright after other software has read them. Readers of TIFF turn it themselves."""
    try:
        with Image.open(file, formats=_FORMATS) as image:
            return _exif_turn(image)
    except UnidentifiedImageError:
        return Turn()


def png_bytes(image: Image.Image) -> bytes:
    """Of a grey or RGB image. Pillow tries every filter on every row, and takes four times as long."""
    import imagecodecs

    return bytes(imagecodecs.png_encode(np.asarray(image), level=1, filter=imagecodecs.PNG.FILTER.UP))


def _exif_turn(image: Image.Image) -> Turn:
    return _EXIF_TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1), Turn())


def _spacing(dots_per_inch: ArrayLike) -> Array:
    """Dots per inch are no calibration. They give the pixels' shape, and the size that Slicer gives."""
    dots = np.array(dots_per_inch, float)
    return _INCH_MM / dots if (dots > 1).all() else np.ones(2)


def _read_with_pillow(file: IO[bytes], start: bytes) -> Radiograph:
    # `Image.open` would hide why it cannot read a JPEG.
    with JpegImagePlugin.JpegImageFile(file) if start[0] == 0xFF else Image.open(file, formats=_FORMATS) as image:
        check_pixels(image.size[::-1])
        turn, spacing = _exif_turn(image), _spacing(image.info.get("dpi", (1, 1)))
        if image.format == "PNG" and image.mode.startswith("RGB"):  # Pillow keeps only 8 bits of each colour
            import imagecodecs

            file.seek(0)
            pixels = imagecodecs.png_decode(file.read())
        else:
            pixels = np.asarray(image if image.mode.startswith(("I", "L", "RGB")) else image.convert("RGB"))
        spacing = spacing if image.format == "JPEG" else spacing / spacing[0]
    return Radiograph.of(pixels.astype(pixels.dtype.newbyteorder("=")), spacing).turned(turn)


def _read_tiff(file: IO[bytes]) -> Radiograph:
    """The first of its largest pages. The others are previews."""
    import tifffile
    from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT

    with tifffile.TiffFile(file) as tiff:
        outer = [page.aspage() for page in tiff.pages]
        pages = [*outer, *(inner.aspage() for page in outer for inner in page.pages or ())]
        page = max(pages, key=lambda page: page.imagelength * page.imagewidth)
        if sum(other.imagedepth for other in pages if other.shape == page.shape) >= _STACK_PAGES:
            raise DentalAIError(STACK)
        check_pixels((page.imagelength, page.imagewidth))
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            name = getattr(page.compression, "name", page.compression)
            raise DentalAIError(f"its compression, {name}, is one that DentalAI does not read; save it as PNG")
        if np.add(page.dataoffsets, page.databytecounts).max() > tiff.filehandle.size:  # tifffile would pad it
            raise DentalAIError("it is damaged or incomplete")
        pixels = np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray()
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            pixels = page.colormap.T[grey(pixels)]
        elif page.photometric == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG:
            pixels = pixels[..., 0]
        elif page.photometric == PHOTOMETRIC.SEPARATED:  # the amounts of ink, of which the fourth is black
            pixels = grey(pixels).astype(np.float32) + pixels[..., 3]
        pixels = grey(pixels.astype(np.uint8) if pixels.dtype == bool else pixels)
        if page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED):
            invert(pixels)
        per_inch = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}.get(RESUNIT(page.resolutionunit), 0)
        turn = _EXIF_TURNS.get(page.tags.valueof("Orientation", outer[0].tags.valueof("Orientation", 1)), Turn())
        return Radiograph.of(pixels, _spacing(np.multiply(page.resolution, per_inch))).turned(turn)
