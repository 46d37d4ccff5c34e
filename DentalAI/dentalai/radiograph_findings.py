"""What the analysis of a radiograph returns, and its form in `findings.json`.

Points are (x, y) in pixels from the top left corner, and a rectangle is (x0, y0, x1, y1).
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dentalai import teeth
from dentalai.findings import Chart, check_format, full_name, plain, stored_signature
from dentalai.imaging.masks import Mask

KINDS = ("panoramic", "intraoral")
RESORPTION_NOT_ASSESSED = "not assessed: needs CBCT"
POSITION_RELIABILITY = (
    "The position is only an indication from gamma: against CBCT, the rule placed 84 % of palatal and 42 % of buccal "
    "canines, and it leaves out mid-alveolar ones."
)

#: Two points.
Line = list[list[float]]
Verdict = Literal["suspected", "accepted", "rejected"]


@dataclass(kw_only=True, eq=False)
class OutlinedTooth:
    #: `tooth_13` or `unnumbered_1`; also the ID of its segment.
    id: str
    fdi: int | None
    jaw: teeth.Jaw
    score: float
    rectangle: list[int]
    review: list[str] = field(default_factory=list)
    primary: bool = False
    #: Told for upper canines only.
    erupted: bool | None = None
    cut_off: bool = False

    def notes(self, notation: str = "FDI") -> list[str]:
        flags = {"primary": self.primary, "unerupted": self.erupted is False, "partly outside the image": self.cut_off}
        reasons = [f"review: {teeth.reworded(reason, notation)}" for reason in self.review]
        return reasons + [note for note, holds in flags.items() if holds]

    def describe(self, notation: str = "FDI") -> str:
        return "; ".join([full_name(self.id, self.fdi, notation), f"score {self.score:.2f}", *self.notes(notation)])


@dataclass(kw_only=True)
class Restoration:
    id: str
    kind: str
    #: The numbers of the teeth that it lies on or rests on.
    teeth: list[int] = field(default_factory=list)


@dataclass(kw_only=True, eq=False)
class Lesion:
    id: str
    fdi: int | None = None
    surface: str | None = None
    type: str
    score: float
    area_px: int
    area_mm2: float | None
    verdict: Verdict = "suspected"
    #: Its pixels, as `Mask.encoded` gives them.
    mask: dict[str, Any]

    @property
    def name(self) -> str:
        """Such as `36 distal, proximal`."""
        place = f"{self.fdi} {self.surface}" if self.fdi else "Unnumbered tooth"
        return place if self.surface == self.type else f"{place}, {self.type}"


@dataclass(kw_only=True)
class CanineReading:
    fdi: int
    status: Literal["erupted", "unerupted", "impacted"]
    #: From the cusp tip to the apex.
    axis: Line
    #: The four borders between its sectors, from distal to mesial; empty if an incisor is missing.
    borders: list[Line] = field(default_factory=list)
    gamma_deg: float = 0.0
    alpha_deg: float = 0.0
    #: Of the cusp tip above the occlusal line.
    d_px: float = 0.0
    d_mm: float | None = None
    sector: int | None = None
    #: What gamma suggests; see `POSITION_RELIABILITY`.
    position_indication: Literal["buccal", "palatal"] | None = None
    resorption: str = RESORPTION_NOT_ASSESSED

    def figures(self) -> str:
        d = f"{self.d_px:.0f} px" if self.d_mm is None else f"{self.d_mm:.1f} mm"
        angles = f"gamma {self.gamma_deg:.0f}\u00b0, alpha {self.alpha_deg:.0f}\u00b0"
        return f"{angles}, d {d}, sector {self.sector or 'unknown'}"

    def describe(self, notation: str = "FDI") -> str:
        state = f"{teeth.label(self.fdi, notation)} is {self.status}: {self.figures()}"
        return f"{state}; gamma suggests {self.position_indication}. Resorption: {self.resorption}."


@dataclass(kw_only=True)
class Mark:
    """What one of the canine paper's models found."""

    id: str
    task: str
    label: str
    score: float
    #: The canine on its side of the midline.
    fdi: int


@dataclass(kw_only=True)
class Area:
    """One class of an intraoral image."""

    id: str
    area_px: int
    area_mm2: float | None


