"""A random mandible around a set of teeth, from a real one or from none."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from dentalai import teeth
from dentalai.geometry import Array, Grid
from dentalai.imaging.tubes import tube_depth
from dentalai.phantom.alveolus import add_process, random_alveolus
from dentalai.phantom.arches import FRONT_MM, mean_sites
from dentalai.phantom.canals import SimulatedCanal, random_canal
from dentalai.phantom.dentition import Dentition
from dentalai.phantom.fields import REACH_MM, Solid, placed, smooth_noise
from dentalai.volume import Volume

_GRID = Grid.around((0, 17, -2), (88, 106, 116), 1.2)
_MEAN_ROOTS = np.array([mean_sites()[fdi].at(16) for fdi in teeth.ARCH["lower"]])


@dataclass(frozen=True, eq=False)
class Mandible:
    depth: Volume
    #: By the IDs of their concepts.
    canals: dict[str, SimulatedCanal]


def random_mandible(rng: np.random.Generator, dentition: Dentition, real: Volume | None) -> Mandible:
    """`real` is a depth that fits the average teeth. The jaw is made with the mouth closed, and then opened."""
    closed, bone = dentition.with_lower_jaw_at(np.eye(4)), Solid(_GRID)
    fit = _following(rng, closed)
    if real:
        fit[:3, 0] *= rng.choice([-1, 1])
        bone.depth = placed(real, _GRID.transformed(np.linalg.inv(fit)))
        # Outlines from medical CT are too thick. Where the bone is thin already, it must not get holes.
        spare = (ndimage.maximum_filter(bone.depth, (1, 1, 7)) - 1.8).clip(-0.5)
        bone.depth -= np.minimum(spare, np.float32(rng.uniform(0.3, 2.3)))
    else:
        _generated(rng, bone, fit)
    add_process(rng, bone, random_alveolus(rng, _GRID, closed, "lower"), closed, "lower")
    bone.depth = ndimage.gaussian_filter(bone.depth, 0.55) + 0.15 + 0.22 * smooth_noise(rng, _GRID, 6)
    canals = {f"canal_{side}": random_canal(rng, bone, closed, side) for side in ("right", "left")}
    chin = (closed.sites[31].at(rng.uniform(22, 28)) + closed.sites[41].at(25)) / 2
    lingual_canal = tube_depth(_GRID, chin + np.array([(0, 12, 3), (0, -1, -1)]), rng.uniform(0.3, 0.9))
    depth = _without_seams(bone.depth)
    depth = np.where(lingual_canal > -1.5, np.minimum(depth, -2 * lingual_canal + 0.5), depth)
    pose = dentition.lower_pose
    return Mandible(Volume(depth, _GRID.transformed(pose)), {name: one.moved(pose) for name, one in canals.items()})


def _following(rng: np.random.Generator, dentition: Dentition) -> Array:
    """The 4x4 matrix that takes a mandible from the average teeth to these."""
    roots = np.array([dentition.sites[fdi].at(16) for fdi in teeth.ARCH["lower"]])
    width = 0.5 * (roots[:, 0].std() / _MEAN_ROOTS[:, 0].std() + dentition.scale)
    matrix = np.diag([*(np.array([width, dentition.scale, dentition.scale]) * rng.normal(1, (0.02, 0.03, 0.05))), 1])
    matrix[1, 2] = rng.normal(0, 0.06)  # the chin juts or recedes
    matrix[:2, 3] = (roots - _MEAN_ROOTS @ matrix[:3, :3].T)[2:14].mean(0)[:2] + rng.normal(0, (0.3, 0.8))
    return matrix


def _generated(rng: np.random.Generator, bone: Solid, fit: Array) -> None:
    height, thickness, flare = rng.uniform(26, 33), rng.uniform(4.6, 6.6), rng.normal(0, 2)
    chin, ramus = FRONT_MM + rng.normal(9, 2.5), rng.uniform(2.6, 4.2)
    base = [(0, chin, -height), (13, chin + 5, -height), (23, chin + 18, 2 - height), (33, 21, 7 - height)]
    angle, condyle, coronoid = (43 + flare, 47, 15 - height), (49 + flare, 61, 32), (45 + flare, 35, 28)
    for side in (-1, 1):
        for path, radii in (
            ([*base, angle], [(6, thickness + 0.8, 8.5)] + [(thickness, thickness + 1, 8.5)] * 3 + [(ramus, 9, 8)]),
            (
                [(25, 4, -19), (33, 21, -13), (39 + flare / 2, 31, -2), coronoid],
                [(5, 7, 7), (6.5, 8, 8), (ramus + 2, 7, 8), (1.8, 4, 6)],
            ),
            ([(36, 30, -14), (43 + flare, 44, 2), (46 + flare, 48, 15)], [(thickness, 11, 10)] + [(ramus, 11, 9)] * 2),
            ([angle, (46 + flare, 55, 8), condyle], [(ramus, 8, 8), (ramus, 7, 8), (8, 4.5, 5)]),
        ):
            bone.sweep(np.array(path) * (side, 1, 1) @ fit[:3, :3].T + fit[:3, 3], radii)
    bone.depth = ndimage.gaussian_filter(bone.depth, 1.0) + 0.3


def _without_seams(depth: Array) -> Array:
    """Where shapes were joined, the depth is too small far inside, and the cortex would follow the seam."""
    sigma_mm = 2.0
    inside = ndimage.gaussian_filter((depth > 0).astype(np.float32), sigma_mm / _GRID.spacing[0], truncate=3)
    deep = depth > 0.5
    blend = ((depth[deep] - 0.5) / 0.8).clip(0, 1)
    depth[deep] += blend * (sigma_mm * special.ndtri(inside[deep].clip(0.01, 0.998)) + 0.3 - depth[deep]).clip(0)
    return np.asarray(depth.clip(-REACH_MM))
