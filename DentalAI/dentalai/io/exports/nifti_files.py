"""Label maps on the image's own voxels, with a key."""

from pathlib import Path

import numpy as np

from dentalai import teeth
from dentalai.findings.result import AnyResult
from dentalai.geometry import Box, Grid, axes_from
from dentalai.io.csv import write_rows
from dentalai.io.exports import Exports
from dentalai.io.itk_files import write_image
from dentalai.volume import Volume

_FIRST_OTHER = 101


def write(folder: Path, result: AnyResult, _: Exports) -> None:
    """What overlaps the teeth has maps of its own."""
    others = [segment_id for segment_id in result.segments if segment_id not in teeth.NUMBERS]
    numbers = {**teeth.NUMBERS, **{segment_id: value for value, segment_id in enumerate(others, _FIRST_OTHER)}}
    layers = _layers(result)
    names = ["labels", "overlays", *(f"overlays-{number}" for number in range(2, len(layers)))]
    maps = {
        f"{name}.nii.gz": {own: numbers[own] for own in ids} for name, ids in zip(names, layers, strict=False) if ids
    }
    grid, findings = _square(result.image.grid), result.findings
    for name, values in maps.items():
        write_image(Volume(result.painted(grid, values), grid).to_itk(), folder / name)
    rows = [(name, value, own, findings.name(own)) for name, values in maps.items() for own, value in values.items()]
    write_rows(folder / "labels.csv", ["File", "Value (FDI for teeth)", "ID", f"Name ({findings.notation})"], rows)


def _layers(result: AnyResult) -> list[list[str]]:
    if result.is_scan:
        return result.layers
    charted = {tooth.id for tooth in result.findings.teeth} or set(result.segments)
    return [[own for own in result.segments if own in charted], [own for own in result.segments if own not in charted]]


def _square(grid: Grid) -> Grid:
    """NIfTI's readers cannot take the sheared grid of a tilted gantry."""
    directions = grid.steps / grid.spacing[:, None]
    if np.allclose(directions @ directions.T, np.eye(3), atol=1e-3):
        return grid
    axes = axes_from(np.cross(directions[2], directions[1]), directions[1])
    return Grid.covering(Box.bounding(grid.corners, axes), grid.spacing)
