"""From a segmentation model's logits for one class to a probability map."""

import numpy as np
from scipy import ndimage, special

from dentalai.geometry import Array, Grid
from dentalai.models.card import Card
from dentalai.volume import Volume


def at_threshold(logits: Array, card: Card) -> Array:
    """Logits that are positive where the class passes the card's `probability`."""
    return np.asarray(logits.astype(np.float32) - np.float32(special.logit(card.thresholds["probability"])))


def probability_map(logits: Array, least_size: float, least_share: float = 0.0) -> Array:
    """Without the regions that are smaller than `least_size`, or than that share of the largest."""
    inside, near = logits > 0, logits > -5
    probability = np.zeros(logits.shape, np.float32)
    probability[near] = special.expit(logits[near])
    regions = ndimage.label(inside)[0][inside]
    sizes = np.bincount(regions, minlength=1)
    probability[inside] *= (sizes >= max(least_size, least_share * sizes.max()))[regions]
    return probability


def cropped_map(logits: Array, grid: Grid, least_size: float, least_share: float = 0.0) -> Volume | None:
    """The same for a scan, cropped to what is left. None if nothing is."""
    if not (rough := Volume(logits, grid).cropped(0)):
        return None
    return Volume(probability_map(rough.array, least_size, least_share), rough.grid).cropped(0.5)
