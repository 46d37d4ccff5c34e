"""Bringing a radiograph's grey values to a scale like those that the models learned from."""

import numpy as np
from scipy import ndimage

from dentalai.geometry import Array
from dentalai.radiographs.margins import grain

_SAMPLES_ALONG = 400
# Beside a label, values count as anatomy up to this share of its range beyond nearly all the others.
_TAIL = 0.25
# Where the median lies within the anatomy's range of grey: in nearly all radiographs and their negatives, and usually.
_MEDIANS, _USUAL_MEDIAN = (0.28, 0.72), 0.45


def levelled(pixels: Array, rectangle: Array) -> Array:
    """From 0 to 1, without a label's or a margin's grey that lies far from the anatomy's, and without a steep curve.

    `pixels` run from 0 to 1, and the anatomy is within `rectangle`. An ordinary radiograph is returned as it is.
    """
    left, top, right, bottom = rectangle
    inside = pixels[top:bottom, left:right]
    step = max(1, max(inside.shape) // _SAMPLES_ALONG)
    sample = inside[::step, ::step]
    anatomy = sample[grain(sample) & (sample > sample.min()) & (sample < sample.max())]
    if not anatomy.size:
        return pixels
    low, median, high = np.quantile(anatomy, (0.001, 0.5, 0.999)).tolist()
    if not low < median < high:
        return pixels
    spread, share = high - low, (median - low) / (high - low)
    has_usual_curve = _MEDIANS[0] < share < _MEDIANS[1]
    darkest, brightest = inside.min(), inside.max()
    if darkest < low - spread:
        darkest = inside.min(where=inside > low - _TAIL * spread, initial=low)
    if brightest > high + spread:
        brightest = inside.max(where=inside < high + _TAIL * spread, initial=high)
        pixels = pixels.copy()
        _paint_out(pixels[top:bottom, left:right], inside > brightest)
    if has_usual_curve and (darkest, brightest) == (0, 1):
        return pixels
    darkest = darkest if has_usual_curve else low
    scaled = (pixels.clip(darkest, brightest) - darkest) / (brightest - darkest)
    return np.asarray(scaled if has_usual_curve else scaled ** float(np.log(_USUAL_MEDIAN) / np.log(share)))


def _paint_out(pixels: Array, white: Array) -> None:
    """Fill a label from its surroundings, or it would pass for a crown. Metal, unlike a label, has a blurred edge."""
    if white.any() and np.ptp(pixels[white]) == 0:
        label = white & ~white.all(0) & ~white.all(1, keepdims=True)  # a band from side to side stays a margin
        nearest = ndimage.distance_transform_edt(white, return_distances=False, return_indices=True)
        pixels[label] = pixels[tuple(nearest[:, label])]
