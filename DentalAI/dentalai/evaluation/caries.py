"""Scoring caries marks: against outlined lesions, or by tooth against boxes around decayed and sound teeth."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import SOUND, UNTYPED
from dentalai.evaluation.bootstrap import Ratio
from dentalai.evaluation.matching import CaseScore, Instance
from dentalai.evaluation.panoramic import grey_curves, match_shapes, pixel_dice, union
from dentalai.findings import Lesion
from dentalai.findings.result import RadiographResult
from dentalai.geometry import Array, rectangle_iou
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import whole
from dentalai.panoramic.caries import owner
from dentalai.panoramic.channels import CARIES_TYPES
from dentalai.panoramic.rules import frame_of
from dentalai.periapical.classes import BACKGROUND
from dentalai.radiographs.accuracy import DECAYED_MARKED, FALSE_MARKS, LARGE_SENSITIVITY, SOUND_MARKED

_LARGE_MM2 = 3.0
#: The figure that a box with each label counts for.
_BOX_FIGURES = {
    **dict.fromkeys((UNTYPED, *CARIES_TYPES), DECAYED_MARKED),
    SOUND: SOUND_MARKED,
    "impacted": "impacted_teeth_marked",
}
# Boxes are drawn loosely, so one that fits a tooth's own rectangle this well is around that tooth.
_SAME_TOOTH_IOU = 0.25
_SAME_BOX_IOU = 0.5
_SMALL_COPY_PIXELS, _JPEG_QUALITY = 900, 60


def lesion_score(result: RadiographResult, case: Case) -> CaseScore:
    """A lesion is a 4-connected region, however small. Any overlap makes a hit. Types count if the labels have them."""
    findings, shapes = result.findings, [shape for shape in case.shapes if shape.label in (UNTYPED, *CARIES_TYPES)]
    marks = [Mask.decoded(lesion.mask) for lesion in findings.caries]
    found, truth = union(marks, case.pixels.shape), union((shape.mask for shape in shapes), case.pixels.shape)
    right, (hit, true) = sum(bool(truth[mark.slices][mark.block].any()) for mark in marks), _touching(truth, found)
    large = [one for one in Mask.of(truth).pieces() if frame_of(findings).area_mm2(one.area) > _LARGE_MM2]
    large_hit = sum(bool(found[one.slices][one.block].any()) for one in large)
    score = CaseScore(
        {
            "dice": pixel_dice(found, truth),
            "iou": (int((found & truth).sum()), int((found | truth).sum())),
            "lesion_f1": (right + hit, len(marks) + true),
            "lesion_sensitivity": (hit, true),
            "lesion_precision": (right, len(marks)),
            "lesion_f1, over 3 mm2": (right + large_hit, len(marks) + len(large)),
            LARGE_SENSITIVITY: (large_hit, len(large)),
            FALSE_MARKS: (len(marks) - right, 1),
        }
    )
    typed = bool(shapes) and all(shape.label != UNTYPED for shape in shapes)
    whole_shapes = shapes if typed else [Annotation(UNTYPED, Mask.of(truth))]
    lesions = [Annotation(shape.label, piece) for shape in whole_shapes for piece in shape.mask.pieces()]
    candidates = [
        (
            Mask.decoded(one.mask),
            Instance(one.type if typed else UNTYPED, score=one.score, reported=one in findings.caries),
        )
        for one in findings.lesions
    ]
    match_shapes(score, case, lesions, candidates, 1e-9)
    return score


def _touching(these: Array, those: Array) -> Ratio:
    labels, count = ndimage.label(these)
    return len(np.unique(labels[these & those])), count


def tooth_score(result: RadiographResult, case: Case) -> CaseScore:
    """Each box is around one tooth, which is decayed, sound or impacted. A tooth without a box is unknown."""
    counts = {name: np.zeros(2, int) for name in _BOX_FIGURES.values()}
    score = CaseScore()
    for box in _tooth_boxes(case.shapes):
        lesions, figure = _lesions_in(box.mask.rectangle, result), _BOX_FIGURES[box.label]
        is_marked, is_decayed = any(one in result.findings.caries for one in lesions), figure == DECAYED_MARKED
        counts[figure] += (is_marked, 1)
        score.decisions.append((UNTYPED, max((one.score for one in lesions), default=0.0), is_decayed))
        score.confusion[UNTYPED if is_decayed else BACKGROUND, UNTYPED if is_marked else BACKGROUND] += 1
    right = sum(count for (true, found), count in score.confusion.items() if true == found)
    score.ratios = {
        "tooth_accuracy": (right, score.confusion.total()),
        **{name: (int(marked), int(total)) for name, (marked, total) in counts.items()},
        "marks_per_image": (len(result.findings.caries), 1),
    }
    return score


def _tooth_boxes(shapes: Sequence[Annotation]) -> list[Annotation]:
    """A tooth that is boxed as decayed, and also as impacted, counts only as decayed."""
    boxes = [shape for shape in shapes if shape.label in _BOX_FIGURES]
    decayed = [box for box in boxes if _BOX_FIGURES[box.label] == DECAYED_MARKED]
    return [box for box in boxes if box in decayed or all(box.mask.iou(one.mask) < _SAME_BOX_IOU for one in decayed)]


def _lesions_in(box: Array, result: RadiographResult) -> list[Lesion]:
    """Those whose centre lies in the box, except the lesions of a neighbour that reaches into it."""
    outlines = {tooth: result.masks[tooth.id] for tooth in result.findings.teeth}
    fits = {tooth: rectangle_iou(box[None], mask.rectangle[None])[0, 0] for tooth, mask in outlines.items()}
    boxed = max((tooth for tooth in fits if fits[tooth] > _SAME_TOOTH_IOU), key=fits.__getitem__, default=None)
    found = []
    for lesion in result.findings.lesions:
        mask = Mask.decoded(lesion.mask)
        center = mask.points.mean(0)
        is_inside = (box[:2] <= center).all() and (center <= box[2:]).all()
        if is_inside and (boxed is None or owner(mask, outlines, frame_of(result.findings)) in (boxed, None)):
            found.append(lesion)
    return found


def marked_teeth(result: RadiographResult) -> set[int | None]:
    return {lesion.fdi for lesion in result.findings.caries}


def perturbed(case: Case) -> Iterator[tuple[str, Case]]:
    """The image as it might have been exported."""
    full = whole(case.pixels)
    size = (full[2:] * _SMALL_COPY_PIXELS / full[2]).round().astype(int).tolist()
    yield f"{_SMALL_COPY_PIXELS} pixels wide", case.reframed(full, size)
    grey, file = (case.pixels.astype(float) - case.pixels.min()) / np.ptp(case.pixels) * 255, io.BytesIO()
    Image.fromarray(grey.round().astype(np.uint8)).save(file, "JPEG", quality=_JPEG_QUALITY)
    yield f"JPEG of quality {_JPEG_QUALITY}", replace(case, pixels=np.asarray(Image.open(file)))
    yield from grey_curves(case)
