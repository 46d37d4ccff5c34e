"""Scoring one panoramic's result against its labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pycocotools import mask as rle
from scipy import stats

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import number_of
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import DOUBTFUL, SOUND
from dentalai.evaluation.bootstrap import Ratio, f1, overlap_ratios
from dentalai.evaluation.matching import CaseScore, Instance, box_of
from dentalai.findings import Restoration, Tooth
from dentalai.findings.result import RadiographResult, Result
from dentalai.geometry import Array, rectangle_iou, rectangle_union
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import whole
from dentalai.models.card import Card
from dentalai.panoramic import restorations, rules
from dentalai.panoramic.canines import CANINES
from dentalai.panoramic.channels import CONDITIONS, RESTORATIONS
from dentalai.terminology import APICAL_LESION

_SAME_TOOTH_IOU, _SAME_CANINE_IOU = 0.5, 0.6
# Boxes are drawn loosely.
_SAME_BOX_IOU = 0.2


def union(masks: Iterable[Mask], shape: tuple[int, ...]) -> Array:
    image = np.zeros(shape, bool)
    for mask in masks:
        image[mask.slices] |= mask.block
    return image


def pixel_dice(found: Array, truth: Array) -> Ratio:
    return f1(int((found & truth).sum()), int(found.sum()), int(truth.sum()))


def match_shapes(
    score: CaseScore, case: Case, truth: Sequence[Annotation], found: Sequence[tuple[Mask, Instance]], least: float
) -> Array:
    """Count them in `score`. Returns the IoU of each true shape with each reported one that has its label, else 0."""
    boxed = any(shape.boxed for shape in truth)

    def place(mask: Mask) -> dict[str, Any]:
        if boxed:
            return box_of(mask.rectangle)
        image = np.zeros(case.pixels.shape, np.uint8, order="F")
        image[mask.slices] = mask.block
        return {**box_of(mask.rectangle), "segmentation": rle.encode(image)}

    def overlap(a: Mask, b: Mask) -> float:
        return float(rectangle_iou(a.rectangle[None], b.rectangle[None])[0, 0]) if boxed else a.iou(b)

    true, instances = [Instance(s.label, place(s.mask)) for s in truth], [replace(t, place=place(m)) for m, t in found]
    overlaps = np.array([[overlap(shape.mask, mask) for mask, _ in found] for shape in truth]).reshape(
        len(true), len(found)
    )
    score.count(true, instances, overlaps, least)
    score.planes.append((true, instances))
    alike = [[shape.label == instance.label and instance.reported for instance in instances] for shape in truth]
    return np.asarray(overlaps * np.reshape(alike, overlaps.shape))


def teeth_score(result: RadiographResult, case: Case) -> CaseScore:
    """A tooth is right if an outline with its number has an IoU of at least 0.5 with it."""
    score, truth = CaseScore(), [shape for shape in case.shapes if number_of(shape)]
    found = [(result.masks[t.id], Instance(str(t.fdi or "unnumbered"), score=t.score)) for t in result.findings.teeth]
    best = match_shapes(score, case, truth, found, _SAME_TOOTH_IOU).max(0, initial=0)
    score.ratios["fdi_f1"] = f1(int((best >= _SAME_TOOTH_IOU).sum()), len(found), len(truth))
    if not any(shape.boxed for shape in truth):
        score.ratios.update(overlap_ratios(best[best >= _SAME_TOOTH_IOU]))
    if any(number_of(shape) in teeth.PRIMARY for shape in truth):
        score.ratios["teeth_numbered"] = (int((best >= _SAME_TOOTH_IOU).sum()), len(truth))
    return score


def restoration_scores(result: RadiographResult, case: Case) -> dict[str, Ratio]:
    """The labels know no crown. One on a single tooth counts as a filling, and joined ones as a bridge."""
    ratios, found = {}, {one: result.masks[one.id] for one in result.findings.restorations}
    kinds = {one: one.kind if one.kind != "crown" else "bridge" if len(one.teeth) > 1 else "filling" for one in found}
    charted = [mask for one, mask in found.items() if one.numbers and kinds[one] in RESTORATIONS]
    for kind in RESTORATIONS:
        truth = [shape.mask for shape in case.shapes if shape.label == kind]
        own = union((mask for one, mask in found.items() if kinds[one] == kind), case.pixels.shape)
        ratios[f"{kind}_dice"] = pixel_dice(own, union(truth, case.pixels.shape))
        ratios[f"{kind}s_charted"] = (sum(any(map(mask.shared, charted)) for mask in truth), len(truth))
    fillings = [mask for one, mask in found.items() if one.kind == "filling"]
    restored = [shape.mask for shape in case.shapes if shape.label in RESTORATIONS]
    ratios["filling_precision"] = (sum(any(map(mask.shared, restored)) for mask in fillings), len(fillings))
    return ratios


def impaction_score(result: RadiographResult, case: Case) -> CaseScore:
    """Against boxes around impacted and sound teeth. A box is flagged if the tooth that fits it best is impacted."""
    found, score = result.findings.teeth, CaseScore()
    rectangles = np.array([tooth.rectangle for tooth in found]).reshape(-1, 4)
    for label in ("impacted", SOUND):
        boxes = np.array([shape.mask.rectangle for shape in case.shapes if shape.label == label]).reshape(-1, 4)
        fits = [own for own in rectangle_iou(boxes, rectangles) if own.max(initial=0) > _SAME_BOX_IOU]
        score.ratios[f"{label}_teeth_flagged"] = (sum(bool(found[own.argmax()].impacted) for own in fits), len(boxes))
    return score


def condition_score(result: RadiographResult, case: Case) -> CaseScore:
    """Any overlap makes a hit. A mark on what is labelled as doubtful is neither right nor false."""
    score, masks = CaseScore(), result.shown_masks
    doubtful = [shape.mask for shape in case.shapes if shape.label == DOUBTFUL]
    for name in sorted(CONDITIONS, key=lambda name: name != APICAL_LESION):  # the first figure is the headline
        truth = [shape.mask for shape in case.shapes if shape.label == name]
        marks = [masks[one.id] for one in result.findings.listed if one.concept == name]
        false = sum(not any(map(mark.shared, truth + doubtful)) for mark in marks)
        score.ratios[f"{name}_sensitivity"] = (sum(any(map(mask.shared, marks)) for mask in truth), len(truth))
        score.ratios[f"{name}_false_marks_per_image"] = (false, 1)
    return score


def add_canines(score: CaseScore, result: RadiographResult, case: Case) -> None:
    """How many unerupted canines are found and other canines flagged, and how far gamma is from the labels'."""
    findings, truth = result.findings, _as_labelled(result, case)
    sums = np.zeros((5, 2))
    for true in truth.findings.canines:
        own, unerupted = findings.canine(true.fdi), true.status != "erupted"
        iou = result.masks[f"tooth_{true.fdi}"].iou(truth.masks[f"tooth_{true.fdi}"]) if own else 0.0
        flagged = own is not None and own.status != "erupted"
        sums[int(unerupted)] += (flagged and (iou >= _SAME_CANINE_IOU or not unerupted), 1)
        sums[2] += (iou * unerupted, unerupted)
        if own and iou >= _SAME_TOOTH_IOU:
            sums[3 + unerupted] += (abs(own.gamma_deg - true.gamma_deg), 1)
            score.angles.append((true.gamma_deg, own.gamma_deg))
    sums[0] += sum(own.status != "erupted" and not truth.findings.canine(own.fdi) for own in findings.canines)
    names = (
        "canines_wrongly_flagged",
        "impacted_recall",
        "impacted_iou",
        "gamma_error_deg, erupted",
        "gamma_error_deg, impacted",
    )
    score.ratios |= {name: (above, below) for name, (above, below) in zip(names, sums.tolist(), strict=True)}


