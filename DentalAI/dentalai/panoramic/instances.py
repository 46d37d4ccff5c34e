"""One look by the tooth model at a panoramic and its mirror image, merged into one outline for each tooth."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage, special

from dentalai import teeth
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above, resampled, standardised
from dentalai.panoramic.channels import PRIMARY, PRIMARY_TEETH, RESTORATIONS, UNERUPTED
from dentalai.radiographs.canonical_frame import CanonicalFrame

#: Maps a batch of views to the tooth model's outputs.
Network = Callable[[Array], Sequence[Array]]

_LEAST_SCORE = 0.12
_LEAST_CELLS = 12
_SAME_IOU = 0.5
# The logit at an outline. Just below 0 keeps more of the faint root tips.
_EDGE = -0.25
# The labels leave out many tooth-coloured fillings, so the model is unsure even of plain ones. Their logits get this
# much more, but not where two crowns overlap, which looks alike.
_FILLING_BONUS = 2.0
_MIRRORED_CLASSES = [*(teeth.BOTH_ARCHES.index(teeth.mirrored(fdi)) for fdi in teeth.BOTH_ARCHES), PRIMARY]
_MIRRORED_PRIMARY = [PRIMARY_TEETH.index(teeth.mirrored(fdi)) for fdi in PRIMARY_TEETH]


@dataclass(frozen=True, eq=False)
class ToothInstance:
    """A tooth, on the model's grid of cells."""

    score: float
    #: Log probabilities of `TOOTH_CLASSES`.
    classes: Array
    unerupted: float
    #: Log probabilities of `PRIMARY_TEETH`, if it is one of them.
    primary_classes: Array
    #: Logits of its outline, in a window whose first cell is at `corner` (x, y).
    logits: Array
    corner: Array
    cells: Mask
    mirrored: bool


@dataclass(frozen=True, eq=False)
class Prediction:
    frame: CanonicalFrame
    #: The part of the image that was looked at.
    rectangle: Array
    teeth: list[ToothInstance]
    #: Logits of `RESTORATIONS`, over `rectangle`.
    areas: Array

    def to_image(self, cells: Array) -> Array:
        """Points, or a rectangle, from cells to the image's pixels."""
        step = (self.rectangle[2:] - self.rectangle[:2]) / self.areas.shape[:0:-1]
        return np.asarray(self.rectangle[:2] + np.reshape(cells, (-1, 2)) * step).reshape(np.shape(cells))

    def restorations(self, shape: Sequence[int], second_opinion: Array | float = 0.0) -> dict[str, Mask]:
        """All that it outlines of each kind, at the image's resolution.

        `second_opinion` has another model's log odds of a filling at each cell, which are added to its own.
        """
        cover = np.zeros(self.areas.shape[1:], np.uint8)
        for tooth in self.teeth:
            cover[tooth.cells.slices] += tooth.cells.block
        logits = dict(zip(RESTORATIONS, self.areas, strict=True))
        is_apart = ndimage.maximum_filter(cover, 3) < 2
        logits["filling"] = logits["filling"] + (_FILLING_BONUS + second_opinion) * is_apart
        return {kind: mask_above(own, 0, self.rectangle, shape) for kind, own in logits.items()}

    def outline(self, tooth: ToothInstance, shape: Sequence[int]) -> Mask:
        """At the image's resolution, in one piece."""
        mask = mask_above(
            tooth.logits, _EDGE, self.to_image(np.r_[tooth.corner, tooth.corner + len(tooth.logits)]), shape
        )
        return next(iter(mask.pieces()), mask)


