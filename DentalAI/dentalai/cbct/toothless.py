"""Charting jaws that have no teeth to level the head by."""

from collections.abc import Sequence

import numpy as np

from dentalai import teeth
from dentalai.cbct import anatomy, arch, charting
from dentalai.cbct.intensity import Normalisation
from dentalai.cbct.orientation import head_axes
from dentalai.findings import Canal, Finding, ScanFindings
from dentalai.geometry import angle_deg
from dentalai.imaging.head_frame import HeadFrame
from dentalai.models.runtime import Models
from dentalai.terminology import CANALS, JAW_BONES
from dentalai.volume import Volume

#: The mandibular and the mental foramen of the right side and then the left, on average, in head coordinates.
_FORAMINA = np.array([(-39.0, 45, 2), (-23, -4, -22), (39, 45, 2), (23, -4, -22)])
_GREATEST_TILT_DEG = 45.0


def add_anatomy(
    findings: ScanFindings, scan: Volume, normalisation: Normalisation, models: Models
) -> dict[str, Volume]:
    """Add the structures and, if the canals level the head, the places. Returns the probability maps by ID."""
    items, segments = anatomy.outline(scan, normalisation, None, models)
    if frame := _frame_from_canals(items):
        findings.frame = frame
        _chart_places(findings, segments)
    elif segments:
        middle = np.mean([own.grid.center for own in segments.values()], axis=0)
        if head_axes(scan, middle, normalisation, models["cbct-orientation"])[1]:
            findings.warnings.append(charting.UNKNOWN_SIDES)
            return {}
    findings.items += items
    return segments


def _frame_from_canals(items: Sequence[Finding]) -> HeadFrame | None:
    """None unless both canals reach both their foramina, and lie as the header's directions say that they should."""
    canals = {one.concept: one for one in items if isinstance(one, Canal) and one.mental_foramen is not None}
    if canals.keys() != {*CANALS} or any(canal.back_end != "mandibular foramen" for canal in canals.values()):
        return None
    found = np.array([canals[concept].points[end] for concept in CANALS for end in (0, -1)])
    left, _, right = np.linalg.svd((_FORAMINA - _FORAMINA.mean(0)).T @ found)
    axes = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    if max(map(angle_deg, axes, np.eye(3))) > _GREATEST_TILT_DEG:
        return None
    return HeadFrame((found - _FORAMINA @ axes)[1::2].mean(0), axes)


def _chart_places(findings: ScanFindings, segments: dict[str, Volume]) -> None:
    """A place whose ridge is in view is missing, and any other is outside the scan."""
    findings.undetermined = []
    for fdi, center in sorted(arch.expected_centers({}).items()):
        jaw = segments.get(JAW_BONES[teeth.jaw_of(fdi)])
        column = center + np.outer(np.arange(-4, 18), arch.rootward(teeth.jaw_of(fdi)))
        around = findings.frame.from_head(column[:, None] + np.array([(0, 0, 0), (0, 5, 0), (4, 0, 0), (-4, 0, 0)]))
        in_view = jaw is not None and findings.signature and findings.signature.grid.holds(around[4, 0])
        (findings.missing if in_view and jaw and jaw.at(around).max() > 0.5 else findings.outside_scan).append(fdi)
