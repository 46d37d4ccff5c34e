"""Whole simulated scans, with the truth about them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai.geometry import Array, Grid, rotation
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.dentition import Dentition, Traits
from dentalai.phantom.head import random_head
from dentalai.phantom.rendering import render
from dentalai.phantom.scanner import expose, field_of_view
from dentalai.volume import Volume

#: The patient of the demo and the self-test: two molars lost, an implant, and a palatally impacted canine.
DEMO_TRAITS = Traits(
    absent=frozenset({18, 28, 36, 46}),
    implants=frozenset({46}),
    metal=False,
    opening_mm=2,
    child=False,
    impacted={23: -6},
)


@dataclass(frozen=True, eq=False)
class Phantom:
    scan: Volume
    #: The FDI number of the natural tooth in each voxel, else 0.
    labels: Volume
    #: The jaws, canals, sinuses and pulp that are in view, by concept. Each is above 0.5 inside.
    structures: dict[str, Volume]
    #: The centre line of each mandibular canal in LPS, from the mandibular foramen to the mental foramen.
    canal_paths: dict[str, Array]
    dentition: Dentition
    #: The 4x4 matrix from head space to the scan's LPS.
    pose: Array

    @property
    def numbers(self) -> list[int]:
        """The teeth in view."""
        return (np.flatnonzero(np.bincount(self.labels.array.ravel())[1:]) + 1).tolist()


def simulate(
    seed: int,
    traits: Traits | None = None,
    *,
    anatomy: Anatomy | None = None,
    voxel_mm: float = 0.4,
    field_mm: tuple[float, float] = (96, 84),
    center_mm: tuple[float, float, float] = (0, 4, -2),
    tilt_deg: tuple[float, float, float] = (0, 0, 0),
) -> Phantom:
    """Scan a random head. The same `seed` gives the same head, and `traits` fixes what it has, such as an implant.

    The field of view is a cylinder (diameter, height) around `center_mm` in head space. The phantom has the `scan`,
    and its `labels` with an FDI number in each tooth's voxels.

        result = analyse(simulate(7, voxel_mm=0.3).scan)
    """
    rng = np.random.default_rng(seed)
    head = random_head(rng, traits, anatomy)
    axes = rotation(*tilt_deg)
    diameter, height = field_mm
    grid = Grid.around(center_mm, np.round(np.array([height, diameter, diameter]) / voxel_mm), voxel_mm, axes)
    tissues = render(rng, head, grid)
    image = expose(rng, tissues)
    outside = ~field_of_view(grid, grid.center, axes[2], diameter, 2 * height)
    image[outside], tissues.labels[outside] = tissues.air * rng.choice([1, 2.5]), 0
    stored = (image * rng.uniform(500, 1500) + rng.choice([0, 1000])).astype(np.int16)

    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = axes, rng.uniform(-60, 60, 3)
    numbers = np.array([0] + [tooth.number for tooth in head.dentition.teeth], np.uint8)
    placed = grid.transformed(pose)
    structures = {}
    for name, share in tissues.shares.items():
        share[outside] = 0
        for bounds in ndimage.find_objects((share > 0.1).view(np.uint8)):
            structures[name] = Volume(share[bounds].copy(), placed.crop(bounds))
    paths = {name: canal.path @ axes.T + pose[:3, 3] for name, canal in head.mandible.canals.items()}
    labels = Volume(numbers[tissues.labels], placed)
    return Phantom(Volume(stored, placed), labels, structures, paths, head.dentition, pose)


def demo_phantom() -> Phantom:
    return simulate(5, DEMO_TRAITS, field_mm=(88, 76), tilt_deg=(6, 0, 0))
