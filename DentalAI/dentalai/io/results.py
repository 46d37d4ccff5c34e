"""The folder of a result."""

import json
from dataclasses import replace
from pathlib import Path

from PIL import Image

from dentalai.io import FINDINGS_FILE, OVERVIEW_FILE, PANORAMA_FILE, SEGMENTS_FILE
from dentalai.io.exports import Exports
from dentalai.io.outcome import AnyImage, AnyResult, Outcome
from dentalai.io.overview.caption import captioned
from dentalai.io.overview.margins import with_margins, write_numbers
from dentalai.io.seg_nrrd import write_outlines, write_segmentation
from dentalai.radiograph_result import RadiographResult
from dentalai.system.atomic import write_folder


def write_result(
    result: AnyResult,
    image: AnyImage,
    folder: Path | str,
    *,
    with_overview: bool = True,
    exports: Exports | None = None,
) -> Path:
    """Write a new folder, whole or not at all. If `folder` exists, the new one has a suffix; it is returned."""
    outcome = Outcome(result, image)
    return write_folder(Path(folder), lambda draft: fill(draft, outcome, with_overview=with_overview, exports=exports))


def fill(
    folder: Path, outcome: Outcome, *, with_overview: bool = True, packed: bool = True, exports: Exports | None = None
) -> None:
    """Segments that are not `packed` load sooner."""
    result, findings, grid = outcome.result, outcome.findings, outcome.image.grid
    if findings.signature and not outcome.is_scan:  # its segments are about to be written on this grid
        findings.signature = replace(findings.signature, grid=grid)
    (folder / FINDINGS_FILE).write_text(json.dumps(findings.to_dict(), allow_nan=False), encoding="utf-8")
    if isinstance(result, RadiographResult):
        write_outlines(folder / SEGMENTS_FILE, result.segments, grid, findings.name, packed=packed)
    else:
        if result.findings.method == "volume":
            write_segmentation(folder / SEGMENTS_FILE, result.segments, grid, findings.name, packed=packed)
        if result.panorama:
            panorama = Image.fromarray(with_margins(result.panorama.pixels))
            write_numbers(panorama, result.findings)
            panorama.save(folder / PANORAMA_FILE, compress_level=1)
    if with_overview:
        captioned(outcome.picture, findings.summary()).save(folder / OVERVIEW_FILE, compress_level=1)
    if exports:
        exports.write(folder, outcome)
