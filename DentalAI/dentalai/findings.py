"""What an analysis returns, and its form in `findings.json`. Points are LPS millimetres."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

import numpy as np

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Box
from dentalai.imaging.signature import Signature

FORMAT = 1
METHODS = ("volume", "slices")
ZONES = ("lower_no_teeth", "lower_teeth", "overlap", "upper_teeth", "upper_no_teeth")
PANORAMA_PIXEL_MM = 0.3


@dataclass(kw_only=True, eq=False)
class Tooth:
    #: `tooth_13` or `unnumbered_1`; also the ID of its segment.
    id: str
    fdi: int | None
    jaw: teeth.Jaw
    score: float
    #: Its third axis points from the crown to the apex, or, for the slices method, toward the top of the head.
    box: Box
    zones: list[str] = field(default_factory=list)
    #: Why a person should check this tooth; empty if there is no reason.
    review: list[str] = field(default_factory=list)
    erupted: bool | None = None
    #: Whether the field of view cuts it, so that its length and volume are too small.
    cut_off: bool = False
    length_mm: float | None = None
    volume_mm3: float | None = None
    tilt_deg: float | None = None

    def __post_init__(self) -> None:
        if self.fdi is not None:
            teeth.check(self.fdi)

    def notes(self, notation: str = "FDI") -> list[str]:
        notes = [f"review: {teeth.reworded(reason, notation)}" for reason in self.review]
        return notes + ["unerupted"] * (self.erupted is False) + ["partly outside the scan"] * self.cut_off

    def describe(self, notation: str = "FDI") -> str:
        parts = [full_name(self.id, self.fdi, notation), f"score {self.score:.2f}"]
        if self.length_mm is not None:
            parts.append(
                f"{self.length_mm:.1f} mm long, {self.volume_mm3:.0f} mm\u00b3, tilted {self.tilt_deg:.0f}\u00b0"
            )
        return "; ".join(parts + self.notes(notation))


@dataclass(kw_only=True)
class Artificial:
    """Something that stands in a tooth's place."""

    id: str
    kind: Literal["implant", "pontic"]
    box: Box


@dataclass(kw_only=True)
class Canine:
    """An upper canine that has not erupted."""

    fdi: int
    status: Literal["unerupted", "impacted"]
    position: Literal["buccal", "mid-alveolar", "palatal"] | None
    #: Of the crown's centre from the arch of the neighbouring roots; positive is buccal.
    buccal_offset_mm: float | None
    #: From its surface to each neighbouring root's, by FDI number.
    root_distances_mm: dict[str, float]


@dataclass(kw_only=True)
class SliceBox:
    kind: Literal["main_area", "block", "tooth"]
    #: A tooth's ID, or a jaw and a block, such as `upper_incisors`.
    name: str
    fdi: int | None = None
    #: (x0, y0, x1, y1) in levelled coordinates.
    rectangle: list[float]


@dataclass(kw_only=True)
class Slice:
    #: The slice's levelled z.
    position: float
    zone: str
    boxes: list[SliceBox] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class HeadFrame:
    """The head's own axes (left, back, up, one a row) and the middle of its bite.

    Levelled coordinates are LPS after turning the head upright about that point: the same as LPS if it is not tilted.
    """

    origin: Array = field(default_factory=lambda: np.zeros(3))
    axes: Array = field(default_factory=lambda: np.eye(3))

    def to_head(self, points: Array) -> Array:
        return np.asarray((points - self.origin) @ self.axes.T)

    def from_head(self, points: Array) -> Array:
        return np.asarray(points @ self.axes + self.origin)

    def to_levelled(self, points: Array) -> Array:
        return np.asarray(self.to_head(points) + self.origin)

    def from_levelled(self, points: Array) -> Array:
        return self.from_head(points - self.origin)

    def box(self, rectangle: Array | list[float], low_z: float, high_z: float) -> Box:
        """The box in LPS of a rectangle and a range of heights in levelled coordinates."""
        low, high = np.r_[rectangle[:2], low_z], np.r_[rectangle[2:], high_z]
        return Box(self.from_levelled((low + high) / 2), self.axes, high - low)


