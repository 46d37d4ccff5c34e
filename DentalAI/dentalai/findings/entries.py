"""The findings as a dentist reads them: one entry for each thing, in the order of the teeth."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from dentalai import teeth
from dentalai.findings.chart import Findings, Review, key_of
from dentalai.findings.finding import Finding, Verdict
from dentalai.findings.kinds import CanineReading, Lesion, Restoration, Tooth
from dentalai.findings.surgical import Relation
from dentalai.terminology import INTRAORAL

#: What each status is called where people read it.
STATUS_WORDS: dict[Verdict, str] = {"suspected": "suggested", "accepted": "confirmed", "rejected": "rejected"}
_SURFACES = ("mesial", "distal", "occlusal", "buccal or lingual")


@dataclass(frozen=True)
class Entry:
    #: Names it in `Findings.reviews`, and to `review`.
    key: str
    #: The teeth or places that it is about.
    places: tuple[int, ...]
    #: A few words, such as `Caries, distal`, and what else is known of it.
    title: str
    details: str = ""
    #: The findings that it stands for. A place that is missing may have none.
    members: tuple[Finding, ...] = ()
    #: What the user may change it to.
    choices: tuple[str, ...] = ()
    status: Verdict = "suspected"
    note: str = ""

    @property
    def text(self) -> str:
        return f"{self.title}: {self.details}" if self.details else self.title

    @property
    def order(self) -> int:
        """A primary tooth stands with its successor, and an entry with no place comes last."""
        return min(map(teeth.successor, self.places), default=99)

    def place(self, notation: str) -> str:
        """Such as `36`, or `11, 23 to 27`."""
        parts = []
        for _, pairs in groupby(enumerate(sorted(self.places)), lambda pair: pair[1] - pair[0]):
            run = [teeth.label(fdi, notation) for _, fdi in pairs]
            parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
        return ", ".join(parts)


def entries(findings: Findings) -> list[Entry]:
    """Those that are listed, and those that the user has rejected, so that they can be brought back."""
    found = [*_of_items(findings), *_of_missing(findings)]
    found += [entry for tooth in findings.teeth for entry in _of_tooth(tooth, findings)]
    reviewed = []
    for entry in found:
        review = findings.reviews.get(entry.key, Review())
        verdict = entry.members[0].verdict if entry.members else None
        reviewed.append(replace(entry, status=verdict or review.status, note=review.note))
    return sorted(reviewed, key=lambda entry: entry.order)


def _described(findings: Findings, key: str) -> tuple[Finding, ...]:
    return tuple(one for one in findings.items if key_of(one) == key)


def _details(findings: Findings, members: tuple[Finding, ...]) -> str:
    parts = []
    for one in members:
        position = "gamma suggests {}" if isinstance(one, CanineReading) else "{}"
        forms = {
            "winter": "{}",
            "position": position,
            "course": "the canal runs {}",
            "height_to": "the height is to the {}",
        }
        said = [form.format(one.attributes[name]) for name, form in forms.items() if name in one.attributes]
        figures = one.figures(findings.notation)
        parts += [*said, figures] if "winter" in one.attributes else [figures, *said]
    return "; ".join(filter(None, parts))


def _of_missing(findings: Findings) -> Iterator[Entry]:
    """A place that an implant or a pontic holds has that one's entry."""
    held = {fdi for one in findings.listed if isinstance(one, Restoration) for fdi in one.numbers}
    for fdi in (fdi for fdi in teeth.PERMANENT if fdi not in held and not findings.tooth(fdi)):
        key = f"missing:{teeth.IDS[fdi]}"
        if fdi in findings.missing or findings.is_rejected(key):
            sites = _described(findings, key)
            yield Entry(key, (fdi,), "Missing", _details(findings, sites), sites)


def _of_tooth(tooth: Tooth, findings: Findings) -> Iterator[Entry]:
    places, notation = tuple(tooth.numbers), findings.notation
    if tooth.review or not tooth.fdi:
        reasons = "; ".join(reason.worded(notation) for reason in tooth.review)
        yield Entry(f"number:{tooth.id}", places, "Check this tooth" if tooth.fdi else tooth.name, reasons, (tooth,))
    if not tooth.fdi:
        return
    key = f"eruption:{tooth.id}"
    # A child's germs are normal, and the chart shows them.
    if tooth.impacted or (tooth.erupted is False and not findings.mixed_dentition) or findings.is_rejected(key):
        described = _described(findings, key)
        is_impacted = tooth.impacted or any(one.attributes.get("status") == "impacted" for one in described)
        title, details = "Impacted" if is_impacted else "Unerupted", _details(findings, described)
        yield Entry(key, places, title, details, (tooth, *described), ("unerupted", "impacted"))
    if tooth.retained_root or findings.is_rejected(f"root:{tooth.id}"):
        yield Entry(f"root:{tooth.id}", places, "Retained root", "", (tooth,))


def _of_items(findings: Findings) -> Iterator[Entry]:
    restorations: dict[object, list[Restoration]] = {}
    for one in findings.items:
        key, name = key_of(one), one.definition.name
        if (
            (one.is_normal and findings.modality != INTRAORAL)
            or key.startswith(("missing:", "eruption:"))
            or (one.verdict == "suspected" and not findings.is_listed(one))
        ):
            continue
        if isinstance(one, Restoration):
            restorations.setdefault((one.concept, *sorted(one.numbers)) if one.numbers else one.id, []).append(one)
        elif isinstance(one, Lesion):
            title = f"{name}, {one.site}" if one.site else name
            yield Entry(key, tuple(one.numbers), title, "", (one,), _SURFACES if one.fdi else ())
        elif one.verdict or isinstance(one, Relation):
            yield Entry(key, tuple(one.numbers), name, "" if one.verdict else _details(findings, (one,)), (one,))
        else:
            details = one.describe(findings.notation).partition(": ")[2].removesuffix(".")
            yield Entry(key, tuple(one.numbers), findings.name(one.id), details, (one,))
    for first, *others in restorations.values():
        pontics = ", ".join(map(findings.label, first.pontics))
        yield Entry(
            first.id,
            tuple(sorted(first.numbers)),
            first.definition.name,
            f"pontic at {pontics}" if pontics else "" if first.numbers else "its place is unknown",
            (first, *others),
            ("filling", "crown") if first.concept in ("filling", "crown") else (),
        )
