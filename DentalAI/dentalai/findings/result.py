"""The result of an analysis: the findings, their outlines, and the image that they were found in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.findings.chart import Findings, Review
from dentalai.findings.radiograph import RadiographFindings
from dentalai.findings.scan import ScanFindings
from dentalai.geometry import Array, Grid
from dentalai.imaging.curved_mpr import CurvedMPR
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import in_layers, label_map
from dentalai.imaging.validation import checked
from dentalai.radiograph import Radiograph
from dentalai.terminology import GROUPS
from dentalai.volume import Volume

AnyImage = Volume | Radiograph


@dataclass(frozen=True)
class Result[OwnFindings: Findings]:
    """What `analyse` and `analyse_radiograph` return, and `write_result` writes."""

    findings: OwnFindings
    image: AnyImage
    #: By the findings' IDs: a scan's probability maps, or a radiograph's masks. They may overlap. A finding that has
    #: a verdict is not among them, since it carries its own mask.
    outlines: Mapping[str, Volume | Mask]
    #: A scan's panoramic view. None if it shows no teeth, or if left and right are unknown.
    panorama: CurvedMPR | None = None

    @property
    def is_scan(self) -> bool:
        return isinstance(self.image, Volume)

    @cached_property
    def masks(self) -> dict[str, Mask]:
        """A radiograph's outlines, by ID."""
        return {finding_id: outline for finding_id, outline in self.outlines.items() if isinstance(outline, Mask)}

    @property
    def shown_masks(self) -> dict[str, Mask]:
        """Those that were not rejected, with those of the suspected and accepted lesions that are listed."""
        masks = {own: mask for own, mask in self.masks.items() if not self.findings.is_rejected(own)}
        for one in (one for one in self.findings.restorations if one.part and one.sources[0] in masks):
            is_listed, found_as, part = self.findings.is_listed(one), one.sources[0], Mask.decoded(one.part)
            if not is_listed or self.findings.reviews.get(one.id, Review()).found_as:
                masks[found_as] = masks[found_as].without(part)
                if is_listed:  # the user has changed its kind
                    masks[one.concept] = part.union(masks.get(one.concept, part))
        masks = {own: mask for own, mask in masks.items() if mask.area}
        return {**masks, **{one.id: Mask.decoded(one.mask) for one in self.findings.listed if one.mask}}

    @cached_property
    def segments(self) -> dict[str, Volume]:
        """Every outline that is shown, placed in space, by ID. Each is above 0.5 inside."""
        segments = {
            finding_id: own
            for finding_id, own in self.outlines.items()
            if isinstance(own, Volume) and not self.findings.is_rejected(finding_id)
        }
        for finding_id, mask in self.shown_masks.items():
            grid = self.image.grid.crop((slice(0, 1), *mask.slices))
            segments[finding_id] = Volume(mask.block[None].astype(np.uint8), grid)
        return segments

    @cached_property
    def groups(self) -> dict[str, dict[str, Volume]]:
        """A scan's segments by the group of their concept, which has a file and a node of its own."""
        groups: dict[str, dict[str, Volume]] = {group: {} for group in GROUPS}
        for segment_id, segment in self.segments.items():
            groups[self.findings.style(segment_id).concept.group][segment_id] = segment
        return groups

    def layers(self, group: str) -> list[list[str]]:
        """The IDs of a group's segments, in lists that each fit into one label map."""
        return in_layers(self.groups[group], lambda segment_id: self.findings.style(segment_id).concept.layer)

    def painted(self, grid: Grid, values: Mapping[str, int]) -> Array:
        """A label map of those segments. Where they overlap, the later one counts."""
        return label_map([self.segments[segment_id] for segment_id in values], grid, list(values.values())).array

    def on(self, image: AnyImage) -> Result[OwnFindings]:
        """The same result on the image as it was read another time. Any other image is refused."""
        check_image(self.findings, image)
        return replace(self, image=image)


ScanResult = Result[ScanFindings]
RadiographResult = Result[RadiographFindings]
AnyResult = Result[Findings]


def check_image(findings: Findings, image: AnyImage) -> None:
    if not is_of(findings, image):
        raise DentalAIError("the result is of another image, or this one was cropped, moved or filtered after Detect")


def is_of(findings: Findings, image: AnyImage) -> bool:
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
