"""From a segmentation model's logits for one class to a probability map."""

import numpy as np
from scipy import ndimage, special

from dentalai.geometry import Array
from dentalai.models.card import Card


def probability_map(logits: Array, card: Card) -> Array:
    """It is above 0.5 where the class passes the card's `probability`, in regions of at least its `least_size`."""
    probability = special.expit(logits.astype(np.float32) - np.float32(special.logit(card.thresholds["probability"])))
    regions, _ = ndimage.label(probability > 0.5)
    too_small = np.bincount(regions.ravel()) < card.thresholds["least_size"]
    too_small[0] = False
    probability[too_small[regions]] = 0
    return np.asarray(probability)
