"""A random mid-face: the maxilla and the bones beside it, the maxillary sinuses, and the air of the nose."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import ndimage

from dentalai.geometry import Array, Grid, rotation
from dentalai.imaging.tubes import tube_depth
from dentalai.phantom.alveolus import add_process, random_alveolus
from dentalai.phantom.arches import FRONT_MM
from dentalai.phantom.dentition import Dentition
from dentalai.phantom.fields import (
    REACH_MM,
    Solid,
    axis_coordinates,
    ellipsoid,
    joined,
    placed,
    rounded,
    smooth_noise,
)
from dentalai.volume import Volume

GRID = Grid.around((0, 12, 35), (66, 96, 108), 1.1)
_X, _Y, _Z = axis_coordinates(GRID)
_SIDES = (np.array([-1.0, 1, 1]), np.array([1.0, 1, 1]))


@dataclass(frozen=True, eq=False)
class Midface:
    """Depths in head space."""

    bone: Volume
    #: Of both sinuses' bony cavities. They are cut out of the bone, and get their thin walls, when a head is rendered.
    sinuses: Volume
    air: Volume


def random_midface(rng: np.random.Generator, dentition: Dentition, real: Midface | None, stretch: Array) -> Midface:
    bone, air = Solid(GRID), Solid(GRID)
    if real:
        pose = np.eye(4)
        pose[:3, :3] = (
            rotation(*rng.normal(0, (3, 1, 1.5))) * stretch * rng.normal(1, 0.04, 3) * (rng.choice([-1, 1]), 1, 1)
        )
        pose[:3, 3] = (0, 5, 21) - pose[:3, :3] @ (0, 5, 21) + rng.normal(0, (0.5, 1.5, 1.5))
        seen_from = GRID.transformed(np.linalg.inv(pose))
        bone.depth, sinuses, air.depth = (placed(own, seen_from) for own in (real.bone, real.sinuses, real.air))
        bone.depth -= np.float32(rng.uniform(0.1, 0.75))
        air.depth += np.float32(rng.uniform(-0.5, 0.3))
    else:
        sinuses = np.maximum(*(_pyramid(rng, side, stretch) for side in (-1, 1)))
        _generated_bones(rng, bone, air, stretch)
    _cheekbones(rng, bone, stretch)
    alveolus = random_alveolus(rng, GRID, dentition, "upper")
    bone.depth = np.maximum(bone.depth, sinuses + np.float32(rng.uniform(-2.5, 0.3)))
    add_process(rng, bone, alveolus, dentition, "upper")
    bone.depth = ndimage.gaussian_filter(bone.depth, 0.45) + 0.1 + 0.2 * smooth_noise(rng, GRID, 5)
    _sphenoid_sinuses(rng, bone, air, stretch, whole=not real)

    sinuses = _varied(rng, sinuses, alveolus.crest_mm)
    incisive = [(dentition.sites[11].at(along, 0, -7) + dentition.sites[21].at(along, 0, -7)) / 2 for along in (10, 27)]
    channels = np.maximum(tube_depth(GRID, np.array(incisive), rng.uniform(1.1, 2.6)), air.depth + np.float32(0.5))
    bone.depth = np.where(channels > -2, np.minimum(bone.depth, -channels), bone.depth)
    air.depth = np.maximum(np.minimum(air.depth, -sinuses - 1), _air_in(rng, sinuses))
    return Midface(*(Volume(own.astype(np.float32), GRID) for own in (bone.depth, sinuses, air.depth)))


def _pyramid(rng: np.random.Generator, side: int, stretch: Array) -> Array:
    """A sinus, with its base on the nose and its tip in the cheekbone."""
    x, y, z = side * _X / np.float32(stretch[0]), _Y / np.float32(stretch[1]), _Z / np.float32(stretch[2])
    a = rng.normal(-0.9, 1.7, 7).tolist()
    walls = [
        x - 14 - 0.3 * a[0] - 0.08 * (z - 35),
        0.83 * (x - 19) + 0.55 * (z - 17) + 0.5 * a[1],
        0.9 * (y + 10 - 0.33 * (x - 15) - 0.2 * np.abs(z - 38)) + a[2],
        -0.73 * (x - 25) - 0.68 * (y - 29) + a[3],
        -0.75 * (x - 30) + 0.66 * (z - 17) + a[4],
        0.95 * (51 - 0.3 * (x - 15) + 0.15 * (y - 5) - z) + a[5],
        0.95 * (z - 16 - 0.012 * (y - 10) ** 2) + a[6],
        30 - y,
    ]
    return np.asarray(reduce(lambda one, other: rounded(one, other, 5), walls).clip(-2 * REACH_MM))


def _generated_bones(rng: np.random.Generator, bone: Solid, air: Solid, stretch: Array) -> None:
    def near(*point: float) -> Array:
        return np.asarray((point + rng.normal(0, 1.0, 3)) * stretch)

    floor = rng.uniform(19.5, 23.5) * stretch[2]
    bone.add((0, 5, floor - 1), (22, 27, rng.uniform(2.2, 4)))  # the palate
    bone.add((0, FRONT_MM + 14, floor - 3), (16, rng.uniform(7, 10), 6))
    bone.sweep([near(0, -14, 22), near(0, -22, 23)], 1.4)  # the nasal spine
    bone.add(near(0, 44, 50), (16, 14, 10))
    for side in _SIDES:
        bone.sweep(np.array([near(14, -11, 22), near(13.5, -13, 42), near(5, -17, 64)]) * side, (2.6, 4.5, 5))
        bone.sweep(np.array([near(19, 30, 15), near(17, 33, 46)]) * side, (3, 2.6, 5))
        for plate, reach in ((near(15, 37, 30), 5), (near(23, 38, 29), 7)):  # the pterygoid plates
            turn = rotation(0, 0, -side[0] * rng.uniform(0, 6) * reach).T
            bone.add(plate * side, (rng.uniform(0.8, 1.3), reach, 15), turn)
    x, y, z = _X / np.float32(stretch[0]), _Y / np.float32(stretch[1]), _Z / np.float32(stretch[2])
    width = np.interp(z, (20, 26, 36, 46, 52, 68), (8, 13, 14.5, 13, 6, 4)) * np.interp(y, (-38, -14, 0), (0.7, 0.8, 1))
    cavity = rounded(width.astype(np.float32) - np.abs(x), np.minimum(_Z - floor, 66 - z - 0.9 * (-8 - y).clip(0)), 4)
    cavity = np.minimum(cavity, np.minimum(36 - y, 0.7 * (74 - y - z.clip(38))))
    bone.depth = np.minimum(np.maximum(bone.depth, np.minimum(cavity + 1, np.minimum(y + 12, 31 - y))), -cavity)
    septum = np.abs(_X - rng.uniform(0, 1.6) * smooth_noise(rng, GRID, (22, 22, 500)))
    bone.depth = np.maximum(bone.depth, np.minimum(np.minimum(0.6 - septum, cavity + 2), np.minimum(y + 4, 30 - y)))
    air.depth = np.minimum(cavity - rng.uniform(0.7, 1.8), septum - rng.uniform(1.3, 3)).clip(-REACH_MM)
    for side in _SIDES:  # the turbinates
        swelling = rng.uniform(0, 2.2)
        air.carve(near(8, 9, floor + 8) * side, (3.4 + swelling, 23, 5 + swelling))
        air.carve(near(7.5, 13, floor + 21) * side, (2.6 + swelling, 18, 6))
    air.add(near(0, 42, 27), (rng.uniform(9, 14), rng.uniform(8, 12), 12))
    ethmoid = np.minimum(np.minimum(4.5 - np.abs(np.abs(x) - 10), 19 - np.abs(y - 14)), 7 - np.abs(z - 58))
    bone.depth = np.maximum(bone.depth, ethmoid + 0.6)
    air.depth = np.maximum(air.depth, np.minimum(ethmoid - 0.5, 3 * np.abs(smooth_noise(rng, GRID, 5)) - 0.9))


def _cheekbones(rng: np.random.Generator, bone: Solid, stretch: Array) -> None:
    for side in _SIDES:
        buttress, body, rim = (rng.normal(at, 1.2) * stretch * side for at in ((28, 3, 22), (44, 2, 37), (48, 4, 62)))
        own = Solid(GRID)
        own.sweep([buttress, body, rim], np.array([(2.5, 4, 4), rng.uniform((5, 4, 7), (8, 6.5, 10)), (3.5, 4.5, 5)]))
        own.sweep([body + np.array([0, -2, 5]), np.array([16, -11, 47]) * stretch * side], (4, 2.4, 3))  # below the eye
        own.sweep([body, np.array([54, 13, 39]) * stretch * side], (2.8, 5, 6))
        np.maximum(bone.depth, own.depth, out=bone.depth)


def _sphenoid_sinuses(rng: np.random.Generator, bone: Solid, air: Solid, stretch: Array, *, whole: bool) -> None:
    """Air in bone that is no maxillary sinus. A recess may reach down into the pterygoid process, just behind one."""
    for side in _SIDES:
        cells = [(rng.normal((8, 45, 52), 1.5), rng.uniform((5, 8, 6), (8, 12, 10)))] if whole else []
        if rng.random() < 0.35:
            cells.append((rng.normal((19, 41, 44), 1.5), rng.uniform((5, 4, 4), (10, 6.5, 8))))
        for center, radii in cells:
            bone.add(center * stretch * side, radii + 1.5)
            air.add(center * stretch * side, radii)


def _varied(rng: np.random.Generator, sinuses: Array, crest_mm: dict[int, float]) -> Array:
    """Small or large, with recesses between the roots and ridges on the floor. It never breaks through the crest."""
    size = rng.normal(0.2, 0.7) if rng.random() < 0.85 else rng.uniform(-4.5, -1.5)
    floor = rng.uniform(10, 23)
    sinuses = sinuses + np.float32(0.7) * smooth_noise(rng, GRID, 11)
    for side, quadrant in zip(_SIDES, (10, 20), strict=True):
        own = sinuses[..., : GRID.shape[2] // 2] if side[0] < 0 else sinuses[..., GRID.shape[2] // 2 :]
        shrunk = min(size + rng.normal(0, 0.6), 1.2)
        own += np.float32(shrunk)
        lowest = max(
            floor + rng.normal(0, 1.5) - 2 * min(shrunk, 0), max(crest_mm[quadrant + n] for n in (5, 6, 7)) + 1
        )
        for y in rng.uniform(-1, 20, 3):
            radii = rng.uniform((4.5, 5, 9), (8, 10, 14)) + min(shrunk, 0) / 2
            center = np.array([rng.normal(23.5, 1.2), y, lowest + radii[2] + rng.uniform(0, 3)]) * side
            region, recess = ellipsoid(GRID, center, radii)
            sinuses[region] = np.where(recess > -2, joined(sinuses[region], recess, 1.5), sinuses[region])
        np.minimum(own, _Z - np.float32(lowest - 0.5), out=own)
        if rng.random() < 0.3:  # a septum
            at = np.array([24, rng.uniform(0, 20), lowest]) * side
            region, ridge = ellipsoid(GRID, at, (14, 1.2, rng.uniform(5, 13)), rotation(0, 0, rng.normal(0, 15)))
            sinuses[region] = np.where(ridge > -2.5, np.minimum(sinuses[region], -ridge), sinuses[region])
    return np.asarray(np.minimum(sinuses, np.abs(_X) - 11))


def _air_in(rng: np.random.Generator, sinuses: Array) -> Array:
    """What a thick lining, a cyst or fluid leaves of each sinus."""
    air, unevenness = Solid(GRID), 1 + 0.45 * smooth_noise(rng, GRID, 10)
    for side in _SIDES:
        state = str(rng.choice(["clear", "lined", "cyst", "fluid", "filled"], p=[0.42, 0.28, 0.12, 0.08, 0.1]))
        lining = {"clear": rng.uniform(0, 0.4), "lined": rng.uniform(1, 6), "filled": rng.uniform(7, 25)}.get(state, 1)
        own = sinuses - np.float32(lining) * unevenness.clip(0.1) * np.interp(_Z, (20, 45), (1, 0.45)).astype(
            np.float32
        )
        if state == "fluid":
            own = np.minimum(own, _Z - np.float32(rng.uniform(25, 40)))
        air.depth = np.where(side[0] * _X > 0, own.clip(-REACH_MM), air.depth)
        if state == "cyst":
            air.carve(rng.normal((25, 8, 23), 3) * side, rng.uniform(6, 14, 3))
    return air.depth
