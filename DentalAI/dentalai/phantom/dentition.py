"""A random set of teeth in head space: LPS mm, with the bite plane at z = 0 and the arches around the origin."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dentalai import teeth
from dentalai.geometry import Array, rotation, unit
from dentalai.phantom import shapes
from dentalai.phantom.shapes import Shape

Kind = Literal["permanent", "primary", "implant", "pontic", "socket"]
ShapeSource = Callable[[np.random.Generator, int], Shape]

FRONT_MM = -24.0
_HINGE = np.array([0.0, 62.0, 33.0])

# Degrees by which the apex leans to the tongue's side, and distally.
_TORQUE = {"upper": (29, 27, 18, 7, 6, 6, 10, 14), "lower": (17, 15, 10, 2, -4, -11, -16, -21)}
_TIP = {"upper": (2, 5, 10, 4, 5, 3, -2, -7), "lower": (0, 1, 5, 4, 7, 10, 14, 19)}


@dataclass(frozen=True)
class Traits:
    """What a head has. None leaves it to chance."""

    absent: frozenset[int] | None = None
    implants: frozenset[int] | None = None
    metal: bool | None = None
    opening_mm: float | None = None
    child: bool | None = None
    #: The displacement of each impacted upper canine toward the lip in mm; negative is palatal.
    impacted: dict[int, float] | None = None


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


@dataclass(frozen=True, eq=False)
class SimulatedTooth:
    site: Site
    shape: Shape
    kind: Kind = "permanent"
    erupted: bool = True
    #: The shares of the tooth's length between which it exists: a stump lacks the start and a germ the end.
    span: tuple[float, float] = (-1.0, 2.0)
    bend_mm: tuple[float, float] = (0.0, 0.0)
    restoration: Literal["none", "filling", "crown", "cavity"] = "none"
    root_filled: bool = False
    bracket: bool = False

    @property
    def fdi(self) -> int:
        return self.site.fdi


@dataclass(frozen=True, eq=False)
class Dentition:
    sites: dict[int, Site]
    teeth: list[SimulatedTooth]
    scale: float
    opening_mm: float
    #: The 4x4 motion of the lower jaw from the closed bite.
    lower_pose: Array


def generated_shape(rng: np.random.Generator, fdi: int) -> Shape:
    return shapes.generated(teeth.jaw_of(fdi), teeth.position(fdi), int(rng.integers(shapes.VARIANTS)))


def mean_sites() -> dict[int, Site]:
    """The average adult's sites."""
    return {
        site.fdi: site
        for jaw in teeth.JAWS
        for left in (False, True)
        for site in _quadrant(jaw, left, np.ones((8, 3)), np.zeros(8), _ArchForm())
    }


def random_dentition(rng: np.random.Generator, traits: Traits, shape_for: ShapeSource = generated_shape) -> Dentition:
    child = traits.child if traits.child is not None else rng.random() < 0.08
    absent = traits.absent if traits.absent is not None else _absent(rng, child)
    scale = float(np.clip(rng.normal(0.99, 0.045), 0.88, 1.1))
    opening = traits.opening_mm if traits.opening_mm is not None else rng.choice([0, rng.uniform(1, 11)])
    pose = np.eye(4)
    pose[:3, :3] = rotation(np.degrees(opening / 88))
    pose[:3, 3] = _HINGE - pose[:3, :3] @ _HINGE + np.array([0, -0.4 * opening * rng.uniform(0.6, 1.6), 0])
    sites = _sites(rng, scale, absent, pose)
    present = _populate(rng, sites, absent, traits, shape_for, child)
    return Dentition(sites, present, scale, float(opening), pose)


@dataclass(frozen=True)
class _ArchForm:
    half_width_mm: float = 24.8
    depth_mm: float = 27.0
    power: float = 3.5
    overjet_mm: float = 2.6
    overbite_mm: float = 2.0
    spee: float = 0.0035
    proclination_deg: float = 0.0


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
        sites.append(site.turned(torque, _TIP[jaw][index], about_mm=1.5))
    return sites


