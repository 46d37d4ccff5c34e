"""The findings of a radiograph.

Points are (x, y) in pixels from the top left corner, and a rectangle is (x0, y0, x1, y1).
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from dentalai.findings import stored
from dentalai.findings.chart import Findings
from dentalai.findings.finding import Finding, Line
from dentalai.findings.kinds import ON_UNNUMBERED, BoneLevel, CanineReading, Lesion, Mark, Restoration, Tooth
from dentalai.findings.surgical import Impaction
from dentalai.terminology import APICAL_LESION, CONCEPTS, INTRAORAL, PANORAMIC

KINDS = (PANORAMIC, INTRAORAL)
POSITION_RELIABILITY = (
    "A canine's position is only an indication from gamma: against CBCT, the rule placed 84 % of palatal and 42 % of "
    "buccal canines, and it leaves out mid-alveolar ones."
)
_NO_NUMBERS = "An intraoral image does not show its side. Name one of its teeth, or its region, to number them all."
_NO_MILLIMETRES = "Calibrate the image to get its bone levels in millimetres."
_SIMULATED = ("bone", "implant", "orthodontic_device", "crown")
_SIMULATED_ONLY = "The accuracy of bone, bone levels, crowns, implants and braces is known from simulated images only."

_AREA, _ANGLES = ("area_px", "area_mm2"), ("gamma_deg", "alpha_deg", "d_px", "d_mm", "sector")
_TEETH = stored.Entry(
    Tooth,
    ("id", "fdi", "jaw", "score", "rectangle", "review", "primary", "erupted", "impacted", "retained_root", "cut_off"),
)
_INTRAORAL_TEETH = stored.Entry(
    Tooth, (*_TEETH.keys, "type", "numbered_by", "rootward", "contacts", "mesial", "type_scores")
)
_LESIONS = stored.Entry(Lesion, ("id", "fdi", "surface", "type", "score", *_AREA, "verdict", "mask"))
_AREAS = stored.Entry(Finding, ("id", *_AREA))
_ITEMS = {
    "restorations": stored.Entry(Restoration, ("id", "kind", "teeth", "pontics", "part", "sources")),
    "bone_levels": stored.Entry(BoneLevel, ("id", "fdi", "site", "line", "apex", "side", "sources")),
    "impactions": stored.Entry(Impaction, ("id", "fdi", "axis", "neighbour_axis", "sources")),
    "caries": _LESIONS,
    "caries_set_aside": _LESIONS,
    "canines": stored.Entry(
        CanineReading, ("fdi", "status", "axis", "borders", *_ANGLES, "position_indication", "resorption")
    ),
    "marks": stored.Entry(Mark, ("id", "task", "label", "score", "fdi")),
    "areas": _AREAS,
    "structures": stored.Entry(Finding, ("id", "concept", "fdi", "site", "score", "verdict", "review", "mask")),
}


@dataclass(kw_only=True)
class RadiographFindings(Findings):
    kind: str
    #: Columns and rows, and a pixel's width and height, which are millimetres only if `calibrated`.
    size: list[int]
    spacing: list[float]
    calibrated: bool
    #: Whether dense things are dark in it.
    negative: bool = False
    #: Both run as the image does: left to right, and top to bottom.
    occlusal_line: Line | None = None
    midline: Line | None = None
    #: What the occlusal line was drawn through.
    occlusal_line_from: str = ""
    #: The rectangle of each intraoral image in a mounted set.
    images: list[list[int]] = field(default_factory=list)
    #: The canonical frame's origin and scale.
    frame: list[list[float]] = field(default_factory=list)

    @property
    def modality(self) -> str:
        return self.kind

    @property
    def lesions(self) -> list[Lesion]:
        """Suspected caries, whether listed or set aside, the likeliest first."""
        return sorted(self.of_kind(Lesion), key=lambda lesion: -lesion.score)

    @property
    def caries(self) -> list[Lesion]:
        return [lesion for lesion in self.lesions if self.is_listed(lesion)]

    @property
    def caries_set_aside(self) -> list[Lesion]:
        return [lesion for lesion in self.lesions if not self.is_listed(lesion)]

    @property
    def caries_threshold(self) -> float | None:
        return self.thresholds.get("caries")

    @property
    def caries_sensitivity(self) -> str:
        return self.accuracy.get("caries", "")

    @property
    def canines(self) -> list[CanineReading]:
        return self.of_kind(CanineReading)

    def canine(self, fdi: int) -> CanineReading | None:
        return next((canine for canine in self.canines if canine.fdi == fdi), None)

    @property
    def impactions(self) -> list[Impaction]:
        """Of the third molars."""
        return self.of_kind(Impaction)

    @property
    def apical_lesions(self) -> list[Finding]:
        """Those that are listed."""
        return [one for one in self.listed if one.concept == APICAL_LESION and one.verdict]

    @property
    def marks(self) -> list[Mark]:
        return self.of_kind(Mark)

    @property
    def areas(self) -> list[Finding]:
        """The classes of an intraoral image."""
        plain = (one for one in self.items if self.kind == INTRAORAL and type(one) is Finding)
        return [one for one in plain if one.verdict is None and not one.fdi]

    @property
    def bone_levels(self) -> list[BoneLevel]:
        return self.of_kind(BoneLevel)

    @property
    def structures(self) -> list[Finding]:
        """The findings that have no list of their own."""
        return [one for one in self.items if type(one) is Finding and one not in self.areas]

    @property
    def lines(self) -> dict[str, tuple[str, Line]]:
        """The name and the ends of each line that something is measured with, by its role."""
        described: list[CanineReading | Impaction] = [*self.canines, *self.impactions]
        lines = {"occlusal_line": ("Occlusal line", self.occlusal_line), "midline": ("Midline", self.midline)}
        lines.update({f"axis_{c.fdi}": (f"{self.label(c.fdi)} long axis", c.axis) for c in described})
        lines.update({one.id: (one.title(self.notation), one.line) for one in filter(self.is_listed, self.bone_levels)})
        return {role: (name, ends) for role, (name, ends) in lines.items() if ends}

    def area_mm2(self, pixels: int) -> float | None:
        return pixels * self.spacing[0] * self.spacing[1] if self.calibrated else None

    def summary(self, *, suspected: bool = True) -> list[str]:
        if self.kind != INTRAORAL:
            return super().summary(suspected=suspected)
        # The classes and the bone levels are too many for sentences.
        told = [one for one in self.items if one not in self.areas and not isinstance(one, BoneLevel)]
        return Findings.summary(replace(self, items=told if self.teeth else self.items), suspected=suspected)

    def _overview(self) -> list[str]:
        if self.kind == INTRAORAL:
            return [self._intraoral_overview()]
        places = {
            "Unerupted": [tooth.fdi for tooth in self.teeth if tooth.erupted is False and not tooth.impacted],
            "Impacted": [tooth.fdi for tooth in self.teeth if tooth.impacted],
            "Retained root at": [tooth.fdi for tooth in self.teeth if tooth.retained_root],
        }
        for one in filter(self.is_listed, self.restorations):
            places.setdefault(f"{one.definition.name} at", []).extend(one.teeth)
            places.setdefault("Pontic at", []).extend(one.pontics)
        groups = {title: list(map(self.label, sorted({*filter(None, own)}))) for title, own in places.items()}
        return [self._count_teeth("image", groups)]

    def _intraoral_overview(self) -> str:
        images = "1 intraoral image" if len(self.images) == 1 else f"{len(self.images)} intraoral images"
        names = [
            tooth.label(self.notation) + ("" if tooth.fdi else f" {tooth.type or 'tooth'}") for tooth in self.teeth
        ]
        groups = {f"Teeth in {images}": names or ["none"]}
        for one in filter(self.is_listed, self.restorations):
            places = [*map(self.label, one.numbers), one.attributes.get(ON_UNNUMBERED)]
            groups.setdefault(f"{one.definition.name} at", []).extend([*filter(None, places)] or ["an unknown place"])
        return " ".join(f"{title}: {', '.join(dict.fromkeys(own))}." for title, own in groups.items())

    def cautions(self) -> list[str]:
        holds = {
            POSITION_RELIABILITY: any(one.status == "impacted" for one in self.canines),
            _NO_NUMBERS: self.kind == INTRAORAL and any(not tooth.fdi for tooth in self.teeth),
            _NO_MILLIMETRES: bool(self.bone_levels) and not self.calibrated,
            _SIMULATED_ONLY: bool(self.bone_levels) or any(one.concept in _SIMULATED for one in self.areas),
        }
        return [sentence for sentence, applies in holds.items() if applies]

    def to_dict(self) -> dict[str, Any]:
        items = {key: entry.encode(getattr(self, key)) for key, entry in _ITEMS.items()}
        for entry, area in zip(items["areas"], self.areas, strict=True):
            if area.concept != area.id:
                entry["concept"] = area.concept
        others = {name: [value, self.accuracy[name]] for name, value in self.thresholds.items() if name != "caries"}
        return {
            **stored.encode_fields(self),
            "spacing": self.spacing,
            "teeth": (_INTRAORAL_TEETH if self.kind == INTRAORAL else _TEETH).encode(self.teeth),
            **items,
            "caries_threshold": self.caries_threshold,
            "caries_sensitivity": self.caries_sensitivity,
            "other_thresholds": others,
        }

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> RadiographFindings:
        values = stored.decode_fields(cls, content)
        caries = [content["caries_threshold"], content["caries_sensitivity"]]
        scored = {"caries": caries, **content.get("other_thresholds", {})}
        values.update(
            teeth=_INTRAORAL_TEETH.decode(content["teeth"]),
            items=[item for key, entry in _ITEMS.items() for item in entry.decode(content.get(key, ()))],
            thresholds={concept: value for concept, (value, _) in scored.items() if value is not None},
            accuracy={concept: sentence for concept, (value, sentence) in scored.items() if value is not None},
        )
        findings = cls(**values)
        for area in (
            area for area in findings.areas if area.concept in findings.added and area.concept not in CONCEPTS
        ):
            area.concept = "other"
        return findings
