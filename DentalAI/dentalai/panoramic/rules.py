"""What follows from the outlines and their numbers. It is worked out again after every correction."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dentalai import teeth
from dentalai.imaging.masks import Mask
from dentalai.panoramic import canines
from dentalai.panoramic.caries import owner
from dentalai.radiograph_findings import CanineReading, RadiographFindings
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.surfaces import site_on

# In units of the frame: the gap between a root's outline and its bridge, and the least height of a whole tooth.
_BRIDGE_GAP, _WHOLE = 6, 52


def frame_of(findings: RadiographFindings) -> CanonicalFrame:
    return CanonicalFrame(*np.array(findings.frame))


def numbered(findings: RadiographFindings, masks: Mapping[str, Mask]) -> dict[int, Mask]:
    return {tooth.fdi: masks[tooth.id] for tooth in findings.teeth if tooth.fdi and tooth.id in masks}


def relate_restorations(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    outlines, frame = numbered(findings, masks), frame_of(findings)
    for restoration in (one for one in findings.restorations if one.id in masks):
        mask = masks[restoration.id]
        if restoration.kind == "filling":
            restoration.teeth = [fdi for fdi, tooth in outlines.items() if tooth.shared(mask) > 0.25 * mask.area]
        elif restoration.kind == "bridge":
            restoration.teeth = [fdi for fdi, tooth in outlines.items() if _carries(fdi, tooth, mask, frame)]


def _carries(fdi: int, tooth: Mask, bridge: Mask, frame: CanonicalFrame) -> bool:
    step = round(_BRIDGE_GAP * frame.scale[1]) * (1 if teeth.jaw_of(fdi) == "upper" else -1)
    middle = tooth.rectangle[1::2].mean()
    reached = replace(tooth, top=tooth.top + step)
    # The bridge of the other jaw is touched too when the teeth are closed, but from further away.
    return bool(
        reached.shared(bridge) > 30 * frame.scale.prod()
        and abs(middle - bridge.rectangle[1::2].mean()) < 60 * frame.scale[1]
    )


def relate_lesions(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """Give each lesion its tooth, surface, type and size."""
    outlines, frame = {tooth: masks[tooth.id] for tooth in findings.teeth if tooth.id in masks}, frame_of(findings)
    for lesion in findings.lesions:
        mask = Mask.decoded(lesion.mask)
        lesion.area_px, lesion.area_mm2 = mask.area, findings.area_mm2(mask.area)
        tooth = owner(mask, outlines, frame)
        lesion.fdi = lesion.surface = None
        if tooth and tooth.fdi:
            points = frame.from_image(outlines[tooth].points), frame.from_image(mask.points)
            site = site_on(*points, tooth.jaw, left=teeth.is_left(tooth.fdi), front=tooth.fdi % 10 < 4)
            lesion.fdi, lesion.surface, lesion.type = tooth.fdi, site.surface, site.type


def crowned(findings: RadiographFindings, masks: Mapping[str, Mask]) -> dict[int, Mask]:
    """The erupted teeth whose outline has a crown: no stumps, and no roots under a bridge."""
    least = _WHOLE * frame_of(findings).scale[1]
    hidden = {fdi for one in findings.restorations if one.kind == "bridge" for fdi in one.teeth}
    hidden |= {tooth.fdi for tooth in findings.teeth if tooth.fdi and tooth.erupted is False}
    return {
        fdi: mask for fdi, mask in numbered(findings, masks).items() if fdi not in hidden and len(mask.block) > least
    }


def relate_canines(findings: RadiographFindings, masks: Mapping[str, Mask], *, keep: tuple[int, ...] = ()) -> None:
    """Measure 13 and 23. The reference lines stay once drawn, and so do the axes of the canines in `keep`."""
    outlines, spacing = numbered(findings, masks), np.array(findings.spacing)
    present = [tooth for tooth in findings.teeth if tooth.fdi in canines.CANINES and tooth.fdi in outlines]
    if present and findings.occlusal_line is None:
        canines.draw_lines(findings, crowned(findings, masks), frame_of(findings))
    axes, findings.canines = {canine.fdi: canine.axis for canine in findings.canines if canine.fdi in keep}, []
    for tooth in present:
        assert tooth.fdi
        canine = CanineReading(
            fdi=tooth.fdi,
            status="erupted" if tooth.erupted is not False else "unerupted" if findings.mixed_dentition else "impacted",
            axis=axes.get(tooth.fdi) or canines.axis_of(tooth.fdi, outlines[tooth.fdi], spacing).tolist(),
            borders=canines.sector_borders(tooth.fdi, outlines, spacing),
        )
        if any(model["task"] == "canine-resorption" for model in findings.models):
            labels = {
                mark.label for mark in findings.marks if (mark.task, mark.fdi) == ("canine-resorption", tooth.fdi)
            }
            said = "present" if "resorption present" in labels else "absent" if labels else "not marked"
            canine.resorption = f"{said}, by the installed model"
        canines.measure(canine, findings)
        findings.canines.append(canine)
