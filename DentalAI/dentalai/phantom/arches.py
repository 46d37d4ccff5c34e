"""Where the teeth stand in head space: LPS mm, with the bite plane at z = 0 and the arches around the origin."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from dentalai import teeth
from dentalai.geometry import Array, rotation, unit
from dentalai.phantom import shapes

FRONT_MM = -24.0

# Degrees by which the apex leans to the tongue's side, and distally.
_TORQUE = {"upper": (29, 27, 18, 7, 6, 6, 10, 14), "lower": (17, 15, 10, 2, -4, -11, -16, -21)}
_TIP = {"upper": (2, 5, 10, 4, 5, 3, -2, -7), "lower": (0, 1, 5, 4, 7, 10, 14, 19)}


@dataclass(frozen=True, eq=False)
class Site:
    """Where a tooth stands or would stand. `axes` are its distal, buccal and apical directions."""

    fdi: int
    tip: Array
    axes: Array
    size: Array
    crown_mm: float

    def at(self, along_mm: float, distal_mm: float = 0, buccal_mm: float = 0) -> Array:
        return np.asarray(self.tip + np.array([distal_mm, buccal_mm, along_mm]) @ self.axes)

    def turned(self, x_deg: float = 0, y_deg: float = 0, z_deg: float = 0, *, about_mm: float) -> Site:
        """Rotated about its own axes, through a point on its long axis."""
        axes = rotation(x_deg, y_deg, z_deg).T @ self.axes
        return replace(self, axes=axes, tip=self.at(about_mm) - about_mm * axes[2])

    def moved(self, pose: Array) -> Site:
        """By a rigid 4x4 matrix."""
        return replace(self, tip=pose[:3, :3] @ self.tip + pose[:3, 3], axes=self.axes @ pose[:3, :3].T)


def mean_sites() -> dict[int, Site]:
    """The average adult's sites."""
    return {
        site.fdi: site
        for jaw in teeth.JAWS
        for left in (False, True)
        for site in _quadrant(jaw, left, np.ones((8, 3)), np.zeros(8), _ArchForm())
    }


@dataclass(frozen=True)
class _ArchForm:
    half_width_mm: float = 24.8
    depth_mm: float = 27.0
    power: float = 3.5
    overjet_mm: float = 2.6
    overbite_mm: float = 2.0
    spee: float = 0.0035
    proclination_deg: float = 0.0
    molar_torque_deg: float = 0.0


def _quadrant(jaw: teeth.Jaw, left: bool, scales: Array, gaps_mm: Array, form: _ArchForm) -> list[Site]:
    lower = jaw == "lower"
    t = np.linspace(0, 1.7, 120)
    curve = np.column_stack([
        t * (form.half_width_mm - 2.3 * lower) * (1 if left else -1),
        FRONT_MM + form.overjet_mm * lower + (form.depth_mm - 2.5 * lower) * (0.3 * t**2 + 0.7 * t**form.power),
    ])  # fmt: skip
    arc = np.r_[0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))]
    sites, reached = [], 0.0
    for index, fdi in enumerate(teeth.ARCH[jaw][8:] if left else teeth.ARCH[jaw][7::-1]):
        crown, root, breadth = shapes.mean_size(fdi)
        size = np.array([teeth.width_mm(fdi), breadth, crown + root]) * scales[index]
        middle = reached + gaps_mm[index] + size[0] / 2
        reached = middle + size[0] / 2
        before, here, after = np.column_stack([np.interp(middle + np.array([-1, 0, 1]), arc, c) for c in curve.T])
        distal = unit([*(after - before), 0])
        apical = np.array([0, 0, -1.0 if lower else 1.0])
        buccal = np.cross(distal, [0, 0, 1.0 if left else -1.0])
        bite = form.overbite_mm / 2 if index < 3 else 0.7
        height = form.spee * max(here[1] + 5, 0) ** 2 - bite * apical[2]
        site = Site(fdi, np.array([*here, height]), np.array([distal, buccal, apical]), size, crown * scales[index, 2])
        torque = _TORQUE[jaw][index] + form.proclination_deg * (1, 1, 0.6, 0.25, 0.1, 0, 0, 0)[index]
        torque += form.molar_torque_deg * (0, 0, 0.2, 0.6, 0.8, 1, 1, 1)[index]
        sites.append(site.turned(torque, _TIP[jaw][index], about_mm=1.5))
    return sites


