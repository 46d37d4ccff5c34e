"""Label maps on the image's own voxels, with a key."""

from pathlib import Path

import numpy as np

from dentalai import teeth
from dentalai.geometry import Box, Grid, axes_from
from dentalai.io.csv import write_rows
from dentalai.io.exports import Exports
from dentalai.io.itk_files import write_image
from dentalai.io.outcome import Outcome
from dentalai.volume import Volume

_FIRST_OTHER = 101


def write(folder: Path, outcome: Outcome, _: Exports) -> None:
    """On a radiograph, what lies on the teeth has a map of its own."""
    others = [segment_id for segment_id in outcome.segments if not teeth.parse(segment_id)]
    maps: dict[str, dict[str, int]] = {}
    for segment_id in outcome.segments:
        on_teeth = not outcome.is_scan and outcome.findings.teeth and not segment_id.startswith(("tooth", "unnumbered"))
        value = teeth.parse(segment_id) or _FIRST_OTHER + others.index(segment_id)
        maps.setdefault("overlays.nii.gz" if on_teeth else "labels.nii.gz", {})[segment_id] = value
    grid, findings = _square(outcome.image.grid), outcome.findings
    for name, values in maps.items():
        write_image(Volume(outcome.painted(grid, values), grid).to_itk(), folder / name)
    rows = [(name, value, own, findings.name(own)) for name, values in maps.items() for own, value in values.items()]
    write_rows(folder / "labels.csv", ["File", "Value (FDI for teeth)", "ID", f"Name ({findings.notation})"], rows)


def _square(grid: Grid) -> Grid:
    """NIfTI's readers cannot take the sheared grid of a tilted gantry."""
    directions = grid.steps / grid.spacing[:, None]
    if np.allclose(directions @ directions.T, np.eye(3), atol=1e-3):
        return grid
    axes = axes_from(np.cross(directions[2], directions[1]), directions[1])
    return Grid.covering(Box.bounding(grid.corners, axes), grid.spacing)
