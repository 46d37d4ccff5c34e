"""The findings that have fields or wording of their own. Any other is a plain `Finding`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from dentalai import teeth
from dentalai.findings.finding import Attribute, Finding, Line, Measured, Verdict
from dentalai.terminology import Concept, concept_of, tooth_concept

RESORPTION_NOT_ASSESSED = "not assessed: needs CBCT"
#: The attribute that names the tooth that a finding is on, while that has no number.
ON_UNNUMBERED = "unnumbered_tooth"


@dataclass(kw_only=True, eq=False)
class Tooth(Finding):
    """Its ID is `tooth_13`, or `unnumbered_1` if it has no number."""

    concept: str = "tooth"
    jaw: teeth.Jaw
    primary: bool = False
    #: None where it is not assessed.
    erupted: bool | None = None
    #: Whether bone or another tooth holds it back, even if its crown shows. None where it is not assessed.
    impacted: bool | None = None
    #: Whether its crown is lost.
    retained_root: bool = False
    #: Whether the edge of the image cuts it, so that its size is too small.
    cut_off: bool = False
    #: In a scan, the zones that it spans. On a radiograph, its (x0, y0, x1, y1).
    zones: list[str] = field(default_factory=list)
    rectangle: list[int] = field(default_factory=list)
    #: On an intraoral image: the direction toward its roots, the two sides of its crown, and which of those is mesial.
    #: That is 1 for the second, -1 for the first, and 0 where it is not known.
    rootward: list[float] = field(default_factory=list)
    contacts: Line = field(default_factory=list)
    mesial: int = 0
    #: On an intraoral image, the model's probability for each of `teeth.TYPES`.
    type_scores: list[float] = field(default_factory=list)

    #: On an intraoral image: one of `teeth.TYPES`, and where its number came from.
    type = Attribute[str | None]("type")
    numbered_by = Attribute[str | None]("numbered_by")
    length_mm = Measured[float | None]("length", "mm")
    tilt_deg = Measured[float | None]("tilt", "deg")

    def __post_init__(self) -> None:
        if self.fdi is not None:
            self.primary = teeth.is_primary(teeth.check(self.fdi))

    @property
    def definition(self) -> Concept:
        return tooth_concept(self.fdi)

    def title(self, notation: str) -> str:
        return teeth.label(self.fdi, notation) if self.fdi else super().title(notation)

    def label(self, notation: str) -> str:
        """What is written on it in a picture: its number, or such as `?2`."""
        return self.title(notation).replace("Unnumbered ", "?")

    def notes(self, notation: str = "FDI") -> list[str]:
        flags = {
            "primary": self.primary,
            "unerupted": self.erupted is False,
            "impacted": bool(self.impacted),
            "retained root": self.retained_root,
            f"partly outside the {'image' if self.rectangle else 'scan'}": self.cut_off,
        }
        reasons = [f"review: {reason.worded(notation)}" for reason in self.review]
        return reasons + [note for note, holds in flags.items() if holds]

    def describe(self, notation: str = "FDI") -> str:
        name = f"{self.title(notation)}, {teeth.name(self.fdi)}" if self.fdi else self.title(notation)
        name += f", {self.type}" if self.type and not self.fdi else ""
        return "; ".join(filter(None, [name, f"score {self.score:.2f}", self.figures(notation), *self.notes(notation)]))


def pulp_id(tooth_id: str) -> str:
    """Such as `pulp_36`, or `pulp_unnumbered_1`."""
    return f"pulp_{teeth.NUMBERS.get(tooth_id, tooth_id)}"


def tooth_ids(numbers: list[int | None]) -> list[str]:
    return [teeth.IDS[n] if n else f"unnumbered_{numbers[: i + 1].count(None)}" for i, n in enumerate(numbers)]


@dataclass(kw_only=True, eq=False)
class Restoration(Finding):
    #: The numbers of the teeth that it lies on or rests on.
    teeth: list[int] = field(default_factory=list)
    #: On a radiograph, the places at which a bridge has a pontic.
    pontics: list[int] = field(default_factory=list)
    #: On an intraoral image it has no segment. These are its pixels in the segment of its class, which is its first
    #: source, as `Mask.encoded` gives them.
    part: dict[str, Any] = field(default_factory=dict)

    @property
    def definition(self) -> Concept:
        return concept_of(self.concept)

    @property
    def numbers(self) -> list[int]:
        return self.teeth + self.pontics

    def title(self, notation: str) -> str:
        """One whose kind the user has changed keeps its ID."""
        return super().title(notation) if self.id.startswith(self.concept) and not self.part else self.definition.name


@dataclass(kw_only=True, eq=False)
class Lesion(Finding):
    """Suspected caries."""

    concept: str = "caries"
    verdict: Verdict | None = "suspected"

    type = Attribute[str]("type")
    #: On an intraoral image: `enamel`, `dentin` or `near the pulp`.
    depth = Attribute[str | None]("depth")

    @property
    def surface(self) -> str | None:
        return self.site

    @surface.setter
    def surface(self, surface: str | None) -> None:
        self.site = surface

    def title(self, notation: str) -> str:
        """Such as `36 distal, proximal`."""
        place = f"{teeth.label(self.fdi, notation)} {self.site}" if self.fdi else "Unnumbered tooth"
        if ON_UNNUMBERED in self.attributes:
            place = f"{self.attributes[ON_UNNUMBERED]} {self.site}"
        return place if self.site == self.type else f"{place}, {self.type}"


@dataclass(kw_only=True, eq=False)
class BoneLevel(Finding):
    """At one proximal surface of a tooth on an intraoral image. Its first source is that tooth."""

    concept: str = "bone_level"
    #: From the enamel's edge to the crest.
    line: Line
    #: The end of the root on its side, if that shows.
    apex: list[float] = field(default_factory=list)
    #: 1 at the tooth's second contact, and -1 at its first.
    side: int

    level_mm = Measured[float | None]("bone_level", "mm")
    #: In per cent of the distance from the enamel's edge to the apex.
    root_share = Measured[float | None]("root_share", "%")

    def title(self, notation: str) -> str:
        tooth = teeth.label(self.fdi, notation) if self.fdi else self.attributes.get(ON_UNNUMBERED)
        return f"{tooth} {self.site} bone level"


@dataclass(kw_only=True, eq=False)
class _CanineDescription(Finding):
    id: str = ""
    fdi: int

    #: `erupted`, `impacted`, or `unerupted` in a child.
    status = Attribute[str]("status")

    def __post_init__(self) -> None:
        self.id = f"canine_{self.fdi}"

    @property
    def is_normal(self) -> bool:
        return self.status == "erupted"

    def title(self, notation: str) -> str:
        return f"{teeth.label(self.fdi, notation)} {self.status}"


@dataclass(kw_only=True, eq=False)
class Canine(_CanineDescription):
    """Where an upper canine that has not erupted lies in a scan."""

    concept: str = "canine_position"

    #: `buccal`, `mid-alveolar` or `palatal`.
    position = Attribute[str | None]("position")
    #: Of the crown's centre from the arch of the neighbouring roots; positive is buccal.
    buccal_offset_mm = Measured[float | None]("buccal_offset", "mm")

    @property
    def root_distances_mm(self) -> dict[str, float]:
        """From its surface to each neighbouring root's, by FDI number."""
        return {str(one.to): one.value for one in self.measurements if one.quantity == "root_distance"}

    @root_distances_mm.setter
    def root_distances_mm(self, distances: dict[str, float]) -> None:
        for fdi, distance in distances.items():
            self.measure("root_distance", distance, "mm", to=int(fdi))

    @property
    def resorption(self) -> dict[str, str]:
        """Of each neighbouring root, by FDI number: `none`, `into dentin` or `to the pulp`."""
        return {str(one.to): str(one) for one in self.measurements if one.quantity == "root_resorption"}

    def describe(self, notation: str = "FDI") -> str:
        roots, resorbed = (
            ", ".join(f"{teeth.label(one.to, notation)} {one}" for one in own if one.to)
            for own in (
                (one for one in self.measurements if one.quantity == "root_distance"),
                (one for one in self.measurements if one.quantity == "root_resorption" and one.value),
            )
        )
        state = f"{teeth.label(self.fdi, notation)} is {self.status}, {self.position or 'position unknown'}"
        resorption = f" Suspected resorption: {resorbed or 'none'}." if self.resorption else ""
        return f"{state}. To the roots: {roots or 'none in view'}.{resorption}"


