"""Outlining structures on a radiograph with the installed models of the type `segmentation`."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from dentalai.findings import Finding, RadiographFindings
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above, resampled, standardised
from dentalai.models.decoding import at_threshold, probability_map
from dentalai.models.runtime import Model


def add_structures(
    findings: RadiographFindings, pixels: Array, images: Sequence[tuple[Array, bool]], model: Model
) -> dict[str, Mask]:
    """Add a finding for each of the model's classes that is there, and return their masks by ID.

    `images` has the rectangle of each image in the picture, and whether that image is a negative.
    """
    pieces: dict[str, list[Mask]] = {concept: [] for concept in model.card.classes}
    for rectangle, negative in images:
        area = np.asarray(rectangle, float)
        view = standardised(resampled(pixels, area, model.card.preprocessing["size"]))
        for concept, logits in zip(pieces, model((-view if negative else view)[None, None])[0], strict=True):
            probability = probability_map(at_threshold(logits, model.card), model.card.thresholds["least_size"])
            if (mask := mask_above(probability, 0.5, area, pixels.shape)).area:
                pieces[concept].append(mask)
    masks = {concept: reduce(Mask.union, own) for concept, own in pieces.items() if own}
    findings.items += [Finding(id=concept, concept=concept) for concept in masks if not findings.get(concept)]
    return masks
