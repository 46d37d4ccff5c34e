"""The DICOM files that a result is tied to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pydicom

from dentalai.errors import DentalAIError
from dentalai.findings.result import AnyImage
from dentalai.geometry import Array, Grid
from dentalai.imaging.signature import Signature
from dentalai.io import dicom
from dentalai.io.dicom_attributes import conforming_headers
from dentalai.io.discovery.dicom_headers import discreetly
from dentalai.io.exports import Exports
from dentalai.io.radiographs import read_radiograph, stated_by
from dentalai.io.scans import headers_of
from dentalai.radiograph import TURNS, Radiograph, Turn

_OTHER_IMAGE = (
    "the image is no longer as its DICOM files have it: they may be another patient's, so nothing is tied to them"
)


@contextmanager
def source_datasets(image: AnyImage, exports: Exports) -> Iterator[tuple[list[Path], list[pydicom.Dataset]]]:
    """Each file's path and header, if the files hold that image.

    Within the block, neither a warning nor an error quotes a value from them.
    """
    assert exports.source
    with exports.source.on_disk() as paths, discreetly():
        try:
            if isinstance(image, Radiograph):
                turn_as_stored(image, paths[0])
            else:
                _check_scan(image.array, image.grid, paths, np.array(exports.moved_by or np.eye(4)))
            yield paths, conforming_headers(paths)
        except FileNotFoundError:
            raise DentalAIError("the DICOM files that the image was read from are no longer there") from None
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            cause = (
                f"they lack {error.name}" if isinstance(error, AttributeError) and error.name else type(error).__name__
            )
            raise DentalAIError(f"DICOM objects cannot be tied to these source files ({cause})") from error


def turn_as_stored(radiograph: Radiograph, path: Path) -> Turn:
    """What brings its pixels into the file's order. The pixels themselves tell, since the user may have turned it."""
    stored = read_radiograph(path).turned(stated_by(path).turn.undone)
    signature = Signature.of(stored.pixels[None], stored.grid)
    for turn in TURNS:
        pixels = radiograph.turned(turn).pixels[None]
        # Slicer leaves an image as it is if only its presentation shape is inverse.
        if signature.matches_voxels(pixels) or signature.matches_voxels(pixels.max() - pixels):
            return turn
    raise DentalAIError(_OTHER_IMAGE)


def _check_scan(array: Array, grid: Grid, paths: Sequence[Path], moved_by: Array) -> None:
    headers = headers_of(paths)
    stack = dicom.arranged(headers, like=grid.transformed(np.linalg.inv(moved_by)))
    middle, placed = dicom.read_middle(headers, stack), stack.grid.transformed(moved_by)
    same_place = np.linalg.norm(placed.corners[:, None] - grid.corners, axis=-1).min(1).max() <= 1.0
    if not same_place or not Signature.of(middle.array, middle.grid.transformed(moved_by)).matches(array, grid):
        raise DentalAIError(_OTHER_IMAGE)
