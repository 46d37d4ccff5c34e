"""The overview picture of any result."""

from typing import cast

from PIL import Image

from dentalai.findings.result import AnyResult, RadiographResult, ScanResult
from dentalai.io.overview.cbct import scan_picture
from dentalai.io.overview.radiograph import radiograph_picture
from dentalai.volume import Volume


def overview_picture(result: AnyResult, *, close: bool = False) -> Image.Image:
    """`close` cuts a panoramic down to its teeth."""
    if isinstance(result.image, Volume):
        return scan_picture(cast(ScanResult, result), result.image)
    return radiograph_picture(cast(RadiographResult, result), result.image, close=close)
