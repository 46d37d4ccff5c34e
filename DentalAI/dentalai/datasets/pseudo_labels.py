"""Model-labelled teeth, for panoramics that have none outlined."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import UNERUPTED_MARK, UNNUMBERED
from dentalai.panoramic.instances import Network
from dentalai.panoramic.numbering import predict_and_refine
from dentalai.radiographs.canonical_frame import CanonicalFrame

_SURE = 0.9
_THIRD_MOLARS = ("18", "28", "38", "48")


def with_teeth(case: Case, network: Network, preprocessing: Mapping[str, Any]) -> Case:
    """The case with its teeth and restorations added. A number that the model doubts is left out."""
    rows, columns = shape = case.pixels.shape
    guess = CanonicalFrame(np.array([0.5 * columns, 0.52 * rows]), np.full(2, columns / 780))
    prediction, numbered = predict_and_refine(network, preprocessing, case.pixels, guess, looks=3)
    shapes = list(case.shapes)
    for tooth in numbered:
        label = "primary" if tooth.primary else UNNUMBERED
        if tooth.number.fdi and tooth.number.confidence > _SURE:
            label = str(tooth.number.fdi)
        shapes.append(Annotation(label, prediction.outline(tooth.instance, shape), tooth.instance.unerupted > 0.5))
    if any(shape.label == UNERUPTED_MARK for shape in case.shapes):  # the marks know better than the model
        shapes = [replace(shape, unerupted=False) if shape.label in _THIRD_MOLARS else shape for shape in shapes]
    for label, mask in prediction.restorations(shape).items():
        shapes += [Annotation(label, piece) for piece in mask.pieces()]
    return Case(case.name, case.pixels, [shape for shape in shapes if shape.mask.area])
