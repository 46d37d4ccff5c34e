"""A random mandibular canal, laid inside whatever mandible there is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from dentalai.geometry import Array, Box, Grid, unit
from dentalai.imaging.tubes import smoothed, tube_depth
from dentalai.phantom.dentition import Dentition
from dentalai.phantom.fields import Solid, axis_coordinates, cover, smooth_noise
from dentalai.volume import Volume

_VOXEL_MM = 0.6
_POINTS = 36


@dataclass(frozen=True, eq=False)
class SimulatedCanal:
    #: The centre line, from the mandibular foramen to the mental foramen.
    path: Array
    depth: Volume
    #: Inside it or any of its branches and look-alikes, which are not labelled.
    channels: Volume
    #: How dense its wall is at each point of the path, from 0 to 1.
    wall: Array

    def moved(self, pose: Array) -> SimulatedCanal:
        depth, channels = (Volume(own.array, own.grid.transformed(pose)) for own in (self.depth, self.channels))
        return replace(self, path=self.path @ pose[:3, :3].T + pose[:3, 3], depth=depth, channels=channels)

    def wall_at(self, y: Array) -> Array:
        return np.asarray(np.interp(y, np.sort(self.path[:, 1]), self.wall[np.argsort(self.path[:, 1])]), np.float32)


def random_canal(rng: np.random.Generator, bone: Solid, dentition: Dentition, side: str) -> SimulatedCanal:
    """The mouth is closed and the bone's grid upright. The bone gets a sleeve where the canal would leave it."""
    sign, quadrant = (1, 30) if side == "left" else (-1, 40)
    half = _Half(bone, sign)
    radius = rng.uniform(1.05, 1.75)
    share = np.linspace(0, 1, _POINTS)
    radii = radius * np.interp(share, (0, 0.12, 0.3, 1), (rng.uniform(1.15, 1.5), 1.1, 1, rng.uniform(0.8, 1.05)))
    radii *= 1 + 0.25 * ndimage.gaussian_filter1d(rng.standard_normal(_POINTS), 2)
    y, z = _side_view(rng, half, dentition.sites[quadrant + 5].at(19)[1] + rng.normal(-1.5, 2.5)).T
    middle, thickness = half.across(y, z)
    # It enters on the tongue's side, mostly keeps to that side, and crosses over to leave on the cheek's.
    at_molars = rng.uniform(-1, -0.2) if rng.random() < 0.75 else rng.uniform(-0.2, 0.9)
    buccal = np.interp(
        share, (0, 0.25, 0.5, 0.75, 1), (-1, rng.uniform(-1, 0), at_molars, at_molars, rng.uniform(0, 0.6))
    )
    cortex = rng.uniform(0.5, 1.8) + 0.8 * share
    x = middle + buccal * (thickness / 2 - radii - cortex).clip(0)
    x += np.exp(-share / 0.07) * (middle[0] - thickness[0] / 2 + 0.3 * radii[0] - x[0])
    path = _clear_of_roots(rng, smoothed(np.column_stack([sign * x, y, z]), 1.5), radii, dentition, sign)

    sleeve = tube_depth(bone.grid, path[3::3], radii[3::3] + np.linspace(0.4, 1.1, len(path[3::3])))
    np.maximum(bone.depth, sleeve, out=bone.depth)
    bone.add(path[1] + (-sign * radius, -2.2, 1), (rng.uniform(1, 1.8), 3, rng.uniform(3, 5)))  # the lingula
    mental = _mental_canal(rng, half, path, sign)
    path, radii = np.vstack([path, mental]), np.r_[radii, np.full(len(mental), radii[-1] * rng.uniform(0.55, 1.1))]

    grid = Grid.covering(Box.bounding(path, margin_mm=(11, 11, 7)), _VOXEL_MM)
    every_other = np.r_[0 : _POINTS - 1 : 2, _POINTS - 1 : len(path)]
    # Its section is often taller than it is wide, and never quite regular.
    taller = np.array([0, 0, rng.uniform(0, 0.45)])
    depth = np.maximum(
        *(tube_depth(grid, path[every_other] + up, radii[every_other] - taller[2] / 2) for up in (taller, -taller))
    )
    depth += np.float32(rng.uniform(0.04, 0.16)) * smooth_noise(rng, grid, 2.5) * (depth > -2)
    channels = depth.copy()
    for branch, widths in _branches(rng, half, path, radii, sign):
        np.maximum(channels, tube_depth(grid, branch, widths), out=channels)
    return SimulatedCanal(path, Volume(depth, grid), Volume(channels, grid), _wall(rng, len(path)))


