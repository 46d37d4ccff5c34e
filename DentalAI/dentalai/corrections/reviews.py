"""The user's word on an entry of the list of findings."""

from dataclasses import replace
from typing import Any, get_args

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.findings import Findings, Lesion, Restoration, Tooth, Verdict
from dentalai.findings.chart import Review
from dentalai.findings.entries import Entry, entries


def review(
    findings: Findings, key: str, *, status: Verdict | None = None, note: str | None = None, change: str | None = None
) -> dict[str, Any]:
    """Set what is given. A finding that is changed counts as accepted. Returns the arguments that undo it."""
    listed = {entry.key: entry for entry in entries(findings)}
    if key not in listed:
        raise DentalAIError(f"there is no finding {key!r}; the list has {', '.join(listed) or 'none'}")
    entry, undo = listed[key], dict[str, Any]()
    if status not in (None, *get_args(Verdict)):
        raise DentalAIError(f"a status is one of {', '.join(get_args(Verdict))}, not {status!r}")
    if change is not None and change not in (*entry.choices, findings.reviews.get(key, Review()).found_as):
        raise DentalAIError(f"it can be changed to {', '.join(entry.choices) or 'nothing else'}, not {change!r}")
    own = findings.reviews.setdefault(key, Review())
    if note is not None:
        undo["note"], own.note = own.note, note
    if change is not None and entry.status == "rejected":
        _set_status(findings, entry, own, "suspected")
    if change is not None:
        undo["change"] = _change(entry, change)
        own.found_as = "" if change == own.found_as else own.found_as or undo["change"]
    if status := status or ("accepted" if change else None):
        undo["status"] = entry.status
        _set_status(findings, entry, own, status)
    for other in (one for one in entry.members[1:] if isinstance(one, Restoration)):
        findings.reviews[other.id] = replace(own)
    findings.reviews = {key: one for key, one in findings.reviews.items() if one != Review()}
    return undo


def _change(entry: Entry, choice: str) -> str:
    """Returns what it was."""
    first = entry.members[0]
    if isinstance(first, Tooth):
        before, first.impacted = "impacted" if first.impacted else "unerupted", choice == "impacted"
    elif isinstance(first, Lesion):
        before, first.site = first.site or "", choice
        first.type = {"mesial": "proximal", "distal": "proximal", "buccal or lingual": "cervical"}.get(
            choice, "occlusal"
        )
    else:
        before = first.concept
        for one in entry.members:
            one.concept = choice
    return before


def _set_status(findings: Findings, entry: Entry, own: Review, status: Verdict) -> None:
    """What is rejected leaves the chart."""
    aspect, _, subject = entry.key.partition(":")
    first, rejected = next(iter(entry.members), None), status == "rejected"
    if first and first.verdict:
        first.verdict = status
        return
    if rejected != (own.status == "rejected"):
        if aspect == "missing":
            source, target = (findings.missing, findings.undetermined)[:: 1 if rejected else -1]
            source[:] = [fdi for fdi in source if fdi != teeth.NUMBERS[subject]]
            target[:] = sorted({*target, teeth.NUMBERS[subject]})
        elif aspect == "root" and isinstance(first, Tooth):
            first.retained_root = not rejected
        elif aspect == "eruption" and isinstance(first, Tooth) and rejected:
            own.eruption, first.erupted, first.impacted = [first.erupted, first.impacted], True, False
        elif aspect == "eruption" and isinstance(first, Tooth):
            (first.erupted, first.impacted), own.eruption = own.eruption, []
    own.status = status
