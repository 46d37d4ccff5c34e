"""The start that the analyses of radiographs share."""

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.findings import RadiographFindings
from dentalai.geometry import Array
from dentalai.imaging.signature import Signature
from dentalai.imaging.validation import check_pixels
from dentalai.radiograph import Radiograph


def checked_pixels(radiograph: Radiograph) -> Array:
    """As float32 from 0 to 1, with any that are not numbers set to 0."""
    if radiograph.pixels.ndim != 2 or radiograph.pixels.dtype.kind not in "iuf":
        raise DentalAIError("it is not a 2D image")
    check_pixels(radiograph.pixels.shape)
    pixels = radiograph.pixels
    if pixels.dtype.kind == "f":
        pixels = pixels.astype(np.float32)
        finite = np.isfinite(pixels)
        pixels[~finite] = pixels.min(where=finite, initial=np.inf)
    low, high = np.float32(pixels.min()), np.float32(pixels.max())
    if not high > low:
        raise DentalAIError("it is blank")
    pixels = np.subtract(pixels, low, dtype=np.float32)
    pixels /= high - low
    return pixels


def new_findings(kind: str, radiograph: Radiograph) -> RadiographFindings:
    size, spacing = list(radiograph.pixels.shape[::-1]), radiograph.spacing.round(9).tolist()
    signature = Signature.of(radiograph.pixels[None], radiograph.grid)
    return RadiographFindings(
        kind=kind, size=size, spacing=spacing, calibrated=radiograph.calibrated, signature=signature
    )
