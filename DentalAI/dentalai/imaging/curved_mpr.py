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
        from scipy.spatial import KDTree  # a radiograph's result needs this class, and never this method

        x, y, z = self.frame.to_head(points).T
        columns = KDTree(self.curve).query(np.column_stack([x, y]))[1]
        return np.column_stack([columns, (HEIGHTS[0] - z) / PANORAMA_PIXEL_MM])
