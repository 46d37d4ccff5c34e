"""The findings of a CBCT scan. Points are LPS millimetres."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from dentalai.findings import stored
from dentalai.findings.chart import Findings
from dentalai.findings.finding import Finding
from dentalai.findings.kinds import Canine, Restoration, Tooth
from dentalai.geometry import Box
from dentalai.imaging.head_frame import HeadFrame
from dentalai.terminology import CBCT

METHODS = ("volume", "slices")
ZONES = ("lower_no_teeth", "lower_teeth", "overlap", "upper_teeth", "upper_no_teeth")

_SIZES = ("length_mm", "volume_mm3", "tilt_deg")
_TEETH = stored.Entry(Tooth, ("id", "fdi", "jaw", "score", "box", "zones", "review", "erupted", "cut_off", *_SIZES))
_ITEMS = {
    "artificial": stored.Entry(Restoration, ("id", "kind", "box")),
    "canines": stored.Entry(Canine, ("fdi", "status", "position", "buccal_offset_mm", "root_distances_mm")),
    "structures": stored.Entry(Finding, ("id", "concept", "fdi", "site", "score", "verdict", "review", "box")),
}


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


@dataclass(kw_only=True)
class ScanFindings(Findings):
    method: str
    frame: HeadFrame = field(default_factory=HeadFrame)
    #: The slices method's blocks, by names such as `upper_incisors`.
    blocks: dict[str, Box] = field(default_factory=dict)
    #: Each tooth's column in the panoramic view, by its ID.
    panorama_columns: dict[str, int] = field(default_factory=dict)
    slices: list[Slice] = field(default_factory=list)

    @property
    def modality(self) -> str:
        return CBCT

    @property
    def artificial(self) -> list[Restoration]:
        """The implants and pontics, which stand in the places of teeth."""
        return self.restorations

    @property
    def canines(self) -> list[Canine]:
        return self.of_kind(Canine)

    def _overview(self) -> list[str]:
        groups = {
            "Unerupted": [self.name(tooth.id) for tooth in self.teeth if tooth.erupted is False],
            "Not natural": [self.name(item.id) for item in self.artificial],
        }
        return [self._count_teeth("scan", groups)] if self.teeth or self.artificial else []

    def to_dict(self) -> dict[str, Any]:
        items = {key: entry.encode(i for i in self.items if type(i) is entry.kind) for key, entry in _ITEMS.items()}
        return {**stored.encode_fields(self), "teeth": _TEETH.encode(self.teeth), **items}

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> ScanFindings:
        values = stored.decode_fields(cls, content)
        values.update(
            teeth=_TEETH.decode(content["teeth"]),
            items=[item for key, entry in _ITEMS.items() for item in entry.decode(content.get(key, ()))],
            frame=stored.with_arrays(HeadFrame, content["frame"]),
            blocks={name: stored.with_arrays(Box, box) for name, box in content["blocks"].items()},
            slices=[Slice(**{**s, "boxes": [SliceBox(**box) for box in s["boxes"]]}) for s in content["slices"]],
        )
        return cls(**values)
