"""The baseline of Du et al.: a detector with a class for each tooth, and no blocks."""

from collections.abc import Sequence

from dentalai import teeth
from dentalai.cbct.slices.detections import Detections
from dentalai.cbct.slices.tracks import Track
from dentalai.charting.numbering import ToothNumber

NETWORK = "faster_rcnn"
_LEAST_SLICES = 3


def numbered_tracks(slices: Sequence[Detections], threshold: float) -> tuple[list[Track], list[ToothNumber]]:
    """Each number's best box in each slice, as one tooth."""
    tracks, numbers = [], []
    for index, fdi in enumerate(teeth.BOTH_ARCHES):
        track = Track(teeth.jaw_of(fdi))
        for found in slices:
            best = found.scores[:, index].argmax()
            if (score := float(found.scores[best, index])) >= threshold:
                track.heights.append(found.height)
                track.rectangles.append(found.rectangles[best])
                track.scores.append(score)
        if len(track.heights) >= _LEAST_SLICES:
            tracks.append(track)
            numbers.append(ToothNumber(fdi, 1.0))
    return tracks, numbers