class _Half:
    """One side of a mandible, with x as the distance from the midline."""

    def __init__(self, bone: Solid, sign: int) -> None:
        self._bone, self._sign = bone, sign
        x, y, z = (own.ravel() for own in axis_coordinates(bone.grid))
        self.y, self.z, self._x = y, z, sign * x[sign * x > 9]
        self._inside = cover(bone.depth[..., sign * x > 9], float(bone.grid.spacing[0]))
        self.silhouette = self._inside.sum(2) > 1

    def lower_border(self, y: Array | float) -> Array:
        shown = self.silhouette.any(0)
        lowest = ndimage.gaussian_filter1d(self.z[self.silhouette.argmax(0)][shown], 2, mode="nearest")
        return np.asarray(np.interp(y, self.y[shown], lowest))

    def across(self, y: Array, z: Array) -> tuple[Array, Array]:
        """The middle of the bone and its thickness along x."""
        at = [np.interp(own, axis, np.arange(len(axis))) for own, axis in ((z, self.z), (y, self.y))]
        weight, moment = (
            ndimage.map_coordinates(ndimage.gaussian_filter(own, 1), at, order=1)
            for own in (self._inside.sum(2), self._inside @ self._x)
        )
        usual = np.interp(y, (-5, 45), (20, 42))  # where there is no bone
        return (moment + 1e-3 * usual) / (weight + 1e-3), weight * self._bone.grid.spacing[0]

    def depth_at(self, points: Array) -> Array:
        return np.asarray(
            ndimage.map_coordinates(self._bone.depth, self._bone.grid.indices(points).T, order=1, cval=-3)
        )


def _side_view(rng: np.random.Generator, half: _Half, mental_y: float) -> Array:
    """The (y, z) of the course: down the ramus, then forward above the lower border."""
    entry_z = rng.uniform(-3, 7)
    ramus = half.y[half.silhouette[np.abs(half.z - entry_z).argmin()] & (half.y > 15)]
    front, back = (max(ramus.min(), ramus.max() - 36), ramus.max()) if len(ramus) else (30, 60)
    entry = np.array([front + rng.uniform(0.47, 0.62) * (back - front), entry_z])
    end = np.array([mental_y, float(half.lower_border(mental_y)) + rng.uniform(7.5, 13)])
    chord, steepness = np.linalg.norm(entry - end), np.radians(rng.uniform(45, 68))
    sag = np.array([mental_y + 0.42 * chord, float(half.lower_border(mental_y + 0.3 * chord)) + rng.uniform(3.5, 10.5)])
    descent = entry - rng.uniform(0.25, 0.4) * chord * np.array([np.cos(steepness), np.sin(steepness)])
    t = np.linspace(0, 1, _POINTS)[:, None]
    course = (1 - t) ** 3 * entry + 3 * t * (1 - t) ** 2 * descent + 3 * t**2 * (1 - t) * sag + t**3 * end
    course[:, 1] = np.maximum(course[:, 1], half.lower_border(course[:, 0]) + 5.5)
    return np.asarray(course + 0.9 * ndimage.gaussian_filter1d(rng.standard_normal(course.shape), 2.5, axis=0))


def _clear_of_roots(rng: np.random.Generator, path: Array, radii: Array, dentition: Dentition, sign: int) -> Array:
    """It gives way downward and to one side, until the roots at most touch or groove it."""
    away = unit([sign * rng.normal(0, 0.7), 0.15, -1])
    shifts = np.arange(0, 6.1, 0.5)
    tried = (path + shifts[:, None, None] * away).reshape(-1, 3)
    near = [
        t for t in dentition.teeth if t.fdi // 10 == (3 if sign > 0 else 4) and t.fdi % 10 > 3 and t.kind != "socket"
    ]
    depth = np.max([tooth.depth_at(tried) for tooth in near] or [np.full(len(tried), -9)], axis=0)
    clear = depth.reshape(len(shifts), -1) < -radii * rng.uniform(0.5, 1.2)
    needed = np.where(clear.any(0), shifts[clear.argmax(0)], shifts[-1])
    shift = ndimage.gaussian_filter1d(ndimage.maximum_filter1d(needed, 5), 1.5, mode="nearest")
    return np.asarray(path + shift[:, None] * away)


