"""From sightings to numbered teeth."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from dentalai import teeth
from dentalai.charting.numbering import ToothNumber, number_jaw
from dentalai.geometry import Array
from dentalai.panoramic.channels import PRIMARY
from dentalai.panoramic.instances import Network, Prediction, ToothInstance, predict
from dentalai.radiographs.canonical_frame import CanonicalFrame, typical

_LEAST_SCORE = 0.33
# The model's own opinion of a number counts this many times, against the spacing of the row.
_TRUST = 3.0
_ENOUGH_TEETH = 10
_CROWN_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class NumberedInstance:
    instance: ToothInstance
    jaw: teeth.Jaw
    #: None for a primary tooth.
    number: ToothNumber | None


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
            if tooth.number and tooth.number.fdi and tooth.instance.unerupted < 0.5
        }
        if len(sure) < _ENOUGH_TEETH or (fitted := CanonicalFrame.of_teeth(sure, proportions)) is None:
            break
        frame = fitted
    return prediction, numbered


def _numbered(prediction: Prediction) -> list[NumberedInstance]:
    numbered, rows = [], {jaw: list[ToothInstance]() for jaw in teeth.JAWS}
    for instance in (instance for instance in prediction.teeth if instance.score >= _LEAST_SCORE):
        upper, lower = special.logsumexp(instance.classes[:PRIMARY].reshape(2, -1), 1)
        jaw = teeth.JAWS[int(lower > upper)]
        if instance.classes[PRIMARY] > np.log(0.5):
            below = prediction.frame.from_image(prediction.to_image(instance.cells.points.mean(0)))[1] > 0
            numbered.append(NumberedInstance(instance, teeth.JAWS[int(below)], None))
        else:
            rows[jaw].append(instance)
    for index, (jaw, row) in enumerate(rows.items()):
        if not row:
            continue
        crowns = np.array([_along_arch_mm(prediction, instance, jaw) for instance in row])
        order = np.argsort(crowns)
        row = [row[i] for i in order]
        evidence = special.log_softmax(_TRUST * np.array([s.classes[:PRIMARY].reshape(2, -1)[index] for s in row]), 1)
        numbers = number_jaw(
            jaw, evidence, crowns[order, None], np.array([instance.unerupted > 0.5 for instance in row])
        )
        numbered += [NumberedInstance(instance, jaw, number) for instance, number in zip(row, numbers, strict=True)]
    return numbered


def _along_arch_mm(prediction: Prediction, instance: ToothInstance, jaw: teeth.Jaw) -> float:
    """Where its crown stands, as if the arch were unrolled without the panoramic's uneven magnification."""
    x, y = prediction.frame.from_image(prediction.to_image(instance.cells.points)).T
    toward_bite = y if jaw == "upper" else -y
    crown = x[toward_bite >= np.quantile(toward_bite, 1 - _CROWN_SHARE)].mean()
    widths = np.array([teeth.width_mm(fdi) for fdi in teeth.ARCH[jaw]])
    places, middles = [typical(fdi)[0] for fdi in teeth.ARCH[jaw]], np.cumsum(widths) - widths / 2
    beyond = crown - np.clip(crown, places[0], places[-1])
    return float(np.interp(crown, places, middles) + 0.3 * beyond)