def _as_labelled(result: RadiographResult, case: Case) -> RadiographResult:
    """The same measurements, taken from the labelled outlines."""
    findings = replace(result.findings, teeth=[], items=[], occlusal_line=None, midline=None)
    masks = {}
    for index, shape in enumerate(case.shapes):
        if (fdi := number_of(shape)) and f"tooth_{fdi}" not in masks:
            masks[f"tooth_{fdi}"] = shape.mask
            findings.teeth.append(
                Tooth(
                    id=f"tooth_{fdi}",
                    fdi=fdi,
                    jaw=teeth.jaw_of(fdi),
                    erupted=not shape.unerupted if fdi in CANINES else None,
                )
            )
        elif shape.label == "bridge":
            masks[f"bridge_{index}"] = shape.mask
            findings.items.append(Restoration(id=f"bridge_{index}", concept="bridge"))
    restorations.relate(findings, masks)
    rules.relate_canines(findings, masks)
    return Result(findings, result.image, masks)


def mark_score(result: RadiographResult, case: Case, card: Card, threshold: float) -> CaseScore:
    """For one of the canine paper's models, with outlines matched at an IoU of 0.5."""
    score, truth = CaseScore(), [shape for shape in case.shapes if shape.label in card.classes]
    found = [
        (result.masks[mark.id], Instance(mark.label, score=mark.score, reported=mark.score >= threshold))
        for mark in result.findings.marks
        if mark.task == card.task
    ]
    best = match_shapes(score, case, truth, found, _SAME_TOOTH_IOU).max(1, initial=0)
    right = best[best >= _SAME_TOOTH_IOU]
    score.ratios = {
        "f1": f1(len(right), sum(instance.reported for _, instance in found), len(truth)),
        "recall at IoU 0.6": (int((best >= _SAME_CANINE_IOU).sum()), len(truth)),
        **overlap_ratios(right),
    }
    return score


def perturbed(case: Case) -> Iterator[tuple[str, Case]]:
    """The image as other devices might have given it."""
    full = whole(case.pixels)
    around = rectangle_union(np.array([shape.mask.rectangle for shape in case.shapes] or [full]))
    crop = np.round((0.65 * around + 0.35 * full).clip(0, np.tile(full[2:], 2)))
    yield "cropped", case.reframed(crop, (crop[2:] - crop[:2]).astype(int).tolist())
    yield "25 % wider", case.reframed(full, (full[2:] * (1.25, 1)).astype(int).tolist())
    yield "25 % taller", case.reframed(full, (full[2:] * (1, 1.25)).astype(int).tolist())
    yield from grey_curves(case)


def grey_curves(case: Case) -> Iterator[tuple[str, Case]]:
    shares = (case.pixels.astype(float) - case.pixels.min()) / np.ptp(case.pixels)
    yield "gamma 0.6", replace(case, pixels=shares**0.6)
    yield "gamma 1.7", replace(case, pixels=shares**1.7)
    yield "equalised", replace(case, pixels=stats.rankdata(shares).reshape(shares.shape))
