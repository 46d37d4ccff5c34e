"""Charting jaws that have no teeth to level the head by."""

from collections.abc import Sequence

import numpy as np

from dentalai import teeth
from dentalai.cbct import anatomy, arch, charting
from dentalai.cbct.intensity import Normalisation
from dentalai.cbct.orientation import head_axes
from dentalai.findings import Canal, ScanFindings
from dentalai.geometry import Array, angle_deg, axes_from
from dentalai.imaging.head_frame import HeadFrame
from dentalai.models.runtime import Models
from dentalai.terminology import CANALS, JAW_BONES, SINUSES
from dentalai.volume import Volume

#: The mandibular and the mental foramen of the right side and then the left, on average, in head coordinates.
_FORAMINA = np.array([(-39.0, 45, 2), (-23, -4, -22), (39, 45, 2), (23, -4, -22)])
_GREATEST_TILT_DEG = 45.0
#: The middles of an adult's sinuses are about 50 mm apart.
_NEAREST_SINUSES_MM = 30.0


def add_anatomy(
    findings: ScanFindings, scan: Volume, normalisation: Normalisation, models: Models
) -> dict[str, Volume]:
    """Add the structures and, if the canals level the head, the places. Returns the probability maps by ID."""
    items, segments = anatomy.outline(scan, normalisation, None, models)
    sinuses = [segments[name].grid.center for name in SINUSES if name in segments]
    if "mandible" in segments and len(sinuses) == 2 and np.linalg.norm(sinuses[1] - sinuses[0]) < _NEAREST_SINUSES_MM:
        findings.warnings.insert(0, charting.TINY_JAWS)
        return {}
    canals = [one for name in CANALS for one in items if isinstance(one, Canal) and one.concept == name]
    frame = _frame_from_foramina(canals)
    if frame is None and segments:
        middle = np.mean([own.grid.center for own in segments.values()], axis=0)
        if head_axes(scan, middle, normalisation, models["cbct-orientation"])[1]:
            findings.warnings += [charting.UNKNOWN_SIDES] if "mandible" in segments else []
            return {}
        frame = _frame_from_chin(canals)
    if frame:
        findings.frame = frame
        _chart_places(findings, segments)
    findings.items += items
    return segments


def _frame_from_foramina(canals: Sequence[Canal]) -> HeadFrame | None:
    """None unless both canals reach both their foramina, and lie as the header's directions say that they should."""
    if sum(one.mental_foramen is not None and one.back_end == "mandibular foramen" for one in canals) < 2:
        return None
    found = np.array([canal.points[end] for canal in canals for end in (0, -1)])
    left, _, right = np.linalg.svd((_FORAMINA - _FORAMINA.mean(0)).T @ found)
    return _placed(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right, found[1::2])


def _frame_from_chin(canals: Sequence[Canal]) -> HeadFrame | None:
    """From the two mental foramina, where the rami are out of view. The header gives the head's pitch."""
    found = np.array([one.points[-1] for one in canals if one.mental_foramen is not None])
    if len(found) < 2:
        return None
    backward = np.cross((0, 0, 1), found[1] - found[0])
    return _placed(axes_from(np.cross(found[1] - found[0], backward), backward), found)


def _placed(axes: Array, mental_foramina: Array) -> HeadFrame | None:
    if max(map(angle_deg, axes, np.eye(3))) > _GREATEST_TILT_DEG:
        return None
    return HeadFrame((mental_foramina - _FORAMINA[1::2] @ axes).mean(0), axes)


def _chart_places(findings: ScanFindings, segments: dict[str, Volume]) -> None:
    """A place whose ridge is in view is missing."""
    findings.undetermined = []
    for fdi, center in sorted(arch.expected_centers({}).items()):
        jaw = segments.get(JAW_BONES[teeth.jaw_of(fdi)])
        column = center + np.outer(np.arange(-4, 18), arch.rootward(teeth.jaw_of(fdi)))
        around = findings.frame.from_head(column[:, None] + np.array([(0, 0, 0), (0, 5, 0), (4, 0, 0), (-4, 0, 0)]))
        if jaw is None or not (findings.signature and findings.signature.grid.holds(around[4, 0])):
            findings.outside_scan.append(fdi)
        else:
            (findings.missing if jaw.at(around).max() > 0.5 else findings.undetermined).append(fdi)
