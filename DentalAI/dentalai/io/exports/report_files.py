"""The printable report."""

import datetime
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from dentalai import teeth
from dentalai.cbct.curved_mpr import section_across
from dentalai.findings import ScanFindings, Tooth
from dentalai.findings.entries import STATUS_WORDS, Entry, entries
from dentalai.findings.result import AnyResult
from dentalai.io import html
from dentalai.io.exports import Exports
from dentalai.io.exports.sources import source_datasets
from dentalai.io.overview import odontogram
from dentalai.io.overview.close_ups import close_ups
from dentalai.io.overview.picture import overview_picture
from dentalai.periapical.classes import HIDDEN_CLASSES
from dentalai.terminology import INTRAORAL, PANORAMIC, concept_of

REPORT_FILE = "report.html"
_IDENTIFIERS = {"PatientName": "Patient", "PatientID": "ID", "PatientBirthDate": "Born", "StudyDate": "Taken"}
_TITLES = {"cbct": "CBCT", PANORAMIC: "Panoramic radiograph", INTRAORAL: "Intraoral radiographs"}


def write(folder: Path, result: AnyResult, exports: Exports) -> None:
    findings, patient = result.findings, {}
    if exports.identify and not exports.source_problem:
        with source_datasets(result.image, exports) as (_, (first, *_)):
            patient = {
                title: str(first.get(name)).replace("^", " ") for name, title in _IDENTIFIERS.items() if first.get(name)
            }
    everything = entries(findings)
    kept = [entry for entry in everything if entry.status != "rejected"]
    # A gap of which nothing else is known needs no picture.
    gaps = [entry for entry in kept if entry.places and not entry.members and not entry.note]
    has_chart = findings.modality != INTRAORAL or any(tooth.fdi for tooth in findings.teeth)
    rows = odontogram.rows_of(findings) if has_chart else []
    marks = {name for row in rows for place in filter(None, row) for name, _ in place.marks}
    drawn = findings.canals if isinstance(findings, ScanFindings) else findings.listed
    html.write_page(
        folder / REPORT_FILE,
        "report.html",
        kind=_TITLES[findings.modality],
        name=exports.name,
        date=datetime.date.today().isoformat(),
        patient=patient,
        findings=findings,
        chart=odontogram.odontogram(rows) if rows else None,
        key=[(odontogram.key_picture(mark), title) for mark, title in odontogram.MARKS.items() if mark in marks],
        picture=overview_picture(result, close=True),
        colours={
            _key_name(one.definition.name): findings.style(one.id).rgb
            for one in drawn
            if one.id in result.segments and not (findings.teeth and one.id in HIDDEN_CLASSES)
        },
        words=STATUS_WORDS,
        counts={status: sum(entry.status == status for entry in everything) for status in STATUS_WORDS},
        gaps={
            status: [entry.place(findings.notation) for entry in gaps if entry.status == status]
            for status in STATUS_WORDS
        },
        places=_by_place(result, [entry for entry in kept if entry not in gaps and _has_place(entry)]),
        others=[entry for entry in kept if not _has_place(entry)],
        rejected=[entry for entry in everything if entry.status == "rejected" and entry.note],
        accuracy={concept_of(concept).name: sentence for concept, sentence in findings.accuracy.items()},
    )


def _key_name(name: str) -> str:
    return "Mandibular canal; yellow dots where it is only bridged" if name.endswith("mandibular canal") else name


def _has_place(entry: Entry) -> bool:
    return bool(entry.places or entry.unnumbered) or any(isinstance(one, Tooth) or one.verdict for one in entry.members)


def _by_place(result: AnyResult, found: Sequence[Entry]) -> list[dict[str, Any]]:
    findings, places = result.findings, []
    ordered = sorted(found, key=lambda entry: (entry.order, entry.places))
    for _, group in groupby(ordered, lambda entry: entry.place("FDI") or entry.key):
        first, *others = own = list(group)
        fdi = first.places[len(first.places) // 2] if first.places else None
        members = [one for entry in own for one in entry.members]
        across, measured = None, []
        if isinstance(findings, ScanFindings) and fdi:
            across = section_across(findings, fdi)
            unsaid = (one for one in findings.at(fdi) if one.definition.describes_tooth and one not in members)
            measured = [one.describe(findings.notation).partition(": ")[2] for one in unsaid]
        places.append(
            {
                "label": first.place(findings.notation) or "No number",
                "name": teeth.name(fdi) if fdi and len(first.places) == 1 else "",
                "entries": [first, *others],
                "measured": measured,
                "pictures": close_ups(result, fdi, members, across),
            }
        )
    return places
