"""Bringing findings up to date with segments that were edited, renamed, added or removed, as in Segment Editor."""

from collections.abc import Callable, Collection, Mapping
from itertools import count
from typing import TypeVar

import numpy as np

from dentalai import styles, teeth
from dentalai.cbct.canines import assess_canines
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.corrections import chart as chart_edits
from dentalai.findings import Findings, Tooth
from dentalai.geometry import Grid
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn
from dentalai.panoramic import canines, rules
from dentalai.radiograph_findings import Lesion, OutlinedTooth, RadiographFindings

#: The new ID of each segment that needs one, by its old ID.
Renamed = dict[str, str]
_THINNED_MM = 0.45
_T = TypeVar("_T", Tooth, OutlinedTooth)


def correct_scan(findings: Findings, drawn: Mapping[str, Drawn]) -> Renamed:
    def new_tooth(tooth_id: str, fdi: int, segment_id: str) -> Tooth:
        box = _form(findings, drawn[segment_id], teeth.jaw_of(fdi)).box(findings.frame)
        return Tooth(id=tooth_id, fdi=None, jaw=teeth.jaw_of(fdi), score=1.0, box=box, erupted=True)

    gone = [tooth for tooth in findings.teeth if tooth.id not in drawn]
    for tooth in gone:
        chart_edits.delete(findings, tooth.id)
    findings.artificial = [item for item in findings.artificial if item.id in drawn]
    renamed = _follow_names(
        findings.teeth, findings.notation, drawn, new_tooth, lambda old, fdi: chart_edits.renumber(findings, old, fdi)
    )
    drawn = {renamed.get(old, old): own for old, own in drawn.items()}
    for tooth in (tooth for tooth in findings.teeth if drawn[tooth.id].is_edited):
        form = _form(findings, drawn[tooth.id], tooth.jaw)
        form.measure(tooth)
        tooth.box = form.box(findings.frame)
    findings.added = {segment_id: own.name for segment_id, own in drawn.items() if not styles.is_own(segment_id)}
    if gone or renamed or any(own.is_edited for own in drawn.values()):
        reassess_canines(findings, drawn)
    return renamed


def reassess_canines(findings: Findings, drawn: Mapping[str, Drawn]) -> None:
    near = [t for t in findings.teeth if t.fdi and t.jaw == "upper" and t.fdi % 10 <= 5 and t.id in drawn]
    near *= any(tooth.erupted is False for tooth in near)
    forms = {tooth: _form(findings, _thinned(drawn[tooth.id]), tooth.jaw) for tooth in near}
    findings.canines = assess_canines(forms, child=findings.mixed_dentition)


