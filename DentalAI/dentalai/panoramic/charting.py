"""From the teeth that were seen to the chart: who is there, who is missing, and what has not erupted."""

from dataclasses import replace

import numpy as np

from dentalai import teeth
from dentalai.findings import RadiographFindings, Reason, Tooth, tooth_ids
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.panoramic import rules
from dentalai.panoramic.canines import CANINES, axis_of
from dentalai.panoramic.impactions import tooth_length
from dentalai.panoramic.instances import Prediction
from dentalai.panoramic.numbering import NumberedInstance
from dentalai.panoramic.restorations import beside_unnumbered
from dentalai.radiographs.canonical_frame import CanonicalFrame, typical

_REVIEW_BELOW, _UNNUMBERED_BELOW, _FAINT_BELOW = 0.9, 0.5, 0.45
# The labels call a third molar erupted where they are in doubt, so the model need be less sure of one.
_BURIED_THIRD_MOLAR = 0.25
# How far a canine's tip stands above its neighbours' when the model may call it unerupted, and when it surely is.
_RAISED, _FAR_RAISED = 10, 38
_WHOLE_CANINE = 60
# An erupted tooth that is shorter than this, and ends this far from its neighbours' bite, has lost its crown.
# The bite curves away at a second molar.
_STUMP, _SECOND_MOLAR_STUMP = (66, 14), (56, 17)
# An outline this near to the image's edge is cut by it. A place must be in view this far to each side, and up and down.
_AT_EDGE, _IN_VIEW = 3, np.array([18, 10])
_SLIVER = 12


def add_teeth(
    findings: RadiographFindings, prediction: Prediction, placed: list[NumberedInstance], field: Array
) -> tuple[dict[str, Mask], set[int]]:
    """`field` is the rectangle that was exposed.

    Returns the outlines by ID, and the numbers that the teeth without one may have.
    """
    shape = findings.size[::-1]
    findings.frame = [prediction.frame.origin.tolist(), prediction.frame.scale.tolist()]
    # A faint tooth counts only if it fits into a row of clearer ones.
    clear = [tooth for tooth in placed if tooth.instance.score >= _FAINT_BELOW]
    jaws = {tooth.jaw for tooth in clear}
    placed = [tooth for tooth in placed if tooth in clear or (tooth.number.candidates and tooth.jaw in jaws)]
    found = [(tooth, mask) for tooth in placed if (mask := prediction.outline(tooth.instance, shape)).area]
    found = [(tooth, mask) for tooth, mask in found if not _is_sliver(mask, field, prediction.frame)]
    found.sort(key=lambda pair: (_fdi(pair[0]) or 99, pair[1].left))
    masks = {}
    for (tooth, mask), tooth_id in zip(found, tooth_ids([_fdi(tooth) for tooth, _ in found]), strict=True):
        masks[tooth_id] = mask
        findings.teeth.append(_tooth(tooth_id, tooth, mask, field, prediction.frame))
    primary = sum(tooth.primary for tooth in findings.teeth)
    germs = sum(not tooth.erupted and teeth.position(tooth.fdi or 8) not in (3, 8) for tooth in findings.teeth)
    findings.mixed_dentition = (primary >= 1 and germs >= 2) or (primary >= 4 and germs >= 1) or germs >= 4
    if findings.mixed_dentition:
        findings.warnings.append("This is a child's dentition. The tooth model learned those from generated images.")
    possible = {fdi for tooth, _ in found if not _fdi(tooth) for fdi in tooth.number.candidates}
    for kept in (one for one in findings.teeth if one.primary and one.fdi and not findings.mixed_dentition):
        if not findings.tooth(successor := teeth.successor(kept.fdi or 0)):  # a damaged tooth looks like a primary one
            kept.review.append(Reason("it may be {teeth}", [successor]))
            possible.add(successor)
    return masks, possible


def conclude(
    findings: RadiographFindings, masks: dict[str, Mask], field: Array, possible: set[int], *, is_panoramic: bool
) -> None:
    """Once the restorations are known: check eruption against the bite, and account for the numbers not given."""
    for tooth in (tooth for tooth in findings.teeth if tooth.fdi and not tooth.primary):
        if tooth.fdi in CANINES:
            tooth.erupted = not _is_unerupted(tooth, findings, masks, suspected=not tooth.erupted)
        elif not tooth.erupted and teeth.position(tooth.fdi or 8) < 8:
            depth = _depth_from_bite(tooth, findings, masks)
            tooth.erupted = depth is not None and depth < _RAISED / 2
    for tooth in findings.teeth:
        tooth.retained_root = _is_retained_root(tooth, findings, masks)
    possible = possible | beside_unnumbered(findings, masks) | _crowded_out(findings, masks)
    _account(findings, field, possible if findings.teeth or is_panoramic else set(teeth.PERMANENT))


def _is_sliver(mask: Mask, field: Array, frame: CanonicalFrame) -> bool:
    """Whether the side of the image leaves too little of the tooth to tell which it is."""
    return bool(min(mask.rectangle[2] - field[0], field[2] - mask.rectangle[0]) < _SLIVER * frame.scale[0])


