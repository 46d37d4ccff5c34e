"""A result together with its image, in one form for scans and radiographs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from dentalai.cbct.analysis import Result
from dentalai.errors import DentalAIError
from dentalai.findings import Findings
from dentalai.geometry import Array, Grid
from dentalai.imaging.validation import checked
from dentalai.io.overview.cbct import scan_picture
from dentalai.io.overview.radiograph import radiograph_picture
from dentalai.radiograph import Radiograph
from dentalai.radiograph_findings import RadiographFindings
from dentalai.radiograph_result import RadiographResult
from dentalai.volume import Volume

AnyResult = Result | RadiographResult
AnyImage = Volume | Radiograph


def check_image(findings: Findings | RadiographFindings, image: AnyImage) -> None:
    if not is_of(findings, image):
        raise DentalAIError("the result is of another image, or this one was cropped, moved or filtered after Detect")


def is_of(findings: Findings | RadiographFindings, image: AnyImage) -> bool:
    """Whether they were found in that image. Without a signature, only its size and place can be checked."""
    signature = findings.signature
    if isinstance(findings, RadiographFindings):
        if not isinstance(image, Radiograph) or image.grid.shape != (1, *findings.size[::-1]):
            return False
        return signature is None or signature.matches_voxels(image.pixels[None])
    if not isinstance(image, Volume):
        return False
    if signature is None:
        return all(image.grid.region(tooth.box.corners) for tooth in findings.teeth)
    return signature.matches(image.array, image.grid) or signature.matches(checked(image).array, image.grid)


@dataclass(frozen=True)
class Outcome:
    result: AnyResult
    image: AnyImage

    def __post_init__(self) -> None:
        check_image(self.findings, self.image)

    @property
    def findings(self) -> Findings | RadiographFindings:
        return self.result.findings

    @property
    def is_scan(self) -> bool:
        return isinstance(self.image, Volume)

    @cached_property
    def picture(self) -> Image.Image:
        if isinstance(self.result, Result):
            assert isinstance(self.image, Volume)
            return scan_picture(self.result, self.image)
        assert isinstance(self.image, Radiograph)
        return radiograph_picture(self.result, self.image)

    @cached_property
    def segments(self) -> dict[str, Volume]:
        """By ID. Each is above 0.5 inside."""
        if isinstance(self.result, Result):
            return {segment.id: segment.membership for segment in self.result.segments}
        return {
            segment_id: Volume(mask.block[None].astype(np.uint8), self.image.grid.crop((slice(0, 1), *mask.slices)))
            for segment_id, mask in self.result.segments.items()
        }

    def painted(self, grid: Grid, values: Mapping[str, int]) -> Array:
        """A label map of those segments. Where they overlap, the later one counts."""
        labels = np.zeros(grid.shape, np.min_scalar_type(max(values.values(), default=0)))
        for segment_id, value in values.items():
            if region := grid.region((own := self.segments[segment_id]).grid.corners):
                labels[region][own.resample(grid.crop(region)).array > 0.5] = value
        return labels
