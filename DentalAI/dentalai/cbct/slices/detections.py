"""Running the slice networks on a levelled scan."""

from dataclasses import dataclass

import numpy as np

from dentalai.cbct import channels
from dentalai.cbct.localisation import Localisation
from dentalai.geometry import Array, Grid, rectangle_iou, rectangle_middles
from dentalai.models.runtime import Model
from dentalai.volume import Volume

#: Where the slice networks expect the middle of their window, in head coordinates.
WINDOW_CENTER = np.array([0.0, 3.0])


@dataclass(frozen=True, eq=False)
class Detections:
    """One slice's candidates: rectangles in head coordinates, and a score for each detector class."""

    height: float
    rectangles: Array
    scores: Array

    def best(self, name: str) -> tuple[Array, float]:
        """The one rectangle of a class that occurs once, averaged over the candidates that agree with the best."""
        scores = self.scores[:, channels.DETECTOR_CLASSES.index(name)]
        top = scores.argmax()
        weights = scores * (rectangle_iou(self.rectangles[[top]], self.rectangles)[0] > 0.6) + 1e-12
        return np.average(self.rectangles, 0, weights), float(scores[top])

    def sections(self, threshold: float) -> list[tuple[Array, Array]]:
        """Each tooth's rectangle, with its (upper, lower) scores."""
        jaws = self.scores[:, -2:]
        order = np.argsort(-jaws.sum(1))[: np.count_nonzero(jaws.sum(1) > threshold)]
        rectangles, jaws = self.rectangles[order], jaws[order]
        overlap = rectangle_iou(rectangles, rectangles)
        middles = rectangle_middles(rectangles)
        # One root of a molar, found by itself, is inside the molar's rectangle without overlapping most of it.
        holds = ((middles >= rectangles[:, None, :2]) & (middles <= rectangles[:, None, 2:])).all(2)
        same_jaw = jaws.argmax(1) == jaws.argmax(1)[:, None]
        duplicates = (overlap > 0.55) | ((holds | holds.T) & same_jaw)
        found, waiting = [], np.ones(len(order), bool)
        for index in range(len(order)):
            if waiting[index]:
                found.append((np.average(rectangles, 0, jaws.sum(1) * (overlap[index] > 0.6) + 1e-12), jaws[index]))
                waiting &= ~duplicates[index]
        return found


def planes(
    scan: Volume, localisation: Localisation, heights: Array, center: Array, window_mm: float, pixels: int
) -> Array:
    """Levelled axial images at `heights`."""
    frame, pixel_mm = localisation.frame, window_mm / pixels
    grids = (Grid.around(frame.from_head(np.r_[center, z]), (1, pixels, pixels), pixel_mm, frame.axes) for z in heights)
    return np.concatenate([localisation.normalisation.view(scan, grid) for grid in grids])


def classify(scan: Volume, localisation: Localisation, model: Model, heights: Array) -> Array:
    """How many jaws have teeth in each slice."""
    settings = model.card.preprocessing
    images = planes(scan, localisation, heights, WINDOW_CENTER, settings["window_mm"], settings["pixels"])
    return np.asarray(model(images[:, None]).argmax(1))


def detect(
    scan: Volume, localisation: Localisation, model: Model, heights: Array, center: Array, window_mm: float
) -> list[Detections]:
    settings = model.card.preprocessing
    needed = heights[:, None] + settings["context_mm"] * np.array([-1, 0, 1])
    unique, where = np.unique(needed.round(4), return_inverse=True)
    images = planes(scan, localisation, unique, center, window_mm, settings["pixels"])
    found = []
    for height, output in zip(heights, model(images[where.reshape(-1, 3)]), strict=True):
        middle, size = output[:2].T * window_mm / settings["pixels"], output[2:4].T * window_mm / settings["pixels"]
        rectangles = np.hstack([middle - size / 2, middle + size / 2]) + np.tile(center - window_mm / 2, 2)
        found.append(Detections(float(height), rectangles, output[4:].T))
    return found
