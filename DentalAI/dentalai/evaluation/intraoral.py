"""Scoring one intraoral image's result against its labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.films import type_of
from dentalai.evaluation.bootstrap import Ratio, f1, overlap_ratios
from dentalai.evaluation.matching import CaseScore, Instance
from dentalai.evaluation.panoramic import match_shapes, union
from dentalai.findings import Tooth
from dentalai.findings.result import RadiographResult
from dentalai.geometry import unit
from dentalai.imaging.masks import Mask
from dentalai.periapical import rules
from dentalai.periapical.classes import ANATOMICAL_CROWN, BACKGROUND, CARIES, ENAMEL, WITH_CARIES
from dentalai.radiographs.accuracy import DECAYED_MARKED, FALSE_MARKS, SOUND_MARKED
from dentalai.terminology import APICAL_LESION

_SAME_TOOTH_IOU = 0.5
_TOLERANCE_MM = 0.5
#: A piece of a label that is smaller than this share of the image is a speck, and no lesion of its own.
_SPECK = 3e-4


def class_score(result: RadiographResult, case: Case, classes: Sequence[str]) -> CaseScore:
    """By pixel. Where labels lie over each other, the later of `WITH_CARIES` counts.

    Nearly every image shows bone, so it is not scored in one whose labels have none.
    """
    names = [BACKGROUND, *(name for name in WITH_CARIES if name in classes and (name != "bone" or name in case.names))]
    truth, found = np.zeros((2, *case.pixels.shape), np.uint8)
    masks, listed = result.shown_masks, result.findings.listed
    for index, name in enumerate(names[1:], 1):
        truth[union((shape.mask for shape in case.shapes if _class_of(shape) == name), truth.shape)] = index
        own = (masks[one.id] for one in listed if one.concept == name and one.id in masks)
        found[union(own, truth.shape)] = index
    table = np.bincount((truth * len(names) + found).ravel(), minlength=len(names) ** 2).reshape(len(names), -1)
    dice = {
        f"{names[i]}_dice": (2 * int(table[i, i]), int(table[i].sum() + table[:, i].sum()))
        for i in range(1, len(names))
    }
    overall = (sum(above for above, _ in dice.values()), sum(below for _, below in dice.values()))
    confusion = Counter({(names[i], names[j]): int(table[i, j]) for i, j in np.argwhere(table).tolist()})
    lesions = [_lesion_ratios(result, case, name) for name in (CARIES, APICAL_LESION) if name in names]
    return CaseScore(reduce(dict.__or__, lesions, {"dice": overall, **dice}), "pixels", confusion)


def _class_of(shape: Annotation) -> str:
    return "tooth" if shape.label == ENAMEL or type_of(shape) else shape.label


def _lesion_ratios(result: RadiographResult, case: Case, name: str) -> dict[str, Ratio]:
    """Any overlap makes a hit. A tooth that was found is decayed if a labelled lesion lies in it."""
    pieces = [piece for shape in case.shapes if shape.label == name for piece in shape.mask.pieces()]
    truth = [piece for piece in pieces if piece.area > _SPECK * case.pixels.size]
    marks = [Mask.decoded(one.mask) for one in result.findings.listed if one.concept == name and one.mask]
    ratios: dict[str, Ratio] = {
        f"{name}_sensitivity": (sum(any(map(mask.shared, marks)) for mask in truth), len(truth)),
        f"{name}_{FALSE_MARKS}": (sum(not any(map(mark.shared, pieces)) for mark in marks), 1),
    }
    if name == CARIES:
        outlines = [result.masks[tooth.id] for tooth in result.findings.teeth]
        decayed, marked = (
            np.array([any(3 * tooth.shared(lesion) > lesion.area for lesion in own) for tooth in outlines], bool)
            for own in (truth, marks)
        )
        ratios[DECAYED_MARKED] = (int((marked & decayed).sum()), int(decayed.sum()))
        ratios[SOUND_MARKED] = (int((marked & ~decayed).sum()), int((~decayed).sum()))
    return ratios


def single_tooth_score(result: RadiographResult, case: Case) -> CaseScore:
    """A tooth is found if an outline has an IoU of at least 0.5 with it, and is right if that has its type too."""
    truth = [replace(shape, label=type_of(shape)) for shape in case.shapes if type_of(shape)]
    found, score = result.findings.teeth, CaseScore()
    instances = [(result.masks[tooth.id], Instance(tooth.type or "", score=tooth.score)) for tooth in found]
    typed = match_shapes(score, case, truth, instances, _SAME_TOOTH_IOU) >= _SAME_TOOTH_IOU
    overlaps = np.array([[shape.mask.iou(mask) for mask, _ in instances] for shape in truth]).reshape(typed.shape)
    pairs = np.argwhere(overlaps >= _SAME_TOOTH_IOU)
    score.ratios = {
        "tooth_f1": f1(len(pairs), len(found), len(truth)),
        "types_right": (int(typed.sum()), len(pairs)),
        **overlap_ratios(overlaps[overlaps >= _SAME_TOOTH_IOU]),
    }
    if {"bone", ANATOMICAL_CROWN} <= set(case.names):
        score.ratios |= _bone_level_ratios(result, case, {found[j]: truth[i] for i, j in pairs})
    return score


def _bone_level_ratios(result: RadiographResult, case: Case, pairs: dict[Tooth, Annotation]) -> dict[str, Ratio]:
    """Against the same measurement on the labelled outlines. It is in pixels if their size is not known."""
    masks = {shape.label: shape.mask for shape in case.shapes if not type_of(shape)}
    labelled = replace(result.findings, teeth=[], items=[])
    for tooth, shape in pairs.items():
        points, masks[tooth.id] = shape.mask.points, shape.mask
        in_crown = masks[ANATOMICAL_CROWN].holds(points)
        has_both = 0.15 < in_crown.mean() < 0.6
        rootward = unit(points[~in_crown].mean(0) - points[in_crown].mean(0)) if has_both else np.array(tooth.rootward)
        labelled.teeth.append(Tooth(id=tooth.id, jaw=tooth.jaw, rootward=rootward.tolist()))
    rules.apply_rules(labelled, masks)
    true, own = (
        {(one.sources[0], one.side): one.level_mm or one.reported[0].value for one in findings.bone_levels}
        for findings in (labelled, result.findings)
    )
    errors = [abs(own[key] - true[key]) for key in true.keys() & own.keys()]
    ratios: dict[str, Ratio] = {"bone_levels_measured": (len(errors), len(true))}
    ratios[f"bone_level_error_{'mm' if labelled.calibrated else 'px'}"] = (sum(errors), len(errors))
    if labelled.calibrated:
        ratios["bone_levels_within_0.5_mm"] = (sum(error <= _TOLERANCE_MM for error in errors), len(errors))
    return ratios
