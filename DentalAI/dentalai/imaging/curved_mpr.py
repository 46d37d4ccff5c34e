"""A scan's panoramic view. The patient's right is on its left, and its top row is the highest."""

from dataclasses import dataclass

import numpy as np

from dentalai.geometry import Array
from dentalai.imaging.head_frame import HeadFrame

PANORAMA_PIXEL_MM = 0.3
#: Of its rows above the bite, in millimetres.
HEIGHTS = np.arange(34, -36, -PANORAMA_PIXEL_MM)


@dataclass(frozen=True, eq=False)
class CurvedMPR:
    #: 8-bit grey.
    pixels: Array
    frame: HeadFrame
    #: The (x, y) head coordinates of each column.
    curve: Array

    def project(self, points: Array) -> Array:
        """The (column, row) at which each LPS point appears."""
        x, y, z = self.frame.to_head(points).T
        plan, where = np.unique(np.round(x + 1j * y, 1), return_inverse=True)  # a tooth's voxels stand in columns
        columns = np.abs(plan[:, None] - self.curve @ (1, 1j)).argmin(1)
        return np.column_stack([columns[where], (HEIGHTS[0] - z) / PANORAMA_PIXEL_MM])