@dataclass(kw_only=True)
class Chart:
    """What the findings of scans and of radiographs share."""

    format: int = FORMAT
    #: Every FDI number that no tooth has is in exactly one of these three.
    missing: list[int] = field(default_factory=list)
    outside_scan: list[int] = field(default_factory=list)
    undetermined: list[int] = field(default_factory=list)
    mixed_dentition: bool = False
    not_assessed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    models: list[dict[str, Any]] = field(default_factory=list)
    device: str = ""
    #: How names, tables and pictures show a tooth's number. The fields always hold FDI numbers.
    notation: str = "FDI"
    #: The names of the other segments that the user drew, by ID.
    added: dict[str, str] = field(default_factory=dict)
    #: Of the image that was analysed. The first release stored none.
    signature: Signature | None = None

    def label(self, fdi: int | None) -> str:
        return teeth.label(fdi, self.notation) if fdi else ""

    def name(self, segment_id: str) -> str:
        return self.added.get(segment_id) or display_name(segment_id, self.notation)

    def state_of(self, fdi: int) -> str:
        """Of a number that no tooth has."""
        return "missing" if fdi in self.missing else "out of view" if fdi in self.outside_scan else "undetermined"

    def _roll_call(self, count: int, image: str, groups: dict[str, list[str]]) -> str:
        absent = {"Missing": self.missing, f"Outside the {image}": self.outside_scan, "Undetermined": self.undetermined}
        groups = {**{title: list(map(self.label, numbers)) for title, numbers in absent.items()}, **groups}
        lists = [f"{title}: {', '.join(items)}." for title, items in groups.items() if items]
        return " ".join([f"Teeth found: {count} ({self.notation} numbers).", *lists])


@dataclass(kw_only=True)
class Findings(Chart):
    method: str
    teeth: list[Tooth] = field(default_factory=list)
    artificial: list[Artificial] = field(default_factory=list)
    canines: list[Canine] = field(default_factory=list)
    frame: HeadFrame = field(default_factory=HeadFrame)
    #: The slices method's blocks, by names such as `upper_incisors`.
    blocks: dict[str, Box] = field(default_factory=dict)
    #: Each tooth's column in the panoramic view, by its ID.
    panorama_columns: dict[str, int] = field(default_factory=dict)
    slices: list[Slice] = field(default_factory=list)

    def tooth(self, fdi: int) -> Tooth | None:
        return next((tooth for tooth in self.teeth if tooth.fdi == fdi), None)

    def summary(self) -> list[str]:
        """The findings as a few sentences."""
        lines = list(self.warnings)
        if not self.teeth and not self.artificial:
            return lines
        groups = {
            "To review": [self.name(tooth.id) for tooth in self.teeth if tooth.review],
            "Unerupted": [self.name(tooth.id) for tooth in self.teeth if tooth.erupted is False],
            "Not natural": [self.name(item.id) for item in self.artificial],
        }
        lines.append(self._roll_call(len(self.teeth), "scan", groups))
        for canine in self.canines:
            roots = ", ".join(f"{self.label(int(fdi))} {mm:.1f} mm" for fdi, mm in canine.root_distances_mm.items())
            state = f"{self.label(canine.fdi)} is {canine.status}, {canine.position or 'position unknown'}"
            lines.append(f"{state}. To the roots: {roots or 'none in view'}.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        content: dict[str, Any] = plain(self)
        return content

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Findings:
        check_format(content)
        nested = {
            "teeth": [Tooth(**{**t, "box": _arrays(Box, t["box"])}) for t in content["teeth"]],
            "artificial": [Artificial(**{**a, "box": _arrays(Box, a["box"])}) for a in content["artificial"]],
            "canines": [Canine(**canine) for canine in content["canines"]],
            "frame": _arrays(HeadFrame, content["frame"]),
            "blocks": {name: _arrays(Box, box) for name, box in content["blocks"].items()},
            "slices": [Slice(**{**s, "boxes": [SliceBox(**box) for box in s["boxes"]]}) for s in content["slices"]],
            "signature": stored_signature(content),
        }
        return cls(**{**content, **nested})


def check_format(content: dict[str, Any]) -> None:
    if content.get("format") != FORMAT:
        raise DentalAIError(f"these findings have format {content.get('format')}, and this version reads {FORMAT}")


def stored_signature(content: dict[str, Any]) -> Signature | None:
    return Signature.from_dict(content["signature"]) if content.get("signature") else None


def tooth_ids(numbers: list[int | None]) -> list[str]:
    return [f"tooth_{n}" if n else f"unnumbered_{numbers[: i + 1].count(None)}" for i, n in enumerate(numbers)]


def display_name(segment_id: str, notation: str = "FDI") -> str:
    """`13` for `tooth_13`, and `Implant 1` for `implant_1`."""
    fdi = teeth.parse(segment_id)
    return teeth.label(fdi, notation) if fdi else segment_id.replace("_", " ").capitalize()


def full_name(tooth_id: str, fdi: int | None, notation: str) -> str:
    return f"{teeth.label(fdi, notation)}, {teeth.name(fdi)}" if fdi else display_name(tooth_id)


def _arrays(kind: Any, content: dict[str, Any]) -> Any:
    return kind(**{name: np.array(values, float) for name, values in content.items()})


def plain(value: Any) -> Any:
    """As JSON holds it."""
    if isinstance(value, float):
        return round(float(value), 3)
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return value.round(7).tolist()
    if isinstance(value, Signature):
        return value.to_dict()
    if is_dataclass(value):
        return {item.name: plain(getattr(value, item.name)) for item in fields(value)}
    return value