def predict(network: Network, preprocessing: Mapping[str, Any], pixels: Array, frame: CanonicalFrame) -> Prediction:
    rectangle = frame.to_image(np.array(preprocessing["window"], float))
    view = standardised(resampled(pixels, rectangle, preprocessing["size"]))
    scores, class_logits, corners, outline_logits, areas = network(np.stack([view, view[:, ::-1]])[:, None])
    classes_of = special.log_softmax(class_logits[..., :UNERUPTED], -1)
    # The models of the first release do not say which primary tooth one is.
    said = class_logits[..., UNERUPTED + 1 :]
    primary_of = special.log_softmax(said if said.size else np.zeros((*scores.shape, len(PRIMARY_TEETH))), -1)
    instances = []
    for mirrored, index in np.argwhere(scores > _LEAST_SCORE).tolist():
        score, classes, primary, logits, corner = (
            values[mirrored, index] for values in (scores, classes_of, primary_of, outline_logits, corners)
        )
        unerupted = float(special.expit(class_logits[mirrored, index, UNERUPTED]))
        if mirrored:
            classes, primary, logits = classes[_MIRRORED_CLASSES], primary[_MIRRORED_PRIMARY], logits[:, ::-1]
            corner = np.array([areas.shape[-1] - len(logits) - corner[0], corner[1]])
        if (cells := _cells(logits, corner)).area >= _LEAST_CELLS:
            instances.append(
                ToothInstance(float(score), classes, unerupted, primary, logits, corner, cells, bool(mirrored))
            )
    return Prediction(frame, rectangle, _distinct(instances), (areas[0] + areas[1, :, :, ::-1]) / 2)


def _distinct(instances: list[ToothInstance]) -> list[ToothInstance]:
    groups: list[list[ToothInstance]] = []
    for tooth in sorted(instances, key=lambda tooth: -tooth.score):
        if group := next((group for group in groups if group[0].cells.iou(tooth.cells) > _SAME_IOU), None):
            group.append(tooth)
        else:
            groups.append([tooth])
    kept: list[ToothInstance] = []
    for tooth in sorted(map(_merged, groups), key=lambda tooth: -tooth.score):
        # An unerupted tooth may lie wholly over others. Any other that does is a second try at them.
        rivals = [other for other in kept if (other.unerupted > 0.5) == (tooth.unerupted > 0.5)]
        if whole := next((other for other in rivals if _crown_and_root(other, tooth)), None):
            logits = np.maximum(whole.logits, _logits_at(tooth, whole.corner))
            kept[kept.index(whole)] = replace(whole, logits=logits, cells=_cells(logits, whole.corner))
        elif sum(tooth.cells.shared(other.cells) for other in rivals) < 0.6 * tooth.cells.area:
            kept.append(tooth)
    return kept


def _crown_and_root(a: ToothInstance, b: ToothInstance) -> bool:
    """A crown or a filling can part a tooth in two, one above the other."""
    (a0, _, a1, _), (b0, _, b1, _) = a.cells.rectangle, b.cells.rectangle
    in_line = min(a1, b1) - max(a0, b0) > 0.7 * min(a1 - a0, b1 - b0)
    return bool(a.classes.argmax() == b.classes.argmax() and b.score > 0.25 and in_line and a.cells.shared(b.cells))


def _cells(logits: Array, corner: Array) -> Mask:
    return Mask.of(logits > 0, int(corner[1]), int(corner[0]))


def _logits_at(tooth: ToothInstance, corner: Array) -> Array:
    """Its logits in the window that starts at another corner."""
    side = len(tooth.logits)
    x, y = side + corner - tooth.corner
    padded = np.full((3 * side, 3 * side), -6, tooth.logits.dtype)
    padded[side:-side, side:-side] = tooth.logits.clip(-6, 6)
    return padded[y : y + side, x : x + side]


def _merged(group: list[ToothInstance]) -> ToothInstance:
    first = group[0]
    weights = np.array([tooth.score for tooth in group]) ** 2
    weights /= weights.sum()
    logits = np.tensordot(weights.astype(np.float32), [_logits_at(tooth, first.corner) for tooth in group], 1)
    best = [max((tooth.score for tooth in group if tooth.mirrored == side), default=0) for side in (False, True)]
    return replace(
        first,
        score=float(np.mean(best)),
        classes=special.log_softmax(weights @ [tooth.classes for tooth in group]),
        unerupted=float(weights @ [tooth.unerupted for tooth in group]),
        primary_classes=special.log_softmax(weights @ [tooth.primary_classes for tooth in group]),
        logits=logits,
        cells=_cells(logits, first.corner),
    )
