"""What CBCT analyses are measured on: unseen phantoms, and a real scan in several guises and small fields."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dentalai import teeth
from dentalai.datasets.cases import ScanCase
from dentalai.evaluation.landmarks import Landmarks, moved, of_teeth
from dentalai.geometry import Box, Grid, rotation
from dentalai.imaging.segments import Drawn
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.dentition import Traits
from dentalai.phantom.scans import simulate
from dentalai.volume import Volume

_SMALL_FIELDS = 12


def phantom_case(seed: int, number: int, anatomy: Anatomy | None) -> ScanCase:
    """An adult with gaps, metal and third molars as chance gives them.

    Every one has a mandible from `anatomy`, if that has any, and every other one has its other parts too.
    """
    anatomy = anatomy or Anatomy()
    rng = np.random.default_rng([seed, number])
    phantom = simulate(
        int(rng.integers(2**62)),
        Traits(child=False),
        anatomy=replace(anatomy, share=1.0) if number % 2 else Anatomy(mandibles=anatomy.mandibles, share=1.0),
        voxel_mm=float(rng.choice([0.3, 0.4, 0.5])),
        field_mm=(rng.uniform(110, 125), rng.uniform(85, 105)),
        center_mm=(0, 12, 0),
        tilt_deg=tuple(rng.normal(0, (7, 3, 4)).tolist()),
    )
    values = np.zeros(256, np.uint8)
    values[phantom.numbers] = np.arange(len(phantom.numbers)) + 1
    labels = Volume(values[phantom.labels.array], phantom.labels.grid)
    structures = [Drawn(name, own.array > 0.5, own.grid) for name, own in phantom.structures.items()]
    structures = [drawn for drawn in structures if drawn.inside.any()]
    return ScanCase(f"phantom-{number + 1}", phantom.scan, labels, list(map(str, phantom.numbers)), structures)


def small_fields(scan: Volume, landmarks: Landmarks, seed: int = 0) -> Iterator[Volume]:
    """Cubes of 4 and 5 cm, each aimed roughly at one of the teeth."""
    rng, necks = np.random.default_rng(seed), np.array(list(of_teeth(landmarks).values()))
    for number, neck in enumerate(rng.permutation(necks)[:_SMALL_FIELDS]):
        cube = Box(neck + rng.uniform(-7, 7, 3), np.eye(3), np.full(3, 50.0 if number % 2 else 40.0))
        if region := scan.grid.region(cube.corners):
            yield Volume(scan.array[region], scan.grid.crop(region))


def perturbed(scan: Volume, points: Landmarks) -> Iterator[tuple[str, Volume, Landmarks]]:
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
        yield f"{name} degrees", turned, moved(points, turn)

    whole = Box.bounding(grid.corners)
    for voxel_mm in (0.4, 0.8):
        yield (
            f"{voxel_mm} mm voxels",
            scan.shrunk(voxel_mm).resample(Grid.covering(whole, voxel_mm), outside=air),
            points,
        )

    mirror = np.diag([-1.0, 1, 1, 1])
    mirrored = Volume(scan.array, grid.transformed(mirror))
    yield "mirrored", mirrored, moved(points, mirror)

    small = scan.shrunk(0.4)
    shares = (small.array - air) / (small.array.max() - air)
    yield "another grey scale", Volume((5000 * shares**0.7 - 1000).astype(np.int16), small.grid), points

    heights = {jaw: [p[2] for fdi, p in of_teeth(points).items() if teeth.jaw_of(fdi) == jaw] for jaw in teeth.JAWS}
    if all(heights.values()):
        bite = np.mean([np.median(z) for z in heights.values()])
        for jaw, side in (("upper", 1), ("lower", -1)):
            corners = whole.corners.copy()
            corners[:, 2] = np.where(side * (corners[:, 2] - bite) > 0, corners[:, 2], bite - side)
            own = {teeth.IDS[fdi]: p[None] for fdi, p in of_teeth(points).items() if teeth.jaw_of(fdi) == jaw}
            yield f"{jaw} jaw alone", small.resample(Grid.covering(Box.bounding(corners), 0.4), outside=air), own

    head = Grid.around(grid.center + np.array([5, 40, 45]), (440, 460, 460), 0.5)
    yield "padded to 23 cm", small.resample(head, outside=air), points