@dataclass(kw_only=True, eq=False)
class CanineReading(_CanineDescription):
    """An upper canine's angles and sector on a panoramic."""

    concept: str = "canine_angulation"
    #: From the cusp tip to the apex.
    axis: Line = field(default_factory=list)
    #: The four borders between its sectors, from distal to mesial; empty if an incisor is missing.
    borders: list[Line] = field(default_factory=list)

    gamma_deg = Measured[float]("gamma", "deg")
    alpha_deg = Measured[float]("alpha", "deg")
    #: Of the cusp tip above the occlusal line.
    d_px = Measured[float]("d", "px")
    d_mm = Measured[float | None]("d", "mm")
    sector = Measured[int | None]("sector", "")
    #: `buccal` or `palatal`, as gamma suggests.
    position_indication = Attribute[str | None]("position")
    resorption = Attribute[str]("resorption")

    def describe(self, notation: str = "FDI") -> str:
        state = f"{teeth.label(self.fdi, notation)} is {self.status}: {self.figures()}"
        return f"{state}; gamma suggests {self.position_indication}. Resorption: {self.resorption}."


@dataclass(kw_only=True, eq=False)
class Mark(Finding):
    """What one of the canine paper's models found. Its tooth is the canine on its side of the midline."""

    concept: str = "canine_mark"
    fdi: int

    task = Attribute[str]("task")
    label = Attribute[str]("label")

    def title(self, notation: str) -> str:
        return f"{teeth.label(self.fdi, notation)} {self.label}"

    def describe(self, notation: str = "FDI") -> str:
        return f"On the side of {teeth.label(self.fdi, notation)}, {self.task} finds: {self.label} ({self.score:.2f})."
