"""Running the canine paper's four YOLO11-seg models, where the user has trained and installed them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from dentalai.findings import Mark, RadiographFindings
from dentalai.geometry import Array, rectangle_iou
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above, resampled, standardised, whole
from dentalai.models.runtime import Model
from dentalai.radiographs.canonical_frame import CanonicalFrame

_SAME_IOU = 0.45
_MOST = 8


def reading_area(preprocessing: Mapping[str, Any], pixels: Array, frame: CanonicalFrame) -> Array:
    """A window of the frame or, as in the paper, the whole image."""
    return frame.to_image(np.array(preprocessing["window"], float)) if "window" in preprocessing else whole(pixels)


def add_marks(findings: RadiographFindings, pixels: Array, frame: CanonicalFrame, model: Model) -> dict[str, Mask]:
    """Add the model's marks to the findings, and return their outlines by ID."""
    masks: dict[str, Mask] = {}
    for label, score, mask in _detections(pixels, reading_area(model.card.preprocessing, pixels, frame), model):
        mark_id = f"{model.card.task.replace('-', '_')}_{len(masks) + 1}"
        fdi = 23 if mask.points[:, 0].mean() > frame.origin[0] else 13
        findings.items.append(
            Mark(id=mark_id, fdi=fdi, score=score, attributes={"task": model.card.task, "label": label})
        )
        masks[mark_id] = mask
    return masks


def _detections(pixels: Array, area: Array, model: Model) -> Iterator[tuple[str, float, Mask]]:
    card = model.card
    size = np.array(card.preprocessing["size"])
    (anchors,), (prototypes,) = model.outputs(standardised(resampled(pixels, area, size.tolist()))[None, None])
    middles, sides, scores, filters = np.split(anchors.T, [2, 4, 4 + len(card.classes)], axis=1)
    boxes = np.hstack([middles - sides / 2, middles + sides / 2])
    order = np.argsort(-scores.max(1))
    order = order[scores.max(1)[order] >= card.thresholds["score"]]
    x, y = ((np.arange(n) + 0.5) * side / n for n, side in zip(prototypes.shape[:0:-1], size, strict=True))
    for _ in range(_MOST):
        if not order.size:
            return
        best, (x0, y0, x1, y1) = order[0], boxes[order[0]] + (-2, -2, 2, 2)
        order = order[1:][rectangle_iou(boxes[best, None], boxes[order[1:]])[0] < _SAME_IOU]
        field = np.where(
            ((y > y0) & (y < y1))[:, None] & (x > x0) & (x < x1), np.tensordot(filters[best], prototypes, 1), -5
        )
        for mask in mask_above(field, 0, area, pixels.shape).pieces()[:1]:
            yield card.classes[scores[best].argmax()], float(scores[best].max()), mask
