"""What follows from the outlines and their numbers. It is worked out after Detect, and after every correction."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dentalai import teeth
from dentalai.findings import CanineReading, Lesion, RadiographFindings
from dentalai.findings.kinds import RESORPTION_NOT_ASSESSED
from dentalai.imaging.masks import Mask
from dentalai.panoramic import canines
from dentalai.panoramic.caries import owner
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.rules import Rule, measure_areas
from dentalai.radiographs.surfaces import site_on

# In units of the frame: the gap between a root's outline and its bridge, and the least height of a whole tooth.
_BRIDGE_GAP, _WHOLE = 6, 52
# A root carries a bridge if it reaches it over this area, and its middle is no further away than a tooth is tall.
_CONTACT_AREA, _SAME_JAW = 30, 60
# A filling belongs to each tooth that holds this share of it, as two that touch may be outlined as one.
_ON_TOOTH = 0.25


def frame_of(findings: RadiographFindings) -> CanonicalFrame:
    return CanonicalFrame(*np.array(findings.frame))


def numbered(findings: RadiographFindings, masks: Mapping[str, Mask]) -> dict[int, Mask]:
    return {tooth.fdi: masks[tooth.id] for tooth in findings.teeth if tooth.fdi and tooth.id in masks}


def bound_teeth(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    for tooth in (tooth for tooth in findings.teeth if tooth.id in masks):
        tooth.rectangle = masks[tooth.id].rectangle.tolist()


def relate_restorations(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    outlines, frame = numbered(findings, masks), frame_of(findings)
    for restoration in (one for one in findings.restorations if one.id in masks):
        mask = masks[restoration.id]
        if restoration.concept == "filling":
            restoration.teeth = [fdi for fdi, tooth in outlines.items() if tooth.shared(mask) > _ON_TOOTH * mask.area]
        elif restoration.concept == "bridge":
            restoration.teeth = [fdi for fdi, tooth in outlines.items() if _carries(fdi, tooth, mask, frame)]


def _carries(fdi: int, tooth: Mask, bridge: Mask, frame: CanonicalFrame) -> bool:
    step = round(_BRIDGE_GAP * frame.scale[1]) * (1 if teeth.jaw_of(fdi) == "upper" else -1)
    middle = tooth.rectangle[1::2].mean()
    reached = replace(tooth, top=tooth.top + step)
    # The bridge of the other jaw is touched too when the teeth are closed, but from further away.
    return bool(
        reached.shared(bridge) > _CONTACT_AREA * frame.scale.prod()
        and abs(middle - bridge.rectangle[1::2].mean()) < _SAME_JAW * frame.scale[1]
    )


def relate_lesions(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """Give each lesion its tooth, and caries its surface and type."""
    outlines, frame = {tooth: masks[tooth.id] for tooth in findings.teeth if tooth.id in masks}, frame_of(findings)
    for lesion in (one for one in findings.items if one.definition.category == "lesion"):
        mask = Mask.decoded(lesion.mask) if lesion.mask else masks.get(lesion.id)
        tooth = owner(mask, outlines, frame) if mask else None
        lesion.fdi, lesion.site = tooth.fdi if tooth else None, None
        if isinstance(lesion, Lesion):
            lesion.type = lesion.type or "proximal"
            if mask and tooth and tooth.fdi:
                points = frame.from_image(outlines[tooth].points), frame.from_image(mask.points)
                site = site_on(*points, tooth.jaw, left=teeth.is_left(tooth.fdi), front=teeth.is_anterior(tooth.fdi))
                lesion.site, lesion.type = site.surface, site.type


def crowned(findings: RadiographFindings, masks: Mapping[str, Mask]) -> dict[int, Mask]:
    """The erupted teeth whose outline has a crown: no stumps, and no roots under a bridge."""
    least = _WHOLE * frame_of(findings).scale[1]
    hidden = {fdi for one in findings.restorations if one.concept == "bridge" for fdi in one.teeth}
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
        canine.status = (
            "erupted" if tooth.erupted is not False else "unerupted" if findings.mixed_dentition else "impacted"
        )
        canine.resorption = RESORPTION_NOT_ASSESSED
        if any(model["task"] == "canine-resorption" for model in findings.models):
            labels = {
                mark.label for mark in findings.marks if (mark.task, mark.fdi) == ("canine-resorption", tooth.fdi)
            }
            said = "present" if "resorption present" in labels else "absent" if labels else "not marked"
            canine.resorption = f"{said}, by the installed model"
        canines.measure(canine, findings)
        findings.items.append(canine)


RULES: tuple[Rule, ...] = (bound_teeth, measure_areas, relate_restorations, relate_lesions, relate_canines)


def apply_rules(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    for rule in RULES:
        rule(findings, masks)
