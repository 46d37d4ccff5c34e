"""`dentalai cbct`, `panoramic` and `periapical`. An input that is refused costs only itself."""

from argparse import Namespace
from pathlib import Path

import SimpleITK as sitk

from dentalai.cbct import analysis as cbct
from dentalai.commands import aligned, complain
from dentalai.errors import DentalAIError
from dentalai.findings import Findings
from dentalai.findings.entries import entries
from dentalai.findings.result import AnyResult
from dentalai.io import radiographs, scans
from dentalai.io.discovery.search import ImageSource
from dentalai.io.exports import Exports
from dentalai.io.naming import distinct_names
from dentalai.io.results import write_result
from dentalai.models.runtime import Models
from dentalai.panoramic import analysis as panoramic
from dentalai.periapical import analysis as periapical
from dentalai.system.settings import notation
from dentalai.terminology import INTRAORAL, concept_of


def run(options: Namespace) -> int:
    sitk.ProcessObject.GlobalWarningDisplayOff()
    models, status = Models(options.models, options.device), 0
    by_command = {"panoramic": panoramic, "periapical": periapical}
    models.preload(cbct.tasks_for(options.method) if options.command == "cbct" else by_command[options.command].TASKS)
    options.out.mkdir(parents=True, exist_ok=True)
    options.notation = options.notation or notation()
    for path, name in zip(options.inputs, distinct_names(options.inputs), strict=True):
        try:
            deliver(*_analysed(path, options, models), name, options)
        except (DentalAIError, OSError, MemoryError) as error:
            complain(f"{path}: {str(error) or 'there is not enough memory'}")
            status = 1
    return status


def deliver(result: AnyResult, source: ImageSource | None, name: str, options: Namespace) -> None:
    """Write its folder, and print what was found."""
    result.findings.notation = options.notation or notation()
    exports = Exports(options.formats, source, name=name, identify=options.identify)
    folder = write_result(result, result.image, options.out / name, exports=exports)
    print(folder, *_table(result.findings), *exports.remarks(result), sep="\n  ", flush=True)


def _table(findings: Findings) -> list[str]:
    """A row for each finding. Those that differ only in their teeth share one."""
    places: dict[tuple[str, str], list[str]] = {}
    for entry in (entry for entry in entries(findings) if entry.status != "rejected"):
        places.setdefault((entry.title, entry.details), []).append(entry.place(findings.notation))
    rows = [(title, ", ".join(own), details) for (title, details), own in places.items()]
    absent = {"Out of view": findings.outside_scan, "Undetermined": findings.undetermined}
    rows += [(title, ", ".join(map(findings.label, own)), "") for title, own in absent.items() if own]
    count = [f"Teeth found: {len(findings.teeth)}"] if findings.modality != INTRAORAL else []
    unmarked = [name for name in findings.thresholds if all(one.concept != name for one in findings.listed)]
    return [
        *findings.warnings,
        *count,
        *aligned(
            [("Finding", f"Teeth ({findings.notation})", ""), *sorted(rows, key=lambda row: row[0])] if rows else []
        ),
        *(f"No {concept_of(name).name.lower()} was marked, but it may still be present." for name in unmarked),
    ]


def _analysed(path: Path, options: Namespace, models: Models) -> tuple[AnyResult, ImageSource]:
    if options.command == "cbct":
        scan = scans.read_found(found := scans.find_scan(path, options.choose))
        return cbct.analyse(scan, method=options.method, models=models), found
    radiograph = radiographs.read_found(found := radiographs.find_radiograph(path, options.choose))
    analyse = panoramic.analyse if options.command == "panoramic" else periapical.analyse
    return analyse(radiograph, models=models, anyway=options.anyway), found
