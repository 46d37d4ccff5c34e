"""Figures that are a ratio of sums over patients, with bootstrap intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.stats import bootstrap, permutation_test

from dentalai.geometry import Array

#: A numerator and a denominator.
Ratio = tuple[float, float]
#: Resampling fewer than these gives an interval that is far too narrow.
LEAST_PATIENTS = 5
_RESAMPLING = {"method": "percentile", "n_resamples": 2000, "rng": 0}


def interval(low: float, high: float) -> dict[str, float]:
    """Its `low` and `high` ends. If every patient scores alike, resampling them tells nothing, and there is none."""
    low, high = round(float(low), 4), round(float(high), 4)
    return {"low": low, "high": high} if low < high else {}


def f1(correct: int, reported: int, true: int) -> Ratio:
    return 2 * correct, reported + true


def overlap_ratios(ious: Array) -> dict[str, Ratio]:
    """The mean Dice and IoU of matched instances."""
    return {"dice": (float((2 * ious / (1 + ious)).sum()), len(ious)), "iou": (float(ious.sum()), len(ious))}


def pooled(scans: Sequence[Mapping[str, Ratio]]) -> dict[str, dict[str, float]]:
    """Each figure over all scans, with a 95 % interval from resampling them. One with nothing to count is left out."""
    figures = {}
    for name in dict.fromkeys(name for scan in scans for name in scan):
        counts = np.array([scan[name] for scan in scans if name in scan and scan[name][1]], float)
        if not len(counts):
            continue
        figures[name] = {"value": round(float(counts[:, 0].sum() / counts[:, 1].sum()), 4)}
        if len(counts) >= LEAST_PATIENTS:
            low, high = bootstrap(
                counts.T,
                lambda above, below, axis: above.sum(axis) / below.sum(axis),
                paired=True,
                **_RESAMPLING,
            ).confidence_interval
            figures[name].update(interval(low, high))
    return figures


def summed(cases: Sequence[Mapping[str, Ratio]]) -> dict[str, Ratio]:
    names = dict.fromkeys(name for case in cases for name in case)
    return {name: tuple(np.sum([case[name] for case in cases if name in case], 0).tolist()) for name in names}


def paired(first: Sequence[Mapping[str, Ratio]], second: Sequence[Mapping[str, Ratio]]) -> dict[str, dict[str, float]]:
    """How far each figure of the first model is above the second's on the same patients.

    The interval resamples patients, and `p` is from exchanging the two models' results within patients at random.
    """
    figures = {}
    for name in dict.fromkeys(name for patient in first for name in patient):
        counts = np.array([[patient.get(name, (0, 0)) for patient in model] for model in (first, second)], float)
        counts = counts[:, counts[..., 1].any(0)]
        if not counts[..., 1].any(1).all():
            continue
        rows, count = counts.reshape(-1, 2), counts.shape[1]

        def difference(a: Array, b: Array, axis: int = -1, rows: Array = rows) -> Array:
            sums = [rows[own.astype(int)].sum(-2) for own in (a, b)]
            return np.asarray(np.subtract(*(one[..., 0] / one[..., 1].clip(1e-9) for one in sums)))

        places = np.arange(2 * count).reshape(2, -1)
        figures[name] = {"value": round(float(difference(*places)), 4)}
        if count > 1:
            low, high = bootstrap(places, difference, paired=True, **_RESAMPLING).confidence_interval
            test = permutation_test(places, difference, permutation_type="samples", n_resamples=4999, rng=0)
            figures[name].update(interval(low, high) if count >= LEAST_PATIENTS else {}, p=round(float(test.pvalue), 4))
    return figures
