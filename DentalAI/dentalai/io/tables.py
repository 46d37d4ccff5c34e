"""Findings as tables, for the scene, spreadsheets and the report alike."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from dentalai import teeth
from dentalai.findings import Canal, Finding, Findings, Measurement, RadiographFindings, ScanFindings
from dentalai.io.csv import Columns
from dentalai.terminology import QUANTITIES, TABLES, Table

#: A finding, and for one with distances to several teeth, one of those teeth.
_Row = tuple[Finding, int | None]
_PIXEL_UNITS = ("mm", "mm2")


def tables(findings: Findings) -> dict[str, Columns]:
    """Each table, by its role. `structures` is there only if some finding is in no other."""
    found = {"teeth": _teeth(findings)}
    if isinstance(findings, ScanFindings):
        found["zones"] = _zones(findings)
        found.update({"measurements": _measurements(findings)} if findings.lines else {})
    rest, areas = findings.listed, findings.areas if isinstance(findings, RadiographFindings) else []
    for table in (table for table in TABLES if table.modality == findings.modality):
        own = [one for one in rest if one.concept == table.concept or (not table.concept and one in areas)]
        found[table.role], rest = _table(findings, table, own), [one for one in rest if one not in own]
    if rest := [one for one in rest if type(one) in (Finding, Canal)]:
        found["structures"] = _table(findings, Table("structures", findings.modality, "", "Structure", ()), rest)
    return found


def _teeth(findings: Findings) -> Columns:
    rows = [(tooth, None) for tooth in findings.teeth]
    usual = ("length", "volume", "tilt") if isinstance(findings, ScanFindings) and findings.method == "volume" else ()
    columns: Columns = {
        f"Tooth ({findings.notation})": [findings.name(tooth.id) for tooth in findings.teeth],
        "Name": [teeth.name(tooth.fdi) if tooth.fdi else "" for tooth in findings.teeth],
        **_columns(findings, rows, ("score", *usual), {}),
    }
    if isinstance(findings, ScanFindings):
        columns["Zones"] = [", ".join(tooth.zones) for tooth in findings.teeth]
    if usual or isinstance(findings, RadiographFindings):
        columns["Restorations"] = [
            ", ".join(
                one.concept
                for one in filter(findings.is_listed, findings.restorations)
                if (tooth.id in one.sources if one.part else tooth.fdi in one.teeth)
            )
            for tooth in findings.teeth
        ]
    return {**columns, "Notes": ["; ".join(tooth.notes(findings.notation)) for tooth in findings.teeth]}


def _measurements(findings: ScanFindings) -> Columns:
    """One row for each line in the scene."""
    rows = findings.lines.values()

    def notes(finding: Finding, one: Measurement) -> str:
        course = finding.attributes.get("course")
        limit = finding.attributes.get("height_to") if one.quantity == "bone_height" else None
        parts = (
            course and f"the canal runs {course}",
            limit and f"to the {limit}",
            one.doubt and f"unsure: {one.doubt}",
        )
        return "; ".join(filter(None, parts))

    return {
        f"Place ({findings.notation})": [findings.label(finding.fdi) for finding, _ in rows],
        "Measurement": [one.title(findings.notation) for _, one in rows],
        "Value": [round(one.value, 1) for _, one in rows],
        "Unit": [one.unit for _, one in rows],
        "Notes": [notes(*row) for row in rows],
    }


def _zones(findings: ScanFindings) -> Columns:
    runs = [list(run) for _, run in groupby(findings.slices, lambda entry: entry.zone)]
    return {
        "Zone": [run[0].zone for run in runs],
        "From (mm)": [round(run[0].position, 2) for run in runs],
        "To (mm)": [round(run[-1].position, 2) for run in runs],
        "Slices": [len(run) for run in runs],
    }


def _table(findings: Findings, table: Table, own: Sequence[Finding]) -> Columns:
    rows: list[_Row] = [
        (finding, to)
        for finding in sorted(own, key=lambda one: -one.score if one.verdict else 0)
        for to in _targets(finding)
    ]
    numbers = [findings.label(finding.fdi) for finding, _ in rows]
    if table.concept:
        subject = {f"{table.subject} ({findings.notation})": numbers}
    else:
        subject = {table.subject: [findings.name(finding.id) for finding, _ in rows]}
        if any(numbers):
            subject[f"Tooth ({findings.notation})"] = numbers
    return {**subject, **_columns(findings, rows, table.columns, dict(table.titles))}


def _targets(finding: Finding) -> list[int | None]:
    numbers: list[int | None] = list(dict.fromkeys(one.to for one in finding.measurements if one.to))
    return numbers or [None]


def _columns(findings: Findings, rows: Sequence[_Row], first: Sequence[str], titles: dict[str, str]) -> Columns:
    """Those that are named, and then one for everything else that some row has."""
    names = [*first]
    for finding, to in rows:
        names += [*finding.attributes, *(["to"] if to else []), *(one.quantity for one in finding.reported)]
        names += ["score", "verdict"] if finding.verdict else []
    columns: Columns = {}
    for name in dict.fromkeys(names):
        title = titles.get(name, name.replace("_", " ").capitalize())
        if name in QUANTITIES:
            columns.update(_quantity(findings, rows, name))
        elif name == "to":
            columns[f"{title} ({findings.notation})"] = [findings.label(to) for _, to in rows]
        elif name == "score":
            columns[title] = [round(finding.score, 2) for finding, _ in rows]
        elif name in ("site", "verdict"):
            columns[title] = [getattr(finding, name) or "" for finding, _ in rows]
        else:
            columns[title] = [finding.attributes.get(name, "") for finding, _ in rows]
    return columns


def _quantity(findings: Findings, rows: Sequence[_Row], name: str) -> Columns:
    """A quantity without a unit is a grade, and its column is text."""
    quantity = QUANTITIES[name]
    in_pixels = isinstance(findings, RadiographFindings) and not findings.calibrated and quantity.unit in _PIXEL_UNITS
    unit = "px" if in_pixels else quantity.unit
    cells: list[Any] = [
        next((round(one.value, 1) for one in finding.reported if one.quantity == name and one.to in (None, to)), None)
        for finding, to in rows
    ]
    if not unit:
        cells = ["" if cell is None else quantity.grades[int(cell)] if quantity.grades else str(cell) for cell in cells]
    return {f"{quantity.title} ({unit})" if unit else quantity.title: cells}