def _sites(rng: np.random.Generator, scale: float, absent: frozenset[int], lower_pose: Array) -> dict[int, Site]:
    form = _ArchForm(
        half_width_mm=scale * rng.normal(24.8, 1.6),
        depth_mm=scale * rng.normal(27, 2),
        power=rng.uniform(2.6, 4.6),
        overjet_mm=rng.normal(2.8, 1.3) if rng.random() < 0.8 else rng.uniform(-4, 9),
        overbite_mm=rng.uniform(-1, 5),
        spee=rng.uniform(0, 0.006),
    )
    disorder = rng.choice([0.5, 1.0, 2.2], p=[0.4, 0.4, 0.2])
    sites = {}
    for jaw in teeth.JAWS:
        jaw_form = replace(
            form, proclination_deg=rng.normal(0, 8), half_width_mm=form.half_width_mm + rng.normal(0, 0.7)
        )
        scales = scale * rng.normal(1, [0.035, 0.04, 0.05], (8, 3)) * rng.normal(1, [0.015, 0.035, 0.06])
        scales[7] *= rng.uniform(0.82, 1.08)
        shift = np.array([rng.normal(0, 0.7), 0, 0])
        spacing = rng.uniform(0, 1.0) if rng.random() < 0.15 else -0.12 * disorder
        for left in (False, True):
            numbers = teeth.ARCH[jaw][8:] if left else teeth.ARCH[jaw][7::-1]
            gaps, lean = np.full(8, spacing), np.zeros(8)
            gaps[5:] = -0.1
            for index, fdi in enumerate(numbers[:-1]):
                if fdi in absent and fdi + 1 not in absent and rng.random() < 0.5:  # the next tooth drifts forward
                    closed = (
                        rng.uniform(0.85, 1)
                        if teeth.position(fdi) == 4 and rng.random() < 0.6
                        else rng.uniform(0, 0.45)
                    )
                    gaps[index + 1] -= closed * teeth.width_mm(fdi) * scale
                    lean[index + 1] = closed * 35 * (index > 3)
            quadrant = _quadrant(jaw, left, scales * rng.normal(1, 0.015, (8, 3)), gaps, jaw_form)
            for site, leaning in zip(quadrant, lean, strict=True):
                front = disorder if teeth.position(site.fdi) < 6 else 0.7
                site = site.turned(rng.normal(0, 3.2), rng.normal(leaning, 2.5), rng.normal(0, 6 * front), about_mm=5)
                site = replace(site, tip=site.at(rng.normal(0, 0.35), 0, rng.normal(0, 0.55 * front)) + shift)
                if jaw == "lower":
                    turn = lower_pose[:3, :3]
                    site = replace(site, tip=turn @ site.tip + lower_pose[:3, 3], axes=site.axes @ turn.T)
                sites[site.fdi] = site
    return sites


def _absent(rng: np.random.Generator, child: bool) -> frozenset[int]:
    if child:
        return frozenset((18, 28, 38, 48))
    loss = rng.choice([0, 0.06, 0.2, 0.5, 0.85], p=[0.24, 0.36, 0.27, 0.09, 0.04])
    odds = (0.5, 0.7, 0.4, 1.0, 1.1, 1.6, 1.4)
    thirds = rng.choice([0.1, 0.5, 0.95])
    absent = {f for f in teeth.PERMANENT if rng.random() < (thirds if f % 10 == 8 else loss * odds[f % 10 - 1])}
    for quadrant in range(1, 5):
        if loss and rng.random() < 0.16:  # a shortened arch
            absent |= {10 * quadrant + kind for kind in range(rng.choice([5, 6, 7, 7, 7]), 9)}
    if rng.random() < 0.03:
        absent |= set(teeth.ARCH[teeth.JAWS[rng.integers(2)]])
    return frozenset(absent)


