"""From sightings to numbered teeth."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from dentalai import teeth
from dentalai.charting.numbering import ToothNumber, number_dentition
from dentalai.geometry import Array
from dentalai.panoramic.channels import PRIMARY, PRIMARY_TEETH
from dentalai.panoramic.instances import Network, Prediction, ToothInstance, predict
from dentalai.radiographs.canonical_frame import CanonicalFrame, typical

_LEAST_SCORE = 0.33
# The model's own opinion of a number counts this many times, against the spacing of the row.
_TRUST = 3.0
_ENOUGH_TEETH = 10
_CROWN_SHARE = 0.35
# How far a primary tooth may stand from its usual place, in units of the frame.
_PRIMARY_SPREAD = 35


@dataclass(frozen=True, eq=False)
class NumberedInstance:
    instance: ToothInstance
    jaw: teeth.Jaw
    number: ToothNumber
    primary: bool


def predict_and_refine(
    network: Network, preprocessing: Mapping[str, Any], pixels: Array, frame: CanonicalFrame, looks: int = 2
) -> tuple[Prediction, list[NumberedInstance]]:
    """Look, fit the frame to the teeth that were found, and look again."""
    proportions = frame.scale[1] / frame.scale[0]
    for _ in range(looks):
        prediction = predict(network, preprocessing, pixels, frame)
        numbered = _numbered(prediction)
        sure = {
            tooth.number.fdi: prediction.to_image(tooth.instance.cells.rectangle)
            for tooth in numbered
            if tooth.number.fdi and tooth.instance.unerupted < 0.5
        }
        if len(sure) < _ENOUGH_TEETH or (fitted := CanonicalFrame.of_teeth(sure, proportions)) is None:
            break
        frame = fitted
    return prediction, numbered


def _numbered(prediction: Prediction) -> list[NumberedInstance]:
    numbered, rows = [], {jaw: list[ToothInstance]() for jaw in teeth.JAWS}
    for instance in (instance for instance in prediction.teeth if instance.score >= _LEAST_SCORE):
        upper, lower = special.logsumexp(_places(prediction, instance), 1)
        rows[teeth.JAWS[int(lower > upper)]].append(instance)
    for index, (jaw, row) in enumerate(rows.items()):
        if not row:
            continue
        crowns = np.array([_along_arch_mm(prediction, instance, jaw) for instance in row])
        row, crowns = [row[i] for i in np.argsort(crowns)], np.sort(crowns)[:, None]
        evidence = special.log_softmax(_TRUST * np.array([_places(prediction, own)[index] for own in row]), 1)
        unerupted, primary = np.array([(own.unerupted > 0.5, _is_primary(own)) for own in row]).T
        numbers = number_dentition(jaw, evidence, crowns, unerupted, primary)
        numbered += [NumberedInstance(own, jaw, n, _is_primary(own)) for own, n in zip(row, numbers, strict=True)]
    return numbered


def _is_primary(instance: ToothInstance) -> bool:
    return bool(instance.classes[PRIMARY] > np.log(0.5))


def _places(prediction: Prediction, instance: ToothInstance) -> Array:
    """The log odds of each place in the upper and in the lower arch. A primary tooth has its successor's."""
    if not _is_primary(instance):
        return instance.classes[:PRIMARY].reshape(2, -1)
    middle = prediction.frame.from_image(prediction.to_image(instance.cells.points.mean(0)))
    distances = np.array([typical(fdi)[:2] for fdi in PRIMARY_TEETH]) - middle
    odds = instance.primary_classes - 0.5 * ((distances / _PRIMARY_SPREAD) ** 2).sum(1)
    return np.pad(odds.reshape(2, -1), ((0, 0), (3, 3)), constant_values=odds.max() - 20)


def _along_arch_mm(prediction: Prediction, instance: ToothInstance, jaw: teeth.Jaw) -> float:
    """Where its crown stands, as if the arch were unrolled without the panoramic's uneven magnification."""
    x, y = prediction.frame.from_image(prediction.to_image(instance.cells.points)).T
    toward_bite = y if jaw == "upper" else -y
    crown = x[toward_bite >= np.quantile(toward_bite, 1 - _CROWN_SHARE)].mean()
    widths = np.array([teeth.width_mm(fdi) for fdi in teeth.ARCH[jaw]])
    places, middles = [typical(fdi)[0] for fdi in teeth.ARCH[jaw]], np.cumsum(widths) - widths / 2
    beyond = crown - np.clip(crown, places[0], places[-1])
    return float(np.interp(crown, places, middles) + 0.3 * beyond)
