"""Bringing a radiograph's grey values to a scale like those that the models learned from."""

import numpy as np

from dentalai.geometry import Array
from dentalai.radiographs.margins import grain

_SAMPLES_ALONG = 400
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
    darkest = inside.min() if has_usual_curve and inside.min() > low - spread else low
    brightest = inside.max() if inside.max() < high + spread else high
    if has_usual_curve and (darkest, brightest) == (0, 1):
        return pixels
    scaled = (pixels.clip(darkest, brightest) - darkest) / (brightest - darkest)
    return np.asarray(scaled if has_usual_curve else scaled ** float(np.log(_USUAL_MEDIAN) / np.log(share)))
