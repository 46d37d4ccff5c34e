"""One image of a batch, from its files to its result's folder."""

from pathlib import Path
from typing import Any

from dentalai.batch import Batch
from dentalai.batch.items import WorkItem
from dentalai.batch.receipts import Receipt, checksums
from dentalai.cbct.analysis import analyse
from dentalai.io import radiographs, scans
from dentalai.io.exports import Exports
from dentalai.io.outcome import Outcome
from dentalai.io.results import fill
from dentalai.models.runtime import Models
from dentalai.radiograph_findings import RadiographFindings
from dentalai.recognition import analyse_radiograph
from dentalai.system.atomic import set_aside, write_folder


def process_item(item: WorkItem, batch: Batch, models: Models) -> dict[str, Any]:
    """Returns its row of the summary. An outdated result that nobody has changed moves to `.replaced`."""
    if row := item.row:  # a worker was lost just after it had finished
        return row
    if item.found.is_scan:
        scan = scans.read_found(item.found)
        outcome = Outcome(analyse(scan, method=batch.method, models=models), scan)
    else:
        radiograph = radiographs.read_found(item.found)
        outcome = Outcome(analyse_radiograph(radiograph, models=models), radiograph)
    outcome.findings.notation, out = batch.notation, Path(item.out)
    row = _row(outcome)

    def write(draft: Path) -> None:
        fill(draft, outcome, exports=Exports(batch.formats, item.found, name=out.name, identify=batch.identify))
        Receipt(key=item.key, stamp=item.stamp, content=item.content, row=row, files=checksums(draft)).write(draft)
        if item.replaces:
            set_aside(out)

    return {**row, "Result": write_folder(out, write).name}


def _row(outcome: Outcome) -> dict[str, Any]:
    """What does not apply to its kind is left out."""
    findings = outcome.findings
    kind = findings.kind if isinstance(findings, RadiographFindings) else "cbct"
    row: dict[str, Any] = {"Kind": kind, "Warnings": " ".join(findings.warnings)}
    if kind == "intraoral":
        return row
    row["Teeth"], row["Notation"] = len(findings.teeth), findings.notation
    row["Missing"] = " ".join(map(findings.label, findings.missing))
    row["To review"] = ", ".join(findings.name(tooth.id) for tooth in findings.teeth if tooth.review)
    row["Canines"] = ", ".join(f"{findings.label(c.fdi)} {c.status}" for c in findings.canines if c.status != "erupted")
    if isinstance(findings, RadiographFindings):
        row["Suspected caries"] = len(findings.caries)
    return row
