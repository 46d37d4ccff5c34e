"""What the results of scans and of radiographs share in the scene."""

import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

import slicer

from dentalai import teeth
from dentalai.corrections import chart as chart_edits
from dentalai.corrections import reviews
from dentalai.corrections import segments as corrections
from dentalai.errors import DentalAIError
from dentalai.findings import Findings, Tooth, Verdict
from dentalai.geometry import Array, Grid
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn
from dentalai.io import FINDINGS_FILE
from dentalai.io.tables import tables
from dentalai.scene import nodes, segmentations
from dentalai.scene.nodes import Node
from dentalai.scene.segment_ledger import SegmentLedger
from dentalai.terminology import GROUPS
from dentalai.worker import save_fields, saving_voxels

_MARK, _FINDINGS = "DentalAI.Result", "Findings"
#: The role of the segmentation that holds each group of segments.
SEGMENTATIONS = {group: "segmentation" if group == GROUPS[0] else group for group in GROUPS}


def compact_json(content: object) -> str:
    return json.dumps(content, separators=(",", ":"))


class ResultNode(ABC):
    """All of a result's state is in `node` and the nodes that it refers to, so it is saved with the scene."""

    KIND: ClassVar[str]

    def __init__(self, node: Node) -> None:
        self.node = node
        #: Called after every change.
        self.listeners: list[Callable[[], None]] = []
        self._observed: list[tuple[Node, int]] = []
        self._measured: list[object] = []
        self._filled: set[str] = set()
        self._reviewed: list[tuple[str, dict[str, Any]]] = []
        self._ledgers = {role: SegmentLedger(node, role) for role in SEGMENTATIONS.values()}
        self._readers: defaultdict[str, segmentations.SegmentReader] = defaultdict(segmentations.SegmentReader)
        for segmentation, ledger in self._segmentations():
            if ledger.is_empty:  # a scene of the first release
                ledger.note_ids(segmentation)

    @classmethod
    def new_node(cls, volume: Node, remark: str) -> Node:
        """In a new folder of the subject hierarchy."""
        name = slicer.mrmlScene.GetUniqueNameByString(f"DentalAI {volume.GetName()} ({remark})")
        node = nodes.add_node("vtkMRMLScriptedModuleNode", name)
        node.SetAttribute(_MARK, cls.KIND)
        node.SetNodeReferenceID("volume", volume.GetID())
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        hierarchy.CreateItem(hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), name), node)
        return node

    @classmethod
    def nodes_in_scene(cls) -> list[Node]:
        candidates = slicer.util.getNodesByClass("vtkMRMLScriptedModuleNode")
        return [node for node in candidates if node.GetAttribute(_MARK) == cls.KIND]

    @property
    @abstractmethod
    def findings(self) -> Findings: ...

    @property
    def name(self) -> str:
        return str(self.node.GetName())

    @property
    def volume(self) -> Node:
        return self.part("volume")

    def part(self, role: str) -> Node:
        """The node with that role, or None."""
        return self.node.GetNodeReference(role)

    def adopt(self, role: str, node: Node, group: str | None = None) -> None:
        """Make a node one of the parts, in the result's folder or a `group` within it."""
        if node.IsA("vtkMRMLTransformableNode"):
            node.SetAndObserveTransformNodeID(self.node.GetNodeReferenceID("space"))
        self.node.SetNodeReferenceID(role, node.GetID())
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        folder = hierarchy.GetItemParent(hierarchy.GetItemByDataNode(self.node)) or hierarchy.GetSceneItemID()
        if group:
            folder = hierarchy.GetItemChildWithName(folder, group) or hierarchy.CreateFolderItem(folder, group)
        hierarchy.CreateItem(folder, node)

    def renumber(self, tooth: int | str, fdi: int) -> None:
        """Give the tooth with that number or ID another FDI number. If a tooth has it, the two exchange numbers."""
        self._take_in_undo()
        self._reviewed.clear()
        self._rename(chart_edits.renumber(self.findings, self._tooth(tooth).id, fdi))
        self._apply_rules()

    def delete(self, tooth: int | str) -> None:
        """Remove the tooth with that FDI number or ID. Its number becomes missing."""
        self._take_in_undo()
        tooth_id = self._tooth(tooth).id
        contents = chart_edits.contents_of(self.findings, tooth_id)
        chart_edits.delete(self.findings, tooth_id)
        self.findings.items = [one for one in self.findings.items if one not in contents]
        self._remove_part(tooth_id)
        for (node, _), segment_id in product(self._segmentations(), [tooth_id, *(one.id for one in contents)]):
            segmentations.remove_segment(node, segment_id)
        self._apply_rules()

    def review(
        self, key: str, *, status: Verdict | None = None, note: str | None = None, change: str | None = None
    ) -> None:
        """Set the status of one of `entries(findings)`, give it a note, or change it to one of its `choices`."""
        self._reviewed.append((key, self._review(key, {"status": status, "note": note, "change": change})))
        self._follow_review(key, change)

    @property
    def can_undo_review(self) -> bool:
        return bool(self._reviewed)

    def undo_review(self) -> str:
        """Take back the last `review`, and return its key."""
        if not self._reviewed:
            raise DentalAIError("there is no review to undo")
        key, before = self._reviewed.pop()
        self._review(key, before)
        self._follow_review(key, before.get("change"))
        return key

    def _follow_review(self, key: str, change: str | None) -> None:
        if change or key.startswith("eruption:"):
            self._apply_rules()
        else:
            self.store()

    def _review(self, key: str, wanted: dict[str, Any]) -> dict[str, Any]:
        """The outline of a rejected finding is only hidden."""
        self._take_in_undo()
        findings = self.findings
        was_shown = {one.id: (findings.is_listed(one), one.concept) for one in findings.items}
        before = reviews.review(findings, key, **wanted)
        for (node, _), one in product(self._segmentations(), findings.items):
            if was_shown[one.id] != (findings.is_listed(one), one.concept) and node.GetSegmentation().GetSegment(
                one.id
            ):
                segmentations.restyle_segment(node, one.id, findings.style(one.id))
                node.GetDisplayNode().SetSegmentVisibility(one.id, findings.is_listed(one))
        return before

    def masks(self) -> dict[str, Mask]:
        """Each of a radiograph's segments that is not empty, as it now stands. A scan has none."""
        return {}

    def _tooth(self, tooth: int | str) -> Tooth:
        return chart_edits.tooth_by_id(self.findings, tooth if isinstance(tooth, str) else f"tooth_{tooth}")

    def _remove_part(self, role: str) -> None:
        if node := self.part(role):
            slicer.mrmlScene.RemoveNode(node)

    def _segmentations(self) -> list[tuple[Node, SegmentLedger]]:
        return [(node, ledger) for role, ledger in self._ledgers.items() if (node := self.part(role))]

    def _read(self, node: Node) -> dict[str, Drawn]:
        return self._readers[node.GetID()](node)

    def reading_segments(self) -> Iterator[None]:
        """Now, in short steps, so that the first edit does not wait for it."""
        for node, _ in self._segmentations():
            self._read(node)
            yield

    def _segments(self) -> dict[str, Drawn]:
        """Those of every segmentation that are not empty."""
        return {own_id: own for node, _ in self._segmentations() for own_id, own in self._read(node).items()}

    def _rename(self, renamed: dict[str, str]) -> None:
        for node, _ in self._segmentations():
            own = {old: new for old, new in renamed.items() if node.GetSegmentation().GetSegment(old)}
            segmentations.rename_segments(node, own, self.findings.style)

    def _apply_rules(self) -> None:
        corrections.apply_rules(self.findings, self._segments, self.masks)
        self.store()

    def remeasure(self) -> None:
        """Take in the segments that were edited, renamed, added or removed, as in Segment Editor."""
        if not self.part("segmentation") or not (self._was_undone() or self._versions() != self._measured):
            return
        drawn = {}
        for node, ledger in self._segmentations():
            if restored := ledger.restored(node):
                self._after_undo(node, restored)
            own = ledger.measured(node, self._read(node))
            ledger.note_checksums(node, {name: one for name, one in own.items() if one.is_edited})
            drawn.update(own)
        self._take_in(drawn)
        self.note_measured()

    def _was_undone(self) -> bool:
        return any(ledger.restored(node) for node, ledger in self._segmentations())

    def _versions(self) -> list[object]:
        return [segmentations.version(node) for node, _ in self._segmentations()]

    def _take_in_undo(self) -> None:
        """Before a change to the findings, which must not build on segments that have their earlier IDs again."""
        if self._was_undone():
            self.remeasure()

    def _after_undo(self, node: Node, restored: dict[str, str]) -> None:
        """Undo takes back what was drawn, and not the numbers and the notation that were chosen since."""
        own = {old: new for old, new in restored.items() if self.findings.is_own(new)}
        segmentations.rename_segments(node, own, self.findings.style)

    def note_measured(self) -> None:
        for node, ledger in self._segmentations():
            ledger.note_ids(node)
        self._measured = self._versions()

    def set_notation(self, notation: str) -> None:
        """`FDI`, `Universal` or `Palmer`."""
        notation = teeth.notation_named(notation)
        self.remeasure()
        self.findings.notation = notation
        for segmentation in (node.GetSegmentation() for node, _ in self._segmentations()):
            for segment_id in filter(self.findings.is_own, segmentation.GetSegmentIDs()):
                segmentation.GetSegment(segment_id).SetName(self.findings.name(segment_id))
        self.store()

    @property
    def calibrated(self) -> bool | None:
        """None for a scan."""
        return getattr(self.findings, "calibrated", None)

    def export_settings(self) -> dict[str, Any]:
        return {"calibrated": self.calibrated}

    def snapshot(self, folder: Path) -> Iterator[None]:
        """Write the result as it now stands, with its image, for the child process."""
        if not self.volume:
            raise DentalAIError("the result's image is no longer in the scene")
        if self.findings.teeth and not self.part("segmentation") and getattr(self.findings, "method", "") != "slices":
            raise DentalAIError("the result's segmentation is no longer in the scene")
        self.remeasure()
        # All three are taken at once, since the user may edit or delete any of them between the steps.
        text, voxels = json.dumps(self.findings.to_dict()), self._voxels()
        drawn = self._segments()
        yield
        (folder / FINDINGS_FILE).write_text(text, encoding="utf-8")
        save_fields(folder, {segment_id: (own.inside, own.grid) for segment_id, own in drawn.items()})
        yield from saving_voxels(folder, *voxels)

    @abstractmethod
    def _voxels(self) -> tuple[Array, Grid]:
        """Of its image, in the space of the findings."""

    @abstractmethod
    def _take_in(self, drawn: dict[str, Drawn]) -> None: ...

    @abstractmethod
    def store(self) -> None:
        """Write the findings to the node, and to every part that shows them."""

    @abstractmethod
    def watch(self) -> None:
        """From now until `release`, follow the markups that the user moves."""

    def release(self) -> None:
        for markup, tag in self._observed:
            markup.RemoveObserver(tag)
        self._observed.clear()

    @property
    def is_visible(self) -> bool:
        return any(node.GetDisplayVisibility() for node in self._drawn())

    def set_visible(self, visible: bool) -> None:
        for node in self._drawn():
            node.SetDisplayVisibility(visible)

    @abstractmethod
    def _drawn(self) -> list[Node]: ...

    def _when_moved(self, role: str, action: Callable[[Node], None], event: int | None = None) -> None:
        if markup := self.part(role):
            tag = markup.AddObserver(event or markup.PointModifiedEvent, lambda node, _: action(node))
            self._observed.append((markup, tag))

    def _stored(self) -> dict[str, Any]:
        content: dict[str, Any] = json.loads(self.node.GetParameter(_FINDINGS))
        return content

    def _as_json(self) -> str:
        return compact_json(self.findings.to_dict())

    def _save(self, text: str = "") -> None:
        """`text` is the findings' JSON, if that is at hand."""
        findings = self.findings
        for role, columns in {"structures": {}, "measurements": {}, **tables(findings)}.items():
            # A table is added with its first row, unless the user has deleted it since.
            if any(columns.values()) and not self.part(role) and role not in self._filled:
                self.adopt(
                    role, nodes.add_node("vtkMRMLTableNode", f"{(self.volume or self.node).GetName()} {role} table")
                )
            if table := self.part(role):
                self._filled.add(role)
                nodes.fill_table(table, columns)
        for segmentation, ledger in self._segmentations():
            if not ledger.restored(segmentation):
                ledger.note_ids(segmentation)
        self.node.SetParameter(_FINDINGS, text or self._as_json())
        for listener in self.listeners:
            listener()
