"""Checking the header's directions against the anatomy."""

import numpy as np
from scipy.special import softmax

from dentalai.cbct.intensity import Normalisation
from dentalai.geometry import Array, Grid, axes_from, rotation
from dentalai.models.runtime import Model
from dentalai.volume import Volume

_DOUBT = 0.88
_DIRECTIONS = np.r_[np.eye(3), -np.eye(3)]
_HALF_TURNS = [np.eye(3), *(rotation(*angles).round() for angles in 180 * np.eye(3))]


def head_axes(scan: Volume, center: Array, normalisation: Normalisation, model: Model) -> tuple[Array, bool]:
    """Roughly the head's left, back and up, and whether the header's are in doubt.

    The axes are the header's, unless the anatomy clearly says otherwise.
    """
    voxel_mm, side = model.card.preprocessing["voxel_mm"], model.card.preprocessing["side"]
    scan = scan.shrunk(voxel_mm)
    # Looking from four sides cancels any liking that the network has for one answer.
    views = np.array(
        [normalisation.view(scan, Grid.around(center, [side] * 3, voxel_mm, turn)) for turn in _HALF_TURNS]
    )
    logits = model(views[:, None]).mean((2, 3, 4)).reshape(-1, 2, len(_DIRECTIONS))
    in_lps = [
        one[:, (_DIRECTIONS @ turn.T @ _DIRECTIONS.T).argmax(1)] for one, turn in zip(logits, _HALF_TURNS, strict=True)
    ]
    up, back = softmax(np.mean(in_lps, axis=0), axis=1)
    wrong = 1 - min(up[2], back[1])
    if wrong < model.card.thresholds["contradiction"]:
        return np.eye(3), bool(wrong > _DOUBT)
    upward = _DIRECTIONS[up.argmax()]
    return axes_from(upward, _DIRECTIONS[(back * (_DIRECTIONS @ upward == 0)).argmax()]), True