def random_sites(
    rng: np.random.Generator, scale: float, absent: frozenset[int], widths: Mapping[int, float]
) -> dict[int, Site]:
    """With the mouth closed. `widths` has the factor by which a primary tooth's place is wider than its successor."""
    form = _ArchForm(
        half_width_mm=scale * rng.normal(24.8, 1.8),
        depth_mm=scale * rng.normal(27, 2.2),
        power=rng.uniform(2.5, 4.8),
        overjet_mm=rng.normal(2.8, 1.3) if rng.random() < 0.7 else rng.uniform(-11, 11),
        overbite_mm=rng.uniform(-1, 5) if rng.random() < 0.9 else rng.uniform(-5, 7),
        spee=rng.uniform(0, 0.006),
    )
    disorder = rng.choice([0.5, 1.0, 2.2], p=[0.4, 0.4, 0.2])
    mismatch = rng.choice([0.7, 2.0], p=[0.75, 0.25])  # between the jaws, as in a crossbite
    length = rng.normal(0.98, 0.055)
    sites = {}
    for jaw in teeth.JAWS:
        half_width = form.half_width_mm + rng.normal(0, mismatch)
        jaw_form = replace(
            form, proclination_deg=rng.normal(-1, 9.5), molar_torque_deg=rng.normal(-2, 5.5), half_width_mm=half_width
        )
        scales = scale * rng.normal(1, [0.035, 0.04, 0.05], (8, 3)) * rng.normal((1, 1, length), [0.02, 0.035, 0.045])
        scales[7] *= rng.uniform(0.82, 1.08)
        shift = np.array([rng.normal(0, mismatch), 0, 0])
        spacing = rng.uniform(0, 1.0) if rng.random() < 0.15 else -0.12 * disorder
        for left in (False, True):
            numbers = teeth.ARCH[jaw][8:] if left else teeth.ARCH[jaw][7::-1]
            gaps, lean = _drifted(rng, numbers, absent, scale, spacing)
            own = scales * rng.normal(1, 0.015, (8, 3))
            own[:, 0] *= [widths.get(fdi, 1) for fdi in numbers]
            for site, leaning in zip(_quadrant(jaw, left, own, gaps, jaw_form), lean, strict=True):
                front = disorder if teeth.position(site.fdi) < 6 else 0.9
                site = site.turned(rng.normal(0, 3.6), rng.normal(leaning, 3), rng.normal(0, 6 * front), about_mm=5)
                tip = site.at(rng.normal(0, 0.35), 0, rng.normal(0, 0.55 * front))
                sites[site.fdi] = replace(site, tip=tip + shift)
    return sites


def _drifted(
    rng: np.random.Generator, numbers: tuple[int, ...], absent: frozenset[int], scale: float, spacing_mm: float
) -> tuple[Array, Array]:
    """The gap before each tooth of a quadrant, and how far it leans into it. A tooth may drift into an empty place."""
    gaps, lean = np.full(8, spacing_mm), np.zeros(8)
    gaps[5:] = -0.1
    for index, fdi in enumerate(numbers[:-1]):
        if fdi in absent and fdi + 1 not in absent and rng.random() < 0.5:
            by_orthodontist = teeth.position(fdi) == 4 and rng.random() < 0.6
            closed = rng.uniform(0.85, 1) if by_orthodontist else rng.uniform(0, 0.45)
            gaps[index + 1] -= closed * teeth.width_mm(fdi) * scale
            lean[index + 1] = closed * 35 * (index > 3)
    return gaps, lean
