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
    pixels = radiograph.pixels.astype(np.float32)
    finite = np.isfinite(pixels)
    low, high = pixels.min(where=finite, initial=np.inf), pixels.max(where=finite, initial=-np.inf)
    if not high > low:
        raise DentalAIError("it is blank")
    pixels[~finite] = low
    pixels -= low
    pixels /= high - low
    return pixels


def new_findings(kind: str, radiograph: Radiograph) -> RadiographFindings:
    size, spacing = list(radiograph.pixels.shape[::-1]), radiograph.spacing.round(9).tolist()
    signature = Signature.of(radiograph.pixels[None], radiograph.grid)
    return RadiographFindings(
        kind=kind, size=size, spacing=spacing, calibrated=radiograph.calibrated, signature=signature
    )
