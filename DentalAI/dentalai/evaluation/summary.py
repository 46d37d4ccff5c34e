"""From the scores of cases to the figures of a model."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from dentalai.evaluation import metrics
from dentalai.evaluation.bootstrap import LEAST_PATIENTS, Ratio, interval, pooled, summed
from dentalai.evaluation.matching import CaseScore
from dentalai.evaluation.metrics import Figure
from dentalai.geometry import Array
from dentalai.periapical.classes import BACKGROUND

_RESAMPLES = 1000
_MOST_CURVES = 4


def by_patient(scores: Sequence[CaseScore], patients: Sequence[int]) -> list[dict[str, Ratio]]:
    groups = defaultdict(list)
    for score, patient in zip(scores, patients, strict=True):
        groups[patient].append(score.ratios)
    return [summed(group) for group in groups.values()]


def summarise(scores: Sequence[CaseScore], patients: Sequence[int]) -> dict[str, Any]:
    """`figures`, `classes`, `confusion` and `roc`. An interval resamples patients, unless it is a class's exact one."""
    labels = [
        *sorted({label for score in scores for pair in score.confusion for label in pair} - {BACKGROUND}),
        BACKGROUND,
    ]
    places = np.unique(patients, return_inverse=True)[1]
    matrices = np.zeros((places.max() + 1, len(labels), len(labels)))
    for score, place in zip(scores, places, strict=True):
        for (true, found), count in score.confusion.items():
            matrices[place, labels.index(true), labels.index(found)] += count
    # The first row is the patients as they are.
    draws = np.random.default_rng(0).multinomial(len(matrices), np.full(len(matrices), 1 / len(matrices)), _RESAMPLES)
    resampled = np.tensordot(
        np.vstack([np.ones(len(matrices)), draws if len(matrices) >= LEAST_PATIENTS else draws[:0]]), matrices, 1
    )
    counts, curves = metrics.class_counts(resampled), _curves(scores, labels[:-1])
    figures = pooled(by_patient(scores, patients))
    overall = metrics.averages(counts) if len(labels) > 1 else {}
    if len(labels) > 2 or scores[0].unit == "pixels":  # one class of objects has no true negatives to agree on
        overall["kappa"] = metrics.kappa(resampled)
    plain = {**_average_precision(scores), **({"auc": curves["all"]["auc"]} if "all" in curves else {})}
    if angles := [pair for score in scores for pair in score.angles]:
        plain.update({f"gamma_{name}": value for name, value in metrics.agreement(np.array(angles)).items()})
    for name, values in {**overall, **{name: np.array([value]) for name, value in plain.items()}}.items():
        if figure := _figure(values):
            figures[name] = figure
    return {
        "figures": figures,
        "unit": scores[0].unit,
        "classes": {
            label: _class_row(counts[:, index], curves.get(label), is_exact=scores[0].unit != "pixels")
            for index, label in enumerate(labels[:-1])
        },
        "confusion": {"labels": labels, "counts": resampled[0].astype(int).tolist()},
        "roc": {
            name: curve["points"]
            for name, curve in curves.items()
            if name == "all" or 2 < len(labels) <= _MOST_CURVES + 1
        },
    }


def _figure(values: Array) -> Figure:
    """From the value and its resamples."""
    if not np.isfinite(values[0]):
        return {}
    return {"value": round(float(values[0]), 4), **interval(*np.nanpercentile(values, (2.5, 97.5)))}


def _class_row(counts: Array, curve: dict[str, Any] | None, *, is_exact: bool) -> dict[str, Any]:
    right, false, missed = counts[0].astype(int).tolist()
    row: dict[str, Any] = {"tp": right, "fp": false, "fn": missed}
    row.update({name: _figure(values) for name, values in metrics.measures(counts).items()})
    for name, trials in (("precision", right + false), ("recall", right + missed)) if is_exact else ():
        row[name] = {end: round(value, 4) for end, value in metrics.exact(right, trials).items()} if trials else {}
    return {**row, "auc": {"value": round(curve["auc"], 4)} if curve else {}}


def _curves(scores: Sequence[CaseScore], labels: list[str]) -> dict[str, dict[str, Any]]:
    decisions = [decision for score in scores for decision in score.decisions]
    if not decisions:
        return {}
    names, values, right = map(np.array, zip(*decisions, strict=True))
    chosen = {"all": np.ones(len(names), bool), **{label: names == label for label in labels}}
    return {name: curve for name, own in chosen.items() if (curve := metrics.roc(values[own], right[own]))}


def _average_precision(scores: Sequence[CaseScore]) -> dict[str, float]:
    planes = [plane for score in scores for plane in score.planes]
    labels = sorted({instance.label for plane in planes for side in plane for instance in side})
    truth, found = (
        [
            {"image_id": number, "category_id": labels.index(instance.label), "score": instance.score, **instance.place}
            for number, plane in enumerate(planes)
            for instance in plane[side]
        ]
        for side in (0, 1)
    )
    return metrics.mean_average_precision(truth, found)