def _populate(
    rng: np.random.Generator,
    sites: dict[int, Site],
    absent: frozenset[int],
    traits: Traits,
    shape_for: ShapeSource,
    child: bool,
) -> list[SimulatedTooth]:
    metal = traits.metal if traits.metal is not None else not child and rng.random() < 0.55
    treated = rng.uniform(0.05, 0.55) * metal
    braces = metal and rng.random() < 0.1
    implants, impacted = traits.implants, traits.impacted
    if implants is None:
        rate = 0.45 * (metal and rng.random() < 0.5)
        implants = frozenset(fdi for fdi in sorted(absent) if teeth.position(fdi) < 8 and rng.random() < rate)
    if impacted is None:
        impacted = {fdi: rng.uniform(-9, 6) for fdi in (13, 23) if rng.random() < 0.08}
    present = []
    for fdi, site in sites.items():
        kind = teeth.position(fdi)
        bend = (rng.normal(0.4, 0.8), rng.normal(0, 0.6))
        tooth = SimulatedTooth(site, shape_for(rng, fdi), bend_mm=bend)
        if fdi in implants:
            screw = shapes.with_screw(generated_shape(rng, fdi), rng.uniform(1.7, 2.4), rng.uniform(8, 12))
            span = (-1, 2) if rng.random() < 0.75 else (site.crown_mm / site.size[2], 2)
            present.append(SimulatedTooth(site, screw, "implant", span=span, restoration="crown"))
        elif fdi in absent:
            if metal and 1 < kind < 7 and not {fdi - 1, fdi + 1} & absent and rng.random() < 0.3:
                present.append(replace(tooth, kind="pontic", span=(-1, rng.uniform(0.3, 0.4)), restoration="crown"))
            elif rng.random() < 0.15:
                present.append(replace(tooth, kind="socket", span=(0.4, 2)))
        elif child and kind in (3, 4, 5, 7):
            present += _changing(rng, tooth)
        elif fdi in impacted:
            present.append(_impacted_canine(rng, tooth, impacted[fdi]))
        elif kind == 8 and rng.random() < 0.55:
            present.append(_unerupted_third_molar(rng, tooth))
        else:
            restored = rng.random() < treated * (1.5 if kind > 3 else 0.6)
            if restored:
                crowned = rng.random() < 0.4
                tooth = replace(tooth, restoration="crown" if crowned else "filling")
                tooth = replace(tooth, root_filled=rng.random() < (0.55 if crowned else 0.2))
            elif rng.random() < 0.04:
                tooth = replace(tooth, restoration="cavity")
            elif rng.random() < 0.04 * treated:
                tooth = replace(tooth, span=(rng.uniform(0.25, 0.4), 2))
            present.append(replace(tooth, bracket=braces and kind < 8))
    return present


def _buried(tooth: SimulatedTooth, site: Site, formed: float = 2.0) -> SimulatedTooth:
    return replace(tooth, site=site, erupted=False, span=(-1, formed))


def _changing(rng: np.random.Generator, tooth: SimulatedTooth) -> list[SimulatedTooth]:
    """A child's primary tooth with its successor's germ below it; for a second molar, the germ alone."""
    site, kind = tooth.site, teeth.position(tooth.fdi)
    germ = replace(site, tip=site.at(rng.uniform(6, 10) if kind == 7 else rng.uniform(9.5, 13) + 2 * (kind == 3)))
    successor = _buried(tooth, germ.turned(*rng.normal(0, 7, 3), about_mm=4), rng.uniform(0.36, 0.62))
    if kind == 7:
        return [successor]
    size = site.size * ((0.9, 0.8, 0.65) if kind == 3 else (1.12, 0.95, 0.72))
    shape = generated_shape(rng, tooth.fdi if kind == 3 else tooth.fdi // 10 * 10 + 6)
    return [successor, SimulatedTooth(replace(site, size=size), shape, "primary", span=(-1, rng.uniform(0.6, 0.9)))]


def _impacted_canine(rng: np.random.Generator, tooth: SimulatedTooth, buccal_mm: float) -> SimulatedTooth:
    site = tooth.site.turned(0, rng.uniform(5, 35), rng.normal(0, 20), about_mm=0)
    tip = tooth.site.at(rng.uniform(9, 14), -rng.uniform(0, 4) - 0.3 * abs(buccal_mm), buccal_mm)
    return _buried(tooth, replace(site, tip=tip).turned(0.9 * buccal_mm, about_mm=0))


def _unerupted_third_molar(rng: np.random.Generator, tooth: SimulatedTooth) -> SimulatedTooth:
    site, lower = tooth.site, teeth.jaw_of(tooth.fdi) == "lower"
    lean = rng.uniform(-15, 75) if lower else rng.uniform(-30, 30)
    site = replace(site, tip=site.at(rng.uniform(1.5, 6) if lower else rng.uniform(4, 11), 0.5))
    site = site.turned(rng.normal(0, 10), lean, rng.normal(0, 12), about_mm=4.5)
    return _buried(tooth, site, rng.uniform(0.4, 0.7) if rng.random() < 0.25 else 2.0)
