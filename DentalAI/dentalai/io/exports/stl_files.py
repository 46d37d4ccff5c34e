"""A surface for each segment of a scan, and one for each jaw with its teeth."""

import re
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.measure import marching_cubes

from dentalai import teeth
from dentalai.findings.result import AnyResult
from dentalai.geometry import Box, Grid
from dentalai.io.exports import Exports
from dentalai.system.memory import release_freed_memory
from dentalai.terminology import JAW_BONES
from dentalai.volume import Volume

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
# Slicer reads the coordinate system from these words.
_HEADER = b"DentalAI surface in millimetres. SPACE=LPS".ljust(80)
_MARGIN = 2
_PRINT_VOXEL_MM = 0.4
#: A jaw has a million facets, whose normals would take hundreds of megabytes to work out together.
_FACETS_AT_ONCE = 50_000


def write(folder: Path, result: AnyResult, _: Exports) -> None:
    (folder / "stl").mkdir()
    findings = result.findings
    for segment_id, probability_map in result.segments.items():
        name = (
            f"{findings.notation}_{findings.name(segment_id).lstrip('#')}"
            if segment_id in teeth.NUMBERS
            else segment_id
        )
        _write(folder / "stl" / f"{re.sub(r'[^A-Za-z0-9]', '_', name)}.stl", probability_map)
    for jaw, concept in JAW_BONES.items():
        if concept in result.segments:
            release_freed_memory()
            solid = _with_teeth(result, jaw, concept)
            release_freed_memory()
            _write(folder / "stl" / f"{concept}_with_teeth.stl", solid)
            del solid  # before the other jaw's is made


def _write(path: Path, probability_map: Volume) -> None:
    facets = _facets(probability_map)
    with path.open("wb") as file:
        file.write(_HEADER + len(facets).to_bytes(4, "little"))
        file.write(facets.view(np.uint8).data)


def _with_teeth(result: AnyResult, jaw: teeth.Jaw, concept: str) -> Volume:
    """One solid piece: the ligament's space is closed, cavities are filled, and what is loose is left out."""
    findings = result.findings
    ids = [tooth.id for tooth in findings.teeth if tooth.jaw == jaw]
    ids += [
        one.id
        for one in findings.restorations
        if one.definition.layer == "teeth" and any(teeth.jaw_of(fdi) == jaw for fdi in one.teeth)
    ]
    parts = [result.segments[own] for own in (concept, *ids) if own in result.segments]
    grid = Grid.covering(Box.bounding(np.vstack([part.grid.corners for part in parts]), margin_mm=1.5), _PRINT_VOXEL_MM)
    levels = _joined(parts, grid)
    solid = ~_largest(~_largest(levels > 127))
    levels[~solid & (levels > 127)] = 0
    return Volume(np.where(solid, levels.clip(140), levels.clip(None, 115)) / np.float32(255), grid)


def _joined(parts: list[Volume], grid: Grid) -> np.ndarray:
    """From 0 to 255, which takes a quarter of the memory. The first part is the bone."""
    bone, crowns = np.zeros((2, *grid.shape), np.uint8)
    for part, into in zip(parts, [bone, *[crowns] * len(parts)], strict=False):
        if region := grid.region(part.grid.corners):
            own = part.resample(grid.crop(region)).array
            np.maximum(into[region], np.multiply(own, 255, out=own).astype(np.uint8), out=into[region])
    # Where bone and root lie close, their maps add up to close the space between them.
    near = np.minimum(*(ndimage.maximum_filter(own, 3) for own in (bone, crowns)))
    return np.asarray(np.maximum(bone + np.minimum(crowns, 255 - bone), near))


def _largest(mask: np.ndarray) -> np.ndarray:
    pieces, count = ndimage.label(mask)
    sizes = sum(np.bincount(plane.ravel(), minlength=count + 2) for plane in pieces)
    return np.asarray(pieces == 1 + np.argmax(np.asarray(sizes)[1:]))


def _facets(probability_map: Volume) -> np.ndarray:
    """A closed surface whose normals point outward."""
    field = probability_map.array
    has_steps = not any(((plane > 0) & (plane < 1)).any() for plane in field)  # as a segment has that was edited
    is_open = any(field.take(end, axis).max() > 0.5 for axis in range(3) for end in (0, -1))
    margin = _MARGIN if has_steps or is_open or min(field.shape) < 2 else 0
    field = np.pad(field, margin) if margin else field
    if has_steps:
        field = np.maximum(ndimage.gaussian_filter(field, 0.7), 0.51 * field)
    if field.max() <= 0.5:
        return np.zeros(0, _FACET)
    indices, faces, *_ = marching_cubes(field, 0.5, allow_degenerate=False)
    del field
    vertices = probability_map.grid.points(indices - margin).astype(np.float32)
    if np.linalg.det(probability_map.grid.steps) > 0:  # in the array's own axes, the faces point inward
        faces = faces[:, ::-1]
    facets = np.zeros(len(faces), _FACET)
    for first in range(0, len(faces), _FACETS_AT_ONCE):
        own, corners = facets[first : first + _FACETS_AT_ONCE], vertices[faces[first : first + _FACETS_AT_ONCE]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        own["normal"], own["corners"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12), corners
    return facets
