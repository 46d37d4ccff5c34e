"""A random set of teeth: which are there, how far they have erupted, and how they were treated."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, rotation
from dentalai.phantom import shapes
from dentalai.phantom.arches import Site, random_sites
from dentalai.phantom.fields import REACH_MM
from dentalai.phantom.shapes import Shape

Kind = Literal["permanent", "primary", "implant", "pontic", "socket"]
ShapeSource = Callable[[np.random.Generator, int], Shape]

_HINGE = np.array([0.0, 62.0, 33.0])
# The age at which each permanent tooth erupts, from the central incisor to the second molar.
_ERUPTION_YEARS = {"upper": (7.3, 8.3, 11.5, 10.4, 11.2, 6.3, 12.5), "lower": (6.3, 7.5, 10.2, 10.5, 11.3, 6.2, 12.0)}
# A primary tooth's width, breadth and length, as shares of its successor's.
_PRIMARY_SIZES = {
    "upper": ((0.8, 0.7, 0.68), (0.8, 0.72, 0.7), (0.92, 0.8, 0.68), (1.03, 0.92, 0.7), (1.25, 1.06, 0.78)),
    "lower": ((0.82, 0.68, 0.68), (0.8, 0.66, 0.68), (0.8, 0.7, 0.66), (1.1, 0.9, 0.7), (1.35, 1.03, 0.8)),
}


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
    braces: bool | None = None
    #: How far periodontitis has lowered the crests on average.
    bone_loss_mm: float = 0.0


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
    appliance: Literal["none", "bracket", "band"] = "none"

    @property
    def fdi(self) -> int:
        """Of its place, which for a primary tooth is its successor's."""
        return self.site.fdi

    @property
    def number(self) -> int:
        """Its own FDI number, or 0 if it is no natural tooth."""
        return {"permanent": self.fdi, "primary": teeth.predecessor(self.fdi) or 0}.get(self.kind, 0)

    def in_shape(self, x: Array, y: Array, z: Array) -> Array:
        """The indices in its shape's arrays of points that are given along its own, unscaled axes."""
        shape = self.shape
        sway = ((z - shape.crown_mm) / (shape.size[2] - shape.crown_mm)).clip(0) ** 2
        z0, y0, x0 = shape.grid.origin[::-1].tolist()
        index = np.stack([z - z0, y - self.bend_mm[1] * sway - y0, x - self.bend_mm[0] * sway - x0])
        return np.asarray(index / np.float32(shape.grid.spacing[0]))

    def depth_at(self, points: Array) -> Array:
        """How deep inside it each point of head space is."""
        x, y, z = ((points - self.site.tip) @ self.site.axes.T * self.shape.size / self.site.size).T
        depth = ndimage.map_coordinates(self.shape.depth, self.in_shape(x, y, z), order=1, cval=-REACH_MM)
        return np.asarray(np.minimum(depth, self.span[1] * self.shape.size[2] - z))


@dataclass(frozen=True, eq=False)
class Dentition:
    sites: dict[int, Site]
    teeth: list[SimulatedTooth]
    scale: float
    opening_mm: float
    #: The 4x4 motion of the lower jaw from the closed bite.
    lower_pose: Array
    bone_loss_mm: float

    def with_lower_jaw_at(self, pose: Array) -> Dentition:
        motion = pose @ np.linalg.inv(self.lower_pose)

        def moved(site: Site) -> Site:
            return site.moved(motion) if teeth.jaw_of(site.fdi) == "lower" else site

        sites = {fdi: moved(site) for fdi, site in self.sites.items()}
        present = [replace(tooth, site=moved(tooth.site)) for tooth in self.teeth]
        return replace(self, sites=sites, teeth=present, lower_pose=pose)


def generated_shape(rng: np.random.Generator, fdi: int) -> Shape:
    return shapes.generated(teeth.jaw_of(fdi), teeth.position(fdi), int(rng.integers(shapes.VARIANTS)))


def random_dentition(rng: np.random.Generator, traits: Traits, shape_for: ShapeSource = generated_shape) -> Dentition:
    child = traits.child if traits.child is not None else rng.random() < 0.1
    absent = traits.absent if traits.absent is not None else _absent(rng, child)
    scale = float(np.clip(rng.normal(0.96 if child else 0.99, 0.045), 0.87, 1.1))
    opening = traits.opening_mm if traits.opening_mm is not None else rng.choice([0, rng.uniform(1, 11)])
    pose = np.eye(4)
    pose[:3, :3] = rotation(np.degrees(opening / 88))
    pose[:3, 3] = _HINGE - pose[:3, :3] @ _HINGE + np.array([0, -0.4 * opening * rng.uniform(0.6, 1.6), 0])

    waiting = _years_to_eruption(rng, rng.uniform(5.5, 11.5)) if child else {}
    kept = [fdi for fdi in absent if teeth.position(fdi) in (3, 5) and traits.absent is None and rng.random() < 0.04]
    primary = [fdi for fdi, years in waiting.items() if years > 0.4 and teeth.position(fdi) <= 5] + sorted(kept)
    sites = random_sites(rng, scale, absent - {*primary}, {fdi: _primary_size(fdi)[0] for fdi in primary})
    present = [_primary(rng, sites[fdi], waiting.get(fdi, 2)) for fdi in primary]
    sites.update({fdi: replace(sites[fdi], size=sites[fdi].size / (_primary_size(fdi)[0], 1, 1)) for fdi in primary})
    present += [_forming(rng, sites[fdi], shape_for, years) for fdi, years in waiting.items() if fdi not in absent]
    grown = {fdi: site for fdi, site in sites.items() if fdi not in waiting and fdi not in primary}
    present += _grown(rng, grown, absent, traits, shape_for, child)
    return Dentition(sites, present, scale, float(opening), np.eye(4), traits.bone_loss_mm).with_lower_jaw_at(pose)


