"""Telling from the anatomy which way a scan's frames run, where its files do not say."""

import numpy as np

from dentalai.cbct.localisation import localise
from dentalai.imaging.validation import checked
from dentalai.models.runtime import Models
from dentalai.volume import Volume


def runs_the_other_way(scan: Volume) -> bool:
    """Whether the head is reversed along the axis on which the slices are stacked. It is not, if no teeth show.

    Rows and columns stay as the header states them, so left and right are never taken from the anatomy.
    """
    axis = np.abs(scan.grid.steps[0]).argmax()
    localisation = localise(checked(scan), Models(device="cpu"))
    return bool(localisation and localisation.frame.axes[axis, axis] < 0)
