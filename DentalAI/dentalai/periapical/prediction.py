"""What the two intraoral models see in one image of a picture."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from dentalai.geometry import Array
from dentalai.imaging.resampling import resampled, standardised, whole
from dentalai.models.runtime import Model
from dentalai.periapical.classes import IN_TOOTH, ROOTWARD, TOOTH_MAPS, TYPE


@dataclass(frozen=True, eq=False)
class ClassMaps:
    #: The probability of each class of the model, the background first.
    probabilities: dict[str, Array]
    #: The share of what any quarter turn takes for teeth that all of them do.
    agreement: float

    @classmethod
    def of(cls, pixels: Array, model: Model) -> ClassMaps:
        turns = special.softmax(_in_quarter_turns(pixels, model), 1)
        foreground = turns[:, [name in ("tooth", *IN_TOOTH) for name in model.card.classes]].sum(1)
        agreement = float(foreground.min(0).sum() / max(foreground.max(0).sum(), 1e-6))
        return cls(dict(zip(model.card.classes, turns.mean(0), strict=True)), agreement)


@dataclass(frozen=True, eq=False)
class ToothMaps:
    #: The probability of each of `TOOTH_MAPS`.
    probabilities: dict[str, Array]
    #: The x and y of the direction toward the roots, in cells, and the probability of each of `teeth.TYPES`.
    rootward: Array
    types: Array

    @classmethod
    def of(cls, pixels: Array, model: Model) -> ToothMaps:
        turns = _in_quarter_turns(pixels, model)
        x, y = np.moveaxis(turns[:, ROOTWARD], 1, 0)
        rootward = np.mean([(x[turn] + 1j * y[turn]) * 1j**turn for turn in range(4)], 0)
        maps = special.expit(turns[:, : len(TOOTH_MAPS)]).mean(0)
        types = special.softmax(turns[:, TYPE], 1).mean(0)
        return cls(dict(zip(TOOTH_MAPS, maps, strict=True)), np.array([rootward.real, rootward.imag]), types)


def _in_quarter_turns(pixels: Array, model: Model) -> Array:
    """Its outputs for each of four turns, turned back, so that the way that the sensor lay does not matter."""
    view = standardised(resampled(pixels, whole(pixels), model.card.preprocessing["size"]))
    outputs = model(np.stack([np.rot90(view, turn) for turn in range(4)])[:, None])
    return np.array([np.rot90(one, -turn, (1, 2)) for turn, one in enumerate(outputs)])
