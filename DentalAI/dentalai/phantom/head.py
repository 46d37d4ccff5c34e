"""Bone, flesh and air around a dentition."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Grid, axes_from, rotation
from dentalai.phantom.dentition import FRONT_MM, Dentition, Site, Traits, random_dentition
from dentalai.phantom.fields import REACH_MM, Solid, smooth_noise
from dentalai.phantom.meshes import Anatomy
from dentalai.volume import Volume

_BONE_GRID = Grid.around((0, 40, 25), (136, 124, 108), 1.4)
_FLESH_GRID = Grid.around((0, 35, 15), (116, 104, 88), 2.0)
_SIDES = (np.array([-1.0, 1, 1]), np.array([1.0, 1, 1]))


@dataclass(frozen=True, eq=False)
class Head:
    dentition: Dentition
    bone: Volume
    flesh: Volume


def random_head(rng: np.random.Generator, traits: Traits | None = None, anatomy: Anatomy | None = None) -> Head:
    anatomy = anatomy or Anatomy()
    dentition = random_dentition(rng, traits or Traits(), anatomy.shape_for)
    bone, flesh = Solid(_BONE_GRID), Solid(_FLESH_GRID)
    stretch = dentition.scale * rng.normal(1, 0.045, 3)
    if anatomy.skulls and rng.random() < anatomy.share:
        _mesh_bones(bone, dentition, anatomy.skulls[rng.integers(len(anatomy.skulls))], stretch)
    else:
        _skull(rng, bone, stretch)
        _mandible(rng, bone, dentition, stretch)
    for jaw in teeth.JAWS:
        _alveolar_process(rng, bone, dentition, jaw)
    _flesh(rng, flesh, dentition)
    bone.depth = ndimage.gaussian_filter(bone.depth, 0.7) + 0.3 * smooth_noise(rng, bone.grid, 5) + 0.25
    _nose_and_sinuses(rng, bone, flesh, stretch)
    _canals(rng, bone, dentition)
    _positioning_aids(rng, bone, flesh, dentition)
    flesh.depth += 0.6 * smooth_noise(rng, flesh.grid, 8)
    return Head(dentition, Volume(bone.depth, bone.grid), Volume(flesh.depth, flesh.grid))


def _moved(points: Array, pose: Array) -> Array:
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


def _mesh_bones(bone: Solid, dentition: Dentition, skull: tuple[Volume, Volume], stretch: Array) -> None:
    scaling = np.diag([*stretch, 1])
    for part, pose in zip(skull, (scaling, dentition.lower_pose @ scaling), strict=True):
        if region := bone.grid.region(part.grid.transformed(pose).corners):
            grid = bone.grid.crop(region).transformed(np.linalg.inv(pose))
            bone.depth[region] = np.maximum(bone.depth[region], part.resample(grid, outside=-REACH_MM).array)
    for site in dentition.sites.values():  # the mesh's own crest and sockets belong to other teeth
        if teeth.position(site.fdi) < 8:
            bone.carve(site.at(3), (7, 10, site.crown_mm + 1), site.axes)


def _skull(rng: np.random.Generator, bone: Solid, stretch: Array) -> None:
    def near(*point: float) -> Array:
        return np.asarray((point + rng.normal(0, 1.3, 3)) * stretch)

    vault, radii = near(0, 58, 88), np.array([68, 84, 52]) * stretch
    bone.add(vault, radii)
    bone.carve(vault, radii - rng.uniform(3, 7))
    bone.sweep([near(0, 32, 46), near(0, 58, 30)], (11, 8, 6))
    spine = near(0, 68, 12)
    for level in range(5):
        body = spine + np.array([0, -1.0, -17.0]) * level
        bone.add(body + np.array([0, 14, 0]), (rng.uniform(20, 36), 17, 5))
        bone.carve(body + np.array([0, 16, 0]), (12, 9, 14))
        bone.add(body, (rng.uniform(6, 12), rng.uniform(5, 8), 8))
    bone.add((0, 4, rng.uniform(19, 23)), (21, 26, rng.uniform(1.8, 3.5)))
    bone.add((0, FRONT_MM + 12, 19), (15, rng.uniform(7, 11), 6.5))
    for side in _SIDES:
        bone.add(near(22, 7, 35) * side, np.array([17, 21, 20]) * stretch)
        bone.sweep(
            np.array([near(27, 3, 21), near(43, 3, 38), near(47, 4, 62)]) * side, [(5, 5, 5), (8, 7, 9), (4, 5, 5)]
        )
        bone.sweep(np.array([near(47, 7, 40), near(59, 30, 41), near(56, 56, 42)]) * side, (2.6, 6, 4))
        bone.sweep(np.array([near(15, -11, 22), near(13, -14, 42), near(5, -16, 62)]) * side, (3, 5, 5))
        bone.sweep(np.array([near(19, 33, 17), near(18, 35, 44)]) * side, (rng.uniform(1.5, 4), 6, 6))
        bone.sweep(np.array([near(18, 58, 42), near(50, 76, 40), near(52, 80, 20)]) * side, rng.uniform(6, 9))
        bone.sweep(np.array([near(38, 68, 30), near(32, 58, 6)]) * side, (1.8, 1.8, 4))
        bone.sweep(np.array([(0, 24, -48), near(13, 30, -46), near(19, 48, -40)]) * side, (3, 3.5, 3.5))


def _mandible(rng: np.random.Generator, bone: Solid, dentition: Dentition, stretch: Array) -> None:
    height, thickness, flare = rng.uniform(27, 35), rng.uniform(4.8, 7.2), rng.normal(0, 2)
    chin, ramus = FRONT_MM + rng.normal(10, 3), rng.uniform(2.8, 4.6)
    for side in _SIDES:
        base = [(0, chin, -height), (13, chin + 5, -height), (24, chin + 18, 1.5 - height), (33, 20, 6 - height)]
        angle, condyle, coronoid = (43 + flare, 45, 13 - height), (49 + flare, 61, 31), (45 + flare, 35, 28)
        ridge = (38 + flare / 2, 28, -2)
        for path, radii in (
            ([*base, angle], [(6, thickness + 0.8, 8.5)] + [(thickness, thickness + 1, 8.5)] * 3 + [(ramus, 9, 8)]),
            ([(28, 9, -17), (34, 21, -11), ridge, coronoid], [(5, 7, 7), (6.5, 8, 8), (ramus + 1.5, 7, 8), (2, 4, 6)]),
            ([(36, 30, -14), (43 + flare, 42, 2), (46 + flare, 47, 14)], [(thickness, 11, 10)] + [(ramus, 11, 9)] * 2),
            ([angle, (46 + flare, 54, 8), condyle], [(ramus, 8, 8), (ramus, 7, 8), (7, 4.5, 5)]),
        ):
            bone.sweep(_moved(np.array(path) * side * stretch, dentition.lower_pose), radii)


def _alveolar_process(rng: np.random.Generator, bone: Solid, dentition: Dentition, jaw: teeth.Jaw) -> None:
    rooted = {tooth.fdi for tooth in dentition.teeth if tooth.kind != "pontic" and tooth.erupted}
    recession, plate = rng.uniform(0.8, 2.5) + rng.exponential(0.8), rng.uniform(0.2, 1.5)

    def station(site: Site) -> Array:
        """Rows of (centre, half breadth) from the crest to beyond the apex."""
        lost = 0.0 if site.fdi in rooted else rng.uniform(0, 5) * (teeth.position(site.fdi) < 8)
        crest = site.crown_mm + recession + lost + 3.5
        half = site.size[1] / 2 + plate - 0.3 * lost + 0.8 * (teeth.position(site.fdi) > 5)
        inward = -1.2 if teeth.is_anterior(site.fdi) else 0.0
        levels = zip(np.linspace(crest, max(site.size[2] + 1, crest), 4), (0, 0.5, 1, 1.3), strict=True)
        return np.array([[*site.at(along, 0, inward * deep), half + 0.9 * deep] for along, deep in levels])

    sites = [dentition.sites[fdi] for fdi in teeth.ARCH[jaw]]
    for (site, rows), (_, next_rows) in pairwise((site, station(site)) for site in sites):
        for row in (*rows, *(rows + next_rows) / 2, *(next_rows if site is sites[-2] else ())):
            bone.add(row[:3], (site.size[0] / 2 + 2, row[3], 4.6), site.axes)
    for tooth in dentition.teeth:
        if not tooth.erupted and teeth.jaw_of(tooth.fdi) == jaw:
            length = tooth.site.size[2] * min(tooth.span[1], 1)
            bone.add(tooth.site.at(length / 2 + 1), (*(tooth.site.size[:2] / 2 + 2), length / 2 + 2), tooth.site.axes)


def _nose_and_sinuses(rng: np.random.Generator, bone: Solid, flesh: Solid, stretch: Array) -> None:
    floor = rng.uniform(13, 23)
    for side in _SIDES:
        bottom = floor + rng.normal(0, 1.5)
        center = np.array([24, rng.normal(8, 1.5), (bottom + 53) / 2]) * stretch * side
        radii = np.array([rng.uniform(11, 14), rng.uniform(16, 20), (53 - bottom) / 2]) * stretch
        lean = rotation(rng.normal(0, 6), 12 * side[0], rng.normal(0, 8)).T
        lobes = [(center, radii)]
        for y in rng.uniform(-4, 20, 3):  # recesses that dip between the roots
            recess = rng.uniform((5, 6, 8), (8.5, 11, 13))
            lobes.append((np.array([rng.normal(23.5, 2), y, bottom + recess[2] + rng.normal(0, 2)]) * side, recess))
        for at, reach in lobes:
            bone.add(at, reach + rng.uniform(0.5, 1.3), lean)
        lining = 0.0 if rng.random() < 0.6 else rng.uniform(1, 4.5)
        for at, reach in lobes:
            bone.carve(at, reach, lean)
            flesh.carve(at, reach - lining, lean)
        passage = np.array([6.8, 2, rng.uniform(39, 42)]) * stretch * side
        bone.carve(passage, (6, 36, 17))
        flesh.carve(passage, (5, 42, 16))
        for height in (-8, 4):
            flesh.add(passage + np.array([1.5 * side[0], 4, height]), (rng.uniform(2.5, 4), 21, 5))


def _canals(rng: np.random.Generator, bone: Solid, dentition: Dentition) -> None:
    sites = dentition.sites
    for quadrant in (30, 40):
        path = [sites[quadrant + kind].at(rng.uniform(24, 26.5)) for kind in (8, 7, 6, 5)]
        bone.sweep([*path, sites[quadrant + 5].at(23, -3, 8)], rng.uniform(1.1, 1.7), carve=True)
    middle = [(sites[11].at(along, 0, -7) + sites[21].at(along, 0, -7)) / 2 for along in (11, 27)]
    bone.sweep(middle, rng.uniform(1.3, 2.6), carve=True)


def _flesh(rng: np.random.Generator, flesh: Solid, dentition: Dentition) -> None:
    plump, opening = rng.normal(0, 3), dentition.opening_mm
    flesh.add((0, 58, 75), (76, 92, 68))
    flesh.add((0, 36, 10 - opening / 2), (66 + plump, 63 + plump / 2, 72))
    flesh.add((0, 66, -60), (54 + plump, 54 + plump, 90))
    flesh.add((0, 5, -3), (40 + plump, rng.uniform(36, 42), 36))
    flesh.add((0, 5, -27 - opening), (35, rng.uniform(29, 36), 22))
    flesh.add((0, -27, 38), (14, rng.uniform(15, 22), 20))
    throat = np.array([0, rng.uniform(43, 52), 0])
    flesh.carve(throat + np.array([0, 0, -15]), (rng.uniform(8, 16), rng.uniform(4, 8), 58))
    if rng.random() < 0.65:  # between tongue and palate
        flesh.carve(
            (0, rng.normal(4, 3), rng.uniform(2, 8) - opening / 2), (rng.uniform(12, 21), 24, rng.uniform(4, 10))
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
    if rng.random() < 0.4:
        rest = bone if rng.random() < 0.5 else flesh
        rest.add((0, -15, -54 - opening), (35, 24, rng.uniform(2, 4)), axes_from(rng.normal((0, 0, 1), 0.1), (0, 1, 0)))
