"""Following a mandibular canal out to its mental foramen.

The incisive canal goes on from the fork and may look like the main one, and the branch that leaves is often too narrow
for the network to outline all the way. So it is sought as the easiest straight way out to the cheek.
"""

from collections.abc import Callable

import numpy as np

from dentalai.geometry import Array
from dentalai.imaging.tubes import evenly, smoothed
from dentalai.volume import Volume

#: The fork lies within this much of the front of what was traced.
_FRONT_MM = 22
_UPWARD, _BACKWARD = (np.radians(own).ravel() for own in np.meshgrid(range(-10, 66, 12), range(-30, 61, 13)))
_DIRECTIONS = np.column_stack(
    [np.cos(_UPWARD) * np.cos(_BACKWARD), np.sin(_UPWARD) * np.cos(_BACKWARD), np.sin(_BACKWARD)]
)
_STEP_MM = 0.5
_DISTANCES_MM = np.arange(_STEP_MM, 13, _STEP_MM)
#: What a millimetre costs outside the canal, beside the square of its density in units of dentin.
_MARROW_COST = 0.2
#: What a millimetre of the canal is worth, so that an anterior loop is not cut short.
_LOOP_WORTH = 0.02
#: A foramen's way out costs less than this share of the usual one, which leads through whole cortex.
_OPENING = 0.55
#: Darker than this is air, or outside the scan. Neither lies beside a mandible.
NO_TISSUE = -0.3


def to_mental_foramen(path: Array, canal: Volume, image: Volume, mandible: Callable[[Array], Array]) -> Array | None:
    """The path as far as the fork, and from there to the bone's surface. None if the cortex has no opening.

    All are in the coordinates of `Straightened`, and the points of `path` run toward the chin, a millimetre apart.
    """
    first = max(len(path) - _FRONT_MM, 2)
    rays = path[first:, None, None] + _DIRECTIONS[:, None] * _DISTANCES_MM[:, None]
    density = image.at(rays)
    # The opening is a notch in the mandible's outline, so a ray has left only where it stays outside.
    within = np.logical_or.accumulate(mandible(rays)[..., ::-1] > 0.5, axis=-1)[..., ::-1]
    costs = _STEP_MM * (within * (1 - canal.at(rays)) * (_MARROW_COST + density.clip(0) ** 2)).sum(-1)
    lengths = within.sum(-1)
    just_beyond = np.arange(len(_DISTANCES_MM)) < lengths[..., None] + 4
    costs[within[..., -1] | ((density < NO_TISSUE) & just_beyond).any(-1)] = np.inf
    least = costs.min(1)
    if not np.isfinite(least).any():
        return None
    fork = int((least - _LOOP_WORTH * np.arange(len(least))).argmin())
    if not least[fork] < _OPENING * np.percentile(least[np.isfinite(least)], 70):
        return None
    way = costs[fork].argmin()
    joined = np.vstack([path[: first + fork + 1], rays[fork, way, max(lengths[fork, way] - 1, 0)]])
    return evenly(smoothed(evenly(joined, 1.0), 0.7), 1.0)
