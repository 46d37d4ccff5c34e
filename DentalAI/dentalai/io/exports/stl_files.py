"""A surface for each segment of a scan."""

import re
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.measure import marching_cubes

from dentalai import teeth
from dentalai.findings.result import AnyResult
from dentalai.io.exports import Exports
from dentalai.volume import Volume

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
# Slicer reads the coordinate system from these words.
_HEADER = b"DentalAI surface in millimetres. SPACE=LPS".ljust(80)
_MARGIN = 2


def write(folder: Path, result: AnyResult, _: Exports) -> None:
    (folder / "stl").mkdir()
    findings = result.findings
    for segment_id, probability_map in result.segments.items():
        name = (
            f"{findings.notation}_{findings.name(segment_id).lstrip('#')}"
            if segment_id in teeth.NUMBERS
            else segment_id
        )
        facets = _facets(probability_map)
        path = folder / "stl" / f"{re.sub(r'[^A-Za-z0-9]', '_', name)}.stl"
        path.write_bytes(_HEADER + len(facets).to_bytes(4, "little") + facets.tobytes())


def _facets(probability_map: Volume) -> np.ndarray:
    """A closed surface whose normals point outward."""
    field = np.pad(probability_map.array, _MARGIN)
    if not field[field > 0].min(initial=1) < 1:  # a segment that was edited has steps
        field = np.maximum(ndimage.gaussian_filter(field, 0.7), 0.51 * field)
    if field.max() <= 0.5:
        return np.zeros(0, _FACET)
    indices, faces, *_ = marching_cubes(field, 0.5, allow_degenerate=False)
    corners = probability_map.grid.points(indices - _MARGIN)[faces]
    if np.linalg.det(corners - corners.mean((0, 1))).sum() < 0:
        corners = corners[:, ::-1]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets = np.zeros(len(corners), _FACET)
    facets["normal"], facets["corners"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12), corners
    return facets