def _mental_canal(rng: np.random.Generator, half: _Half, path: Array, sign: int) -> Array:
    """From the end of the path to the surface on the cheek's side, in half of all jaws by way of an anterior loop."""
    forward = unit(path[-1] - path[-5])
    outward = unit([sign * abs(forward[1]), -abs(forward[0]), 0])
    loop_mm = rng.uniform(1.5, 4.5) if rng.random() < 0.5 else 0.0
    turn = path[-1] + (1 + loop_mm) * forward + 0.5 * outward + (0, 0, 0.5 + 0.2 * loop_mm)
    leaving = unit(
        outward + np.array([0, 0, rng.uniform(0.3, 1.3)]) - (0.25 * loop_mm + rng.uniform(-0.4, 0.3)) * forward
    )
    ray = turn + np.arange(1.5, 11, 0.25)[:, None] * leaving
    outside = half.depth_at(ray) < 0.5
    foramen = ray[outside.argmax() if outside.any() else -1]
    return smoothed(np.array([path[-1], (path[-1] + turn) / 2, turn, (turn + foramen) / 2, foramen]), 0.6)[1:]


def _branches(
    rng: np.random.Generator, half: _Half, path: Array, radii: Array, sign: int
) -> list[tuple[Array, Array | float]]:
    """The groove above the entry, the mouth of the mental foramen, the incisive canal, and what only looks alike."""
    entering, leaving = unit(path[0] - path[3]), unit(path[-1] - path[-2])
    fork = path[_POINTS + 1]
    forward = unit(path[_POINTS - 1] - path[_POINTS - 5])
    incisive = fork + np.outer(
        (0, 0.5, 1), rng.uniform(7, 18) * unit(forward + np.array([-0.3 * sign, 0, rng.normal(-0.1, 0.15)]))
    )
    incisive[2, 0] -= sign * 2.5
    branches: list[tuple[Array, Array | float]] = [
        (np.array([path[0], path[0] + 8 * entering + (-0.8 * sign, 0, 0)]), radii[0] * np.array([1, 1.4])),
        (np.array([path[-1], path[-1] + 3 * leaving]), radii[-1] * np.array([1, rng.uniform(1.1, 1.7)])),
        (incisive[: 1 + int((half.depth_at(incisive[1:]) > 2).sum())], rng.uniform(0.35, 0.9) * radii[_POINTS - 1]),
    ]
    if rng.random() < 0.2:  # a retromolar or second canal
        start = path[rng.integers(3, 12)]
        course = start + np.outer((0, 0.5, 1), rng.uniform(8, 16) * unit([-0.25 * sign, -1, rng.uniform(-0.3, 0.5)]))
        branches.append((course, rng.uniform(0.4, 0.8)))
    for _ in range(rng.integers(4)):  # marrow spaces with walls of their own
        first = rng.integers(4, _POINTS - 6)
        aside = rng.uniform(3, 6) * unit([rng.normal(0, 1), 0, rng.normal(0, 1.5)])
        course = path[first : first + rng.integers(2, 6)] + aside
        if (half.depth_at(course) > 2.2).all():
            branches.append((course + rng.normal(0, 0.4, course.shape), rng.uniform(0.6, 1.7, len(course))))
    return branches


def _wall(rng: np.random.Generator, count: int) -> Array:
    """Mostly clear in the ramus. Under the molars it fades, and may be missing for a centimetre or two."""
    index = np.arange(count)
    wall = np.interp(index, (0, 8, 18, count), (1, rng.uniform(0.4, 1), rng.uniform(0.1, 1), rng.uniform(0.1, 1)))
    for _ in range(rng.integers(3)):
        wall[np.abs(index - rng.uniform(10, _POINTS)) < rng.uniform(2, 6)] *= rng.uniform(0, 0.3)
    return np.asarray(ndimage.gaussian_filter1d(wall, 1))
