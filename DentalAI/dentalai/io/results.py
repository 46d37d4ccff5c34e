"""The folder of a result."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image

from dentalai.findings import ScanFindings
from dentalai.findings.result import AnyImage, AnyResult
from dentalai.io import FINDINGS_FILE, GROUP_FILES, OVERVIEW_FILE, PANORAMA_FILE, SEGMENTS_FILE
from dentalai.io.exports import Exports
from dentalai.io.overview.caption import captioned
from dentalai.io.overview.margins import with_margins, write_numbers
from dentalai.io.overview.picture import overview_picture
from dentalai.io.pictures import png_bytes
from dentalai.io.seg_nrrd import write_outlines, write_segmentation
from dentalai.system.atomic import write_folder


def write_result(
    result: AnyResult,
    image: AnyImage,
    folder: Path | str,
    *,
    with_overview: bool = True,
    exports: Exports | None = None,
) -> Path:
    """Write a result's findings, segments and pictures to a new folder, whole or not at all, and return the folder.

    `image` is the scan or radiograph that was analysed; any other is refused. If `folder` exists, the new one has a
    suffix. `exports` adds files for other software.

        write_result(analyse(scan), scan, "results/patient-7", exports=Exports(["report", "stl"]))
    """
    result = result.on(image)
    return write_folder(Path(folder), lambda draft: fill(draft, result, with_overview=with_overview, exports=exports))


def fill(
    folder: Path, result: AnyResult, *, with_overview: bool = True, packed: bool = True, exports: Exports | None = None
) -> None:
    """Segments that are not `packed` load sooner."""
    findings, grid = result.findings, result.image.grid
    if findings.signature and not result.is_scan:  # its segments are about to be written on this grid
        findings.signature = replace(findings.signature, grid=grid)
    (folder / FINDINGS_FILE).write_text(json.dumps(findings.to_dict(), allow_nan=False), encoding="utf-8")
    with ThreadPoolExecutor(2) as pool:
        writing = [pool.submit(write) for write in _segment_writers(folder, result, packed)]
        if result.panorama and isinstance(findings, ScanFindings):
            panorama = Image.fromarray(with_margins(result.panorama.pixels))
            write_numbers(panorama, findings)
            (folder / PANORAMA_FILE).write_bytes(png_bytes(panorama))
        if with_overview:
            (folder / OVERVIEW_FILE).write_bytes(png_bytes(captioned(overview_picture(result), findings.summary())))
    for file in writing:
        file.result()
    if exports:
        exports.write(folder, result)


def _segment_writers(folder: Path, result: AnyResult, packed: bool) -> list[Callable[[], None]]:
    """One for each file."""
    findings, grid = result.findings, result.image.grid
    if not isinstance(findings, ScanFindings):
        return [
            partial(write_outlines, folder / SEGMENTS_FILE, result.shown_masks, grid, findings.style, packed=packed)
        ]
    return [
        partial(write_segmentation, folder / GROUP_FILES[group], segments, grid, findings.style, packed=packed)
        for group, segments in result.groups.items()
        if findings.method == "volume" and (segments or GROUP_FILES[group] == SEGMENTS_FILE)
    ]