def _thinned(drawn: Drawn) -> Drawn:
    """Distances between roots take long over the voxels of a fine scan, and gain nothing from them."""
    steps = np.maximum(_THINNED_MM // drawn.grid.spacing, 1).astype(int)
    inside = drawn.inside[:: steps[0], :: steps[1], :: steps[2]]
    return (
        Drawn(drawn.name, inside, Grid(inside.shape, drawn.grid.origin, drawn.grid.steps * steps[:, None]))
        if inside.any()
        else drawn
    )


def _form(findings: Findings, drawn: Drawn, jaw: teeth.Jaw) -> ToothMorphometry:
    points = findings.frame.to_head(drawn.grid.points(np.argwhere(drawn.inside)))
    return ToothMorphometry(points, drawn.grid.voxel_mm3 ** (1 / 3), jaw)


def correct_radiograph(findings: RadiographFindings, drawn: Mapping[str, Drawn], masks: Mapping[str, Mask]) -> Renamed:
    """`masks` are the same segments on the radiograph's pixels."""

    def new_tooth(tooth_id: str, fdi: int, _: str) -> OutlinedTooth:
        return OutlinedTooth(id=tooth_id, fdi=None, jaw=teeth.jaw_of(fdi), score=1.0, rectangle=[])

    drawn, renamed = {segment_id: drawn[segment_id] for segment_id in masks}, {}
    if findings.kind == "panoramic":
        for tooth in [tooth for tooth in findings.teeth if tooth.id not in masks]:
            chart_edits.take_off_chart(findings, tooth.id)
        renamed = _follow_names(
            findings.teeth,
            findings.notation,
            drawn,
            new_tooth,
            lambda old, n: chart_edits.give_number(findings, old, n),
        )
        renamed.update(_follow_lesions(findings, drawn, masks))
    changed = {*renamed, *renamed.values(), *(segment_id for segment_id, own in drawn.items() if own.is_edited)}
    masks = {renamed.get(old, old): mask for old, mask in masks.items()}
    for tooth in findings.teeth:
        tooth.rectangle, tooth.primary = masks[tooth.id].rectangle.tolist(), tooth.primary and not tooth.fdi
    findings.restorations = [one for one in findings.restorations if one.id in masks]
    findings.marks = [mark for mark in findings.marks if mark.id in masks]
    findings.added = {segment_id: drawn[segment_id].name for segment_id in masks if not styles.is_own(segment_id)}
    findings.set_areas(masks)
    relate(findings, masks, changed)
    return renamed


def relate(findings: RadiographFindings, masks: Mapping[str, Mask], changed: Collection[str] = ()) -> None:
    """A canine keeps the axis that it has, unless its segment is one of `changed`."""
    if findings.kind == "panoramic":
        rules.relate_restorations(findings, masks)
        rules.relate_lesions(findings, masks)
        keep = tuple(fdi for fdi in canines.CANINES if f"tooth_{fdi}" not in changed)
        rules.relate_canines(findings, masks, keep=keep)


def _follow_lesions(findings: RadiographFindings, drawn: Mapping[str, Drawn], masks: Mapping[str, Mask]) -> Renamed:
    """A lesion whose segment is gone is rejected until it is back. A new segment named caries is an accepted one."""
    for lesion in findings.caries_set_aside:
        if lesion.id in masks and lesion.verdict == "rejected":
            lesion.verdict = "suspected"
    for lesion in findings.caries:
        if lesion.id in masks:
            lesion.mask = masks[lesion.id].encoded()
        else:
            lesion.verdict = "rejected"
    renamed = {}
    for segment_id, own in drawn.items():
        if not styles.is_own(segment_id) and own.name.strip().lower().startswith("caries"):
            new_id = renamed[segment_id] = f"caries_{len(findings.lesions) + 1}"
            mask = masks[segment_id].encoded()
            findings.caries.append(
                Lesion(id=new_id, type="proximal", score=1.0, area_px=0, area_mm2=None, verdict="accepted", mask=mask)
            )
    findings.sift_caries()
    return renamed


def _follow_names(
    chart: list[_T],
    notation: str,
    drawn: Mapping[str, Drawn],
    new_tooth: Callable[[str, int, str], _T],
    renumber: Callable[[str, int], object],
) -> Renamed:
    """A segment that is named as a tooth, in the user's notation, becomes that tooth."""
    owners = {tooth.id: tooth for tooth in chart}
    free_ids = (f"unnumbered_{number}" for number in count(1) if f"unnumbered_{number}" not in drawn)
    wanted = []
    for segment_id, own in drawn.items():
        may_be_tooth = not styles.is_own(segment_id) or segment_id.startswith(("tooth_", "unnumbered_"))
        if (fdi := teeth.parse(own.name, notation)) and may_be_tooth and segment_id not in owners:
            owners[segment_id] = new_tooth(next(free_ids), fdi, segment_id)
            chart.append(owners[segment_id])
        if fdi and segment_id in owners and owners[segment_id].fdi != fdi:
            wanted.append((owners[segment_id], fdi))
    for tooth, fdi in wanted:
        renumber(tooth.id, fdi)
    return {old: tooth.id for old, tooth in owners.items() if old != tooth.id}
