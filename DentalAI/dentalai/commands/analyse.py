"""`dentalai cbct`, `panoramic` and `periapical`. An input that is refused costs only itself."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from dentalai.commands import aligned, complain
from dentalai.errors import DentalAIError
from dentalai.io.exports import Exports
from dentalai.io.naming import distinct_names
from dentalai.models.runtime import Models
from dentalai.models.tasks import USED_BY
from dentalai.system.deferred import defer_numpy_tools
from dentalai.system.settings import notation
from dentalai.terminology import INTRAORAL, concept_of

# The models load while the rest is imported, so that is done only where it is needed.
if TYPE_CHECKING:
    from dentalai.findings import Findings
    from dentalai.findings.result import AnyResult
    from dentalai.io.discovery.search import ImageSource


def run(options: Namespace) -> int:
    defer_numpy_tools()
    models, status = Models(options.models, options.device), 0
    models.preload(USED_BY[getattr(options, "method", options.command)])
    options.out.mkdir(parents=True, exist_ok=True)
    options.notation = options.notation or notation()
    analysed = _of_scan if options.command == "cbct" else _of_radiograph
    for path, name in zip(options.inputs, distinct_names(options.inputs), strict=True):
        try:
            deliver(*analysed(path, options, models), name, options)
        except (DentalAIError, OSError, MemoryError) as error:
            complain(f"{path}: {str(error) or 'there is not enough memory'}")
            status = 1
    return status


def deliver(result: AnyResult, source: ImageSource | None, name: str, options: Namespace) -> None:
    """Write its folder, and print what was found."""
    from dentalai.io.results import write_result

    result.findings.notation = options.notation or notation()
    exports = Exports(options.formats, source, name=name, identify=options.identify)
    folder = write_result(result, result.image, options.out / name, exports=exports)
    print(folder, *_table(result.findings), *exports.remarks(result), sep="\n  ", flush=True)


def _table(findings: Findings) -> list[str]:
    """A row for each finding. Those that differ only in their teeth share one."""
    from dentalai.findings.entries import entries

    places: dict[tuple[str, str], list[str]] = {}
    for entry in (entry for entry in entries(findings) if entry.status != "rejected"):
        places.setdefault((entry.title, entry.details), []).append(entry.place(findings.notation))
    rows = [(title, ", ".join(own), details) for (title, details), own in places.items()]
    absent = {"Out of view": findings.outside_scan, "Undetermined": findings.undetermined}
    if findings.modality == INTRAORAL:
        absent = {"In view": sorted({tooth.fdi for tooth in findings.teeth if tooth.fdi})}
    rows += [(title, ", ".join(map(findings.label, own)), "") for title, own in absent.items() if own]
    unmarked = [name for name in findings.thresholds if all(one.concept != name for one in findings.listed)]
    return [
        *findings.warnings,
        f"Teeth found: {len(findings.teeth)}",
        *aligned(
            [("Finding", f"Teeth ({findings.notation})", ""), *sorted(rows, key=lambda row: row[0])] if rows else []
        ),
        *(f"No {concept_of(name).name.lower()} was marked, but it may still be present." for name in unmarked),
    ]


def _of_scan(path: Path, options: Namespace, models: Models) -> tuple[AnyResult, ImageSource]:
    from dentalai.cbct.analysis import analyse
    from dentalai.io import scans
    from dentalai.system.deferred import sitk

    sitk.ProcessObject.GlobalWarningDisplayOff()
    scan = scans.read_found(found := scans.find_scan(path, options.choose))
    return analyse(scan, method=options.method, models=models), found


def _of_radiograph(path: Path, options: Namespace, models: Models) -> tuple[AnyResult, ImageSource]:
    from dentalai.io import radiographs

    radiograph = radiographs.read_found(found := radiographs.find_radiograph(path, options.choose))
    if options.command == "panoramic":
        from dentalai.panoramic import analysis as panoramic

        return panoramic.analyse(radiograph, models=models, anyway=options.anyway), found
    from dentalai.periapical import analysis as periapical

    return periapical.analyse(radiograph, models=models, anyway=options.anyway, region=options.region), found
