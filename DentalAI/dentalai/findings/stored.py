"""Findings as JSON holds them, in format 1.

The kinds of finding that the format names have lists and keys of their own. Whatever those keys do not hold is under
`measurements`, `attributes` and `reasons`, and findings of any other kind are under `structures`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.findings.chart import FORMAT, Findings, Review
from dentalai.findings.finding import Finding, Measurement, Reason
from dentalai.geometry import Box
from dentalai.imaging.signature import Signature

# In the first release's reasons, every number was a tooth's.
_TEETH_IN_REASON = re.compile(r"\b[1-4][1-8]( or [1-4][1-8])*\b")


class Entry(NamedTuple):
    """How findings of one class are stored: the names of their fields are the keys."""

    kind: type[Finding]
    keys: tuple[str, ...]

    def encode(self, findings: Iterable[Finding]) -> list[dict[str, Any]]:
        return [self._encoded(finding) for finding in findings]

    def decode(self, entries: Iterable[Mapping[str, Any]]) -> list[Any]:
        return [self._decoded(entry) for entry in entries]

    def _encoded(self, finding: Finding) -> dict[str, Any]:
        entry = {key: plain(getattr(finding, key)) for key in self.keys}
        held = self._decoded(entry)
        quantities = {one.quantity for one in held.measurements} - {m.quantity for m in finding.measurements if m.line}
        rest: dict[str, Any] = {
            "measurements": [_stated(one) for one in finding.measurements if one.quantity not in quantities],
            "attributes": {name: text for name, text in finding.attributes.items() if name not in held.attributes},
        }
        reasons = [[reason.template, list(reason.teeth)] for reason in finding.review]
        if reasons != [[reason.template, list(reason.teeth)] for reason in held.review]:
            rest["reasons"] = reasons
        return {**entry, **{key: plain(value) for key, value in rest.items() if value}}

    def _decoded(self, entry: Mapping[str, Any]) -> Finding:
        values = {"concept" if key == "kind" else key: entry[key] for key in self.keys if key in entry}
        if "box" in values:
            values["box"] = with_arrays(Box, values["box"])
        values["review"] = [_reason_from(text) for text in values.get("review", ())]
        if "reasons" in entry:
            values["review"] = [Reason(*reason) for reason in entry["reasons"]]
        if self.kind is Finding and "concept" not in values:  # an intraoral image's classes are named by their IDs
            values["concept"] = entry.get("concept", entry["id"])
        own = {item.name for item in fields(self.kind)}
        finding = self.kind(**{key: value for key, value in values.items() if key in own})
        for key in (key for key in values if key not in own):
            setattr(finding, key, values[key])
        for one in entry.get("measurements", ()):
            finding.measure(**one)
        finding.attributes.update(entry.get("attributes", {}))
        return finding


def _stated(measurement: Measurement) -> dict[str, Any]:
    return {key: value for key, value in measurement._asdict().items() if value or key not in ("line", "doubt")}


def _reason_from(text: str) -> Reason:
    if not (found := _TEETH_IN_REASON.search(text)):
        return Reason(text)
    return Reason(text.replace(found[0], "{teeth}", 1), [int(fdi) for fdi in found[0].split(" or ")])


def encode_fields(findings: Findings) -> dict[str, Any]:
    """All but the findings themselves and their thresholds."""
    apart = ("teeth", "items", "thresholds", "accuracy")
    return {item.name: plain(getattr(findings, item.name)) for item in fields(findings) if item.name not in apart}


def decode_fields(kind: type[Findings], content: Mapping[str, Any]) -> dict[str, Any]:
    if content.get("format") != FORMAT:
        raise DentalAIError(f"these findings have format {content.get('format')}, and this version reads {FORMAT}")
    values = {item.name: content[item.name] for item in fields(kind) if item.name in content}
    values["reviews"] = {key: Review(**own) for key, own in content.get("reviews", {}).items()}
    return {**values, "signature": Signature.from_dict(content["signature"]) if content.get("signature") else None}


def with_arrays[T](kind: type[T], content: Mapping[str, Any]) -> T:
    return kind(**{name: np.array(values, float) for name, values in content.items()})


def plain(value: Any) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return round(float(value), 3)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return value.round(7).tolist()
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        return {item.name: plain(getattr(value, item.name)) for item in fields(value)}
    return value
