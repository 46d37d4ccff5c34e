"""Reading a result's folder again, with what was changed in its segments since."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dentalai.cbct.analysis import Result
from dentalai.cbct.curved_mpr import CurvedMPR
from dentalai.cbct.intensity import Normalisation
from dentalai.corrections import segments as corrections
from dentalai.errors import DentalAIError
from dentalai.findings import Findings
from dentalai.geometry import Box, Grid
from dentalai.imaging.segments import Drawn, Segment
from dentalai.io import FINDINGS_FILE, SEGMENTS_FILE
from dentalai.io.outcome import AnyImage, Outcome, check_image
from dentalai.io.seg_nrrd import read_segments
from dentalai.radiograph import TURNS, Radiograph
from dentalai.radiograph_findings import RadiographFindings
from dentalai.radiograph_result import RadiographResult
from dentalai.volume import Volume


def read_findings(folder: Path) -> Findings | RadiographFindings:
    try:
        content: dict[str, Any] = json.loads((folder / FINDINGS_FILE).read_bytes())
        return (RadiographFindings if "kind" in content else Findings).from_dict(content)
    except (AttributeError, KeyError, OSError, TypeError, ValueError) as error:
        raise DentalAIError(f"{folder} holds no usable {FINDINGS_FILE}") from error


def read_outcome(folder: Path, image: AnyImage) -> Outcome:
    findings = read_findings(folder)
    has_segments = not isinstance(findings, Findings) or findings.method == "volume"
    return corrected(findings, read_segments(folder / SEGMENTS_FILE) if has_segments else {}, image)


def corrected(findings: Findings | RadiographFindings, drawn: Mapping[str, Drawn], image: AnyImage) -> Outcome:
    if isinstance(image, Radiograph) and findings.signature is None:
        image = _turned_like(image, drawn)
    check_image(findings, image)
    if isinstance(findings, RadiographFindings):
        # The segments lie where the pixels did at the detection, which depends on how the image was opened.
        return Outcome(_of_radiograph(findings, drawn, (findings.signature or image).grid), image)
    assert isinstance(image, Volume)
    return Outcome(_of_scan(findings, drawn, image), image)


def _turned_like(radiograph: Radiograph, drawn: Mapping[str, Drawn]) -> Radiograph:
    """Findings without a signature may be of the file as it is stored, if its orientation was not understood then."""
    if first := next(iter(drawn.values()), None):
        for turned in map(radiograph.turned, TURNS):
            if np.allclose(turned.grid.steps[1:], first.grid.steps[1:]) and turned.grid.region(first.grid.corners):
                return turned
    return radiograph


def _of_scan(findings: Findings, drawn: Mapping[str, Drawn], scan: Volume) -> Result:
    renamed = corrections.correct_scan(findings, drawn) if findings.method == "volume" else {}
    numbers = {tooth.id: tooth.fdi for tooth in findings.teeth}
    by_new_id = {renamed.get(old, old): own for old, own in drawn.items()}
    segments, panorama = [Segment(new, numbers.get(new), own.membership) for new, own in by_new_id.items()], None
    if findings.panorama_columns and findings.teeth:
        jaws = Box.bounding(np.vstack([tooth.box.corners for tooth in findings.teeth]))
        if grey := Normalisation.guess(scan.around(jaws, 1.0)):
            panorama = CurvedMPR.along_arch(scan, grey, findings)
    return Result(findings, segments, panorama)


def _of_radiograph(findings: RadiographFindings, drawn: Mapping[str, Drawn], grid: Grid) -> RadiographResult:
    masks = {segment_id: mask for segment_id, own in drawn.items() if (mask := own.on_pixels(grid)).area}
    if drawn and not masks:
        raise DentalAIError("the result's segments lie outside this image")
    renamed = corrections.correct_radiograph(findings, drawn, masks)
    by_new_id = {renamed.get(old, old): mask for old, mask in masks.items()}
    return RadiographResult(findings, {new: mask for new, mask in by_new_id.items() if not new.startswith("caries")})
