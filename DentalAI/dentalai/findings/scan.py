"""The findings of a CBCT scan. Points are LPS millimetres."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from dentalai.findings import stored
from dentalai.findings.chart import Findings
from dentalai.findings.finding import Finding, Measurement
from dentalai.findings.kinds import Canine, Restoration, Tooth
from dentalai.findings.surgical import Canal, Relation
from dentalai.geometry import Box
from dentalai.imaging.head_frame import HeadFrame
from dentalai.terminology import CBCT

METHODS = ("volume", "slices")
ZONES = ("lower_no_teeth", "lower_teeth", "overlap", "upper_teeth", "upper_no_teeth")

_SIZES = ("length_mm", "volume_mm3", "tilt_deg")
_TEETH = stored.Entry(
    Tooth, ("id", "fdi", "jaw", "score", "box", "zones", "review", "erupted", "impacted", "cut_off", *_SIZES)
)
_ITEMS = {
    "artificial": stored.Entry(Restoration, ("id", "kind", "box", "teeth")),
    "restorations": stored.Entry(Restoration, ("id", "kind", "box", "teeth")),
    "canines": stored.Entry(Canine, ("fdi", "status", "position", "buccal_offset_mm", "root_distances_mm", "sources")),
    "canals": stored.Entry(Canal, ("id", "concept", "score", "box", "points", "radii_mm", "seen")),
    "relations": stored.Entry(Relation, ("id", "concept", "fdi", "sources")),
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

    def to_dict(self) -> dict[str, Any]:
        """A scan has thousands of boxes, which are stored again after every edit, so they are rounded together."""
        rectangles = np.round([box.rectangle for box in self.boxes], 3).tolist()
        boxes = [{**vars(box), "rectangle": own} for box, own in zip(self.boxes, rectangles, strict=True)]
        return {"position": round(float(self.position), 3), "zone": self.zone, "boxes": boxes}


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
        return [one for one in self.restorations if one.definition.layer == "teeth"]

    @property
    def canines(self) -> list[Canine]:
        return self.of_kind(Canine)

    @property
    def canals(self) -> list[Canal]:
        return self.of_kind(Canal)

    def at(self, fdi: int) -> list[Finding]:
        """Every listed finding at one place of the chart, but the tooth itself."""
        return [one for one in self.listed if fdi in one.numbers]

    @property
    def lines(self) -> dict[str, tuple[Finding, Measurement]]:
        """The measurements that a line shows, by keys such as `canal_distance_36` or `root_distance_13_12`."""
        own = [(finding, one) for finding in self.listed for one in finding.reported if one.line]
        own.sort(key=lambda pair: pair[0].fdi or 0)
        return {"_".join(str(part) for part in (one.quantity, f.fdi, one.to) if part): (f, one) for f, one in own}

    def line_name(self, finding: Finding, one: Measurement) -> str:
        return f"{self.label(finding.fdi)} {one.title(self.notation)}"

    def _overview(self) -> list[str]:
        groups = {"Unerupted": [self.name(tooth.id) for tooth in self.teeth if tooth.erupted is False]}
        for one in sorted(filter(self.is_listed, self.restorations), key=lambda one: one.teeth):
            places = groups.setdefault(f"{one.definition.name} at", [])
            places += [place for place in [*map(self.label, one.teeth)] or ["an unknown place"] if place not in places]
        lines = [self._count_teeth("scan", groups)] if self.teeth or self.artificial or self.missing else []
        outlined = [
            one.definition.name.lower() for one in self.listed if one.is_normal and one.definition.group == "anatomy"
        ]
        return lines + ([f"Also outlined: {', '.join(outlined)}."] if outlined else [])

    def to_dict(self) -> dict[str, Any]:
        artificial, items = self.artificial, {}
        for key, entry in _ITEMS.items():
            own = (
                one for one in self.items if type(one) is entry.kind and (one in artificial) == (key == "artificial")
            )
            items[key] = entry.encode(own)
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
