"""Whether a radiograph's pixel size can be true, and setting it from a line of known length."""

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.findings import RadiographFindings
from dentalai.geometry import Array
from dentalai.terminology import PANORAMIC

# A unit of a panoramic's frame is about 0.28 mm, or a third more at the detector.
_UNIT_RANGE_MM = (0.17, 0.55)
# A sensor's long side is 25 to 55 mm, and an occlusal film's 76.
_FILM_RANGE_MM = (15, 90)
_SHORTEST_LINE_PIXELS = 10
_DROPPED = {
    True: "The stated pixel size does not fit a jaw, so sizes are in pixels.",
    False: "The stated pixel size does not fit a sensor, so areas are in pixels.",
}


def drop_if_impossible(findings: RadiographFindings) -> None:
    """Of the calibration that the file states. The findings must have their frame, or their images."""
    if findings.calibrated and not _is_possible(findings, np.array(findings.spacing)):
        findings.calibrated = False
        findings.warnings.append(_DROPPED[findings.kind == PANORAMIC])


def calibrate(findings: RadiographFindings, ends: Array, length_mm: float) -> None:
    """`ends` are two points in pixels. The pixels keep their shape, and the rules must then run again."""
    if not np.linalg.norm(ends[1] - ends[0]) >= _SHORTEST_LINE_PIXELS:
        raise DentalAIError(f"the line must be at least {_SHORTEST_LINE_PIXELS} pixels long")
    spacing = np.array(findings.spacing) * length_mm / np.linalg.norm((ends[1] - ends[0]) * findings.spacing)
    if not (length_mm > 0 and _is_possible(findings, spacing)):
        raise DentalAIError(f"if that line were {length_mm:g} mm long, the teeth could not be real; check both")
    findings.spacing, findings.calibrated = spacing.round(9).tolist(), True
    findings.warnings = [warning for warning in findings.warnings if warning not in _DROPPED.values()]


def _is_possible(findings: RadiographFindings, spacing: Array) -> bool:
    if findings.kind == PANORAMIC:
        return bool(_UNIT_RANGE_MM[0] < np.sqrt((spacing * findings.frame[1]).prod()) < _UNIT_RANGE_MM[1])
    films = np.array(findings.images)
    return bool(_FILM_RANGE_MM[0] < ((films[:, 2:] - films[:, :2]) * spacing).max() < _FILM_RANGE_MM[1])
