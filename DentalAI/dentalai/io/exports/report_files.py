"""The printable page."""

import datetime
from collections.abc import Sequence
from pathlib import Path

from dentalai import teeth
from dentalai.findings import Findings
from dentalai.findings.result import AnyResult
from dentalai.io import html
from dentalai.io.exports import Exports
from dentalai.io.exports.sources import source_datasets
from dentalai.io.overview.picture import overview_picture
from dentalai.io.tables import tables
from dentalai.terminology import CONCEPTS, INTRAORAL

REPORT_FILE = "report.html"
_IDENTIFIERS = {"PatientName": "Patient", "PatientID": "ID", "PatientBirthDate": "Born", "StudyDate": "Taken"}


def write(folder: Path, result: AnyResult, exports: Exports) -> None:
    findings, patient = result.findings, {}
    if exports.identify and not exports.source_problem:
        with source_datasets(result.image, exports) as (_, (first, *_)):
            patient = {
                title: str(first.get(name)).replace("^", " ") for name, title in _IDENTIFIERS.items() if first.get(name)
            }
    kind = "CBCT" if result.is_scan else findings.modality
    charted = {one.concept for one in findings.listed if one.numbers}
    html.write_page(
        folder / REPORT_FILE,
        "report.html",
        kind=kind,
        name=exports.name,
        date=datetime.date.today().isoformat(),
        patient=patient,
        findings=findings,
        chart=[] if kind == INTRAORAL else _chart(findings),
        areas=tables(findings).get("areas"),
        colours=[findings.style(one.id).rgb for one in findings.listed],
        key=[own.chart_mark for own in CONCEPTS.values() if own.chart_mark and own.id in charted],
        measurements=tables(findings).get("measurements"),
        picture=overview_picture(result),
    )


def _chart(findings: Findings) -> list[list[dict[str, str]]]:
    """Rows of 16 cells. A jaw's primary teeth, if it has any, stand between the permanent arches."""
    rows: list[Sequence[int | None]] = [teeth.ARCH["upper"], teeth.ARCH["lower"]]
    for jaw in (jaw for jaw in teeth.JAWS if any(map(findings.tooth, teeth.PRIMARY_ARCH[jaw]))):
        present = [fdi if findings.tooth(fdi) else None for fdi in teeth.PRIMARY_ARCH[jaw]]
        rows.insert(-1, [None, None, None, *present, None, None, None])
    return [[_cell(findings, fdi) if fdi else {} for fdi in row] for row in rows]


def _cell(findings: Findings, fdi: int) -> dict[str, str]:
    tooth, marks = findings.tooth(fdi), []
    if tooth and tooth.review:
        marks.append("?")
    if tooth and tooth.erupted is False:
        marks.append("U")
    concepts = {one.concept for one in findings.listed if fdi in one.numbers}
    marks += [own.chart_mark[0] for own in CONCEPTS.values() if own.id in concepts and own.chart_mark]
    return {
        "label": findings.label(fdi),
        "state": "present" if tooth else findings.state_of(fdi),
        "marks": " ".join(marks),
    }
