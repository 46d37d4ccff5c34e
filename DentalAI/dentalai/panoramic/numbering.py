"""From sightings to numbered teeth."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from dentalai import teeth
from dentalai.charting.numbering import Number, number_jaw
from dentalai.geometry import Array
from dentalai.panoramic.channels import PRIMARY
from dentalai.panoramic.instances import Network, Seen, Sighting, sight
from dentalai.radiographs.canonical_frame import Frame, typical

_LEAST_SCORE = 0.33
# The model's own opinion of a number counts this many times, against the spacing of the row.
_TRUST = 3.0
_ENOUGH_TEETH = 10
_CROWN_SHARE = 0.35


@dataclass(frozen=True, eq=False)
class Placed:
    seen: Seen
    jaw: teeth.Jaw
    #: None for a primary tooth.
    number: Number | None


def settle(
    network: Network, preprocessing: Mapping[str, Any], pixels: Array, frame: Frame, looks: int = 2
) -> tuple[Sighting, list[Placed]]:
    """Look, fit the frame to the teeth that were found, and look again."""
    proportions = frame.scale[1] / frame.scale[0]
    for _ in range(looks):
        sighting = sight(network, preprocessing, pixels, frame)
        placed = _placed(sighting)
        sure = {
            tooth.number.fdi: sighting.to_image(tooth.seen.cells.rectangle)
            for tooth in placed
            if tooth.number and tooth.number.fdi and tooth.seen.unerupted < 0.5
        }
        if len(sure) < _ENOUGH_TEETH or (fitted := Frame.of_teeth(sure, proportions)) is None:
            break
        frame = fitted
    return sighting, placed


def _placed(sighting: Sighting) -> list[Placed]:
    placed, rows = [], {jaw: list[Seen]() for jaw in teeth.JAWS}
    for seen in (seen for seen in sighting.teeth if seen.score >= _LEAST_SCORE):
        upper, lower = special.logsumexp(seen.classes[:PRIMARY].reshape(2, -1), 1)
        jaw = teeth.JAWS[int(lower > upper)]
        if seen.classes[PRIMARY] > np.log(0.5):
            below = sighting.frame.from_image(sighting.to_image(seen.cells.points.mean(0)))[1] > 0
            placed.append(Placed(seen, teeth.JAWS[int(below)], None))
        else:
            rows[jaw].append(seen)
    for index, (jaw, row) in enumerate(rows.items()):
        if not row:
            continue
        crowns = np.array([_along_arch_mm(sighting, seen, jaw) for seen in row])
        order = np.argsort(crowns)
        row = [row[i] for i in order]
        evidence = special.log_softmax(_TRUST * np.array([s.classes[:PRIMARY].reshape(2, -1)[index] for s in row]), 1)
        numbers = number_jaw(jaw, evidence, crowns[order, None], np.array([seen.unerupted > 0.5 for seen in row]))
        placed += [Placed(seen, jaw, number) for seen, number in zip(row, numbers, strict=True)]
    return placed


def _along_arch_mm(sighting: Sighting, seen: Seen, jaw: teeth.Jaw) -> float:
    """Where its crown stands, as if the arch were unrolled without the panoramic's uneven magnification."""
    x, y = sighting.frame.from_image(sighting.to_image(seen.cells.points)).T
    toward_bite = y if jaw == "upper" else -y
    crown = x[toward_bite >= np.quantile(toward_bite, 1 - _CROWN_SHARE)].mean()
    widths = np.array([teeth.width_mm(fdi) for fdi in teeth.ARCH[jaw]])
    places, middles = [typical(fdi)[0] for fdi in teeth.ARCH[jaw]], np.cumsum(widths) - widths / 2
    beyond = crown - np.clip(crown, places[0], places[-1])
    return float(np.interp(crown, places, middles) + 0.3 * beyond)
