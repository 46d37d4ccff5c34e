"""Following each tooth's section from slice to slice."""

from dataclasses import dataclass, field

import numpy as np

from dentalai import teeth
from dentalai.cbct.slices.detections import Detections
from dentalai.geometry import Array, rectangle_iou, rectangle_middles

#: How far a tooth usually runs on past its last section.
_OVERRUN_MM = 0.7
_SMOOTHING_MM = 0.4
_ENLARGEMENT = 1.06


@dataclass(eq=False)
class Track:
    """One tooth's rectangles in head coordinates, from the lowest slice up."""

    jaw: teeth.Jaw
    heights: list[float] = field(default_factory=list)
    rectangles: list[Array] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    @property
    def middles(self) -> Array:
        return rectangle_middles(np.array(self.rectangles))

    @property
    def depths(self) -> Array:
        """Each section's distance from the bite, toward the roots."""
        return np.array([height if self.jaw == "upper" else -height for height in self.heights])

    @property
    def crown(self) -> Array:
        """The middle of the sections in the 8 mm nearest to the bite."""
        return np.asarray(np.median(self.middles[self.depths < self.depths.min() + 8], axis=0))

    @property
    def extent(self) -> tuple[float, float]:
        """The heights at which the tooth ends."""
        return self.heights[0] - _OVERRUN_MM, self.heights[-1] + _OVERRUN_MM

    def rectangle_at(self, height: float) -> Array:
        """A little enlarged, as in the paper, except near a tip, which the detector draws too large."""
        squares = (np.array(self.heights) - height) ** 2
        weights = np.exp((squares.min() - squares) / (2 * _SMOOTHING_MM**2)) * np.array(self.scores)
        low, high = (weights @ np.array(self.rectangles) / weights.sum()).reshape(2, 2)
        from_end_mm = min(height - self.heights[0], self.heights[-1] - height)
        scale = np.interp(from_end_mm, (-1, 2), (0.75, _ENLARGEMENT)) if (high - low).max() < 5 else _ENLARGEMENT
        return np.asarray((np.tile(low + high, 2) + scale * np.r_[low - high, high - low]) / 2)


def follow(slices: list[Detections], threshold: float, reach_mm: float) -> list[Track]:
    """Join sections that lie above each other, at most `reach_mm` apart in height."""
    tracks: list[Track] = []
    for found in slices:
        sections = found.sections(threshold)
        for jaw_index, jaw in enumerate(teeth.JAWS):
            own = [(rectangle, scores.sum()) for rectangle, scores in sections if scores.argmax() == jaw_index]
            reachable = [t for t in tracks if t.jaw == jaw and found.height - t.heights[-1] <= reach_mm]
            partners = _pair(reachable, np.array([rectangle for rectangle, _ in own]), found.height)
            for index, (rectangle, score) in enumerate(own):
                if index not in partners:
                    tracks.append(Track(jaw))
                track = partners.get(index, tracks[-1])
                track.heights.append(found.height)
                track.rectangles.append(rectangle)
                track.scores.append(min(float(score), 1.0))
    return [part for track in tracks for part in _split_at_waist(track)]


def _split_at_waist(track: Track) -> list[Track]:
    """A very long track that narrows and then swells again is a root that runs into an unerupted tooth."""
    depths = track.depths - track.depths.min()
    sizes = np.array([np.sqrt((rectangle[2:] - rectangle[:2]).prod()) for rectangle in track.rectangles])
    middle = np.flatnonzero((depths > 9) & (depths < depths.max() - 10))
    if depths.max() < 26 or not len(middle):
        return [track]
    waist = int(middle[sizes[middle].argmin()])
    if sizes[depths > depths[waist]].max() < 1.2 * sizes[waist]:
        return [track]
    halves = (slice(waist), slice(waist, None))
    return [Track(track.jaw, track.heights[half], track.rectangles[half], track.scores[half]) for half in halves]


def _pair(tracks: list[Track], rectangles: Array, height: float) -> dict[int, Track]:
    """The track that each rectangle continues, best fits first."""
    if not tracks or not len(rectangles):
        return {}
    last = np.array([np.median(track.rectangles[-3:], axis=0) for track in tracks])
    steps = np.linalg.norm((last[:, None, :2] + last[:, None, 2:] - rectangles[:, :2] - rectangles[:, 2:]) / 2, axis=2)
    gaps = np.array([height - track.heights[-1] for track in tracks])[:, None]
    allowed = 1.2 + 0.3 * gaps + 0.35 * (last[:, 2:] - last[:, :2]).max(1, keepdims=True)
    youth = np.array([0.3 * (len(track.heights) < 3) for track in tracks])[:, None]
    costs = np.where(steps < allowed, steps / allowed - rectangle_iou(last, rectangles) + 0.05 * gaps + youth, np.inf)
    partners = {}
    while np.isfinite(costs).any():
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        partners[int(column)] = tracks[row]
        costs[row], costs[:, column] = np.inf, np.inf
    return partners
