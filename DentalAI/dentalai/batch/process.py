"""One image of a batch, from its files to its result's folder."""

from pathlib import Path
from typing import Any

from dentalai.batch import Batch
from dentalai.batch.items import WorkItem
from dentalai.batch.receipts import Receipt, checksums
from dentalai.findings import Mark, Restoration
from dentalai.findings.result import AnyResult
from dentalai.io import radiographs
from dentalai.io.exports import Exports
from dentalai.io.results import fill
from dentalai.models.runtime import Models
from dentalai.recognition import analyse_radiograph
from dentalai.system.atomic import set_aside, write_folder
from dentalai.terminology import INTRAORAL, concept_of


def process_item(item: WorkItem, batch: Batch, models: Models) -> dict[str, Any]:
    """Returns its row of the summary. An outdated result that nobody has changed moves to `.replaced`."""
    if row := item.row:  # a worker was lost just after it had finished
        return row
    if item.found.is_scan:  # a worker that gets only radiographs does not wait for these imports
        from dentalai.cbct.analysis import analyse
        from dentalai.io import scans

        result: AnyResult = analyse(scans.read_found(item.found), method=batch.method, models=models)
    else:
        result = analyse_radiograph(radiographs.read_found(item.found), models=models)
    result.findings.notation, out = batch.notation, Path(item.out)
    row = _row(result)

    def write(draft: Path) -> None:
        fill(draft, result, exports=Exports(batch.formats, item.found, name=out.name, identify=batch.identify))
        Receipt(key=item.key, stamp=item.stamp, content=item.content, row=row, files=checksums(draft)).write(draft)
        if item.replaces:
            set_aside(out)

    return {**row, "Result": write_folder(out, write).name}


def _row(result: AnyResult) -> dict[str, Any]:
    """What does not apply to its kind is left out."""
    findings = result.findings
    row: dict[str, Any] = {"Kind": findings.modality, "Warnings": " ".join(findings.warnings)}
    row["Teeth"], row["Notation"] = len(findings.teeth), findings.notation
    row["Missing"] = " ".join(map(findings.label, findings.missing))
    row["To review"] = ", ".join(findings.name(tooth.id) for tooth in findings.teeth if tooth.review)
    remarkable = [one for one in findings.listed if not one.is_normal and not isinstance(one, Mark | Restoration)]
    remarkable = [one for one in remarkable if one.verdict or findings.modality != INTRAORAL]
    for concept in map(concept_of, dict.fromkeys([*findings.thresholds, *(one.concept for one in remarkable)])):
        own = [one for one in remarkable if one.concept == concept.id]
        texts = [
            one.title(findings.notation) if concept.describes_tooth else one.figures(findings.notation) for one in own
        ]
        row[concept.batch_column or concept.name] = len(own) if concept.id in findings.thresholds else ", ".join(texts)
    return row
