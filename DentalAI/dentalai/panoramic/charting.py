"""From the teeth that were seen to the chart: who is there, who is missing, and what has not erupted."""

import numpy as np

from dentalai import teeth
from dentalai.findings import RadiographFindings, Reason, Restoration, Tooth, tooth_ids
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above
from dentalai.panoramic import rules
from dentalai.panoramic.canines import CANINES, axis_of
from dentalai.panoramic.channels import RESTORATIONS
from dentalai.panoramic.instances import Prediction
from dentalai.panoramic.numbering import NumberedInstance
from dentalai.radiographs.canonical_frame import CanonicalFrame, typical

_REVIEW_BELOW, _UNNUMBERED_BELOW, _FAINT_BELOW = 0.9, 0.5, 0.45
# The least area of each restoration, in square units of the frame.
_LEAST_AREA = {"filling": 12, "bridge": 250, "implant": 150}
# How far a canine's tip stands above its neighbours' when the model may call it unerupted, and when it surely is.
_RAISED, _FAR_RAISED = 10, 38
_WHOLE_CANINE = 60
# An outline this near to the image's edge is cut by it. A place must be in view this far to each side, and up and down.
_AT_EDGE, _IN_VIEW = 3, np.array([18, 10])


def chart(
    findings: RadiographFindings, prediction: Prediction, placed: list[NumberedInstance], field: Array
) -> tuple[dict[str, Mask], set[str]]:
    """Fill in the teeth and restorations. `field` is the rectangle that was exposed.

    Returns their outlines by ID, and the IDs of the unerupted teeth.
    """
    shape = findings.size[::-1]
    findings.frame = [prediction.frame.origin.tolist(), prediction.frame.scale.tolist()]
    placed = [t for t in placed if t.instance.score >= _FAINT_BELOW or t.number is None or t.number.candidates]
    found = [(tooth, mask) for tooth in placed if (mask := prediction.outline(tooth.instance, shape)).area]
    found.sort(key=lambda pair: (_fdi(pair[0]) or 99, pair[1].left))
    masks = {}
    for (tooth, mask), tooth_id in zip(found, tooth_ids([_fdi(tooth) for tooth, _ in found]), strict=True):
        masks[tooth_id] = mask
        findings.teeth.append(_tooth(tooth_id, tooth, mask, field, prediction.frame))
    for kind, logits in zip(RESTORATIONS, prediction.areas, strict=True):
        least = _LEAST_AREA[kind] * prediction.frame.scale.prod()
        pieces = [piece for piece in mask_above(logits, 0, prediction.rectangle, shape).pieces() if piece.area > least]
        for number, piece in enumerate(sorted(pieces, key=lambda piece: piece.left), 1):
            masks[f"{kind}_{number}"] = piece
            findings.items.append(Restoration(id=f"{kind}_{number}", concept=kind))
    rules.relate_restorations(findings, masks)

    unerupted_numbers = {_fdi(tooth) for tooth, _ in found if tooth.instance.unerupted > 0.5}
    waiting = sum(fdi not in CANINES and teeth.position(fdi) < 8 for fdi in unerupted_numbers if fdi)
    findings.mixed_dentition = waiting >= 1 and waiting + sum(tooth.primary for tooth in findings.teeth) >= 4
    if findings.mixed_dentition:
        findings.warnings.append(
            "This looks like a mixed dentition. The tooth model was not trained on real primary teeth: "
            "primary teeth get no number, and every number needs checking."
        )
    for canine in (tooth for tooth in findings.teeth if tooth.fdi in CANINES):
        canine.erupted = not _is_unerupted(canine, findings, masks, suspected=canine.fdi in unerupted_numbers)
    _account(
        findings,
        field,
        {fdi for tooth, _ in found if tooth.number and not _fdi(tooth) for fdi in tooth.number.candidates},
    )
    unerupted = {
        tooth.id
        for tooth, (placed_tooth, _) in zip(findings.teeth, found, strict=True)
        if tooth.erupted is False or (tooth.erupted is None and placed_tooth.instance.unerupted > 0.5)
    }
    return masks, unerupted


def _fdi(tooth: NumberedInstance) -> int | None:
    return tooth.number.fdi if tooth.number and tooth.number.confidence >= _UNNUMBERED_BELOW else None


def _tooth(tooth_id: str, tooth: NumberedInstance, mask: Mask, field: Array, frame: CanonicalFrame) -> Tooth:
    number, review = tooth.number, []
    if number and not _fdi(tooth):
        review.append(
            Reason("it may be {teeth}", number.candidates) if number.candidates else Reason("it fits no number")
        )
    elif number and number.confidence < _REVIEW_BELOW:
        others = [fdi for fdi in number.candidates if fdi != number.fdi]
        review.append(Reason("it may be {teeth}", others) if others else Reason("its number is doubtful"))
    if tooth.instance.score < _FAINT_BELOW:
        review.append(Reason("it is faint"))
    at_edge = (mask.rectangle - field) * (1, 1, -1, -1) <= _AT_EDGE * np.tile(frame.scale, 2)
    if at_edge[::2].any() and _fdi(tooth):
        review.append(Reason("the side of the image cuts it"))
    return Tooth(
        id=tooth_id,
        fdi=_fdi(tooth),
        jaw=tooth.jaw,
        score=tooth.instance.score * (number.confidence if number else 1),
        rectangle=mask.rectangle.tolist(),
        review=review,
        primary=number is None,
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
    bridged = any(canine.fdi in one.teeth for one in findings.restorations if one.kind == "bridge")
    return bool(
        len(edges) > 1 and not bridged and bite - tip[1] > _FAR_RAISED and np.linalg.norm(apex - tip) > _WHOLE_CANINE
    )


def _account(findings: RadiographFindings, field: Array, possible: set[int]) -> None:
    frame = rules.frame_of(findings)
    for fdi in (fdi for fdi in teeth.PERMANENT if not findings.tooth(fdi)):
        corners = frame.to_image(typical(fdi)[:2] + np.array([-_IN_VIEW, _IN_VIEW]))
        if (corners < field[:2]).any() or (corners > field[2:]).any():
            findings.outside_scan.append(fdi)
        elif fdi in possible or findings.mixed_dentition or not (findings.teeth or findings.restorations):
            findings.undetermined.append(fdi)
        else:
            findings.missing.append(fdi)
    if not findings.teeth:
        findings.warnings.append("No tooth was found.")
