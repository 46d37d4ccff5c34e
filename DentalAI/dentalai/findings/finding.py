"""One finding, with its measurements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from dentalai import teeth
from dentalai.geometry import Box
from dentalai.terminology import APICAL_LESION, QUANTITIES, Concept, Unit, concept_of

#: Two points.
Line = list[list[float]]
Verdict = Literal["suspected", "accepted", "rejected"]
_UNIT_SIGNS = {"mm2": " mm\u00b2", "mm3": " mm\u00b3", "deg": "\u00b0", "": ""}


class Measurement(NamedTuple):
    """One value of a finding, such as `Measurement("length", 21.4, "mm")`."""

    #: One of `terminology.QUANTITIES`.
    quantity: str
    value: float
    unit: Unit
    #: The FDI number of the tooth that a distance is measured to.
    to: int | None = None
    #: In a scan, the line that shows it, in LPS.
    line: Line | None = None
    #: Why it is unsure, if it is.
    doubt: str = ""

    def title(self, notation: str) -> str:
        """Such as `distance to 12`."""
        return QUANTITIES[self.quantity].title.lower() + (f" to {teeth.label(self.to, notation)}" if self.to else "")

    def worded(self, notation: str) -> str:
        """Such as `bone height 9.1 mm`. A colon keeps two numbers apart."""
        title = self.title(notation)
        return f"{title}: {self}" if any(map(str.isdigit, title)) else f"{title} {self}"

    def __str__(self) -> str:
        """Such as `4.2 mm`."""
        if grades := QUANTITIES[self.quantity].grades:
            return grades[int(self.value)]
        decimals = 1 if self.unit in ("mm", "mm2") else 0
        return f"{self.value:.{decimals}f}{_UNIT_SIGNS.get(self.unit, f' {self.unit}')}"


class Reason(str):
    """Why a person should check a finding: text in FDI numbers, which keeps its teeth apart from other numbers."""

    template: str
    teeth: tuple[int, ...]

    def __new__(cls, template: str, teeth: Sequence[int] = ()) -> Reason:
        """`{teeth}` in the template stands for the teeth, as in `14 or 15`."""
        reason = super().__new__(cls, template.replace("{teeth}", " or ".join(map(str, teeth))))
        reason.template, reason.teeth = template, tuple(teeth)
        return reason

    def worded(self, notation: str) -> str:
        return self.template.replace("{teeth}", " or ".join(teeth.label(fdi, notation) for fdi in self.teeth))


class Measured[Value]:
    """Shows one of a finding's measurements as a field, such as `length_mm`. It is None where there is none."""

    def __init__(self, quantity: str, unit: Unit) -> None:
        self.quantity, self.unit = quantity, unit

    def __get__(self, finding: Finding, _: type) -> Value:
        values = (one.value for one in finding.measurements if (one.quantity, one.unit) == (self.quantity, self.unit))
        value: Any = next(values, None)
        return value  # type: ignore[no-any-return]

    def __set__(self, finding: Finding, value: float | None) -> None:
        finding.measure(self.quantity, value, self.unit)


class Attribute[Value]:
    """Shows one of a finding's attributes as a field, such as `status`. It is None where there is none."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, finding: Finding, _: type) -> Value:
        value: Any = finding.attributes.get(self.name)
        return value  # type: ignore[no-any-return]

    def __set__(self, finding: Finding, value: str | None) -> None:
        if value is None:
            finding.attributes.pop(self.name, None)
        else:
            finding.attributes[self.name] = value


@dataclass(kw_only=True, eq=False)
class Finding:
    """Anything that was found: a tooth, a structure, a lesion or a restoration, or a description of a tooth."""

    #: Also the ID of its segment, if it has one. Nothing is read from it.
    id: str
    #: One of `terminology.CONCEPTS`, or a class of the user's own model.
    concept: str
    #: The tooth that it belongs to.
    fdi: int | None = None
    #: Where on that tooth it lies, such as `mesial`.
    site: str | None = None
    #: From 0 to 1. It is 1 where no model gave one.
    score: float = 1.0
    #: None unless it waits for the user to accept or reject it.
    verdict: Verdict | None = None
    #: What is said of it in words, such as `{"status": "impacted"}`.
    attributes: dict[str, str] = field(default_factory=dict)
    measurements: list[Measurement] = field(default_factory=list)
    review: list[Reason] = field(default_factory=list)
    #: In a scan. A tooth's third axis runs from crown to apex, or, for the slices method, toward the top of the head.
    box: Box = field(default_factory=lambda: Box(np.zeros(3), np.eye(3), np.zeros(3)))
    #: The pixels of one that has a verdict, as `Mask.encoded` gives them. It has a segment only while it is listed.
    mask: dict[str, Any] = field(default_factory=dict)
    #: For one that describes a tooth, the IDs of the outlines that it was derived from.
    sources: list[str] = field(default_factory=list)

    area_px = Measured[int]("area", "px")
    area_mm2 = Measured[float | None]("area", "mm2")
    volume_mm3 = Measured[float | None]("volume", "mm3")

    @property
    def kind(self) -> str:
        """Another name for `concept`."""
        return self.concept

    @property
    def definition(self) -> Concept:
        concept = concept_of(self.concept)
        # A class of another model must not take their voxels from the numbered teeth.
        return replace(concept, layer="") if concept.layer == "teeth" else concept

    @property
    def numbers(self) -> list[int]:
        """All the teeth that it belongs to."""
        return [self.fdi] if self.fdi else []

    @property
    def is_normal(self) -> bool:
        """Whether it only says that all is as usual, so that summaries leave it out."""
        return self.definition.routine

    def measure(
        self,
        quantity: str,
        value: float | None,
        unit: Unit,
        to: int | None = None,
        line: Line | None = None,
        doubt: str = "",
    ) -> None:
        """Add or replace a measurement. None removes it."""
        self.measurements = [m for m in self.measurements if (m.quantity, m.unit, m.to) != (quantity, unit, to)]
        if value is not None:
            self.measurements.append(Measurement(quantity, value, unit, to, line, doubt))

    @property
    def reported(self) -> list[Measurement]:
        """Its measurements in the order of their quantities, without those in pixels that it also has in mm."""
        calibrated = {one.quantity for one in self.measurements if one.unit != "px"}
        kept = [one for one in self.measurements if one.unit != "px" or one.quantity not in calibrated]
        return sorted(kept, key=lambda one: list(QUANTITIES).index(one.quantity))

    @property
    def name(self) -> str:
        """With FDI numbers."""
        return self.title("FDI")

    def title(self, notation: str) -> str:
        """A short name, which is also its segment's. The only one of its concept has the concept's own."""
        if self.concept == "pulp" and self.fdi:
            return f"Pulp of {teeth.label(self.fdi, notation)}"
        if self.concept == APICAL_LESION and self.verdict and self.fdi:
            return f"{teeth.label(self.fdi, notation)} apical lesion"
        return self.definition.name if self.id == self.concept else self.id.replace("_", " ").capitalize()

    def figures(self, notation: str = "FDI") -> str:
        """Its measurements in words."""
        return ", ".join(
            one.worded(notation) + (f" (unsure: {one.doubt})" if one.doubt else "") for one in self.reported
        )

    def describe(self, notation: str = "FDI") -> str:
        """A sentence."""
        place = f" at {teeth.label(self.fdi, notation)}" if self.fdi else ""
        details = ", ".join(filter(None, [self.site, *self.attributes.values(), self.figures(notation)]))
        return f"{self.title(notation)}{place}: {details or 'outlined'}."
