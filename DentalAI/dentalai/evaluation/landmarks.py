"""Scoring a scan that has no outlines, by single points in its teeth and structures."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.evaluation.bootstrap import Ratio, f1
from dentalai.findings import pulp_id
from dentalai.findings.result import ScanResult
from dentalai.geometry import Array
from dentalai.imaging.segments import surface_points
from dentalai.imaging.tubes import evenly
from dentalai.terminology import CANALS, SINUSES, opposite
from dentalai.volume import Volume

#: Points in LPS, one a row, by the ID of the segment that should hold them. Those of `none` belong in no segment, and
#: those of `not_tooth` in no tooth.
Landmarks = Mapping[str, Array]

_STRUCTURES = ("mandible", "maxilla", *CANALS, *SINUSES)
_NEAR_MM = 0.5
#: The neck of a tooth that was given a number is at most this far from its segment, in a field that may cut it.
_SAME_TOOTH_MM = 2.0


def read_landmarks(path: Path) -> Landmarks:
    """A point for each FDI number; or such tables under `teeth` and `pulp`, and lists of points under other names."""
    try:
        content = json.loads(path.read_bytes())
        content = content if "teeth" in content else {"teeth": content}
        found = {teeth.IDS[teeth.check(int(fdi))]: point for fdi, point in content["teeth"].items()}
        found.update({pulp_id(teeth.IDS[teeth.check(int(fdi))]): at for fdi, at in content.get("pulp", {}).items()})
        found.update({name: content[name] for name in (*_STRUCTURES, "none", "not_tooth") if name in content})
        return {name: np.array(points, float).reshape(-1, 3) for name, points in found.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise DentalAIError(f"{path} must map FDI numbers to [x, y, z] in LPS mm: {error}") from error


def moved(landmarks: Landmarks, matrix: Array) -> Landmarks:
    """By a 4x4 matrix. In a mirror image, each point is the other side's."""
    mirrored = {teeth.IDS[fdi]: teeth.IDS[teeth.mirrored(fdi)] for fdi in teeth.ALL}
    mirrored.update({pulp_id(one): pulp_id(other) for one, other in mirrored.items()})
    is_mirror = np.linalg.det(matrix) < 0
    return {
        mirrored.get(name, opposite(name)) if is_mirror else name: points @ matrix[:3, :3].T + matrix[:3, 3]
        for name, points in landmarks.items()
    }


def of_teeth(landmarks: Landmarks) -> dict[int, Array]:
    return {teeth.NUMBERS[name]: points[0] for name, points in landmarks.items() if name in teeth.NUMBERS}


def against_landmarks(result: ScanResult, landmarks: Landmarks) -> dict[str, Ratio]:
    """A tooth is right if it has the number of a point, and its segment (or its box, if it has none) is there."""
    findings, points, segments = result.findings, of_teeth(landmarks), result.segments
    right = [
        _distances(segments[t.id], points[t.fdi][None])[0] <= _NEAR_MM if segments else t.box.contains(points[t.fdi])
        for t in findings.teeth
        if t.fdi and t.fdi in points
    ]
    ratios = {"fdi_f1": f1(int(np.sum(right)), len(findings.teeth), len(points))}
    if findings.method != "volume":
        return ratios
    groups = {"jaws": _STRUCTURES[:2], "sinuses": SINUSES, "pulps": [pulp_id(own) for own in teeth.NUMBERS]}
    for title, names in {**{canal: [canal] for canal in CANALS}, **groups}.items():
        near = [
            d <= _NEAR_MM
            for name in names
            if name in landmarks
            for d in _distances(segments.get(name), landmarks[name])
        ]
        ratios.update({f"{title}_points_found": (int(np.sum(near)), len(near))} if near else {})
    for canal in (canal for canal in findings.canals if canal.id in landmarks):
        offsets = KDTree(evenly(np.array(canal.points), 0.1)).query(landmarks[canal.id])[0]
        ratios[f"{canal.id}_centre_line_mm"] = (float(offsets.sum()), len(offsets))
    for name, ids in (("none", list(segments)), ("not_tooth", [tooth.id for tooth in findings.teeth])):
        if name in landmarks:
            inside = np.any([segments[own].at(landmarks[name]) > 0.5 for own in ids], axis=0)
            ratios[f"{name}_points_outlined"] = (int(inside.sum()), len(landmarks[name]))
    return ratios


def in_small_field(result: ScanResult, landmarks: Landmarks) -> dict[str, Ratio]:
    """How safe the chart of a part of the scan is.

    A whole tooth has 12 mm above and below its neck in view, and 5 mm beside it.
    """
    findings, points, grid = result.findings, of_teeth(landmarks), result.image.grid
    sure = [tooth for tooth in findings.teeth if tooth.fdi and not tooth.review]

    def is_right(tooth_id: str, fdi: int) -> bool:
        """The neck may be out of view. It is then the nearest one to the tooth, seen from above."""
        if fdi not in points or tooth_id not in result.segments:
            return False
        segment = result.segments[tooth_id]
        if _distances(segment, points[fdi][None])[0] <= _SAME_TOOTH_MM:
            return True
        middle = segment.grid.points(np.argwhere(segment.array > 0.5).mean(0))
        return fdi == min(points, key=lambda other: float(np.linalg.norm((points[other] - middle) * (1, 1, 0.5))))

    right = {tooth.fdi for tooth in sure if is_right(tooth.id, tooth.fdi or 0)}
    reach = np.array([(5, 5, 12), (-5, -5, -12)])
    whole = {fdi for fdi, point in points.items() if all(grid.holds(point + corner) for corner in reach)}
    return {
        "fields_with_a_false_missing_tooth": (int(bool(points.keys() & findings.missing)), 1),
        "fields_with_an_unflagged_wrong_number": (int(len(right) < len(sure)), 1),
        "whole_teeth_with_a_sure_number": (len(whole & right), len(whole)),
    }


def _distances(segment: Volume | None, points: Array) -> Array:
    if segment is None:
        return np.full(len(points), np.inf)
    return np.where(segment.at(points) > 0.5, 0, KDTree(surface_points(segment)).query(points)[0])
