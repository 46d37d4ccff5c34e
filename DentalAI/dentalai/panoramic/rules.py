"""What follows from the outlines and their numbers. It is worked out after Detect, and after every correction."""

from collections.abc import Mapping

import numpy as np

from dentalai import teeth
from dentalai.findings import CanineReading, Lesion, RadiographFindings
from dentalai.findings.kinds import RESORPTION_NOT_ASSESSED
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.panoramic import canines, impactions, restorations
from dentalai.panoramic.caries import owner
from dentalai.panoramic.conditions import apex_owner
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.rules import Rule, bound_teeth, measure_areas
from dentalai.radiographs.surfaces import site_on
from dentalai.terminology import APICAL_LESION

# The least height of a whole tooth, in units of the frame.
_WHOLE = 52


def frame_of(findings: RadiographFindings) -> CanonicalFrame:
    return CanonicalFrame(*np.array(findings.frame))


def numbered(findings: RadiographFindings, masks: Mapping[str, Mask]) -> dict[int, Mask]:
    return {tooth.fdi: masks[tooth.id] for tooth in findings.teeth if tooth.fdi and tooth.id in masks}


def relate_impactions(findings: RadiographFindings, masks: Mapping[str, Mask], pixels: Array | None = None) -> None:
    for tooth in (tooth for tooth in findings.teeth if tooth.erupted is not None and tooth.id in masks):
        if tooth.impacted is None:
            tooth.impacted = impactions.is_impacted(tooth, masks, findings, frame_of(findings))
    impactions.relate_third_molars(findings, numbered(findings, masks), pixels)


def relate_lesions(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """Give each lesion its tooth, and caries its surface and type."""
    outlines, frame = {tooth: masks[tooth.id] for tooth in findings.teeth if tooth.id in masks}, frame_of(findings)
    for lesion in (one for one in findings.items if one.definition.category == "lesion"):
        mask = Mask.decoded(lesion.mask) if lesion.mask else masks.get(lesion.id)
        at_apex = apex_owner(mask, outlines, frame) if mask and lesion.concept == APICAL_LESION else None
        tooth = at_apex or (owner(mask, outlines, frame) if mask else None)
        lesion.fdi = tooth.fdi if tooth else None
        if lesion.id in findings.reviews and findings.reviews[lesion.id].found_as:  # the user has set its surface
            continue
        lesion.site = None
        if isinstance(lesion, Lesion):
            lesion.type = lesion.type or "proximal"
            if mask and tooth and tooth.fdi:
                points = frame.from_image(outlines[tooth].sample()), frame.from_image(mask.sample())
                site = site_on(*points, tooth.jaw, left=teeth.is_left(tooth.fdi), front=teeth.is_anterior(tooth.fdi))
                lesion.site, lesion.type = site.surface, site.type


def crowned(findings: RadiographFindings, masks: Mapping[str, Mask]) -> dict[int, Mask]:
    """The erupted teeth whose outline has a crown: no stumps, and no roots under a bridge."""
    least = _WHOLE * frame_of(findings).scale[1]
    hidden = {fdi for one in findings.restorations if one.concept in ("bridge", "crown") for fdi in one.teeth}
    hidden |= {tooth.fdi for tooth in findings.teeth if tooth.fdi and tooth.erupted is False}
    return {
        fdi: mask for fdi, mask in numbered(findings, masks).items() if fdi not in hidden and len(mask.block) > least
    }


def relate_canines(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """Measure 13 and 23. The reference lines stay once drawn, and a canine's axis until its tooth is corrected."""
    outlines, spacing = numbered(findings, masks), np.array(findings.spacing)
    present = [tooth for tooth in findings.teeth if tooth.fdi in canines.CANINES and tooth.fdi in outlines]
    if present and findings.occlusal_line is None:
        canines.draw_lines(findings, crowned(findings, masks), frame_of(findings))
    axes = {canine.fdi: canine.axis for canine in findings.canines}
    findings.items = [one for one in findings.items if not isinstance(one, CanineReading)]
    for tooth in present:
        assert tooth.fdi
        canine = CanineReading(
            fdi=tooth.fdi,
            axis=axes.get(tooth.fdi) or canines.axis_of(tooth.fdi, outlines[tooth.fdi], spacing).tolist(),
            borders=canines.sector_borders(tooth.fdi, outlines, spacing),
        )
        canine.status = "erupted" if tooth.erupted is not False else "impacted" if tooth.impacted else "unerupted"
        canine.resorption = RESORPTION_NOT_ASSESSED
        if any(model["task"] == "canine-resorption" for model in findings.models):
            labels = {
                mark.label for mark in findings.marks if (mark.task, mark.fdi) == ("canine-resorption", tooth.fdi)
            }
            said = "present" if "resorption present" in labels else "absent" if labels else "not marked"
            canine.resorption = f"{said}, by the installed model"
        canines.measure(canine, findings)
        findings.items.append(canine)


RULES: tuple[Rule, ...] = (
    bound_teeth,
    measure_areas,
    restorations.relate,
    relate_lesions,
    relate_impactions,
    relate_canines,
)


def apply_rules(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    for rule in RULES:
        rule(findings, masks)
