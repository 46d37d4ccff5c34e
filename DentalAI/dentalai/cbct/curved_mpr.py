"""A panoramic view along the fitted arch. The patient's right is on its left, and its top row is the highest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai.cbct import arch, charting
from dentalai.cbct.intensity import Normalisation
from dentalai.findings import PANORAMA_PIXEL_MM, Findings, HeadFrame
from dentalai.geometry import Array, Box
from dentalai.volume import Volume

_HEIGHTS = np.arange(34, -36, -PANORAMA_PIXEL_MM)
_DEPTHS = np.arange(-7, 7.1, 0.7)


@dataclass(frozen=True, eq=False)
class CurvedMPR:
    #: 8-bit grey.
    pixels: Array
    frame: HeadFrame
    #: The (x, y) head coordinates of each column.
    curve: Array

    @classmethod
    def along_arch(cls, scan: Volume, normalisation: Normalisation, findings: Findings) -> CurvedMPR:
        """The findings get each tooth's column in it."""
        curve = arch.curve(charting.expected_centers(findings), PANORAMA_PIXEL_MM)
        normals = np.gradient(curve, axis=0)[:, ::-1] * (1, -1) / PANORAMA_PIXEL_MM
        plan = curve + _DEPTHS[:, None, None] * normals
        frame = findings.frame
        base = frame.from_head(np.dstack([plan, np.zeros(plan.shape[:2])]))
        box = Box.bounding(base.reshape(-1, 3), frame.axes, (0, 0, np.abs(_HEIGHTS).max()))
        scan = scan.around(box, 0.4)
        columns = np.moveaxis(scan.grid.indices(base), -1, 0).astype(np.float32)
        up = (frame.axes[2] @ np.linalg.inv(scan.grid.steps)).astype(np.float32)
        indices = columns[:, :, None] + np.outer(up, _HEIGHTS).astype(np.float32)[:, None, :, None]
        soft, span = normalisation.soft, normalisation.dentin - normalisation.soft
        slab = ndimage.map_coordinates(scan.array, indices, np.float32, order=1, cval=soft - span)
        slab = ((slab - soft) / span).clip(-0.3, 2.2)
        image = 0.7 * slab.mean(0) + 0.3 * slab.max(0)
        panorama = cls(np.interp(image, (-0.3, 0, 1.5), (0, 28, 255)).astype(np.uint8), frame, curve)
        places = panorama.project(np.array([tooth.box.center for tooth in findings.teeth]))[:, 0]
        findings.panorama_columns = {tooth.id: int(at) for tooth, at in zip(findings.teeth, places, strict=True)}
        return panorama

    def project(self, points: Array) -> Array:
        """The (column, row) at which each LPS point appears."""
        x, y, z = self.frame.to_head(points).T
        plan, where = np.unique(np.round(x + 1j * y, 1), return_inverse=True)  # a tooth's voxels stand in columns
        columns = np.abs(plan[:, None] - self.curve @ (1, 1j)).argmin(1)
        return np.column_stack([columns[where], (_HEIGHTS[0] - z) / PANORAMA_PIXEL_MM])
