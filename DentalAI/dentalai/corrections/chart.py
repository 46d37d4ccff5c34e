"""A user's corrections to findings. Each keeps every part of the findings in step."""

from typing import Protocol, TypeVar

import numpy as np

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.findings import Findings, Tooth
from dentalai.geometry import Array, Box, rectangle_union


class _Numbered(Protocol):
    id: str
    fdi: int | None
    jaw: teeth.Jaw
    review: list[str]


_T = TypeVar("_T", bound=_Numbered)


class Charted(Protocol[_T]):
    """The findings of a scan or of a panoramic."""

    teeth: list[_T]
    missing: list[int]
    outside_scan: list[int]
    undetermined: list[int]


def tooth_by_id(findings: Charted[_T], tooth_id: str) -> _T:
    for tooth in findings.teeth:
        if tooth.id == tooth_id:
            return tooth
    raise DentalAIError(f"there is no {tooth_id}; the teeth are {', '.join(tooth.id for tooth in findings.teeth)}")


def give_number(findings: Charted[_T], tooth_id: str, fdi: int) -> dict[str, _T]:
    """Give a tooth a number. A tooth that had that number takes this one's. Returns the changed teeth by old ID."""
    teeth.check(fdi)
    tooth, other = tooth_by_id(findings, tooth_id), next((t for t in findings.teeth if t.fdi == fdi), None)
    old_id, old_fdi = tooth.id, tooth.fdi
    tooth.id, tooth.fdi, tooth.jaw, tooth.review = f"tooth_{fdi}", fdi, teeth.jaw_of(fdi), []
    renamed = {old_id: tooth}
    if other and other is not tooth:
        renamed[other.id] = other
        other.id, other.fdi, other.review = old_id, old_fdi, [f"gave up the number {fdi}"]
        other.jaw = teeth.jaw_of(old_fdi) if old_fdi else other.jaw
    _account(findings, old_fdi)
    return renamed


def take_off_chart(findings: Charted[_T], tooth_id: str) -> None:
    tooth = tooth_by_id(findings, tooth_id)
    findings.teeth.remove(tooth)
    _account(findings, tooth.fdi)


def renumber(findings: Findings, tooth_id: str, fdi: int) -> dict[str, Tooth]:
    """As `give_number`, with a scan's slice boxes and panoramic view."""
    renamed = give_number(findings, tooth_id, fdi)
    for box in (box for entry in findings.slices for box in entry.boxes if box.name in renamed):
        box.name, box.fdi = renamed[box.name].id, renamed[box.name].fdi
    ids = {old: tooth.id for old, tooth in renamed.items()}
    findings.panorama_columns = {ids.get(name, name): column for name, column in findings.panorama_columns.items()}
    return renamed


def delete(findings: Findings, tooth_id: str) -> None:
    take_off_chart(findings, tooth_id)
    findings.panorama_columns.pop(tooth_id, None)
    for entry in findings.slices:
        entry.boxes = [box for box in entry.boxes if box.name != tooth_id]


def _account(findings: Charted[_T], released: int | None) -> None:
    """Bring the lists that go by number up to date. A number that is left free is missing."""
    present = {tooth.fdi for tooth in findings.teeth}
    findings.teeth.sort(key=lambda tooth: tooth.fdi or 99)
    findings.missing = sorted(fdi for fdi in {*findings.missing, released} - present if fdi)
    findings.outside_scan = [fdi for fdi in findings.outside_scan if fdi not in present]
    findings.undetermined = [fdi for fdi in findings.undetermined if fdi not in present]


def move_block(findings: Findings, name: str, box: Box) -> list[Tooth]:
    """Put a block in a new box. Its teeth, which are returned, keep their proportions within it."""
    old = findings.blocks[name]
    motion = np.eye(4)
    motion[:3, :3] = box.axes.T @ np.diag(box.size / old.size) @ old.axes
    motion[:3, 3] = box.center - motion[:3, :3] @ old.center
    members = [t for t in findings.teeth if t.fdi and name == teeth.jaw_block_of(t.fdi)]
    for tooth in members:
        tooth.box = tooth.box.transformed(motion)
    findings.blocks[name] = box
    _move_slice_boxes(findings, {name, *(tooth.id for tooth in members)}, motion)
    return members


def _move_slice_boxes(findings: Findings, names: set[str], motion: Array) -> None:
    """Rectangles move within their own slices."""
    frame = findings.frame
    for entry in findings.slices:
        for box in (box for box in entry.boxes if box.name in names):
            corners = np.array([[*box.rectangle[:2], entry.position], [*box.rectangle[2:], entry.position]])
            moved = frame.to_levelled(frame.from_levelled(corners) @ motion[:3, :3].T + motion[:3, 3])[:, :2]
            box.rectangle = np.sort(moved, axis=0).ravel().tolist()
        for area in (box for box in entry.boxes if box.kind == "main_area"):
            area.rectangle = rectangle_union(np.array([b.rectangle for b in entry.boxes if b.kind == "block"])).tolist()
