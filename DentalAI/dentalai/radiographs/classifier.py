"""A first look at a whole image: what it is, whether it is a negative, and where a panoramic's teeth are."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from dentalai.geometry import Array
from dentalai.imaging.resampling import resampled, standardised, whole
from dentalai.models.runtime import Models
from dentalai.radiograph import Radiograph
from dentalai.radiographs import channels
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.grey_scale import levelled
from dentalai.radiographs.margins import without_margins
from dentalai.radiographs.preparation import checked_pixels

TASK = "radiograph-survey"

# In log odds. Negatives are rare, so the image and its inverse must both say so clearly.
# An intraoral image of dense bone looks much like one.
_SURELY_NEGATIVE, _SURELY_NEGATIVE_FILM = 7.0, 10.0


@dataclass(frozen=True, eq=False)
class Classification:
    #: One of `channels.VIEWS`.
    view: str
    probability: float
    negative: bool
    frame: CanonicalFrame


class PreparedRadiograph:
    """What the analyses of every kind of radiograph start from, so that trying a second kind repeats nothing."""

    def __init__(self, radiograph: Radiograph, models: Models | None) -> None:
        self.radiograph, self.models, pixels = radiograph, models or Models(), checked_pixels(radiograph)
        #: The part of the picture that is no margin.
        self.rectangle = without_margins(pixels)
        self.pixels = levelled(pixels, self.rectangle)

    @cached_property
    def classification(self) -> Classification:
        """Of all that is no margin."""
        left, top, right, bottom = self.rectangle
        own = classify(self.pixels[top:bottom, left:right], self.models)
        return replace(own, frame=CanonicalFrame(own.frame.origin + self.rectangle[:2], own.frame.scale))


def classify(pixels: Array, models: Models) -> Classification:
    model = models[TASK]
    small = standardised(resampled(pixels, whole(pixels), model.card.preprocessing["size"]))
    views, limits = np.stack([small, small[:, ::-1]])[:, None], model.card.thresholds
    maps, negative = _both_ways(model(views)), False
    if (doubt := maps[channels.NEGATIVE].mean()) > 0:
        inverted = _both_ways(model(-views))
        is_film = channels.VIEWS[inverted[channels.VIEW].mean((1, 2)).argmax()] == "intraoral"
        least = _SURELY_NEGATIVE_FILM if is_film else _SURELY_NEGATIVE
        if negative := bool(doubt - inverted[channels.NEGATIVE].mean() > least):
            maps = inverted
    probabilities = dict(zip(channels.VIEWS, special.softmax(maps[channels.VIEW].mean((1, 2))).tolist(), strict=True))
    # Charting what is no panoramic does more harm than refusing one that is. For an intraoral image it is the reverse.
    likely = (view for view in ("panoramic", "intraoral") if probabilities[view] > limits[view])
    view = next(likely, max(channels.VIEWS[1:], key=probabilities.__getitem__))

    weights = special.expit(maps[channels.NEAR_TEETH]).ravel() + 1e-6
    cells = (np.indices(maps.shape[1:])[::-1].reshape(2, -1).T + 0.5) / maps.shape[:0:-1] * pixels.shape[::-1]
    places = maps[channels.PLACE].reshape(2, -1) * channels.PLACE_UNIT
    slopes, offsets = np.array([np.polyfit(cells[:, i], places[i], 1, w=weights) for i in (0, 1)]).T
    slopes = slopes.clip(100 / np.array(pixels.shape[::-1]), 3000 / np.array(pixels.shape[::-1]))
    return Classification(view, probabilities[view], negative, CanonicalFrame(-offsets / slopes, 1 / slopes))


def _both_ways(maps: Array) -> Array:
    """The mean of the maps of an image and of its mirror image."""
    back = maps[1, :, :, ::-1].copy()
    back[channels.PLACE][0] *= -1
    return np.asarray((maps[0] + back) / 2)
