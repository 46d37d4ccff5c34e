"""One radiograph's nodes, kept in step with its findings as the user corrects them."""

from __future__ import annotations

import json
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import slicer

from dentalai.corrections import chart as chart_edits
from dentalai.corrections import segments as corrections
from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Grid, rectangle_middles
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn
from dentalai.io import FINDINGS_FILE, SEGMENTS_FILE
from dentalai.io.tables import tables
from dentalai.panoramic import canines
from dentalai.radiograph import TURNS, from_space, to_space
from dentalai.radiograph_findings import Lesion, RadiographFindings, Verdict
from dentalai.scene import nodes, segmentations
from dentalai.scene.nodes import Node
from dentalai.scene.radiograph import markups
from dentalai.scene.radiograph.volumes import stored_radiographs
from dentalai.scene.result import ResultNode
from dentalai.worker.parent import Steps

_GRID = "Grid"
_LESION_FILL = 0.6
_LINES = ("occlusal_line", "midline", "axis_13", "axis_23")


class RadiographSceneResult(ResultNode):
    """Its parts are `segmentation`, `numbers`, the tables `teeth`, `caries`, `canines` and `areas`, and the lines
    `occlusal_line`, `midline`, `axis_13` and `axis_23`. Teeth are named by FDI number or by ID.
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
        if findings.kind == "panoramic":
            result.highlight(None)
            result.adopt("numbers", markups.add_numbers(f"{volume.GetName()} numbers"))
            result.store()
        result.note_measured()
        return result

    def masks(self) -> dict[str, Mask]:
        """Each segment that is not empty, as it now stands."""
        return self._masks_of(segmentations.drawn_segments(self.part("segmentation")))

    def renumber(self, tooth: int | str, fdi: int) -> None:
        """If another tooth has that number, the two exchange numbers."""
        self._take_in_undo()
        renamed = chart_edits.give_number(self.findings, _tooth_id(tooth), fdi)
        for changed in renamed.values():
            changed.primary = changed.primary and not changed.fdi
        if node := self.part("segmentation"):
            segmentations.rename_segments(node, {old: new.id for old, new in renamed.items()}, self.findings.name)
        self._relate(changed={*renamed, *(new.id for new in renamed.values())})

    def delete(self, tooth: int | str) -> None:
        self._take_in_undo()
        chart_edits.take_off_chart(self.findings, _tooth_id(tooth))
        segmentations.remove_segment(self.part("segmentation"), _tooth_id(tooth))
        self._relate()

    def set_erupted(self, fdi: int, erupted: bool) -> None:
        """Overrule whether 13 or 23 has erupted."""
        self._take_in_undo()
        if fdi not in canines.CANINES:
            raise DentalAIError(f"only 13 and 23 are assessed for eruption, not {fdi}")
        chart_edits.tooth_by_id(self.findings, _tooth_id(fdi)).erupted = erupted
        self._relate()

    def set_caries_threshold(self, threshold: float) -> None:
        """List the suspected lesions that score at least this. No network runs."""
        self._take_in_undo()
        self.findings.caries_threshold = threshold
        self._sift()

    def judge(self, lesion_id: str, verdict: Verdict) -> None:
        """An `accepted` lesion stays listed at any threshold, and a `rejected` one never is."""
        self._take_in_undo()
        lesions = {lesion.id: lesion for lesion in self.findings.lesions}
        if lesion_id not in lesions or verdict not in get_args(Verdict):
            raise DentalAIError(f"name one of {', '.join(lesions)} and one of {', '.join(get_args(Verdict))}")
        lesions[lesion_id].verdict = verdict
        self._sift()

    def store(self) -> None:
        findings = self.findings
        if numbers := self.part("numbers"):
            middles = {findings.name(t.id): rectangle_middles(np.array(t.rectangle)) for t in findings.teeth}
            places = {name.replace("Unnumbered ", "?"): to_space(self.grid, at) for name, at in middles.items()}
            markups.set_numbers(numbers, places)
        for lesion in findings.caries:
            self._show_lesion(lesion)
        self._place_lines()
        self._save()

    def watch(self) -> None:
        """The canines' figures follow their lines."""
        self.release()
        for role in _LINES:
            self._when_moved(role, partial(self._line_moved, role))

    def highlight(self, segment_id: str | None) -> None:
        """Fill that one outline. Lesions are small, so they always have some fill."""
        if node := self.part("segmentation"):
            with slicer.util.NodeModify(display := node.GetDisplayNode()):
                display.SetOpacity2DFill(0.45)
                for other in node.GetSegmentation().GetSegmentIDs():
                    display.SetSegmentOpacity2DFill(
                        other, 1 if other == segment_id else _LESION_FILL * other.startswith("caries")
                    )

    def show_lines(self, visible: bool) -> None:
        for line in filter(None, map(self.part, _LINES)):
            line.SetDisplayVisibility(visible)

    @property
    def shows_lines(self) -> bool:
        return any(line.GetDisplayVisibility() for line in filter(None, map(self.part, _LINES)))

    def set_visible(self, visible: bool) -> None:
        super().set_visible(visible)
        self.show_lines(visible and any(canine.status != "erupted" for canine in self.findings.canines))

    def _masks_of(self, drawn: dict[str, Drawn]) -> dict[str, Mask]:
        return {segment_id: mask for segment_id, own in drawn.items() if (mask := own.on_pixels(self.grid)).area}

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

    def _after_undo(self, restored: dict[str, str]) -> None:
        """Nor does it take away the lesions that were listed since."""
        super()._after_undo(restored)
        for lesion in self.findings.caries:
            self._show_lesion(lesion)

    def _take_in(self, drawn: dict[str, Drawn]) -> None:
        node = self.part("segmentation")
        renamed = corrections.correct_radiograph(self.findings, drawn, self._masks_of(drawn))
        segmentations.rename_segments(node, renamed, self.findings.name)
        for lesion in self.findings.caries_set_aside:
            segmentations.remove_segment(node, lesion.id)
        self.store()

    def _drawn(self) -> list[Node]:
        return list(filter(None, map(self.part, ("segmentation", "labels", "numbers"))))

    def _relate(self, changed: Collection[str] = ()) -> None:
        corrections.relate(self.findings, self.masks(), changed)
        self.store()

    def _sift(self) -> None:
        findings, node = self.findings, self.part("segmentation")
        before = findings.caries
        findings.sift_caries()
        hidden = [lesion for lesion in before if lesion not in findings.caries]
        drawn = segmentations.drawn_segments(node, [lesion.id for lesion in hidden])
        for lesion in hidden:
            if lesion.id in drawn:  # it keeps what the user drew
                lesion.mask = drawn[lesion.id].on_pixels(self.grid).encoded()
            segmentations.remove_segment(node, lesion.id)
        for lesion in findings.caries:
            self._show_lesion(lesion)
        self._save()

    def _show_lesion(self, lesion: Lesion) -> None:
        if not (node := self.part("segmentation")):
            return
        if not node.GetSegmentation().GetSegment(lesion.id):
            mask = Mask.decoded(lesion.mask)
            segmentations.add_segment(
                node,
                lesion.id,
                self.findings.name(lesion.id),
                mask.block[None],
                self.grid.crop((slice(0, 1), *mask.slices)),
            )
            node.GetDisplayNode().SetSegmentOpacity2DFill(lesion.id, _LESION_FILL)
        node.GetSegmentation().GetSegment(lesion.id).SetName(self.findings.name(lesion.id))

    def _place_lines(self) -> None:
        lines, visible = self.findings.lines, self.shows_lines
        self.release()
        for role in _LINES:
            if role in lines:
                name, ends = lines[role]
                if not self.part(role):
                    self.adopt(role, markups.add_line(name), "Canine lines")
                    self.part(role).SetDisplayVisibility(visible)
                self.part(role).SetName(name)
                markups.set_ends(self.part(role), to_space(self.grid, ends))
            elif self.part(role):
                slicer.mrmlScene.RemoveNode(self.part(role))
        self.watch()

    def _line_moved(self, role: str, markup: Node) -> None:
        _, line = self.findings.lines.get(role, ("", None))
        if line is None or markup.GetNumberOfControlPoints() != 2:
            return
        ends = from_space(self.grid, markups.ends_of(markup))
        if np.ptp(ends, axis=0).max() < 1:
            return
        line[:] = ends.tolist()
        if role == "occlusal_line":
            self.findings.occlusal_line_from = "the user's points"
        for canine in self.findings.canines:
            canines.measure(canine, self.findings)
        self._save()


def _tooth_id(tooth: int | str) -> str:
    return tooth if isinstance(tooth, str) else f"tooth_{tooth}"
