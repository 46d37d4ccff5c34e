"""What a result knows of its segments, kept where Segment Editor's Undo cannot reach it.

Undo puts back each segment's voxels, ID, name and tags, also from before the last renumbering. So a segment's tag holds
only a key that never changes, and the revision at which it was last seen. The ledger has the rest, by key.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import vtk

from dentalai.imaging.segments import MEASURED_TAG, Drawn, checksum
from dentalai.scene.nodes import Node

_PARAMETER, _TAG = "Segments", "DentalAI.Key"


class _Entry(NamedTuple):
    id: str
    #: Of its voxels when they were last measured.
    checksum: str


class SegmentLedger:
    def __init__(self, result_node: Node, role: str) -> None:
        """For the segmentation that has that role."""
        self._node, self._parameter = result_node, _PARAMETER if role == "segmentation" else f"{_PARAMETER} of {role}"
        self._revision, entries = json.loads(result_node.GetParameter(self._parameter) or "[0, {}]")
        self._entries = {key: _Entry(*entry) for key, entry in entries.items()}

    @property
    def is_empty(self) -> bool:
        return not self._entries

    def restored(self, node: Node) -> dict[str, str]:
        """The segments that Undo has put back: by the ID that each has now, the one that it should have."""
        found = {}
        for segment_id, (key, revision) in self._tags(node).items():
            if revision < self._revision:
                found[segment_id] = self._entries[key].id if key in self._entries else segment_id
        return found

    def measured(self, node: Node, drawn: Mapping[str, Drawn]) -> dict[str, Drawn]:
        """The same segments, each with the checksum at which it was last measured."""
        entries = {segment_id: self._entries.get(key) for segment_id, (key, _) in self._tags(node).items()}
        return {
            segment_id: replace(own, measured=entry.checksum if (entry := entries.get(segment_id)) else "")
            for segment_id, own in drawn.items()
        }

    def note_checksums(self, node: Node, drawn: Mapping[str, Drawn]) -> None:
        self.note_ids(node)
        for segment_id, (key, _) in self._tags(node).items():
            if segment_id in drawn:
                self._entries[key] = _Entry(segment_id, checksum(drawn[segment_id].inside))
        self._save()

    def note_ids(self, node: Node) -> None:
        """Start a new revision. A new segment brings the checksum that its file gave it, if any."""
        segmentation, tags, entries = node.GetSegmentation(), self._tags(node), {}
        self._revision += 1
        for index, segment_id in enumerate(segmentation.GetSegmentIDs()):
            segment = segmentation.GetSegment(segment_id)
            key = tags[segment_id][0] if segment_id in tags else f"{self._revision}.{index}"
            known = self._entries.get(key)
            entries[key] = _Entry(segment_id, known.checksum if known else _tag_of(segment, MEASURED_TAG))
            segment.SetTag(_TAG, f"{key} {self._revision}")
        self._entries = entries
        self._save()

    def _tags(self, node: Node) -> dict[str, tuple[str, int]]:
        """Each segment's key and revision, by its ID. A copy of a segment has its tags, and counts as new."""
        segmentation, owners = node.GetSegmentation(), dict[str, tuple[str, int]]()
        for segment_id in segmentation.GetSegmentIDs():
            key, _, revision = _tag_of(segmentation.GetSegment(segment_id), _TAG).partition(" ")
            is_original = key in self._entries and self._entries[key].id == segment_id
            if revision.isdecimal() and (key not in owners or is_original):
                owners[key] = segment_id, int(revision)
        return {segment_id: (key, revision) for key, (segment_id, revision) in owners.items()}

    def _save(self) -> None:
        self._node.SetParameter(self._parameter, json.dumps([self._revision, self._entries], separators=(",", ":")))


def _tag_of(segment: Node, name: str) -> str:
    value = vtk.reference("")
    segment.GetTag(name, value)
    return str(value.get())
