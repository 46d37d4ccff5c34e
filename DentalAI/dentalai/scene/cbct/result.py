"""One detection's nodes, kept in step with its findings as the user corrects them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import slicer
import vtk
from PIL import Image

from dentalai import teeth
from dentalai.cbct.curved_mpr import section_across
from dentalai.cbct.outlines import ScanOutlines
from dentalai.corrections import chart as chart_edits
from dentalai.corrections import measurements
from dentalai.corrections import segments as corrections
from dentalai.errors import DentalAIError
from dentalai.findings import Canal, ScanFindings, Tooth
from dentalai.geometry import Array, Grid
from dentalai.imaging.segments import GROUP_VOXELS_MM, Drawn, lattice_around
from dentalai.io.overview.margins import write_numbers
from dentalai.scene import nodes, segmentations
from dentalai.scene.cbct import markups
from dentalai.scene.markups import points_of
from dentalai.scene.nodes import Node
from dentalai.scene.result import SEGMENTATIONS, ResultNode, compact_json
from dentalai.terminology import CANALS

BLOCK_COLOUR = (0.95, 0.95, 0.95)


class ScanSceneResult(ResultNode):
    """A CBCT's. Its parts are the segmentations `segmentation`, `anatomy`, `canals` and `pulps`; `panorama`; the tables
    `teeth`, `zones`, `canines`, `structures` and `measurements`; the ROI of each tooth or block ID; the curves
    `canal_left` and `canal_right`; and a line for each key of `findings.lines`.

    Teeth are named by FDI number or by ID, such as `unnumbered_1`.
    """

    KIND = "cbct"

    def __init__(self, node: Node, findings: ScanFindings | None = None) -> None:
        super().__init__(node)
        self._findings = findings or ScanFindings.from_dict(self._stored())
        #: The place of the chart whose lines are shown.
        self.place: int | None = None
        self._markups = {role for role in (*self._findings.lines, *CANALS) if self.part(role)}
        self._is_placing = self._is_dragging = False
        self._slices_state: object = None
        self._slices_json = ""
        #: Whether every tooth's box shows, and not only the chosen one's. The slices method has nothing else to show.
        self.shows_all_boxes = self._findings.method == "slices"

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
        roi.SetDisplayVisibility(self.shows_all_boxes)
        self.adopt(tooth.id, roi, f"{tooth.jaw} jaw".capitalize())

    def watch(self) -> None:
        """Teeth follow their block's ROI, a measurement its line, and a canal its curve."""
        self.release()
        for name in self._findings.blocks:
            self._when_moved(name, partial(self._block_moved, name))
        for key in self._findings.lines:
            self._when_moved(key, partial(self._line_moved, key))
        for canal, curve in ((canal, curve) for canal in self._findings.canals if (curve := self.part(canal.id))):
            follow = partial(self._curve_moved, canal.id)
            for event in (curve.PointModifiedEvent, curve.PointAddedEvent, curve.PointRemovedEvent):
                self._when_moved(canal.id, follow, event)
            self._when_moved(canal.id, partial(follow, dragging=True), curve.PointStartInteractionEvent)
            self._when_moved(canal.id, partial(follow, dragging=False), curve.PointEndInteractionEvent)

    def section(self, fdi: int, along_mm: float = 0.0) -> Grid:
        """The plane across the arch at a place of the chart, or that far from it toward the patient's left."""
        return section_across(self._findings, teeth.check(fdi), along_mm)

    def show_place(self, fdi: int | None) -> None:
        """Show the box and the lines of one place of the chart, and hide the others."""
        self.place, all_boxes = fdi, self.shows_all_boxes and self.is_visible
        for tooth in self._findings.teeth:
            if roi := self.part(tooth.id):
                roi.SetDisplayVisibility(all_boxes or (fdi is not None and tooth.fdi == fdi))
        for key, (finding, _) in self._findings.lines.items():
            if line := self.part(key):
                line.SetDisplayVisibility(finding.fdi == fdi)

    def show_boxes(self, visible: bool) -> None:
        """Every tooth's, or only the chosen one's."""
        self.shows_all_boxes = visible
        self.show_place(self.place)

    def show_group(self, group: str, visible: bool) -> None:
        """One of `terminology.GROUPS`."""
        if group not in SEGMENTATIONS:
            raise DentalAIError(f"there is no group {group!r}; choose from {', '.join(SEGMENTATIONS)}")
        for node in filter(None, map(self.part, (SEGMENTATIONS[group], *(CANALS if group == "canals" else ())))):
            node.SetDisplayVisibility(visible)

    def placing_markups(self) -> Iterator[None]:
        """Give each canal its curve and each measurement its line, unless the user has deleted it."""
        findings = self._findings
        lines, canals = findings.lines, {canal.id: canal for canal in findings.canals}
        for role in self._markups - lines.keys() - canals.keys():
            self._markups.remove(role)
            self._remove_part(role)
        for role in (*canals, *lines):
            if role not in self._markups:
                self._markups.add(role)
                node = markups.add_curve(canals[role]) if role in canals else markups.add_measuring_line(role)
                self.adopt(role, node, None if role in canals else "Measurements")
            self._is_placing = True
            if (node := self.part(role)) and role in canals:
                markups.show_canal(node, canals[role])
            elif node:
                markups.show_measurement(node, findings.line_name(*lines[role]), lines[role][1])
            self._is_placing = False
            yield

    def _drawn(self) -> list[Node]:
        roles = (*SEGMENTATIONS.values(), "labels", *CANALS, *(tooth.id for tooth in self._findings.teeth))
        return [node for node in map(self.part, roles) if node]

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self.show_block(None)
        self.show_place(None)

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
        if not text:
            list(self.placing_markups())
            self.show_place(self.place)
            self.watch()
        self._save(text)

    def reading_segments(self) -> Iterator[None]:
        """With all that a canal's edit needs: a layer for each canal, and the maps of what is measured against one."""
        if node := self.part("canals"):
            for segment_id in node.GetSegmentation().GetSegmentIDs()[1:]:
                node.GetSegmentation().SeparateSegmentLabelmap(segment_id)
                yield
        yield from super().reading_segments()
        outlines, findings = ScanOutlines(self._findings.frame, self._segments), self._findings
        for segment_id in {own for one in findings.items if {*one.sources} & {*CANALS} for own in one.sources}:
            if segment_id in outlines:
                outlines.field(segment_id)
                yield

    def _as_json(self) -> str:
        """The slices' boxes are most of it, and most edits leave them as they are, so their part is kept."""
        slices = self._findings.slices
        state = [(one.position, one.zone, [(box.name, box.fdi, *box.rectangle) for box in one.boxes]) for one in slices]
        if state != self._slices_state:
            self._slices_state, self._slices_json = state, compact_json([one.to_dict() for one in slices])
        rest = compact_json(replace(self._findings, slices=[]).to_dict())
        return rest.replace('"slices":[]', f'"slices":{self._slices_json}', 1)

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

    def _line_moved(self, key: str, line: Node) -> None:
        _, measurement = self._findings.lines[key]
        if (
            not self._is_placing
            and line.GetNumberOfControlPoints() == 2
            and markups.has_moved(line, measurement.line or [])
        ):
            measurements.move_line(self._findings, key, points_of(line))
            self._save()

    def _curve_moved(self, canal_id: str, curve: Node, dragging: bool | None = None) -> None:
        """While a point is dragged, the segment and the distances wait for it to be let go."""
        self._is_dragging = self._is_dragging if dragging is None else dragging
        canal, node = self._findings.get(canal_id), self.part("canals")
        if (
            self._is_placing
            or self._is_dragging
            or not isinstance(canal, Canal)
            or curve.GetNumberOfControlPoints() < 2
        ):
            return
        if node and node.GetSegmentation().GetSegment(canal_id) and markups.has_moved(curve, canal.points):
            tube = measurements.move_canal(self.findings, canal, points_of(curve))
            scan = self._findings.signature.grid if self._findings.signature else tube.grid
            lattice = lattice_around([tube], scan, GROUP_VOXELS_MM["canals"])
            segmentations.replace_segment(node, canal_id, self._findings.style(canal_id), tube, lattice)
            self._ledgers["canals"].note_checksums(node, {canal_id: self._read(node)[canal_id]})
            self._apply_rules()

    def _voxels(self) -> tuple[Array, Grid]:
        array, grid = nodes.voxels_of(self.volume)
        return array, grid.transformed(self.moved_by)

    def _take_in(self, drawn: dict[str, Drawn]) -> None:
        """An edited tooth's ROI is fitted to it again."""
        findings = self.findings
        before = {tooth: (tooth.id, tooth.box) for tooth in findings.teeth}
        renamed = corrections.correct(findings, drawn)
        for tooth in before.keys() - set(findings.teeth):
            self._remove_part(before[tooth][0])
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
