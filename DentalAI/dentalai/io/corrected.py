"""Reading a result's folder again, with what was changed in its segments since."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dentalai.cbct.curved_mpr import along_arch
from dentalai.cbct.intensity import Normalisation
from dentalai.corrections import segments as corrections
from dentalai.errors import DentalAIError
from dentalai.findings import Findings, RadiographFindings, ScanFindings
from dentalai.findings.result import AnyImage, AnyResult, Result, ScanResult, check_image
from dentalai.geometry import Box
from dentalai.imaging.segments import Drawn
from dentalai.io import FINDINGS_FILE, GROUP_FILES, SEGMENTS_FILE
from dentalai.io.seg_nrrd import read_segments
from dentalai.radiograph import TURNS, Radiograph
from dentalai.volume import Volume


def read_findings(folder: Path) -> Findings:
    try:
        content: dict[str, Any] = json.loads((folder / FINDINGS_FILE).read_bytes())
        return (RadiographFindings if "kind" in content else ScanFindings).from_dict(content)
    except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        raise DentalAIError(f"{folder} holds no usable {FINDINGS_FILE}") from error


def read_result(folder: Path, image: AnyImage) -> AnyResult:
    findings = read_findings(folder)
    has_segments = not isinstance(findings, ScanFindings) or findings.method == "volume"
    names = [
        name for name in GROUP_FILES.values() if has_segments and (name == SEGMENTS_FILE or (folder / name).exists())
    ]
    return corrected(findings, {i: own for name in names for i, own in read_segments(folder / name).items()}, image)


def corrected(findings: Findings, drawn: Mapping[str, Drawn], image: AnyImage) -> AnyResult:
    if isinstance(image, Radiograph) and findings.signature is None:
        image = _turned_like(image, drawn)
    check_image(findings, image)
    if isinstance(findings, ScanFindings) and isinstance(image, Volume):
        return _of_scan(findings, drawn, image)
    # The segments lie where the pixels did at the detection, which depends on how the image was opened.
    masks = corrections.on_pixels(drawn, (findings.signature or image).grid)
    if drawn and not masks:
        raise DentalAIError("the result's segments lie outside this image")
    renamed = corrections.correct(findings, drawn, masks)
    suspected = {one.id for one in findings.items if one.mask}
    by_new_id = {renamed.get(old, old): mask for old, mask in masks.items()}
    return Result(findings, image, {new: mask for new, mask in by_new_id.items() if new not in suspected})


def _turned_like(radiograph: Radiograph, drawn: Mapping[str, Drawn]) -> Radiograph:
    """Findings without a signature may be of the file as it is stored, if its orientation was not understood then."""
    if first := next(iter(drawn.values()), None):
        for turned in map(radiograph.turned, TURNS):
            if np.allclose(turned.grid.steps[1:], first.grid.steps[1:]) and turned.grid.region(first.grid.corners):
                return turned
    return radiograph


def _of_scan(findings: ScanFindings, drawn: Mapping[str, Drawn], scan: Volume) -> ScanResult:
    renamed = corrections.correct(findings, drawn) if findings.method == "volume" else {}
    segments, panorama = {renamed.get(old, old): own.probability_map for old, own in drawn.items()}, None
    if findings.panorama_columns if findings.teeth else findings.missing:
        jaws = Box.bounding(np.vstack([tooth.box.corners for tooth in findings.teeth] or [scan.grid.corners]))
        if normalisation := Normalisation.guess(scan.around(jaws, 1.0)):
            panorama = along_arch(scan, normalisation, findings)
    return Result(findings, scan, segments, panorama)
