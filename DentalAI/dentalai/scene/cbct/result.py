"""One detection's nodes, kept in step with its findings as the user corrects them."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import slicer
import vtk
from PIL import Image

from dentalai import teeth
from dentalai.corrections import chart as chart_edits
from dentalai.corrections import segments as corrections
from dentalai.findings import ScanFindings, Tooth
from dentalai.geometry import Array, Grid
from dentalai.imaging.segments import Drawn
from dentalai.io.overview.margins import write_numbers
from dentalai.scene import nodes
from dentalai.scene.nodes import Node
from dentalai.scene.result import ResultNode

BLOCK_COLOUR = (0.95, 0.95, 0.95)


class ScanSceneResult(ResultNode):
    """A CBCT's. Its parts are `segmentation`, `panorama`, the tables `teeth`, `zones` and `canines`, and the ROI of
    each tooth or block ID. Teeth are named by FDI number or by ID, such as `unnumbered_1`.
    """

    KIND = "cbct"

    def __init__(self, node: Node, findings: ScanFindings | None = None) -> None:
        super().__init__(node)
        self._findings = findings or ScanFindings.from_dict(self._stored())

    @property
    def findings(self) -> ScanFindings:
        """With each tooth's box as its ROI now stands."""
        for tooth in self._findings.teeth:
            if roi := self.part(tooth.id):
                tooth.box = nodes.box_of(roi)
        return self._findings

    def roi(self, tooth: int | str) -> Node:
        return self.part(self._tooth(tooth).id)

    @property
    def moved_by(self) -> Array:
        """The 4x4 matrix from the volume's own coordinates to those of the findings."""
        array, grid = nodes.voxels_of(self.volume)
        if (signature := self._findings.signature) and signature.matches_voxels(array):  # however it was moved since
            return np.asarray(
                nodes.FLIP @ nodes.ijk_to_ras(signature.grid) @ np.linalg.inv(nodes.ijk_to_ras(grid)) @ nodes.FLIP
            )
        matrix, parent = vtk.vtkMatrix4x4(), self.volume.GetParentTransformNode()
        if parent is not self.part("space"):
            slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(parent, self.part("space"), matrix)
        return np.asarray(nodes.FLIP @ slicer.util.arrayFromVTKMatrix(matrix) @ nodes.FLIP)

    def export_settings(self) -> dict[str, Any]:
        return {**super().export_settings(), "moved_by": self.volume and self.moved_by.tolist()}

    def set_notation(self, notation: str) -> None:
        super().set_notation(notation)
        for tooth in self._findings.teeth:
            self._label_roi(tooth)

    def add_roi(self, tooth: Tooth) -> None:
        roi = nodes.add_roi(self._findings.name(tooth.id), teeth.colour(tooth.fdi), tooth.box)
        roi.SetAttribute("DentalAI.Score", f"{tooth.score:.3f}")
        self.adopt(tooth.id, roi, f"{tooth.jaw} jaw".capitalize())

    def watch(self) -> None:
        """Teeth follow their block's ROI."""
        for name in self._findings.blocks:
            self._when_moved(name, partial(self._block_moved, name))

    def _drawn(self) -> list[Node]:
        return [
            node for node in map(self.part, ("segmentation", "labels", *(t.id for t in self._findings.teeth))) if node
        ]

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self.show_block(None)

    def show_block(self, name: str | None) -> None:
        """Show one block's ROI, with its handles, and hide the others."""
        for other in self._findings.blocks:
            if roi := self.part(other):
                roi.SetDisplayVisibility(other == name)

    def store(self, text: str = "") -> None:
        findings = self.findings
        if panorama := self.part("panorama"):
            pixels = slicer.util.arrayFromVolume(panorama)
            image = Image.fromarray(pixels[0].copy())
            write_numbers(image, findings)
            pixels[0] = np.asarray(image)
            slicer.util.arrayFromVolumeModified(panorama)
        self._save(text)

    def _tooth(self, tooth: int | str) -> Tooth:
        """Without reading every ROI."""
        return chart_edits.tooth_by_id(self._findings, tooth if isinstance(tooth, str) else f"tooth_{tooth}")

    def _block_moved(self, name: str, roi: Node) -> None:
        box = nodes.box_of(roi)
        if box.size.min() < 0.5 or np.allclose(box.corners, self._findings.blocks[name].corners, atol=1e-3):
            return
        for tooth in chart_edits.move_block(self.findings, name, box):
            if tooth_roi := self.part(tooth.id):
                nodes.place_roi(tooth_roi, tooth.box)
        self.store()

    def _voxels(self) -> tuple[Array, Grid]:
        array, grid = nodes.voxels_of(self.volume)
        return array, grid.transformed(self.moved_by)

    def _take_in(self, drawn: dict[str, Drawn]) -> None:
        """An edited tooth's ROI is fitted to it again."""
        findings = self.findings
        before = {tooth: (tooth.id, tooth.box) for tooth in findings.teeth}
        renamed = corrections.correct(findings, drawn)
        for tooth in before.keys() - set(findings.teeth):
            self._remove_roi(before[tooth][0])
        refitted = {
            tooth: tooth.box for tooth in findings.teeth if tooth in before and tooth.box is not before[tooth][1]
        }
        self._rename(renamed)
        for tooth in findings.teeth:
            if tooth not in before:
                self.add_roi(tooth)
            elif tooth in refitted and (roi := self.part(tooth.id)):
                nodes.place_roi(roi, refitted[tooth])
        self.store()

    def _rename(self, renamed: dict[str, str]) -> None:
        rois = {old: self.part(old) for old in renamed}
        for old in renamed:
            self.node.RemoveNodeReferenceIDs(old)
        for old, new in renamed.items():
            if roi := rois[old]:
                self.adopt(new, roi, f"{self._tooth(new).jaw} jaw".capitalize())
                self._label_roi(self._tooth(new))
        super()._rename(renamed)

    def _label_roi(self, tooth: Tooth) -> None:
        if roi := self.part(tooth.id):
            nodes.label_roi(roi, self._findings.name(tooth.id), teeth.colour(tooth.fdi))