def _absent(rng: np.random.Generator, child: bool) -> frozenset[int]:
    if child:
        return frozenset((18, 28, 38, 48))
    loss = rng.choice([0, 0.06, 0.2, 0.5, 0.85], p=[0.26, 0.35, 0.26, 0.09, 0.04])
    odds = (0.5, 0.7, 0.4, 1.0, 1.1, 1.6, 1.4)
    thirds = rng.choice([0.1, 0.5, 0.95])
    absent = {f for f in teeth.PERMANENT if rng.random() < (thirds if f % 10 == 8 else loss * odds[f % 10 - 1])}
    for quadrant in range(1, 5):
        if loss and rng.random() < 0.16:  # a shortened arch
            absent |= {10 * quadrant + kind for kind in range(rng.choice([5, 6, 7, 7, 7]), 9)}
    if rng.random() < 0.07:
        absent |= set((*teeth.ARCH.values(), teeth.PERMANENT)[rng.integers(3)])
    return frozenset(absent)


def _years_to_eruption(rng: np.random.Generator, age: float) -> dict[int, float]:
    """Of each permanent tooth whose root is still forming at that age."""
    years = {
        fdi: _ERUPTION_YEARS[teeth.jaw_of(fdi)][teeth.position(fdi) - 1] + rng.normal(0, 0.3) - age
        for fdi in teeth.PERMANENT
        if teeth.position(fdi) < 8
    }
    return {fdi: left for fdi, left in years.items() if left > -2}


def _primary_size(fdi: int) -> tuple[float, float, float]:
    return _PRIMARY_SIZES[teeth.jaw_of(fdi)][teeth.position(fdi) - 1]


