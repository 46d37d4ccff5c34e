"""All that was found in one image, whatever its kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

from dentalai import teeth
from dentalai.findings.finding import Finding, Verdict
from dentalai.findings.kinds import BoneLevel, Restoration, Tooth
from dentalai.imaging.signature import Signature
from dentalai.terminology import CONCEPTS, GROUPS, Style, concept_of, tooth_concept

FORMAT = 1
#: What describes a place or a tooth's eruption is reviewed with that.
_REVIEWED_AS = {
    "implant_site": "missing",
    **dict.fromkeys(("impaction", "canine_position", "canine_angulation"), "eruption"),
}


@dataclass
class Review:
    """What the user has said of an entry in the list of findings."""

    status: Verdict = "suspected"
    note: str = ""
    #: What it was found as, if the user has changed it.
    found_as: str = ""
    #: A tooth's `erupted` and `impacted` before that finding was rejected.
    eruption: list[bool | None] = field(default_factory=list)


def key_of(finding: Finding) -> str:
    """Of its review. What describes a tooth is derived anew after a correction, so it goes by its place."""
    if isinstance(finding, BoneLevel):
        return f"{finding.concept}:{finding.sources[0]}"
    if finding.definition.describes_tooth and finding.fdi:
        return f"{_REVIEWED_AS.get(finding.concept, finding.concept)}:{teeth.IDS[finding.fdi]}"
    return finding.id


@dataclass(kw_only=True)
class Findings(ABC):
    format: int = FORMAT
    teeth: list[Tooth] = field(default_factory=list)
    #: Every finding but the teeth, whether it is listed or set aside.
    items: list[Finding] = field(default_factory=list)
    #: Every permanent tooth's number that no tooth has is in exactly one of these three.
    missing: list[int] = field(default_factory=list)
    outside_scan: list[int] = field(default_factory=list)
    undetermined: list[int] = field(default_factory=list)
    mixed_dentition: bool = False
    #: For each concept whose findings have verdicts: the score from which a suspected one is listed, and a sentence on
    #: what its model was measured to miss and to mark falsely.
    thresholds: dict[str, float] = field(default_factory=dict)
    accuracy: dict[str, str] = field(default_factory=dict)
    not_assessed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    models: list[dict[str, Any]] = field(default_factory=list)
    device: str = ""
    #: How names, tables and pictures show a tooth's number. The fields always hold FDI numbers.
    notation: str = "FDI"
    #: The names of the other segments that the user drew, by ID.
    added: dict[str, str] = field(default_factory=dict)
    #: By the keys of the entries in the list of findings. A suspected lesion's status is its own `verdict`.
    reviews: dict[str, Review] = field(default_factory=dict)
    #: Of the image that was analysed. The first release stored none.
    signature: Signature | None = None

    @property
    @abstractmethod
    def modality(self) -> str:
        """One of `terminology.MODALITIES`."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """As `findings.json` holds them."""

    def tooth(self, fdi: int) -> Tooth | None:
        return next((tooth for tooth in self.teeth if tooth.fdi == fdi), None)

    def get(self, finding_id: str) -> Finding | None:
        return next((one for one in (*self.teeth, *self.items) if one.id == finding_id), None)

    def of_kind[Kind: Finding](self, kind: type[Kind]) -> list[Kind]:
        return [one for one in self.items if isinstance(one, kind)]

    @property
    def restorations(self) -> list[Restoration]:
        return self.of_kind(Restoration)

    @property
    def listed(self) -> list[Finding]:
        """The items that are shown and reported."""
        return [one for one in self.items if self.is_listed(one)]

    def is_listed(self, finding: Finding) -> bool:
        """An accepted finding is listed at any threshold, and a rejected one never is."""
        if finding.verdict == "suspected":
            return finding.score >= self.thresholds.get(finding.concept, 0)
        return finding.verdict != "rejected" and not (self.reviews and self.is_rejected(key_of(finding)))

    def status_of(self, key: str) -> Verdict:
        return self.reviews[key].status if key in self.reviews else "suspected"

    def is_rejected(self, key: str) -> bool:
        return self.status_of(key) == "rejected"

    def label(self, fdi: int | None) -> str:
        return teeth.label(fdi, self.notation) if fdi else ""

    def name(self, segment_id: str) -> str:
        return self.style(segment_id).name

    def style(self, segment_id: str) -> Style:
        finding = self.get(segment_id)
        if segment_id in self.added:
            # What the user drew may overlap anything.
            return Style(
                self.added[segment_id],
                replace(finding.definition, layer="", group=GROUPS[0]) if finding else CONCEPTS["other"],
            )
        if finding:
            return Style(finding.title(self.notation), finding.definition)
        if fdi := teeth.NUMBERS.get(segment_id):  # Undo can bring back the segment of a tooth that was deleted
            return Style(self.label(fdi), tooth_concept(fdi))
        return Style(segment_id.replace("_", " ").capitalize(), CONCEPTS.get(segment_id, CONCEPTS["other"]))

    def is_own(self, segment_id: str) -> bool:
        """Whether DentalAI names that segment, and not the user."""
        return segment_id not in self.added and (segment_id in teeth.NUMBERS or self.get(segment_id) is not None)

    def state_of(self, fdi: int) -> str:
        """Of a number that no tooth has."""
        return "missing" if fdi in self.missing else "out of view" if fdi in self.outside_scan else "undetermined"

    def summary(self, *, suspected: bool = True) -> list[str]:
        """The findings as a few sentences. `suspected=False` leaves out those that the user accepts or rejects."""
        remarkable = [one for one in self.listed if not one.is_normal and not isinstance(one, Restoration)]
        lines = [*self.warnings, *self._overview()]
        lines += [one.describe(self.notation) for one in remarkable if one.verdict is None]
        lines += self.cautions()
        for concept in self.thresholds if suspected else ():
            names = "; ".join(self.name(one.id) for one in remarkable if one.concept == concept)
            heading = f"Suspected {concept_of(concept).name.lower()}"
            lines.append(f"{heading}: {names or 'none marked, but it may still be present'}. {self.accuracy[concept]}")
        return lines

    @abstractmethod
    def _overview(self) -> list[str]:
        """The sentences on the teeth and their restorations."""

    def cautions(self) -> list[str]:
        """What a reader must know to weigh the findings."""
        return []

    def _count_teeth(self, image: str, groups: dict[str, list[str]]) -> str:
        absent = {"Missing": self.missing, f"Outside the {image}": self.outside_scan, "Undetermined": self.undetermined}
        groups = {
            **{title: list(map(self.label, numbers)) for title, numbers in absent.items()},
            "To review": [self.name(tooth.id) for tooth in self.teeth if tooth.review],
            **groups,
        }
        lists = [f"{title}: {', '.join(names)}." for title, names in groups.items() if names]
        return " ".join([f"Teeth found: {len(self.teeth)} ({self.notation} numbers).", *lists])
