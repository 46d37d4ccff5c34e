"""Charting jaws that have no teeth to level the head by."""

import numpy as np

from dentalai import teeth
from dentalai.cbct import arch
from dentalai.findings import ScanFindings
from dentalai.geometry import angle_deg
from dentalai.imaging.head_frame import HeadFrame
from dentalai.terminology import CANALS, JAW_BONES
from dentalai.volume import Volume

#: The mandibular and the mental foramen of the right side and then the left, on average, in head coordinates.
_FORAMINA = np.array([(-39.0, 45, 2), (-23, -4, -22), (39, 45, 2), (23, -4, -22)])
_GREATEST_TILT_DEG = 45.0


def frame_from_canals(findings: ScanFindings) -> HeadFrame | None:
    """None unless both canals reach both their foramina, and lie as the header's directions say that they should."""
    canals = {canal.concept: canal for canal in findings.canals if canal.mental_foramen is not None}
    if canals.keys() != {*CANALS} or any(canal.back_end != "mandibular foramen" for canal in canals.values()):
        return None
    found = np.array([canals[concept].points[end] for concept in CANALS for end in (0, -1)])
    left, _, right = np.linalg.svd((_FORAMINA - _FORAMINA.mean(0)).T @ found)
    axes = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    if max(map(angle_deg, axes, np.eye(3))) > _GREATEST_TILT_DEG:
        return None
    return HeadFrame((found - _FORAMINA @ axes)[1::2].mean(0), axes)


def chart_places(findings: ScanFindings, segments: dict[str, Volume]) -> None:
    """A place whose ridge is in view is missing, and any other is outside the scan."""
    findings.undetermined = []
    for fdi, center in sorted(arch.expected_centers({}).items()):
        jaw = segments.get(JAW_BONES[teeth.jaw_of(fdi)])
        column = center + np.outer(np.arange(-4, 18), arch.rootward(teeth.jaw_of(fdi)))
        around = findings.frame.from_head(column[:, None] + np.array([(0, 0, 0), (0, 5, 0), (4, 0, 0), (-4, 0, 0)]))
        in_view = jaw is not None and findings.signature and findings.signature.grid.holds(around[4, 0])
        (findings.missing if in_view and jaw and jaw.at(around).max() > 0.5 else findings.outside_scan).append(fdi)
