"""One radiograph's nodes, kept in step with its findings as the user corrects them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
import slicer

from dentalai import teeth
from dentalai.corrections import chart as chart_edits
from dentalai.corrections import segments as corrections
from dentalai.errors import DentalAIError
from dentalai.findings import BoneLevel, Line, RadiographFindings, Verdict
from dentalai.geometry import Array, Grid, rectangle_middles
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn
from dentalai.io import FINDINGS_FILE, SEGMENTS_FILE
from dentalai.io.overview.radiograph import LINE_COLOUR
from dentalai.io.tables import tables
from dentalai.panoramic import canines, impactions
from dentalai.panoramic.rules import frame_of
from dentalai.periapical import bone_levels
from dentalai.periapical.classes import HIDDEN_CLASSES
from dentalai.radiograph import TURNS, from_space, to_space
from dentalai.radiographs import calibration
from dentalai.radiographs.canonical_frame import typical
from dentalai.scene import nodes, segmentations, views
from dentalai.scene.markups import add_line, points_of, set_points
from dentalai.scene.nodes import Node
from dentalai.scene.radiograph import markups
from dentalai.scene.radiograph.volumes import stored_radiographs
from dentalai.scene.result import ResultNode
from dentalai.worker.parent import Steps

_GRID = "Grid"
_CALIBRATION = "calibration"
_LESION_FILL = 0.6
_LINES = ("occlusal_line", "midline", *(f"axis_{fdi}" for fdi in (*canines.CANINES, *teeth.THIRD_MOLARS)))


class RadiographSceneResult(ResultNode):
    """Its parts are `segmentation`, `numbers`, the tables `teeth`, `caries`, `canines`, `bone_levels` and `areas`, and
    the lines `occlusal_line`, `midline`, `axis_13`, `bone_level_1` and the like, and `calibration`. Teeth are named by
    FDI number or by ID.
    """

    KIND = "radiograph"

    def __init__(self, node: Node, findings: RadiographFindings | None = None) -> None:
        super().__init__(node)
        self._findings = findings or RadiographFindings.from_dict(self._stored())
        #: Where the findings' pixels lie.
        self.grid = Grid((1, *self.findings.size[::-1]), *map(np.array, json.loads(node.GetParameter(_GRID))))

    @property
    def findings(self) -> RadiographFindings:
        return self._findings

    @classmethod
    def adding(cls, folder: Path, volume: Node, grid: Grid) -> Steps[RadiographSceneResult]:
        """Add a result's folder to the scene."""
        text = (folder / FINDINGS_FILE).read_text(encoding="utf-8")
        findings = RadiographFindings.from_dict(json.loads(text))
        node = cls.new_node(volume, findings.kind)
        node.SetParameter(_GRID, json.dumps([grid.origin.tolist(), grid.steps.tolist()]))
        node.SetNodeReferenceID("space", volume.GetTransformNodeID())
        result = cls(node, findings)
        for table in tables(findings):
            result.adopt(table, nodes.add_node("vtkMRMLTableNode", f"{volume.GetName()} {table} table"))
        result._save(text)
        yield None
        segmentation = segmentations.load_segmentation(folder / SEGMENTS_FILE, f"{volume.GetName()} outlines")
        segmentation.SetReferenceImageGeometryParameterFromVolumeNode(volume)
        segmentation.GetDisplayNode().SetSliceIntersectionThickness(2)
        result.adopt("segmentation", segmentation)
        yield None
        for segment_id in (one.id for one in findings.areas if one.id in HIDDEN_CLASSES and findings.teeth):
            segmentation.GetDisplayNode().SetSegmentVisibility(segment_id, False)
        result.highlight(None)
        result.adopt("numbers", markups.add_numbers(f"{volume.GetName()} numbers"))
        for role, line in findings.lines.items():
            result._place_line(role, *line, visible=bool(findings.bone_levels))
            yield None
        result.store()
        result.note_measured()
        return result

    def masks(self) -> dict[str, Mask]:
        return corrections.on_pixels(self._segments(), self.grid)

    def set_erupted(self, fdi: int, erupted: bool) -> None:
        """Overrule whether a tooth has erupted."""
        self._take_in_undo()
        tooth = self._tooth(fdi)
        tooth.erupted, tooth.impacted = erupted, False if erupted else None
        if review := self.findings.reviews.get(f"eruption:{tooth.id}"):
            review.status, review.eruption = "suspected", []
        self._apply_rules()

    def name_region(self, region: str, image: int = 1) -> None:
        """Number the teeth of an intraoral image as those of a region, such as `lower left` or `right bitewing`."""
        self._take_in_undo()
        self._reviewed.clear()
        self._rename(chart_edits.name_region(self.findings, region, image))
        self._apply_rules()

    def show_calibration_line(self) -> Node:
        """The line to lay along something of known length. It starts in the middle of the image."""
        if not self.part(_CALIBRATION):
            self.adopt(_CALIBRATION, add_line("Known length", LINE_COLOUR))
            ends = np.array([(0.4, 0.5), (0.6, 0.5)]) * self.findings.size
            set_points(self.part(_CALIBRATION), to_space(self.grid, ends))
        self.part(_CALIBRATION).SetDisplayVisibility(True)
        return self.part(_CALIBRATION)

    def calibrate(self, length_mm: float) -> None:
        """Give all sizes in millimetres, from the true length of the calibration line."""
        line = self.part(_CALIBRATION)
        if not line or line.GetNumberOfControlPoints() != 2:
            raise DentalAIError("first lay the calibration line along something of known length")
        self._take_in_undo()
        calibration.calibrate(self.findings, from_space(self.grid, points_of(line)), length_mm)
        line.SetName(f"{length_mm:g} mm")
        self._apply_rules()

    def set_caries_threshold(self, threshold: float) -> None:
        """List the suspected caries that scores at least this. No network runs."""
        self.set_threshold("caries", threshold)

    def set_threshold(self, concept: str, threshold: float) -> None:
        """The same for any concept of `findings.thresholds`."""
        if concept not in self.findings.thresholds:
            raise DentalAIError(f"this image was not searched for {concept}")
        with self._relisting():
            self.findings.thresholds[concept] = threshold

    def judge(self, lesion_id: str, verdict: Verdict) -> None:
        """An `accepted` lesion stays listed at any threshold, and a `rejected` one never is."""
        with self._relisting():
            lesions = {one.id: one for one in self.findings.items if one.verdict}
            if lesion_id not in lesions or verdict not in get_args(Verdict):
                raise DentalAIError(f"name one of {', '.join(lesions)} and one of {', '.join(get_args(Verdict))}")
            lesions[lesion_id].verdict = verdict

    def _review(self, key: str, wanted: dict[str, Any]) -> dict[str, Any]:
        with self._relisting():
            return super()._review(key, wanted)

    def store(self) -> None:
        findings = self.findings
        if numbers := self.part("numbers"):
            middles = (to_space(self.grid, rectangle_middles(np.array(tooth.rectangle))) for tooth in findings.teeth)
            markups.set_numbers(
                numbers, zip((t.label(findings.notation) for t in findings.teeth), middles, strict=True)
            )
        self._show_suspected()
        self._place_lines()
        self._save()

    def watch(self) -> None:
        """The figures of the canines, the third molars and the bone levels follow their lines."""
        self.release()
        for role in self._line_roles():
            self._when_moved(role, partial(self._line_moved, role))

    def highlight(self, segment_id: str | None) -> None:
        """Fill that one outline. Lesions are small, so they always have some fill."""
        if node := self.part("segmentation"):
            suspected = {one.id for one in self.findings.items if one.verdict}
            with slicer.util.NodeModify(display := node.GetDisplayNode()):
                display.SetOpacity2DFill(0.45)
                for other in node.GetSegmentation().GetSegmentIDs():
                    usual = _LESION_FILL if other in suspected else 0
                    display.SetSegmentOpacity2DFill(other, 1 if other == segment_id else usual)

    def center_on(self, segment_id: str | None, places: Sequence[int]) -> None:
        """Bring an outline, or else a place of the chart, into the red view if it is not there."""
        drawn = (
            segmentations.drawn_segments(node, [segment_id])
            if segment_id and (node := self.part("segmentation"))
            else {}
        )
        if drawn:
            views.bring_into_view(next(iter(drawn.values())).grid.center, self.part("space"))
        elif places and self.findings.frame:
            views.bring_into_view(
                to_space(self.grid, frame_of(self.findings).to_image(typical(places[0])[:2])), self.part("space")
            )

    def show_lines(self, visible: bool) -> None:
        for line in map(self.part, self._line_roles()):
            line.SetDisplayVisibility(visible)

    @property
    def shows_lines(self) -> bool:
        return any(line.GetDisplayVisibility() for line in map(self.part, self._line_roles()))

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self.show_lines(
            visible and any(not one.is_normal for one in (*self.findings.canines, *self.findings.bone_levels))
        )

    def _voxels(self) -> tuple[Array, Grid]:
        """The view may have been turned since the detection."""
        ends = [(0, 0), (self.findings.size[0], 0), self.findings.size]
        for image in map(stored_radiographs(self.volume)[0].turned, TURNS):
            if signature := self.findings.signature:
                is_same = signature.matches_voxels(image.pixels[None])
            else:
                in_place = np.allclose(from_space(image.grid, to_space(self.grid, ends)), ends, atol=1)
                is_same = image.grid.shape == self.grid.shape and in_place
            if is_same:
                return image.pixels[None], self.grid
        raise DentalAIError("the volume holds another image than at the detection, or was changed since; detect again")

    def _after_undo(self, node: Node, restored: dict[str, str]) -> None:
        """Nor does it take away the lesions that were listed since."""
        super()._after_undo(node, restored)
        self._show_suspected()

    def _take_in(self, drawn: dict[str, Drawn]) -> None:
        self._rename(corrections.correct(self.findings, drawn, corrections.on_pixels(drawn, self.grid)))
        for finding in (one for one in self.findings.items if one.verdict and not self.findings.is_listed(one)):
            segmentations.remove_segment(self.part("segmentation"), finding.id)
        self.store()

    def _drawn(self) -> list[Node]:
        return list(filter(None, map(self.part, ("segmentation", "labels", "numbers", _CALIBRATION))))

    @contextmanager
    def _relisting(self) -> Iterator[None]:
        """Around a change of a threshold or a verdict. A finding that is set aside keeps what the user drew."""
        self._take_in_undo()
        findings, node = self.findings, self.part("segmentation")
        before = findings.listed
        yield
        hidden = [one for one in before if one.verdict and not findings.is_listed(one)]
        drawn = segmentations.drawn_segments(node, [one.id for one in hidden])
        for finding in hidden:
            if finding.id in drawn:
                finding.mask = drawn[finding.id].on_pixels(self.grid).encoded()
            segmentations.remove_segment(node, finding.id)
        self._show_suspected()
        self._save()

    def _show_suspected(self) -> None:
        """Give each listed finding that carries its own mask a segment."""
        node = self.part("segmentation")
        for finding in (one for one in self.findings.listed if node and one.mask):
            style = self.findings.style(finding.id)
            if not node.GetSegmentation().GetSegment(finding.id):
                mask = Mask.decoded(finding.mask)
                grid = self.grid.crop((slice(0, 1), *mask.slices))
                segmentations.add_segment(node, finding.id, style, mask.block[None], grid)
                node.GetDisplayNode().SetSegmentOpacity2DFill(finding.id, _LESION_FILL)
            node.GetSegmentation().GetSegment(finding.id).SetName(style.name)

    def _line_roles(self) -> list[str]:
        """Of the lines that are in the scene."""
        roles = map(self.node.GetNthNodeReferenceRole, range(self.node.GetNumberOfNodeReferenceRoles()))
        return [role for role in roles if (role in _LINES or role.startswith("bone_level_")) and self.part(role)]

    def _place_lines(self) -> None:
        lines, visible = self.findings.lines, self.shows_lines
        self.release()
        for role in (role for role in self._line_roles() if role not in lines):
            self._remove_part(role)
        for role, (name, ends) in lines.items():
            self._place_line(role, name, ends, visible=visible)
        self.watch()

    def _place_line(self, role: str, name: str, ends: Line, *, visible: bool) -> None:
        if not self.part(role):
            self.adopt(role, add_line(name, LINE_COLOUR), "Axes and lines")
            self.part(role).SetDisplayVisibility(visible)
        self.part(role).SetName(name)
        set_points(self.part(role), to_space(self.grid, ends))

    def _line_moved(self, role: str, markup: Node) -> None:
        _, line = self.findings.lines.get(role, ("", None))
        if line is None or markup.GetNumberOfControlPoints() != 2:
            return
        ends = from_space(self.grid, points_of(markup))
        if np.ptp(ends, axis=0).max() < 1:
            return
        line[:] = ends.tolist()
        if isinstance(level := self.findings.get(role), BoneLevel):
            level.sources = level.sources[:1]  # it now stays when the bone's outline is corrected
            bone_levels.measure(level, self.findings)
        if role == "occlusal_line":
            self.findings.occlusal_line_from = "the user's points"
        for canine in self.findings.canines:
            canines.measure(canine, self.findings)
        for impaction in self.findings.impactions:
            impactions.measure(impaction, self.findings)
        self._save()
