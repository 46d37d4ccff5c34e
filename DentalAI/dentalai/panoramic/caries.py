"""Suspected caries: reading the area of the teeth, and making one scored entry of each lesion."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import spatial, special

from dentalai import teeth
from dentalai.findings import Lesion, RadiographFindings, Tooth
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import resampled, standardised
from dentalai.models.runtime import Model
from dentalai.panoramic.channels import CARIES_TYPES
from dentalai.radiographs.accuracy import accuracy_statement
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.lesions import LEAST_THRESHOLD, blobs
from dentalai.radiographs.surfaces import site_on

# Lengths are in units of the standard frame.
# A cavity is often left out of its tooth's outline, so a lesion this near to one still belongs to it. A larger lesion
# reaches as far as its own radius.
_REACH = 6.0
# Two regions of one tooth with a smaller gap are one lesion.
_SAME_LESION_GAP = 4.0
# The network's marks of this size are real about half as often as large ones that it is as sure of.
_HALF_SCORE_MM2 = 3.0
# The lips' gap and the spine lie over the front teeth, so a shadow there is far less often a lesion.
_ANTERIOR_WEIGHT = 0.5
# The model has learned from no primary tooth, and takes the resorption of one for decay.
_PRIMARY_WEIGHT = 0.3
# A region that covers this much of each of two neighbours is a lesion in both.
_SECOND_TOOTH_MM2 = 2.0
# So large a lesion may have left too little of its crown for the tooth model to outline.
_GROSS_MM2 = 12.0
# The crowns lie within this distance of the frame's origin, sideways and up or down.
_CROWN_BAND = (225.0, 55.0)
# With larger pixels a lesion of 3 mm² is under eight pixels wide, and is not clearly different from the image's grain.
_COARSE_PIXEL_MM = 0.22
_SURE = 0.5


@dataclass(frozen=True, eq=False)
class _Region:
    #: The upper quartile of the network's probability within it.
    probability: float
    type: str
    mask: Mask
    tooth: Tooth | None = None


def owner[Key](lesion: Mask, outlines: Mapping[Key, Mask], frame: CanonicalFrame) -> Key | None:
    """The tooth that holds most of the lesion, or else the nearest, if half of the lesion is near that."""
    shared = {key: lesion.shared(mask) for key, mask in outlines.items()}
    if 2 * sum(shared.values()) > lesion.area:
        return max(shared, key=shared.__getitem__)
    reach = max(_REACH, np.sqrt(lesion.area / frame.scale.prod() / np.pi))
    points = lesion.sample(50)
    distances = {
        key: np.median(np.linalg.norm((mask.sample(500)[:, None] - points) / frame.scale, axis=-1).min(0))
        for key, mask in outlines.items()
        if (mask.rectangle[:2] < lesion.rectangle[2:] + reach * frame.scale).all()
        and (mask.rectangle[2:] > lesion.rectangle[:2] - reach * frame.scale).all()
    }
    return min((key for key in distances if distances[key] < reach), key=distances.__getitem__, default=None)


def caries_maps(pixels: Array, area: Array, model: Model) -> Array:
    """The probability of each type over that area, as the mean over the image and its half turn."""
    view = standardised(resampled(pixels, area, model.card.preprocessing["size"]))
    upright, turned = special.expit(model(np.stack([view, view[::-1, ::-1]])[:, None]))
    return np.asarray((upright + turned[:, ::-1, ::-1]) / 2)


def find_caries(
    findings: RadiographFindings,
    maps: Array,
    area: Array,
    masks: Mapping[str, Mask],
    unerupted: Collection[str],
    frame: CanonicalFrame,
    model: Model,
) -> None:
    """Add every lesion that the most sensitive setting shows. `masks` and `unerupted` give teeth by their IDs."""
    findings.thresholds["caries"] = model.card.thresholds["lesion"]
    findings.accuracy["caries"] = accuracy_statement(model.card, "caries")
    if not findings.teeth:
        return
    if (pixel_mm := np.sqrt(frame.area_mm2(1))) > _COARSE_PIXEL_MM:
        findings.not_assessed.append(
            f"Caries under 3 mm\u00b2: a pixel of this image is about {pixel_mm:.2f} mm wide, which is too coarse."
        )
    if any(tooth.primary for tooth in findings.teeth):
        findings.not_assessed.append("Caries in primary teeth, unless it is gross.")
    outlines = {tooth: masks[tooth.id] for tooth in findings.teeth}
    regions = _regions(maps, area, findings.size[::-1], model.card.thresholds["pixel"])
    parts = [part for region in regions for part in _by_tooth(region, outlines, frame)]
    lesions = _joined([part for part in parts if not (part.tooth and part.tooth.id in unerupted)], outlines, frame)
    for number, lesion in enumerate(sorted(lesions, key=lambda lesion: -_score(lesion, frame)), 1):
        if (score := _score(lesion, frame)) >= LEAST_THRESHOLD:
            attributes, mask = {"type": lesion.type}, lesion.mask.encoded()
            findings.items.append(
                Lesion(id=f"caries_{number}", score=round(score, 3), attributes=attributes, mask=mask)
            )


def _regions(types: Array, area: Array, shape: Sequence[int], level: float) -> Iterator[_Region]:
    """Those where the probability is above `level`. A faint one is outlined at half its peak."""
    for probability, mask, cells in blobs(types.sum(0).clip(0, 1), area, shape, level):
        yield _Region(probability, CARIES_TYPES[types[:, *cells.slices][:, cells.block].sum(1).argmax()], mask)


def _by_tooth(region: _Region, outlines: Mapping[Tooth, Mask], frame: CanonicalFrame) -> list[_Region]:
    """The region with its tooth, or its two parts if it spans a contact. One that lies in the bone has none."""
    mask = region.mask
    tooth = owner(mask, outlines, frame)
    if tooth is None:
        among_crowns = (np.abs(frame.from_image(mask.points.mean(0))) < _CROWN_BAND).all()
        return [region] if among_crowns and frame.area_mm2(mask.area) > _GROSS_MM2 else []
    beyond = mask.without(outlines[tooth])
    neighbours = [other for other in outlines if other.jaw == tooth.jaw and other is not tooth]
    second = max(neighbours, key=lambda other: beyond.shared(outlines[other]), default=None)
    if second is None or frame.area_mm2(beyond.shared(outlines[second])) < _SECOND_TOOTH_MM2:
        return [replace(region, tooth=tooth)]
    own, other = (spatial.KDTree(outlines[one].sample()).query(mask.points)[0] for one in (tooth, second))
    block = mask.block.copy()
    block[mask.block] = other < own
    part = Mask.of(block, mask.top, mask.left)
    parts = [replace(region, mask=mask.without(part), tooth=tooth), replace(region, mask=part, tooth=second)]
    return [one for one in parts if one.mask.area]


def _joined(regions: Sequence[_Region], outlines: Mapping[Tooth, Mask], frame: CanonicalFrame) -> list[_Region]:
    """One for each lesion. A faint region adds nothing to the outline of the lesion that it belongs to."""
    lesions: list[_Region] = []
    for region in sorted(regions, key=lambda region: -_score(region, frame)):
        same = next((one for one in lesions if _is_same_lesion(one, region, outlines, frame)), None)
        if same is None:
            lesions.append(region)
        elif region.probability > _SURE:
            lesions[lesions.index(same)] = replace(same, mask=same.mask.union(region.mask))
    return lesions


def _is_same_lesion(a: _Region, b: _Region, outlines: Mapping[Tooth, Mask], frame: CanonicalFrame) -> bool:
    """Whether they lie on one surface of a tooth, or almost touch within it."""
    if (tooth := a.tooth) is None or tooth is not b.tooth:
        return False
    points = [frame.from_image(region.mask.sample()) for region in (a, b)]
    if spatial.KDTree(points[0]).query(points[1])[0].min() < _SAME_LESION_GAP:
        return True
    if tooth.fdi is None:
        return False
    outline, left, front = (
        frame.from_image(outlines[tooth].sample()),
        teeth.is_left(tooth.fdi),
        teeth.is_anterior(tooth.fdi),
    )
    return len({site_on(outline, own, tooth.jaw, left=left, front=front).surface for own in points}) == 1


def _score(region: _Region, frame: CanonicalFrame) -> float:
    area_mm2 = frame.area_mm2(region.mask.area)
    score = region.probability * area_mm2 / (area_mm2 + _HALF_SCORE_MM2)
    is_anterior = region.tooth is not None and region.tooth.fdi is not None and teeth.is_anterior(region.tooth.fdi)
    is_primary = region.tooth is not None and region.tooth.primary
    return score * _ANTERIOR_WEIGHT**is_anterior * _PRIMARY_WEIGHT**is_primary
