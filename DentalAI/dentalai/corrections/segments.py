"""Bringing findings up to date with segments that were edited, renamed, added or removed, as in Segment Editor."""

from collections.abc import Callable, Mapping
from itertools import count

from dentalai import teeth, terminology
from dentalai.cbct import rules as scan_rules
from dentalai.cbct.outlines import ScanOutlines
from dentalai.corrections import chart
from dentalai.findings import Finding, Findings, Lesion, RadiographFindings, Restoration, ScanFindings, Tooth
from dentalai.geometry import Grid
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn
from dentalai.panoramic import rules as panoramic_rules
from dentalai.periapical import rules as intraoral_rules
from dentalai.terminology import APICAL_LESION, CBCT, INTRAORAL, PANORAMIC

#: The new ID of each segment that needs one, by its old ID.
Renamed = dict[str, str]


def on_pixels(drawn: Mapping[str, Drawn], grid: Grid) -> dict[str, Mask]:
    """Those of a radiograph's segments that lie on its pixels."""
    return {segment_id: mask for segment_id, own in drawn.items() if (mask := own.on_pixels(grid)).area}


def correct(findings: Findings, drawn: Mapping[str, Drawn], masks: Mapping[str, Mask] | None = None) -> Renamed:
    """`drawn` has every segment that is not empty. For a radiograph, `masks` has the same on its pixels."""
    if masks is not None:
        drawn = {segment_id: drawn[segment_id] for segment_id in masks}
    before = [*findings.teeth, *findings.items]
    _remove_gone(findings, drawn)
    _follow_suspected(findings, masks or {})
    renamed = _follow_tooth_names(findings, drawn)
    renamed.update(_follow_other_names(findings, {i: own for i, own in drawn.items() if i not in renamed}, masks or {}))
    drawn = {renamed.get(old, old): own for old, own in drawn.items()}
    unchanged = drawn.keys() - renamed.values()
    findings.added = {segment_id: name for segment_id, name in findings.added.items() if segment_id in unchanged}
    edited = [segment_id for segment_id, own in drawn.items() if own.is_edited]
    for finding in filter(None, map(findings.get, edited)):
        chart.forget_measurements(findings, finding)
    if masks is not None or edited or renamed or before != [*findings.teeth, *findings.items]:
        apply_rules(findings, lambda: drawn, lambda: {renamed.get(old, old): own for old, own in (masks or {}).items()})
    return renamed


def apply_rules(
    findings: Findings, segments: Callable[[], Mapping[str, Drawn]], masks: Callable[[], Mapping[str, Mask]]
) -> None:
    """Derive the measurements again: a scan's from its segments, and a radiograph's from its masks."""
    if isinstance(findings, ScanFindings):
        scan_rules.apply_rules(findings, ScanOutlines(findings.frame, segments))
    elif isinstance(findings, RadiographFindings):
        (panoramic_rules if findings.kind == PANORAMIC else intraoral_rules).apply_rules(findings, masks())


def _remove_gone(findings: Findings, drawn: Mapping[str, Drawn]) -> None:
    for tooth in [tooth for tooth in findings.teeth if tooth.id not in drawn]:
        chart.delete(findings, tooth.id)
    derived = {one for one in findings.restorations if one.part}
    outlined = [one for one in findings.items if not (one in derived or one.mask or one.definition.describes_tooth)]
    for one in (one for one in outlined if one.id not in drawn):
        chart.forget_measurements(findings, one)
        findings.items.remove(one)


def _follow_suspected(findings: Findings, masks: Mapping[str, Mask]) -> None:
    """A listed finding whose segment is gone is rejected until the segment is back."""
    for finding in (one for one in findings.items if one.mask):
        if finding.id not in masks:
            if findings.is_listed(finding):
                finding.verdict = "rejected"
        elif finding.verdict == "rejected":
            finding.verdict = "suspected"
        elif findings.is_listed(finding):
            finding.mask = masks[finding.id].encoded()


def _follow_tooth_names(findings: Findings, drawn: Mapping[str, Drawn]) -> Renamed:
    """A segment that is named as a tooth, in the user's notation, becomes that tooth."""
    owners = {tooth.id: tooth for tooth in findings.teeth}
    others = {one.id for one in findings.items if findings.is_own(one.id)}
    free_ids = (f"unnumbered_{number}" for number in count(1) if f"unnumbered_{number}" not in drawn)
    wanted = []
    for segment_id, own in drawn.items():
        if segment_id in others or not (fdi := teeth.parse(own.name, findings.notation)):
            continue
        if segment_id not in owners:
            erupted = True if findings.modality == CBCT else None
            owners[segment_id] = Tooth(id=next(free_ids), jaw=teeth.jaw_of(fdi), erupted=erupted)
            findings.teeth.append(owners[segment_id])
            findings.items = [one for one in findings.items if one.id != segment_id]
            findings.added.pop(segment_id, None)
        if owners[segment_id].fdi != fdi:
            wanted.append((owners[segment_id], fdi))
    before = {**{one.id: one for one in findings.items if one.id in drawn}, **owners}
    for tooth, fdi in wanted:
        chart.renumber(findings, tooth.id, fdi)
    return {old: one.id for old, one in before.items() if old != one.id}


def _follow_other_names(findings: Findings, drawn: Mapping[str, Drawn], masks: Mapping[str, Mask]) -> Renamed:
    """A segment of the user's that is named as a concept becomes a finding of it. A lesion is accepted."""
    renamed = {}
    for segment_id, own in drawn.items():
        if findings.is_own(segment_id) or findings.added.get(segment_id) == own.name:
            continue
        findings.items = [one for one in findings.items if one.id != segment_id]
        findings.added[segment_id] = own.name
        is_class = findings.modality == INTRAORAL and segment_id == APICAL_LESION
        if findings.modality != CBCT and own.name.strip().lower().startswith("apical") and not is_class:
            number = sum(one.concept == APICAL_LESION and bool(one.mask) for one in findings.items) + 1
            renamed[segment_id], mask = f"{APICAL_LESION}_{number}", masks[segment_id].encoded()
            findings.items.append(Finding(id=renamed[segment_id], concept=APICAL_LESION, verdict="accepted", mask=mask))
        elif findings.modality != CBCT and own.name.strip().lower().startswith("caries"):
            renamed[segment_id] = f"caries_{len(findings.of_kind(Lesion)) + 1}"
            findings.items.append(Lesion(id=renamed[segment_id], verdict="accepted", mask=masks[segment_id].encoded()))
        elif finding := _finding_named(own.name, segment_id, findings.modality):
            findings.items.append(finding)
            if finding.title(findings.notation) == own.name:  # Undo has brought back one of DentalAI's own
                del findings.added[segment_id]
    return renamed


def _finding_named(name: str, segment_id: str, modality: str) -> Finding | None:
    concept = terminology.named(name)
    if modality == INTRAORAL:
        return Finding(id=segment_id, concept=concept.id if concept else "other")
    if concept is None or concept.describes_tooth or concept.id in ("tooth", "canine_mark", "other"):
        return None
    is_restoration = concept.category == "restoration" and (modality == PANORAMIC or concept.layer.endswith("teeth"))
    return (Restoration if is_restoration else Finding)(id=segment_id, concept=concept.id)