@dataclass(kw_only=True)
class RadiographFindings(Chart):
    kind: str
    #: Columns and rows, and a pixel's width and height, which are millimetres only if `calibrated`.
    size: list[int]
    spacing: list[float]
    calibrated: bool
    #: Whether dense things are dark in it.
    negative: bool = False
    teeth: list[OutlinedTooth] = field(default_factory=list)
    restorations: list[Restoration] = field(default_factory=list)
    #: Those that are accepted, or suspected with a score of at least `caries_threshold`; and all the others.
    caries: list[Lesion] = field(default_factory=list)
    caries_set_aside: list[Lesion] = field(default_factory=list)
    caries_threshold: float | None = None
    #: How many lesions the model was measured to miss, as a sentence.
    caries_sensitivity: str = ""
    canines: list[CanineReading] = field(default_factory=list)
    #: Both run as the image does: left to right, and top to bottom.
    occlusal_line: Line | None = None
    midline: Line | None = None
    #: What the occlusal line was drawn through.
    occlusal_line_from: str = ""
    marks: list[Mark] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    #: The rectangle of each intraoral image in a mounted set.
    images: list[list[int]] = field(default_factory=list)
    #: The standard frame's origin and scale.
    frame: list[list[float]] = field(default_factory=list)

    def tooth(self, fdi: int) -> OutlinedTooth | None:
        return next((tooth for tooth in self.teeth if tooth.fdi == fdi), None)

    def canine(self, fdi: int) -> CanineReading | None:
        return next((canine for canine in self.canines if canine.fdi == fdi), None)

    @property
    def lesions(self) -> list[Lesion]:
        """Whether listed or set aside, the likeliest first."""
        return sorted([*self.caries, *self.caries_set_aside], key=lambda lesion: -lesion.score)

    @property
    def lines(self) -> dict[str, tuple[str, Line]]:
        """The name and the ends of each line that canines are measured with, by its role."""
        lines = {"occlusal_line": ("Occlusal line", self.occlusal_line), "midline": ("Midline", self.midline)}
        lines.update({f"axis_{c.fdi}": (f"{self.label(c.fdi)} long axis", c.axis) for c in self.canines})
        return {role: (name, ends) for role, (name, ends) in lines.items() if ends}

    def name(self, segment_id: str) -> str:
        names = {lesion.id: lesion.name for lesion in self.lesions}
        names.update({mark.id: f"{mark.fdi} {mark.label}" for mark in self.marks})
        return teeth.reworded(names[segment_id], self.notation) if segment_id in names else super().name(segment_id)

    def sift_caries(self) -> None:
        """List the lesions that the threshold and the verdicts leave."""
        lesions, threshold = self.lesions, self.caries_threshold or 0
        self.caries = [
            one
            for one in lesions
            if one.verdict == "accepted" or (one.verdict == "suspected" and one.score >= threshold)
        ]
        self.caries_set_aside = [lesion for lesion in lesions if lesion not in self.caries]

    def area_mm2(self, pixels: int) -> float | None:
        return pixels * self.spacing[0] * self.spacing[1] if self.calibrated else None

    def set_areas(self, masks: Mapping[str, Mask]) -> None:
        if self.kind == "intraoral":
            self.areas = [Area(id=name, area_px=m.area, area_mm2=self.area_mm2(m.area)) for name, m in masks.items()]

    def summary(self, *, caries: bool = True) -> list[str]:
        """The findings as a few sentences."""
        lines = list(self.warnings)
        if self.kind == "intraoral":
            names = ", ".join(self.name(area.id).lower() for area in self.areas) or "nothing"
            return [*lines, f"Outlined in {len(self.images)} intraoral image{'s' * (len(self.images) != 1)}: {names}."]
        filled = sorted({fdi for one in self.restorations if one.kind == "filling" for fdi in one.teeth})
        kinds = [one.kind for one in self.restorations]
        groups = {
            "To review": [self.name(tooth.id) for tooth in self.teeth if tooth.review],
            "Filled": list(map(self.label, filled)),
            **{f"{kind.title()}s": [str(kinds.count(kind))] for kind in ("bridge", "implant") if kind in kinds},
        }
        lines.append(self._roll_call(len(self.teeth), "image", groups))
        if buried := [canine for canine in self.canines if canine.status != "erupted"]:
            lines += [*(canine.describe(self.notation) for canine in buried), POSITION_RELIABILITY]
        for mark in self.marks:
            lines.append(f"On the side of {self.label(mark.fdi)}, {mark.task} finds: {mark.label} ({mark.score:.2f}).")
        if caries and self.caries_threshold is not None:
            listed = "; ".join(self.name(one.id) for one in self.caries) or "none marked, which does not rule it out"
            lines.append(f"Suspected caries: {listed}. {self.caries_sensitivity}")
        return lines

    def to_dict(self) -> dict[str, Any]:
        return {**plain(self), "spacing": self.spacing}

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> RadiographFindings:
        check_format(content)
        kinds = {
            "teeth": OutlinedTooth,
            "restorations": Restoration,
            "caries": Lesion,
            "caries_set_aside": Lesion,
            "canines": CanineReading,
            "marks": Mark,
            "areas": Area,
        }
        nested = {name: [kind(**entry) for entry in content[name]] for name, kind in kinds.items()}
        return cls(**{**content, **nested, "signature": stored_signature(content)})
