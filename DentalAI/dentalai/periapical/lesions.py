"""Suspected caries and apical lesions on an intraoral image: which tooth each is on, where, and how deep."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dentalai.findings import Finding, Lesion, RadiographFindings, Tooth
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.periapical.classes import CARIES, ENAMEL
from dentalai.periapical.films import Film
from dentalai.periapical.places import place_on, side_name
from dentalai.radiographs.canonical_frame import UNIT_MM
from dentalai.radiographs.lesions import LEAST_THRESHOLD, blobs
from dentalai.radiographs.surfaces import site_in_crown
from dentalai.terminology import APICAL_LESION

#: A mark of this size is real about half as often as a large one that the model is as sure of.
_HALF_SCORE_MM2 = {CARIES: 0.5, APICAL_LESION: 2.0}
_REACH_MM = 1.0
#: An apical lesion must reach this last share of its tooth's length.
_APICAL_SHARE = 0.3
#: A pulp seldom dies in a tooth that has neither decay nor a restoration, so a shadow at its apex counts less.
_INTACT_WEIGHT = 0.85
#: Where the image's edge cuts a crown, its dentin has no enamel around it and looks decayed.
_CUT_WEIGHT = 0.5
#: Caries is in the dentin if this much of it lies below the enamel, and near the pulp from this distance.
_IN_DENTIN_MM2, _NEAR_PULP_MM = 0.5, 0.8


def find_lesions(film: Film, concept: str, probabilities: Array, masks: Mapping[str, Mask]) -> list[Finding]:
    """All that the most sensitive setting shows, without IDs. There is one for each surface, or each tooth's apices."""
    found: dict[object, tuple[float, Mask]] = {}
    damaged = {source for one in film.findings.listed if one.concept != "bone_level" for source in one.sources}
    for blob in blobs(probabilities, film.rectangle, film.findings.size[::-1], 0.4):
        area_mm2 = film.area_mm2(blob.mask.area)
        score = blob.probability * area_mm2 / (area_mm2 + _HALF_SCORE_MM2[concept])
        if score < LEAST_THRESHOLD or (tooth := _owner(film, concept, blob.mask, masks)) is None:
            continue
        score *= _INTACT_WEIGHT if concept == APICAL_LESION and tooth.id not in damaged else 1
        score *= _CUT_WEIGHT if concept == CARIES and film.is_at_edge(blob.mask.rectangle.reshape(2, 2)) else 1
        place = (tooth, _site(film, tooth, blob.mask, masks)[1]) if concept == CARIES else tooth
        other_score, other = found.get(place, (0, blob.mask))
        both = blob.mask.union(other) if min(score, other_score) > 0.4 else blob.mask if score > other_score else other
        found[place] = max(score, other_score), both
    blank = Lesion(id="") if concept == CARIES else Finding(id="", concept=concept, verdict="suspected")
    return [
        replace(blank, score=round(score, 3), mask=mask.encoded(), attributes={}, measurements=[])
        for score, mask in found.values()
        if score >= LEAST_THRESHOLD
    ]


def relate_lesions(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """Give each lesion its tooth, and caries its surface and depth."""
    for film in Film.all_of(findings):
        for lesion in (one for one in findings.items if one.mask and film.holds(np.array(one.mask["rectangle"]))):
            mask = Mask.decoded(lesion.mask)
            tooth = _owner(film, lesion.concept, mask, masks) or film.owner(mask, masks, _REACH_MM)
            place_on(lesion, tooth)
            if isinstance(lesion, Lesion):
                lesion.depth = _depth(film, mask, masks) if tooth else None
                if lesion.id not in findings.reviews or not findings.reviews[lesion.id].found_as:
                    lesion.type, lesion.site = _site(film, tooth, mask, masks) if tooth else ("proximal", None)


def _owner(film: Film, concept: str, lesion: Mask, masks: Mapping[str, Mask]) -> Tooth | None:
    if concept != APICAL_LESION:
        return film.owner(lesion, masks, _REACH_MM)
    distances = {}
    for tooth in (tooth for tooth in film.teeth if tooth.id in masks):
        own, dark = (
            film.in_tooth(tooth, mask.sample(count)) for mask, count in ((masks[tooth.id], 800), (lesion, 100))
        )
        apex = own[own[:, 1] >= own[:, 1].max() - _APICAL_SHARE * np.ptp(own[:, 1])]
        if np.linalg.norm(apex[:, None] - dark, axis=2).min() < _REACH_MM and not tooth.primary:
            distances[tooth] = float(np.linalg.norm(apex - dark.mean(0), axis=1).min())
    return min(distances, key=distances.__getitem__, default=None)


def _site(film: Film, tooth: Tooth, lesion: Mask, masks: Mapping[str, Mask]) -> tuple[str, str]:
    """Its type and its surface."""
    outline, own = (film.in_tooth(tooth, mask.sample(800)) / UNIT_MM for mask in (masks[tooth.id], lesion))
    sides = side_name(tooth, -1), side_name(tooth, 1)
    site = site_in_crown(outline, own, sides, front="molar" not in (tooth.type or "molar"))
    return site.type, site.surface


def _depth(film: Film, lesion: Mask, masks: Mapping[str, Mask]) -> str | None:
    """None if the enamel is not outlined."""
    if ENAMEL not in masks:
        return None
    reach = np.ceil(_NEAR_PULP_MM / film.pixel_mm).astype(int)
    pulp = masks["pulp"].within(lesion.rectangle + np.r_[-reach, reach]) if "pulp" in masks else None
    if pulp and pulp.area and film.gap_mm(pulp, lesion) < _NEAR_PULP_MM:
        return "near the pulp"
    in_dentin = lesion.area - lesion.shared(masks[ENAMEL])
    return "dentin" if film.area_mm2(in_dentin) > _IN_DENTIN_MM2 or 2 * in_dentin > lesion.area else "enamel"
