"""Separating the teeth: the outline network marks them all, and each one grows from its seed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from dentalai.cbct.localisation import Localisation
from dentalai.cbct.volume.seeds import find_seeds
from dentalai.geometry import Array, Box, Grid
from dentalai.imaging.morphology import dilated, eroded
from dentalai.models.runtime import Model
from dentalai.volume import Volume

_MARGIN_MM = 5.0
_SURE = 0.85


@dataclass(frozen=True, eq=False)
class Instances:
    grid: Grid
    image: Array
    probability: Array
    #: The voxel indices, one a row, of each tooth.
    teeth: list[Array]
    #: The logits of what the model outlines within the teeth, by concept.
    contents: dict[str, Array]


def separate(scan: Volume, localisation: Localisation, model: Model) -> Instances:
    voxel_mm, thresholds = model.card.preprocessing["voxel_mm"], model.card.thresholds
    box = Box.bounding(localisation.points, localisation.frame.axes, _MARGIN_MM)
    grid = Grid.covering(box, voxel_mm, model.side_multiple)
    image = localisation.normalisation.view(scan.shrunk(voxel_mm), grid)
    logits = model(image[None, None])[0]
    tooth, core = expit(logits[:2])
    # A true surface is sharp. A wide band of doubt, or a thread, is dense bone past an apex, and is left out.
    solid = dilated(eroded(tooth >= _SURE))
    inside = (tooth > thresholds["tooth"]) & dilated(dilated(solid))
    labels = np.zeros(grid.shape, np.int16)
    for label, seed in enumerate(find_seeds(np.minimum(core, inside), thresholds["core"], grid, localisation), 1):
        labels[tuple(seed.T)] = label
    _grow(labels, inside)
    voxels = np.argwhere(labels)
    owners = labels[labels > 0]
    contents = dict(zip(model.card.classes[2:], logits[2:], strict=True))
    return Instances(grid, image, tooth, [voxels[owners == label] for label in np.unique(owners)], contents)


def _grow(labels: Array, inside: Array) -> None:
    """Spread labels through `inside`, a voxel at a time."""
    flat = labels.ravel()
    waiting = np.flatnonzero(np.pad(inside[1:-1, 1:-1, 1:-1], 1).ravel() & (flat == 0))
    strides = np.array(labels.strides) // labels.itemsize
    while len(waiting):
        reached = flat[waiting + np.r_[strides, -strides][:, None]].max(0)
        if not reached.any():
            break
        flat[waiting] = reached
        waiting = waiting[reached == 0]
