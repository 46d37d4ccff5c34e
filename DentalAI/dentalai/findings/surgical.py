"""The findings that surgery is planned by: the mandibular canal, and what is measured around a tooth's place."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from dentalai import teeth
from dentalai.findings.finding import Attribute, Finding, Line, Measured
from dentalai.geometry import Array
from dentalai.imaging.tubes import lengths_along

#: A root that is nearer to the canal than this is named in the summary.
NEAR_CANAL_MM = 2.0


@dataclass(kw_only=True, eq=False)
class Canal(Finding):
    """A mandibular canal, as a curve from the ramus to the chin. Its segment is the tube around it."""

    OUT_OF_VIEW: ClassVar[str] = "edge of the scan"
    LOST: ClassVar[str] = "lost in the bone"

    points: list[list[float]] = field(default_factory=list)
    #: At each point: its radius, and whether the scan shows it there. Elsewhere it is only bridged.
    radii_mm: list[float] = field(default_factory=list)
    seen: list[bool] = field(default_factory=list)

    #: The `mandibular foramen` and the `mental foramen`, or else `OUT_OF_VIEW` or `LOST`.
    back_end = Attribute[str]("back_end")
    front_end = Attribute[str]("front_end")
    length_mm = Measured[float | None]("length", "mm")
    bridged_mm = Measured[float | None]("bridged_length", "mm")

    @property
    def mental_foramen(self) -> Array | None:
        """None if the curve does not reach it."""
        return np.array(self.points[-1]) if self.front_end == "mental foramen" else None

    def measure_course(self) -> None:
        steps, seen = np.diff(lengths_along(np.array(self.points))), np.array(self.seen, float)
        self.length_mm, self.bridged_mm = float(steps.sum()), float(steps @ (1 - (seen[1:] + seen[:-1]) / 2))

    def nearest(self, points: Array) -> Array:
        """The index of the curve's point that is nearest to each of these."""
        return np.asarray(np.linalg.norm(points[:, None] - np.array(self.points), axis=2).argmin(1))

    def doubt_at(self, point: Array) -> str:
        """Why a distance that ends on the canal near that point is unsure, if it is."""
        (index,) = self.nearest(point[None])
        for end, at in ((self.back_end, 0), (self.front_end, len(self.points) - 1)):
            if abs(index - at) <= 1 and end in (self.OUT_OF_VIEW, self.LOST):
                return "the canal could not be followed further"
        return "" if all(self.seen[max(index - 1, 0) : index + 2]) else "the canal is only bridged here"

    def describe(self, notation: str = "FDI") -> str:
        bridged = f"{self.bridged_mm:.0f} mm of it only bridged" if self.bridged_mm else "all of it seen"
        ends = [
            "where it is lost in the bone" if end == self.LOST else f"the {end}"
            for end in (self.back_end, self.front_end)
        ]
        return f"{self.title(notation)}: {self.length_mm or 0:.0f} mm from {ends[0]} to {ends[1]}, {bridged}."


@dataclass(kw_only=True, eq=False)
class Relation(Finding):
    """What is measured at one place of the chart, such as a root's distance to the canal. It has no segment."""

    fdi: int

    @property
    def is_normal(self) -> bool:
        if self.concept == "canal_relation":
            return all(one.value >= NEAR_CANAL_MM for one in self.measurements)
        return self.concept == "sinus_relation" or not self.measurements

    def title(self, notation: str) -> str:
        return teeth.label(self.fdi, notation)

    def describe(self, notation: str = "FDI") -> str:
        name, figures = self.title(notation), self.figures(notation) or "nothing could be measured"
        if self.concept == "implant_site":
            limit = f" The height is to the {to}." if (to := self.attributes.get("height_to")) else ""
            return f"The place of {name}: {figures}.{limit}"
        if self.concept == "impaction":
            return f"{name} is impacted: {figures}."
        course = self.attributes.get("course", "")
        course = {"buccal": "buccal to the roots", "lingual": "lingual to the roots"}.get(course, course)
        return f"{name}: {figures}." + (f" The canal runs {course}." if course else "")


@dataclass(kw_only=True, eq=False)
class Impaction(Relation):
    """How an impacted third molar leans on a panoramic. Its angle is positive toward the mesial."""

    concept: str = "impaction"
    #: Each from the crown to the apex.
    axis: Line = field(default_factory=list)
    neighbour_axis: Line = field(default_factory=list)

    angle_deg = Measured[float]("angle", "deg")
    #: `vertical`, `mesioangular`, `horizontal`, `distoangular` or `inverted`.
    winter = Attribute[str]("winter")

    def describe(self, notation: str = "FDI") -> str:
        return f"{self.title(notation)} is impacted, {self.winter}: {self.figures(notation)}."
