"""One image of a batch, from its files to its result's folder."""

from pathlib import Path
from typing import Any

from dentalai.batch import Batch
from dentalai.batch.items import Order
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


def carry_out(order: Order, batch: Batch, models: Models) -> dict[str, Any]:
    """Returns its row of the summary. An outdated result that nobody has changed moves to `.replaced`."""
    if row := order.row:  # a worker was lost just after it had finished
        return row
    if order.found.is_scan:
        scan = scans.read_found(order.found)
        outcome = Outcome(analyse(scan, method=batch.method, models=models), scan)
    else:
        radiograph = radiographs.read_found(order.found)
        outcome = Outcome(analyse_radiograph(radiograph, models=models), radiograph)
    outcome.findings.notation, out = batch.notation, Path(order.out)
    row = _row(outcome)

    def write(draft: Path) -> None:
        fill(draft, outcome, exports=Exports(batch.formats, order.found, name=out.name, identify=batch.identify))
        Receipt(key=order.key, stamp=order.stamp, content=order.content, row=row, files=checksums(draft)).write(draft)
        if order.replaces:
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