def _is_retained_root(tooth: Tooth, findings: RadiographFindings, masks: dict[str, Mask]) -> bool:
    position, frame, own = teeth.position(tooth.fdi or 1), rules.frame_of(findings), masks[tooth.id]
    if not tooth.erupted or tooth.primary or tooth.cut_off or findings.mixed_dentition or position == 8:
        return False
    longest, least_depth = _STUMP if position < 7 else _SECOND_MOLAR_STUMP
    if tooth_length(own, frame) > longest or (_depth_from_bite(tooth, findings, masks) or 0) < least_depth:
        return False
    raised = replace(own, top=own.top + round(least_depth * frame.scale[1]) * (1 if tooth.jaw == "upper" else -1))
    return not any(raised.shared(masks[one.id]) for one in findings.restorations if one.concept != "root_canal_filling")


def _fdi(tooth: NumberedInstance) -> int | None:
    return tooth.number.fdi if tooth.number.confidence >= _UNNUMBERED_BELOW else None


def _depth_from_bite(tooth: Tooth, findings: RadiographFindings, masks: dict[str, Mask]) -> float | None:
    """How much further from the bite it starts than the whole teeth that are nearest to it, if there are any."""
    frame, edge = rules.frame_of(findings), 3 if tooth.jaw == "upper" else 1
    own = masks[tooth.id].rectangle
    others = [mask.rectangle for fdi, mask in rules.crowned(findings, masks).items() if teeth.jaw_of(fdi) == tooth.jaw]
    apart = {abs(other[::2].mean() - own[::2].mean()) / frame.scale[0]: other for other in others}
    nearest = [apart[distance][edge] for distance in sorted(apart) if 0 < distance < 80][:3]
    return float((np.median(nearest) - own[edge]) * (edge - 2) / frame.scale[1]) if nearest else None


def _crowded_out(findings: RadiographFindings, masks: dict[str, Mask]) -> set[int]:
    """The front places whose neighbours overlap, where a tooth may be hidden behind them."""
    numbered = rules.numbered(findings, masks)
    return {
        fdi
        for row in teeth.ARCH.values()
        for before, fdi, after in zip(row, row[1:], row[2:], strict=False)
        if teeth.is_anterior(fdi) and {before, after} <= numbered.keys() and numbered[before].shared(numbered[after])
    }


def _tooth(tooth_id: str, tooth: NumberedInstance, mask: Mask, field: Array, frame: CanonicalFrame) -> Tooth:
    number, review = tooth.number, []
    if not _fdi(tooth):
        review.append(
            Reason("it may be {teeth}", number.candidates) if number.candidates else Reason("it fits no number")
        )
    elif number.confidence < _REVIEW_BELOW:
        others = [fdi for fdi in number.candidates if fdi != number.fdi]
        review.append(Reason("it may be {teeth}", others) if others else Reason("its number is doubtful"))
    if tooth.instance.score < _FAINT_BELOW:
        review.append(Reason("it is faint"))
    is_third_molar = teeth.position(_fdi(tooth) or 1) == 8
    at_edge = (mask.rectangle - field) * (1, 1, -1, -1) <= _AT_EDGE * np.tile(frame.scale, 2)
    if at_edge[::2].any() and _fdi(tooth):
        review.append(Reason("the side of the image cuts it"))
    return Tooth(
        id=tooth_id,
        fdi=_fdi(tooth),
        jaw=tooth.jaw,
        score=tooth.instance.score * number.confidence,
        rectangle=mask.rectangle.tolist(),
        review=review,
        primary=tooth.primary,
        erupted=tooth.primary or tooth.instance.unerupted < (_BURIED_THIRD_MOLAR if is_third_molar else 0.5),
        cut_off=bool(at_edge.any()),
    )


def _is_unerupted(canine: Tooth, findings: RadiographFindings, masks: dict[str, Mask], *, suspected: bool) -> bool:
    assert canine.fdi
    frame, crowned = rules.frame_of(findings), rules.crowned(findings, masks)
    tip, apex = frame.from_image(axis_of(canine.fdi, masks[canine.id], 1 / frame.scale))
    edges = [crowned[fdi].rectangle[3] for fdi in canine.fdi + np.array([-2, -1, 1, 2]) if fdi in crowned]
    bite = (np.median(edges) - frame.origin[1]) / frame.scale[1] if edges else -5
    if suspected:
        return bool(bite - tip[1] > _RAISED)
    bridged = any(canine.fdi in one.teeth for one in findings.restorations if one.kind in ("bridge", "crown"))
    return bool(
        len(edges) > 1 and not bridged and bite - tip[1] > _FAR_RAISED and np.linalg.norm(apex - tip) > _WHOLE_CANINE
    )


def _account(findings: RadiographFindings, field: Array, possible: set[int]) -> None:
    frame = rules.frame_of(findings)
    for fdi in (fdi for fdi in teeth.PERMANENT if not findings.tooth(fdi)):
        corners = frame.to_image(typical(fdi)[:2] + np.array([-_IN_VIEW, _IN_VIEW]))
        if (corners < field[:2]).any() or (corners > field[2:]).any():
            findings.outside_scan.append(fdi)
        elif fdi in possible or findings.mixed_dentition:
            findings.undetermined.append(fdi)
        else:
            findings.missing.append(fdi)
    if not findings.teeth:
        findings.warnings.append("No tooth was found.")
