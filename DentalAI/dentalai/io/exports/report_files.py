"""The printable page."""

import datetime
from pathlib import Path

from dentalai import styles, teeth
from dentalai.io import html
from dentalai.io.exports import Exports
from dentalai.io.exports.sources import source_datasets
from dentalai.io.outcome import Outcome
from dentalai.io.tables import tables
from dentalai.radiograph_findings import RadiographFindings

REPORT_FILE = "report.html"
_IDENTIFIERS = {"PatientName": "Patient", "PatientID": "ID", "PatientBirthDate": "Born", "StudyDate": "Taken"}


def write(folder: Path, outcome: Outcome, exports: Exports) -> None:
    findings, patient = outcome.findings, {}
    if exports.identify and not exports.source_problem:
        with source_datasets(outcome.image, exports) as (_, (first, *_)):
            patient = {
                title: str(first.get(name)).replace("^", " ") for name, title in _IDENTIFIERS.items() if first.get(name)
            }
    kind = findings.kind if isinstance(findings, RadiographFindings) else "CBCT"
    html.write_page(
        folder / REPORT_FILE,
        "report.html",
        kind=kind,
        name=exports.name,
        date=datetime.date.today().isoformat(),
        patient=patient,
        findings=findings,
        chart=[[_cell(outcome, fdi) for fdi in teeth.ARCH[jaw]] for jaw in teeth.JAWS if kind != "intraoral"],
        areas=tables(findings).get("areas"),
        colours=[styles.rgb(segment_id) for segment_id in outcome.segments],
        picture=outcome.picture,
    )


def _cell(outcome: Outcome, fdi: int) -> dict[str, str]:
    findings = outcome.findings
    tooth, marks = findings.tooth(fdi), []
    if tooth:
        marks = ["?"] * bool(tooth.review) + ["U"] * (tooth.erupted is False)
    if isinstance(findings, RadiographFindings):
        marks += ["C"] * any(lesion.fdi == fdi for lesion in findings.caries)
        marks += sorted({one.kind[0].upper() for one in findings.restorations if fdi in one.teeth})
    return {
        "label": findings.label(fdi),
        "state": "present" if tooth else findings.state_of(fdi),
        "marks": " ".join(marks),
    }
