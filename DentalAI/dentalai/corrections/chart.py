"""A user's corrections to findings. Each keeps every part of the findings in step."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.findings import Finding, Findings, RadiographFindings, Reason, ScanFindings, Tooth, pulp_id
from dentalai.geometry import Array, Box, rectangle_union
from dentalai.periapical import numbering
from dentalai.periapical.films import Film
from dentalai.terminology import INTRAORAL


def tooth_by_id(findings: Findings, tooth_id: str) -> Tooth:
    for tooth in findings.teeth:
        if tooth.id == tooth_id:
            return tooth
    raise DentalAIError(f"there is no {tooth_id}; the teeth are {', '.join(tooth.id for tooth in findings.teeth)}")


def renumber(findings: Findings, tooth_id: str, fdi: int) -> dict[str, str]:
    """Give a tooth a number. A tooth that had that number takes this one's.

    On an intraoral image, the other teeth of that image are numbered to fit instead.
    Returns the new IDs of them and their pulps, by their old.
    """
    teeth.check(fdi)
    tooth, other = tooth_by_id(findings, tooth_id), findings.tooth(fdi)
    if isinstance(findings, RadiographFindings) and findings.kind == INTRAORAL:
        _move_reviews(findings, renamed := numbering.name_tooth(findings, tooth, fdi))
        return renamed
    old_id, old_fdi = tooth.id, tooth.fdi
    _forget_descriptions(findings, (old_id, teeth.IDS[fdi]), (old_fdi, fdi))
    tooth.id, tooth.fdi, tooth.review = teeth.IDS[fdi], fdi, []
    changed = {old_id: tooth}
    if other and other is not tooth:
        changed[other.id] = other
        other.id, other.fdi, other.review = (
            old_id,
            old_fdi,
            [Reason("its number, {teeth}, was given to another tooth", [fdi])],
        )
    for one in changed.values():
        if one.fdi:
            one.jaw, one.primary = teeth.jaw_of(one.fdi), teeth.is_primary(one.fdi)
    _account(findings, old_fdi, successor_may_follow=teeth.is_primary(fdi))
    renamed = {old: one.id for old, one in changed.items()}
    pulps = {pulp: own for old, own in changed.items() if (pulp := findings.get(pulp_id(old)))}
    for pulp, own in pulps.items():
        renamed[pulp.id] = pulp_id(own.id)
        pulp.id, pulp.fdi = pulp_id(own.id), own.fdi
    _move_reviews(findings, renamed)
    if isinstance(findings, ScanFindings):
        for box in (box for entry in findings.slices for box in entry.boxes if box.name in changed):
            box.name, box.fdi = changed[box.name].id, changed[box.name].fdi
        findings.panorama_columns = {renamed.get(old, old): at for old, at in findings.panorama_columns.items()}
    return renamed


def name_region(findings: RadiographFindings, region: str, image: int) -> dict[str, str]:
    """Number the teeth of an intraoral image, counted from 1, as one of `numbering.REGIONS`. Returns as `renumber`."""
    if findings.kind != INTRAORAL or not 1 <= image <= len(findings.images):
        raise DentalAIError(f"there is no intraoral image {image}; this result has {len(findings.images)}")
    renamed = numbering.name_region(Film.all_of(findings)[image - 1], numbering.places_in(region))
    _move_reviews(findings, renamed)
    return renamed


def _move_reviews(findings: Findings, renamed: dict[str, str]) -> None:
    """What was said of a tooth follows it. What was said of its number, or of a gap, does not."""
    moved = {}
    for key, review in findings.reviews.items():
        aspect, _, subject = key.partition(":")
        if aspect != "missing" and subject in renamed:
            moved[key] = (
                f"{aspect}:{renamed[subject]}",
                replace(review, status="suspected") if aspect == "number" else review,
            )
    stale = {*moved, *(key for key in findings.reviews if key.partition(":")[2] in renamed.values())}
    findings.reviews = {
        **{key: own for key, own in findings.reviews.items() if key not in stale},
        **dict(moved.values()),
    }


def contents_of(findings: Findings, tooth_id: str) -> list[Finding]:
    """The pulp and the restorations that lie within a scan's tooth."""
    fdi = tooth_by_id(findings, tooth_id).fdi
    within = (one for one in findings.items if isinstance(findings, ScanFindings) and one.definition.group == "pulps")
    return [one for one in within if one.id == pulp_id(tooth_id) or fdi in one.numbers]


def delete(findings: Findings, tooth_id: str) -> None:
    tooth = tooth_by_id(findings, tooth_id)
    findings.teeth.remove(tooth)
    _forget_descriptions(findings, (tooth_id,), (tooth.fdi,))
    _account(findings, tooth.fdi)
    if isinstance(findings, ScanFindings):
        findings.panorama_columns.pop(tooth_id, None)
        for entry in findings.slices:
            entry.boxes = [box for box in entry.boxes if box.name != tooth_id]


def forget_measurements(findings: Findings, finding: Finding) -> None:
    """Its outline has changed, so the rules must derive them again."""
    finding.measurements = []
    if isinstance(finding, Tooth):
        finding.impacted = None
    _forget_descriptions(findings, (finding.id,), (finding.fdi,) if isinstance(finding, Tooth) else ())


def _forget_descriptions(findings: Findings, sources: Collection[str], numbers: Collection[int | None]) -> None:
    """Those that were derived from these outlines, that describe these teeth, or that measure the gaps beside them."""
    rows = teeth.ARCH.values()
    beside = {b for row in rows for i, a in enumerate(row) if a in numbers for b in row[max(i - 3, 0) : i + 4]}

    def is_outdated(one: Finding) -> bool:
        near = one.fdi in numbers or (one.concept == "implant_site" and one.fdi in beside)
        near &= one.concept != "bone_level"  # a number may be on several images, and an outline is on one
        return one.definition.describes_tooth and (near or any(source in sources for source in one.sources))

    findings.items = [one for one in findings.items if not is_outdated(one)]


def _account(findings: Findings, released: int | None, *, successor_may_follow: bool = False) -> None:
    """Bring the lists that go by number up to date.

    A permanent tooth's number that is left free is missing. If a primary tooth had it, it is only undetermined.
    """
    if released and not teeth.is_primary(released):
        (findings.undetermined if successor_may_follow else findings.missing).append(released)
    present = {tooth.fdi for tooth in findings.teeth}
    findings.teeth.sort(key=lambda tooth: tooth.fdi or 99)
    for numbers in (findings.missing, findings.outside_scan, findings.undetermined):
        numbers[:] = sorted(set(numbers) - present)


def move_block(findings: ScanFindings, name: str, box: Box) -> list[Tooth]:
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


def _move_slice_boxes(findings: ScanFindings, names: set[str], motion: Array) -> None:
    """Rectangles move within their own slices."""
    frame = findings.frame
    for entry in findings.slices:
        for box in (box for box in entry.boxes if box.name in names):
            corners = np.array([[*box.rectangle[:2], entry.position], [*box.rectangle[2:], entry.position]])
            moved = frame.to_levelled(frame.from_levelled(corners) @ motion[:3, :3].T + motion[:3, 3])[:, :2]
            box.rectangle = np.sort(moved, axis=0).ravel().tolist()
        for area in (box for box in entry.boxes if box.kind == "main_area"):
            area.rectangle = rectangle_union(np.array([b.rectangle for b in entry.boxes if b.kind == "block"])).tolist()
