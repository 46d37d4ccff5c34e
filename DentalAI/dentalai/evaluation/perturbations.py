"""What CBCT analyses are measured on: unseen phantoms, and one real scan in several guises."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dentalai import teeth
from dentalai.datasets.cases import ScanCase
from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Box, Grid, rotation
from dentalai.phantom.dentition import Traits
from dentalai.phantom.meshes import Anatomy
from dentalai.phantom.scans import simulate
from dentalai.volume import Volume

Points = Mapping[int, Array]


def phantom_case(seed: int, number: int, anatomy: Anatomy | None) -> ScanCase:
    """An adult with gaps, metal and third molars as chance gives them. Every other one has teeth from `anatomy`."""
    rng = np.random.default_rng([seed, number])
    phantom = simulate(
        int(rng.integers(2**62)),
        Traits(child=False),
        anatomy=replace(anatomy, share=1.0) if anatomy and number % 2 else None,
        voxel_mm=float(rng.choice([0.3, 0.4, 0.5])),
        field_mm=(rng.uniform(95, 110), rng.uniform(80, 100)),
        tilt_deg=tuple(rng.normal(0, (7, 3, 4)).tolist()),
    )
    values = np.zeros(256, np.uint8)
    values[phantom.numbers] = np.arange(len(phantom.numbers)) + 1
    labels = Volume(values[phantom.labels.array], phantom.labels.grid)
    return ScanCase(f"phantom-{number + 1}", phantom.scan, labels, list(map(str, phantom.numbers)))


def read_points(path: Path) -> Points:
    try:
        content = json.loads(path.read_bytes())
        return {teeth.check(int(fdi)): np.array(point, float).reshape(3) for fdi, point in content.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise DentalAIError(f"{path} must map FDI numbers to [x, y, z] in LPS mm: {error}") from error


def perturbed(scan: Volume, points: Points) -> Iterator[tuple[str, Volume, Points]]:
    """The scan as it is, and as other scanners, postures and fields of view would have given it."""
    grid, air = scan.grid, float(scan.array.min())
    yield "as it is", scan, points

    for name, angles in (
        ("pitched 15", (15, 0, 0)),
        ("pitched -20", (-20, 0, 0)),
        ("rolled 20", (0, 20, 0)),
        ("turned 20", (0, 0, 20)),
    ):
        turn = np.eye(4)
        turn[:3, :3] = rotation(*angles)
        turn[:3, 3] = grid.center - turn[:3, :3] @ grid.center
        upright = Grid.covering(Box.bounding(grid.transformed(turn).corners), 0.3)
        turned = Volume(scan.array, grid.transformed(turn)).resample(upright, outside=air)
        yield f"{name} degrees", turned, {fdi: turn[:3, :3] @ p + turn[:3, 3] for fdi, p in points.items()}

    whole = Box.bounding(grid.corners)
    yield "0.8 mm voxels", scan.shrunk(0.8).resample(Grid.covering(whole, 0.8), outside=air), points

    mirror = np.diag([-1.0, 1, 1, 1])
    mirrored = Volume(scan.array, grid.transformed(mirror))
    yield "mirrored", mirrored, {teeth.mirrored(fdi): mirror[:3, :3] @ p for fdi, p in points.items()}

    small = scan.shrunk(0.4)
    shares = (small.array - air) / (small.array.max() - air)
    yield "another grey scale", Volume((5000 * shares**0.7 - 1000).astype(np.int16), small.grid), points

    heights = {jaw: [p[2] for fdi, p in points.items() if teeth.jaw_of(fdi) == jaw] for jaw in teeth.JAWS}
    if all(heights.values()):
        bite = np.mean([np.median(z) for z in heights.values()])
        for jaw, side in (("upper", 1), ("lower", -1)):
            corners = whole.corners.copy()
            corners[:, 2] = np.where(side * (corners[:, 2] - bite) > 0, corners[:, 2], bite - side)
            own = {fdi: p for fdi, p in points.items() if teeth.jaw_of(fdi) == jaw}
            yield f"{jaw} jaw alone", small.resample(Grid.covering(Box.bounding(corners), 0.4), outside=air), own

    head = Grid.around(grid.center + np.array([5, 40, 45]), (440, 460, 460), 0.5)
    yield "padded to 23 cm", small.resample(head, outside=air), points
