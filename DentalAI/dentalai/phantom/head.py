"""Bone, flesh and air around a dentition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Grid, axes_from, rotation
from dentalai.phantom.anatomy import Anatomy, Surroundings
from dentalai.phantom.arches import FRONT_MM
from dentalai.phantom.dentition import Dentition, Traits, random_dentition
from dentalai.phantom.fields import Solid, axis_coordinates, placed, smooth_noise
from dentalai.phantom.mandible import Mandible, random_mandible
from dentalai.phantom.midface import Midface, random_midface
from dentalai.volume import Volume

_CRANIUM_GRID = Grid.around((0, 60, 62), (86, 110, 100), 1.7)
_NECK_GRID = Grid.around((0, 30, -20), (76, 106, 66), 1.4)
_FLESH_GRID = Grid.around((0, 35, 15), (92, 84, 70), 2.5)
_SIDES = (np.array([-1.0, 1, 1]), np.array([1.0, 1, 1]))


@dataclass(frozen=True, eq=False)
class Head:
    """Each volume is the depth below a surface."""

    dentition: Dentition
    mandible: Mandible
    midface: Midface
    #: The rest of the skull.
    cranium: Volume
    #: What is dense and belongs to neither jaw: the spine, the hyoid, calcified ligaments and a chin rest.
    neck: Volume
    flesh: Volume


def random_head(rng: np.random.Generator, traits: Traits | None = None, anatomy: Anatomy | None = None) -> Head:
    anatomy = anatomy or Anatomy()

    def real[Part](choices: Sequence[Part], share: float) -> Part | None:
        return choices[int(rng.integers(len(choices)))] if choices and rng.random() < share else None

    dentition = random_dentition(rng, traits or Traits(), anatomy.shape_for)
    stretch = dentition.scale * rng.normal(1, 0.04, 3)
    # Real mandibles are many, so they are used more often than the real parts of which there are one or two.
    mandible = random_mandible(rng, dentition, real(anatomy.mandibles, anatomy.share**0.25))
    midface = random_midface(rng, dentition, real(anatomy.midfaces, anatomy.share), stretch)
    cranium, neck, flesh = Solid(_CRANIUM_GRID), Solid(_NECK_GRID), Solid(_FLESH_GRID)
    if surroundings := real(anatomy.surroundings, anatomy.share**0.5):
        _real_surroundings(rng, cranium, neck, surroundings, stretch)
    else:
        _cranium(rng, cranium, stretch)
        _spine(rng, neck, stretch)
    _calcifications(rng, neck)
    _flesh(rng, flesh, dentition)
    _positioning_aids(rng, neck, flesh, dentition)
    flesh.depth += 0.6 * smooth_noise(rng, flesh.grid, 8)
    return Head(dentition, mandible, midface, *(Volume(own.depth, own.grid) for own in (cranium, neck, flesh)))


def _real_surroundings(
    rng: np.random.Generator, cranium: Solid, neck: Solid, real: Surroundings, stretch: Array
) -> None:
    pose = np.diag([*stretch * (rng.choice([-1, 1]), 1, 1), 1])
    x, y, z = axis_coordinates(cranium.grid)
    outside_face = np.maximum(np.maximum(np.abs(x) - 44, y - 46), z - 62)
    outside_face = np.minimum(outside_face, np.maximum(z - 32, y - 68))
    cranium.depth = np.minimum(placed(real.cranium, cranium.grid.transformed(np.linalg.inv(pose))), outside_face)
    pose[:3, :3] = rotation(*rng.normal(0, (6, 2, 3))) @ pose[:3, :3]
    pose[:3, 3] = (0, 68, 20) - pose[:3, :3] @ (0, 68, 20) + rng.normal((0, 0, -4), (1, 3.5, 4))
    neck.depth = placed(real.neck, neck.grid.transformed(np.linalg.inv(pose))) + np.float32(rng.uniform(-0.4, 0.4))


def _cranium(rng: np.random.Generator, bone: Solid, stretch: Array) -> None:
    def near(*point: float) -> Array:
        return np.asarray((point + rng.normal(0, 1.3, 3)) * stretch)

    vault, radii = near(0, 60, 92), np.array([68, 82, 44]) * stretch
    bone.add(vault, radii)
    bone.carve(vault, radii - rng.uniform(3, 7))
    bone.sweep([near(0, 54, 50), near(0, 70, 28)], [(11, 7, 7), (11, 4, 4)])
    for side in _SIDES:
        bone.sweep(np.array([near(52, 10, 39), near(60, 30, 40), near(57, 56, 43)]) * side, (2.4, 6, 3.6))
        bone.sweep(np.array([near(18, 60, 44), near(50, 78, 42), near(52, 82, 22)]) * side, rng.uniform(6, 9))
        bone.sweep(np.array([near(22, 44, 49), near(42, 48, 50), near(54, 60, 45)]) * side, (8, 10, 2.4))
    bone.depth = ndimage.gaussian_filter(bone.depth, 0.6) + 0.3


def _spine(rng: np.random.Generator, bone: Solid, stretch: Array) -> None:
    top, lean = rng.normal((0, 68, 12), (1, 4, 3)) * stretch, rng.normal(-1, 2.5)
    for level in range(5):
        body = top + np.array([0, lean, -17.0]) * level
        bone.add(body + np.array([0, 14, 0]), (rng.uniform(20, 36), 17, 5))
        bone.carve(body + np.array([0, 16, 0]), (12, 9, 14))
        for height in (-3.5, 3.5):
            bone.add(body + np.array([0, 0, height]), (rng.uniform(8, 12), rng.uniform(6, 8), 5))
    hyoid = rng.normal((0, 27, -43), (1, 6, 4))
    for side in _SIDES:
        horn = hyoid + np.array([(0, 0, 0), (11, 4, 1), (20, 24, 7)]) * side
        bone.sweep(horn, [(4, 2.6, 5), (3, 3, 4), (1.8, 2.5, 2.2)])


def _calcifications(rng: np.random.Generator, bone: Solid) -> None:
    """The styloid process, which may go on as a calcified ligament, and stones in the tonsils or glands."""
    for side in _SIDES:
        ligament = np.linspace((38, 68, 29), rng.normal((19, 36, -28), 3), 9) * side
        bone.sweep(ligament[: rng.integers(2, 5)], rng.uniform(1.3, 2.3))
        if rng.random() < 0.25:
            first = rng.integers(4, 7)
            bone.sweep(ligament[first : first + rng.integers(2, 4)], rng.uniform(1.3, 2.5))
        if rng.random() < 0.15:
            bone.add(rng.uniform((10, 15, -30), (22, 48, 0)) * side, rng.uniform(1, 3.5, 3))


def _flesh(rng: np.random.Generator, flesh: Solid, dentition: Dentition) -> None:
    plump, opening = rng.normal(0, 3), dentition.opening_mm
    flesh.add((0, 58, 75), (76, 92, 68))
    flesh.add((0, 36, 10 - opening / 2), (66 + plump, 63 + plump / 2, 72))
    flesh.add((0, 66, -60), (54 + plump, 54 + plump, 90))
    flesh.add((0, 5, -3), (42 + plump, rng.uniform(38, 44), 36))
    flesh.add((0, 8, 38), (60 + plump, 31, 28))
    chin = dentition.sites[31].at(16)[1]
    flesh.add((0, chin + 18, -27 - opening), (37, rng.uniform(31, 38), 26))
    flesh.add((0, -27, 38), (14, rng.uniform(15, 22), 20))
    throat = np.array([0, rng.uniform(43, 52), 0])
    flesh.carve(throat + np.array([0, 0, -15]), (rng.uniform(8, 22), rng.uniform(3, 8), 52))
    if rng.random() < 0.65:  # between tongue and palate
        flesh.carve(
            (0, rng.normal(4, 3), rng.uniform(3, 9) - opening / 2), (rng.uniform(11, 20), 25, rng.uniform(3, 8))
        )
    exposed = rng.choice([0.1, 0.5, 1.0]) + opening / 10
    for site in dentition.sites.values():
        if teeth.position(site.fdi) < 8 and rng.random() < exposed:
            radii = (rng.uniform(5, 8), rng.uniform(4, 9), rng.uniform(4, 7) + opening / 4)
            flesh.carve(site.at(rng.uniform(0, 3) - opening / 4, 0, rng.normal(0, 2)), radii, site.axes)
    if opening > 2 or rng.random() < 0.3:
        flesh.carve((0, FRONT_MM - 8, -opening / 2), (rng.uniform(12, 24), 14, 2 + opening / 2))


def _positioning_aids(rng: np.random.Generator, bone: Solid, flesh: Solid, dentition: Dentition) -> None:
    opening = dentition.opening_mm
    if opening > 3:
        flesh.add((0, FRONT_MM - 9, -opening / 2), (rng.uniform(7, 14), 18, opening / 2))
    if rng.random() < 0.3:  # the rods of a head holder
        for side in _SIDES:
            flesh.add(rng.normal((52, -35, 0), 4) * side, (4, 4, 90))
    if rng.random() < 0.6:  # a chin rest: a plate, which may have a rim and ribs under it
        rest, top = bone if rng.random() < 0.6 else flesh, rng.uniform(-56, -45) - opening
        x, y, z = rest.grid.coordinates((0, rng.normal(-8, 5), top), axes_from(rng.normal((0, 0, 1), 0.1), (0, 1, 0)))
        plan = np.minimum(rng.uniform(25, 40) - np.abs(x), rng.uniform(15, 28) - np.abs(y))
        ribs = np.maximum(2.5 - plan, 1 - np.abs(x % rng.uniform(7, 30) - 3))
        plate = np.maximum(rng.uniform(1, 2.5) - np.abs(z + 2), np.minimum(ribs, rng.uniform(0, 6) - np.abs(z + 6)))
        np.maximum(rest.depth, np.minimum(plan, plate), out=rest.depth)
