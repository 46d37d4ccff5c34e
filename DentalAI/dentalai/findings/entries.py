"""The findings as a dentist reads them: one entry for each thing, in the order of the teeth."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from dentalai import teeth
from dentalai.findings.chart import Findings, Review, key_of
from dentalai.findings.finding import Finding, Verdict
from dentalai.findings.kinds import ON_UNNUMBERED, BoneLevel, CanineReading, Lesion, Restoration, Tooth
from dentalai.findings.surgical import Relation
from dentalai.terminology import CONCEPTS, INTRAORAL

#: What each status is called where people read it.
STATUS_WORDS: dict[Verdict, str] = {"suspected": "suggested", "accepted": "confirmed", "rejected": "rejected"}
_SURFACES = ("mesial", "distal", "occlusal", "buccal or lingual")
_DEPTHS: dict[str | None, str] = {
    "enamel": "in the enamel",
    "dentin": "into the dentin",
    "near the pulp": "near the pulp",
}
#: The findings that share each review.
_ByKey = Mapping[str, tuple[Finding, ...]]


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
    #: The tooth that it is about, if that has no number, such as `?2`.
    unnumbered: str = ""

    @property
    def text(self) -> str:
        return f"{self.title}: {self.details}" if self.details else self.title

    @property
    def order(self) -> tuple[int, bool, int, str]:
        """A primary tooth stands with its successor. Unnumbered teeth follow, and an entry with no place comes last."""
        label = self.unnumbered.partition(",")[0]
        return min(map(teeth.successor, self.places), default=99), not label, len(label), label

    def place(self, notation: str) -> str:
        """Such as `36`, or `11, 23 to 27`."""
        parts = []
        for _, pairs in groupby(enumerate(sorted(self.places)), lambda pair: pair[1] - pair[0]):
            run = [teeth.label(fdi, notation) for _, fdi in pairs]
            parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
        return ", ".join(filter(None, [*parts, self.unnumbered]))


def entries(findings: Findings) -> list[Entry]:
    """Those that are listed, and those that the user has rejected, so that they can be brought back."""
    by_key = defaultdict[str, tuple[Finding, ...]](tuple)
    for one in findings.items:
        by_key[key_of(one)] += (one,)
    of_teeth = [entry for tooth in findings.teeth for entry in _of_tooth(tooth, findings, by_key)]
    found = [*_of_items(findings), *_of_missing(findings, by_key), *_of_bone_levels(findings, by_key)]
    found = of_teeth + found if findings.modality == INTRAORAL else found + of_teeth
    reviewed = []
    for entry in found:
        review = findings.reviews.get(entry.key, Review())
        verdict = entry.members[0].verdict if entry.members else None
        unnumbered = entry.unnumbered or (entry.members[0].attributes.get(ON_UNNUMBERED, "") if entry.members else "")
        reviewed.append(replace(entry, status=verdict or review.status, note=review.note, unnumbered=unnumbered))
    return sorted(reviewed, key=lambda entry: entry.order)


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


def _of_missing(findings: Findings, by_key: _ByKey) -> Iterator[Entry]:
    """A place that an implant or a pontic holds has that one's entry."""
    held = {fdi for one in findings.listed if isinstance(one, Restoration) for fdi in one.numbers}
    for fdi in (fdi for fdi in teeth.PERMANENT if fdi not in held and not findings.tooth(fdi)):
        key = f"missing:{teeth.IDS[fdi]}"
        if fdi in findings.missing or findings.is_rejected(key):
            sites = by_key[key]
            yield Entry(key, (fdi,), "Missing", _details(findings, sites), sites)


def _of_bone_levels(findings: Findings, by_key: _ByKey) -> Iterator[Entry]:
    """One for each tooth. A length in pixels alone would tell a dentist nothing."""
    for key, levels in list(by_key.items()):
        told = [
            f"{one.site} {' or '.join(str(own) for own in one.reported if own.unit != 'px')}"
            + " of the root" * (one.root_share is not None)
            for one in sorted(levels, key=lambda one: one.site == "distal")
            if isinstance(one, BoneLevel) and any(own.unit != "px" for own in one.measurements)
        ]
        if told:
            yield Entry(key, tuple(levels[0].numbers), "Bone level", "; ".join(told), levels)


def _of_tooth(tooth: Tooth, findings: Findings, by_key: _ByKey) -> Iterator[Entry]:
    places, notation = tuple(tooth.numbers), findings.notation
    if tooth.review or not tooth.fdi:
        reasons = "; ".join(reason.worded(notation) for reason in tooth.review)
        title = "Check this tooth" if tooth.fdi else (tooth.type or tooth.name).capitalize()
        label = tooth.label(notation) if tooth.type and not tooth.fdi else ""
        yield Entry(f"number:{tooth.id}", places, title, reasons, (tooth,), unnumbered=label)
    if not tooth.fdi:
        return
    key = f"eruption:{tooth.id}"
    # A child's germs are normal, and the chart shows them.
    if tooth.impacted or (tooth.erupted is False and not findings.mixed_dentition) or findings.is_rejected(key):
        described = by_key[key]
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
            or (findings.modality == INTRAORAL and findings.teeth and one.id == one.concept and one.id in CONCEPTS)
            or key.startswith(("missing:", "eruption:", "bone_level:"))
            or (one.verdict == "suspected" and not findings.is_listed(one))
        ):
            continue
        if isinstance(one, Restoration):
            restorations.setdefault((one.concept, *sorted(one.numbers)) if one.numbers else one.id, []).append(one)
        elif isinstance(one, Lesion):
            title = f"{name}, {one.site}" if one.site else name
            yield Entry(
                key, tuple(one.numbers), title, _DEPTHS.get(one.depth, ""), (one,), _SURFACES if one.fdi else ()
            )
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
            f"pontic at {pontics}" if pontics else "" if first.numbers or first.attributes else "its place is unknown",
            (first, *others),
            ("filling", "crown") if first.concept in ("filling", "crown") else (),
        )