def _primary(rng: np.random.Generator, site: Site, years_left: float) -> SimulatedTooth:
    """Its root is resorbed as its successor comes near."""
    shape = generated_shape(rng, site.fdi if teeth.is_anterior(site.fdi) else site.fdi // 10 * 10 + 6)
    _, breadth, length = _primary_size(site.fdi)
    site = replace(site, size=site.size * (1, breadth, length), crown_mm=site.crown_mm * length)
    root = float(np.clip(0.45 + 0.15 * years_left + rng.normal(0, 0.05), 0.45, 0.99))
    return SimulatedTooth(site, shape, "primary", span=(-1, root))


def _forming(rng: np.random.Generator, site: Site, shape_for: ShapeSource, years_left: float) -> SimulatedTooth:
    """A child's permanent tooth: a germ in its crypt, or newly erupted with an open apex."""
    deep = {3: 1.25, 6: 0.75, 7: 0.75}.get(teeth.position(site.fdi), 1.0)
    sunk = float(np.interp(years_left, (-0.6, 0.4, 1.5, 5), (0, 7.5, 10.5, 13))) * deep * rng.uniform(0.9, 1.1)
    formed = float(np.interp(years_left, (-2, 0, 2, 6), (0.95, 0.75, 0.56, 0.34)))
    inward = -0.25 * sunk * (teeth.position(site.fdi) <= 2)
    site = replace(site, tip=site.at(sunk, 0, inward)).turned(*rng.normal(0, 0.6 * sunk, 3), about_mm=4)
    return SimulatedTooth(site, shape_for(rng, site.fdi), erupted=sunk < 4.5, span=(-1, formed))


def _grown(
    rng: np.random.Generator,
    sites: dict[int, Site],
    absent: frozenset[int],
    traits: Traits,
    shape_for: ShapeSource,
    child: bool,
) -> list[SimulatedTooth]:
    """What stands at each place of an adult's arch."""
    metal = traits.metal if traits.metal is not None else not child and rng.random() < 0.62
    braces = traits.braces if traits.braces is not None else metal and len(absent) < 10 and rng.random() < 0.3
    treated = rng.uniform(0.05, 0.2 if braces else 0.6) * metal
    banded = {place for place in (6, 7) if rng.random() < (0.75 if place == 6 else 0.45)}
    implants, impacted = traits.implants, traits.impacted
    if implants is None:
        rate = 0.45 * (metal and rng.random() < 0.5)
        implants = frozenset(fdi for fdi in sorted(absent) if teeth.position(fdi) < 8 and rng.random() < rate)
    late: list[int] = []
    if impacted is None:
        impacted = {fdi: rng.uniform(-9, 6) for fdi in (13, 23) if rng.random() < 0.08}
        late = [fdi for fdi in (15, 25, 33, 35, 43, 45) if rng.random() < 0.012]
        if rng.random() < (0.35 if braces else 0.08):  # an adolescent's second molars
            late += [17, 27] if rng.random() < 0.6 else [17, 27, 37, 47]
    present = []
    for fdi, site in sites.items():
        place = teeth.position(fdi)
        tooth = SimulatedTooth(site, shape_for(rng, fdi), bend_mm=(rng.normal(0.4, 0.9), rng.normal(0, 0.6)))
        if fdi in implants:
            screw = shapes.with_screw(generated_shape(rng, fdi), rng.uniform(1.7, 2.4), rng.uniform(8, 12))
            span = (-1, 2) if rng.random() < 0.75 else (site.crown_mm / site.size[2], 2)
            present.append(SimulatedTooth(site, screw, "implant", span=span, restoration="crown"))
        elif fdi in absent:
            if metal and 1 < place < 7 and not {fdi - 1, fdi + 1} & absent and rng.random() < 0.3:
                present.append(replace(tooth, kind="pontic", span=(-1, rng.uniform(0.3, 0.4)), restoration="crown"))
            elif rng.random() < 0.15:
                present.append(replace(tooth, kind="socket", span=(0.4, 2)))
        elif fdi in impacted:
            present.append(_impacted_canine(rng, tooth, impacted[fdi]))
        elif fdi in late:
            present.append(_late(rng, tooth))
        elif place == 8 and (fdi - 1 in late or rng.random() < 0.55):
            present.append(_unerupted_third_molar(rng, tooth, young=fdi - 1 in late))
        else:
            appliance = "band" if place in banded else "bracket" if place < 8 else "none"
            present.append(replace(_treated(rng, tooth, treated), appliance=appliance if braces else "none"))  # type: ignore[arg-type]
    return present


def _treated(rng: np.random.Generator, tooth: SimulatedTooth, rate: float) -> SimulatedTooth:
    if rng.random() < rate * (0.6 if teeth.is_anterior(tooth.fdi) else 1.5):
        crowned = rng.random() < 0.4
        root_filled = rng.random() < (0.55 if crowned else 0.25)
        return replace(tooth, restoration="crown" if crowned else "filling", root_filled=root_filled)
    if rng.random() < 0.04:
        return replace(tooth, restoration="cavity")
    if rng.random() < 0.04 * rate:
        return replace(tooth, span=(rng.uniform(0.25, 0.4), 2))
    return tooth


def _impacted_canine(rng: np.random.Generator, tooth: SimulatedTooth, buccal_mm: float) -> SimulatedTooth:
    site = tooth.site.turned(0, rng.uniform(5, 35), rng.normal(0, 20), about_mm=0)
    tip = tooth.site.at(rng.uniform(9, 14), -rng.uniform(0, 4) - 0.3 * abs(buccal_mm), buccal_mm)
    return replace(tooth, site=replace(site, tip=tip).turned(0.9 * buccal_mm, about_mm=0), erupted=False)


def _late(rng: np.random.Generator, tooth: SimulatedTooth) -> SimulatedTooth:
    """Short of the bite. An upper second molar then lies forward, against the roots of the first."""
    upper_molar = tooth.fdi in (17, 27)
    site = replace(tooth.site, tip=tooth.site.at(rng.uniform(5.5, 10), -rng.uniform(0, 2) * upper_molar))
    site = site.turned(rng.normal(0, 8), rng.normal(-12 if upper_molar else 8, 8), rng.normal(0, 10), about_mm=4.5)
    return replace(tooth, site=site, erupted=False, span=(-1, float(rng.choice([rng.uniform(0.65, 0.95), 2.0]))))


def _unerupted_third_molar(rng: np.random.Generator, tooth: SimulatedTooth, *, young: bool) -> SimulatedTooth:
    site, lower = tooth.site, teeth.jaw_of(tooth.fdi) == "lower"
    lean = rng.uniform(-15, 85) if lower else rng.uniform(-30, 30)
    sunk = rng.uniform(2, 8) if lower else rng.uniform(4, 11) + 5 * young
    site = replace(site, tip=site.at(sunk, 0.5)).turned(rng.normal(0, 10), lean, rng.normal(0, 12), about_mm=4.5)
    formed = rng.uniform(0.35, 0.7) if young or rng.random() < 0.2 else 2.0
    return replace(tooth, site=site, erupted=False, span=(-1, formed))
