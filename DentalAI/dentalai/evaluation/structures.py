"""Scoring a segmentation of structures by overlap and by surface distance."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from dentalai.datasets.cases import Case, ScanCase
from dentalai.evaluation.matching import CaseScore
from dentalai.evaluation.panoramic import union
from dentalai.findings.result import AnyResult
from dentalai.geometry import Array
from dentalai.imaging.segments import label_map, lattice_around
from dentalai.periapical.classes import BACKGROUND
from dentalai.system.monai_library import compute_hausdorff_distance, compute_surface_dice

#: Two surfaces agree where they are this near: in a scan in millimetres, and on a radiograph in pixels.
_TOLERANCE = {"mm": 1.0, "px": 3.0}


def structure_score(result: AnyResult, case: Case | ScanCase, classes: Sequence[str]) -> CaseScore:
    """Distances count only where a structure is both labelled and found. A miss lowers its Dice."""
    score, unit = CaseScore({"dice": (0, 0)}, "pixels", Counter()), "px" if isinstance(case, Case) else "mm"
    for name, truth, found, spacing in _pairs(result, case, classes):
        both, true_count, found_count = (int(np.count_nonzero(own)) for own in (truth & found, truth, found))
        # A scan's counts are volumes, so that scans with fine voxels do not outweigh the others.
        size = float(np.prod(spacing))
        dice = score.ratios[f"{name}_dice"] = (2 * both * size, (true_count + found_count) * size)
        score.ratios["dice"] = (score.ratios["dice"][0] + dice[0], score.ratios["dice"][1] + dice[1])
        score.confusion.update(
            {
                (name, name): both,
                (name, BACKGROUND): true_count - both,
                (BACKGROUND, name): found_count - both,
                (BACKGROUND, BACKGROUND): truth.size - true_count - found_count + both,
            }
        )
        if true_count and found_count:
            pair = [torch.from_numpy(own[None, None]) for own in (found, truth)]
            distance = compute_hausdorff_distance(pair[0], pair[1], True, percentile=95, spacing=spacing)
            overlap = compute_surface_dice(pair[0], pair[1], [_TOLERANCE[unit]], True, spacing=spacing)
            score.ratios[f"{name}_hd95_{unit}"] = (float(distance), 1)
            score.ratios[f"{name}_surface_dice"] = (float(overlap), 1)
    return score


def _pairs(
    result: AnyResult, case: Case | ScanCase, classes: Sequence[str]
) -> Iterator[tuple[str, Array, Array, list[float]]]:
    """Each class with its labelled and its found pixels or voxels, and their spacing."""
    for name in classes:
        if isinstance(case, Case):
            truth = union((shape.mask for shape in case.shapes if shape.label == name), case.pixels.shape)
            yield name, truth, union([result.masks[name]] if name in result.masks else [], truth.shape), [1.0, 1.0]
        else:
            labelled = [drawn.probability_map for drawn in case.structures or () if drawn.name == name]
            found = [result.segments[one.id] for one in result.findings.items if one.concept == name]
            grid = lattice_around([*labelled, *found], case.scan.grid)
            yield name, label_map(labelled, grid).array > 0, label_map(found, grid).array > 0, grid.spacing.tolist()
