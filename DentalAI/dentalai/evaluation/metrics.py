"""The papers' statistics, from counts and scores."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import torch
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import stats

from dentalai.geometry import Array
from dentalai.system.monai_library import compute_confusion_matrix_metric, compute_roc_auc

#: A value, with the `low` and `high` ends of its 95 % interval if it has one.
Figure = dict[str, float]
_MEASURES = {"precision": "precision", "recall": "recall", "f1": "f1 score", "csi": "threat score"}
_CURVE_POINTS = 200


def class_counts(confusion: Array) -> Array:
    """Each class's true positives, false positives and false negatives. Rows are the truth, and background is last."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    return np.stack([hits, confusion.sum(-2) - hits, confusion.sum(-1) - hits], -1)[..., :-1, :]


def measures(counts: Array) -> dict[str, Array]:
    """Precision, recall, F1 and the critical success index; NaN where there is nothing to count."""
    table = torch.from_numpy(np.insert(counts.astype(float), 2, 0, axis=-1))
    shape = counts.shape[:-1]
    return {
        name: compute_confusion_matrix_metric(known_as, table.reshape(-1, 4)).numpy().reshape(shape)
        for name, known_as in _MEASURES.items()
    }


def averages(counts: Array) -> dict[str, Array]:
    """Over the classes that are in the truth or were reported. One that was never reported has precision 0."""
    own, weights = measures(counts), {"macro": counts.any(-1), "weighted": counts[..., 0] + counts[..., 2]}
    found = {f"{name}_micro": value for name, value in measures(counts.sum(-2)).items()}
    with np.errstate(invalid="ignore"):
        for kind, weight in weights.items():
            for name in ("precision", "recall", "f1"):
                found[f"{name}_{kind}"] = (np.nan_to_num(own[name]) * weight).sum(-1) / weight.sum(-1)
    return found


def kappa(confusion: Array) -> Array:
    """Cohen's."""
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = confusion / confusion.sum((-2, -1), keepdims=True)
        probability = (shares.sum(-1) * shares.sum(-2)).sum(-1)
        return np.asarray((np.trace(shares, axis1=-2, axis2=-1) - probability) / (1 - probability))


def exact(successes: int, trials: int) -> Figure:
    """A proportion with the interval of Clopper and Pearson."""
    low, high = stats.binomtest(successes, trials).proportion_ci(method="exact")
    return {"value": successes / trials, "low": float(low), "high": float(high)}


def roc(scores: Array, right: Array) -> dict[str, Any] | None:
    """The curve over every score that occurs, and its area. None unless there are both right and wrong ones."""
    if right.all() or not right.any():
        return None
    thresholds = np.unique(scores)[::-1]
    wrong_rate, right_rate = (
        1 - np.searchsorted(np.sort(scores[own]), thresholds) / own.sum() for own in (~right, right)
    )
    shown = np.unique(np.linspace(0, len(thresholds) - 1, _CURVE_POINTS).astype(int))
    return {
        "auc": float(compute_roc_auc(torch.from_numpy(scores), torch.from_numpy(right.astype(float)))),
        "points": np.column_stack([thresholds, wrong_rate, right_rate])[shown].round(4).tolist(),
    }


def mean_average_precision(truth: Sequence[Mapping[str, Any]], found: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """By COCO's evaluator, from its annotations: on outlines if all have one, and otherwise on boxes."""
    if not truth or not found:
        return dict.fromkeys(("map_50", "map_50_95"), 0.0) if truth else {}
    everything = [*truth, *found]
    with redirect_stdout(io.StringIO()):
        sets = [COCO(), COCO()]
        for coco, annotations in zip(sets, (truth, found), strict=True):
            coco.dataset = {
                "images": [{"id": i, "height": 0, "width": 0} for i in {one["image_id"] for one in everything}],
                "categories": [{"id": i} for i in {one["category_id"] for one in everything}],
                "annotations": [{**one, "id": i, "iscrowd": 0, "area": 1} for i, one in enumerate(annotations, 1)],
            }
            coco.createIndex()
        evaluator = COCOeval(*sets, "segm" if all("segmentation" in one for one in everything) else "bbox")
        evaluator.params.areaRng, evaluator.params.areaRngLbl = [[0, 2]], ["all"]
        evaluator.params.maxDets = [100]
        evaluator.evaluate()
        evaluator.accumulate()
    by_iou = np.ma.masked_less(evaluator.eval["precision"], 0).reshape(10, -1).mean(1)
    return {"map_50": float(by_iou[0]), "map_50_95": float(by_iou.mean())}


def agreement(pairs: Array) -> dict[str, float]:
    """For rows of two measurements: Dahlberg's error, and the ICC of absolute agreement between single ones."""
    count, differences = len(pairs), pairs[:, 0] - pairs[:, 1]
    found = {"dahlberg": float(np.sqrt((differences**2).mean() / 2))}
    if count > 2 and np.ptp(pairs):
        rows, columns, error = (
            2 * pairs.mean(1).var(ddof=1),
            count * differences.mean() ** 2 / 2,
            differences.var(ddof=1) / 2,
        )
        found["icc"] = float((rows - error) / (rows + error + 2 * (columns - error) / count))
    return found
