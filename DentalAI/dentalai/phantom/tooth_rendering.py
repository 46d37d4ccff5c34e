"""Adding teeth to a head's tissues, with their sockets, restorations and braces."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Box
from dentalai.imaging.tubes import tube_depth
from dentalai.phantom.dentition import Dentition, SimulatedTooth
from dentalai.phantom.fields import REACH_MM, cover, ellipsoid, sheet
from dentalai.phantom.tissues import PART, Look, Tissues

_BRACKET_MM = 4.0


def add_teeth(
    rng: np.random.Generator, tissues: Tissues, deepest: Array, bone: Array, dentition: Dentition, look: Look
) -> None:
    """`deepest` gets each voxel's depth in the teeth, and `bone` is its share of bone."""
    tissues.shares["pulp"] = np.zeros(tissues.grid.shape, np.float32)
    for label, tooth in sorted(enumerate(dentition.teeth, 1), key=lambda pair: _resorbs(pair[1])):
        _note_metal(tissues, tooth, look)
        _add_tooth(rng, tissues, deepest, bone, tooth, label, look)
    for jaw in teeth.JAWS:
        held = [t.site for fdi in teeth.ARCH[jaw] for t in dentition.teeth if t.fdi == fdi and t.appliance != "none"]
        if len(held) > 1:
            wire = np.array([site.at(_BRACKET_MM, 0, site.size[1] * 0.42 + 1.2) for site in held])
            share = 0.3 * cover(tube_depth(tissues.grid, wire, 0.45), look.edge_mm) * min(1, 0.8 / look.edge_mm)
            tissues.density += share * look.metal
            tissues.parts[share > 0.1] = PART["orthodontic_device"]


def _resorbs(tooth: SimulatedTooth) -> bool:
    """An unerupted canine eats into the roots in its way."""
    return not tooth.erupted and tooth.fdi in (13, 23)


def _note_metal(tissues: Tissues, tooth: SimulatedTooth, look: Look) -> None:
    site = tooth.site
    radius = float(site.size[:2].mean()) / 2
    if tooth.restoration in ("crown", "filling") and tooth.span[0] < 0:
        crowned = tooth.restoration == "crown"
        tissues.metal.append((site.at(3.5 if crowned else 2.5), radius * (0.9 if crowned else 0.55), look.metal * 0.45))
    if tooth.appliance != "none":
        tissues.metal.append((site.at(_BRACKET_MM, 0, site.size[1] * 0.42 + 0.8), 1.8, 1.6 * look.metal))
    if tooth.appliance == "band":
        tissues.metal.append((site.at(_BRACKET_MM), radius * 0.8, look.metal * 0.2))
    if tooth.kind == "implant" or tooth.root_filled:
        thickness = 2.2 if tooth.kind == "implant" else 1.0
        tissues.metal += [(site.at(site.crown_mm + along), thickness, look.metal * 0.6) for along in (1, 4, 7, 9.5)]


def _add_tooth(
    rng: np.random.Generator,
    tissues: Tissues,
    deepest: Array,
    bone: Array,
    tooth: SimulatedTooth,
    label: int,
    look: Look,
) -> None:
    site, shape, edge = tooth.site, tooth.shape, look.edge_mm
    scale = site.size / shape.size
    extent = np.array(shape.grid.shape[::-1]) * shape.grid.spacing * scale
    region = tissues.grid.region(Box(site.at(site.size[2] / 2), site.axes, extent).corners)
    if region is None:
        return
    if tooth.erupted and tooth.kind == "permanent" and rng.random() < 0.03 + 0.2 * tooth.root_filled:
        around, lesion = ellipsoid(tissues.grid, site.at(site.size[2]), rng.uniform(1.5, 3.5, 3))
        tissues.density[around] *= 1 - 0.9 * cover(lesion, 1) * (deepest[around] < 0)
        in_bone = (lesion > 0) & (deepest[around] < 0) & (bone[around] > 0.5)
        tissues.parts[around][in_bone] = PART["apical_periodontitis"]

    x, y, z = tissues.grid.crop(region).coordinates(site.tip, site.axes / scale[:, None])
    index = tooth.in_shape(x, y, z)
    nearest = np.ravel_multi_index(tuple((index + 0.5).astype(np.intp)), shape.grid.shape, mode="clip")
    near = shape.depth.ravel()[nearest] > -1.7
    index, x, y, z = index[:, near], x[near], y[near], z[near]
    depth = ndimage.map_coordinates(shape.depth, index, order=1, cval=-REACH_MM)
    depth = np.minimum(depth, np.minimum(z - tooth.span[0] * shape.size[2], tooth.span[1] * shape.size[2] - z))
    value, before, in_bone = tissues.density[region][near], deepest[region][near], bone[region][near]

    if tooth.kind == "socket":
        value += cover(depth, edge + 0.5) * in_bone * (before < 0) * (rng.uniform(0, 0.7) - value)
        tissues.density[region][near] = value
        return
    # The ligament, or around an unerupted crown the follicle, is a dark gap inside a lining of dense bone.
    ligament = look.ligament_mm * rng.uniform(0.6, 1.4) * (tooth.kind != "implant")
    gap = ligament + (not tooth.erupted) * rng.uniform(0.2, 0.9) * cover(shape.crown_mm - z, 3)
    if teeth.jaw_of(tooth.fdi) == "upper":  # a root in the sinus keeps its lining
        for sinus in sorted(tissues.shares.keys() & {"sinus_left", "sinus_right"}):
            in_bone = np.maximum(in_bone, tissues.shares[sinus][region][near])
    if _resorbs(tooth):
        before = np.minimum(before, -depth - 0.25)
    free = in_bone * (1 - cover(before + gap, edge))
    value += free * look.lamina * cover(depth + gap + 0.4, edge) * (look.cortex - value)
    value *= 1 - np.maximum(free, 0.7 * _resorbs(tooth)) * cover(depth + gap, edge)
    pulp = ndimage.map_coordinates(shape.pulp, index, order=1, cval=-REACH_MM)
    inside, part, pulp_share = _tooth_density(rng, tooth, look, (x, y, z), depth, pulp)
    wins = depth > before
    # Teeth that overlap meet halfway, each with its enamel; `wins` keeps the deeper one's inside.
    share = cover(depth, edge) * np.where(wins | (before < 0), 1, 0)
    value += share * (inside - value)
    contact = cover(look.enamel_mm - np.abs(depth - before), edge) * (np.minimum(depth, before) > 0)
    value += contact * (np.maximum(value, np.where(z < shape.crown_mm, look.enamel, 0.8)) - value)
    owned, taken = wins & (depth > 0), wins & (deepest[region][near] > 0) & (before < 0)
    parts = np.where(owned, part, tissues.parts[region][near] * ~taken)
    if tooth.appliance != "none":
        device = _appliance(rng, tooth, (x, y, z), depth, edge)
        value += device * 1.5 * look.metal
        parts[device > 0.3] = PART["orthodontic_device"]
    tissues.parts[region][near] = parts
    tissues.density[region][near] = value
    tissues.labels[region][near] = np.where(owned, label, tissues.labels[region][near] * ~taken)
    tissues.shares["pulp"][region][near] = np.where(wins, pulp_share * share, tissues.shares["pulp"][region][near])
    deepest[region][near] = np.maximum(depth, before)


def _appliance(
    rng: np.random.Generator, tooth: SimulatedTooth, at: tuple[Array, ...], depth: Array, edge_mm: float
) -> Array:
    """The share of metal: a bracket on the cheek's side, and on a banded molar a ring around the crown as well."""
    x, y, z = at
    banded = tooth.appliance == "band"
    block = np.minimum(np.minimum((2.4 if banded else 1.6) - np.abs(x), 1.5 - np.abs(z - _BRACKET_MM)), depth + 1.5)
    share = cover(np.minimum(block, -depth), edge_mm) * (y > 0) * rng.uniform(0.5, 1)
    if banded:
        share += sheet(depth, rng.uniform(0.15, 0.4), edge_mm) * cover(2.1 - np.abs(z - _BRACKET_MM), edge_mm)
    return np.asarray(share)


def _tooth_density(
    rng: np.random.Generator, tooth: SimulatedTooth, look: Look, at: tuple[Array, ...], depth: Array, pulp: Array
) -> tuple[Array, Array, Array]:
    """The density at each point, its entry in `Tissues.parts`, and its share of pulp that can be seen."""
    z = at[2]
    edge, crown_mm, length = look.edge_mm, tooth.shape.crown_mm, tooth.shape.size[2]
    value = rng.normal(1.04, 0.035) - rng.uniform(0, 0.22) * (z / length) ** 2
    thickest = look.enamel_mm * (0.6 if tooth.kind == "primary" else 0.75 if teeth.is_anterior(tooth.fdi) else 1.1)
    thickness = thickest * np.sqrt((1.3 * (1 - z / crown_mm)).clip(0))
    value += (cover(thickness - depth, edge) * cover(crown_mm - z, 1.5)) * (look.enamel - value)
    if tooth.kind in ("implant", "pontic"):
        part = np.where((z > crown_mm) & (tooth.kind == "implant"), PART["implant"], PART["crown"])
        return np.where(pulp > 0, look.metal, rng.uniform(1.5, look.metal)) + 0 * value, part, 0 * value
    growing = tooth.span[1] < 1 and tooth.kind == "permanent"
    in_canal = pulp + look.pulp_mm + 0.7 * growing * cover(z - crown_mm + 2, 3) + 0.15 * tooth.root_filled
    canal = rng.uniform(1.7, max(0.7 * look.metal, 2.2)) if tooth.root_filled else look.pulp
    fading = 1 - (not tooth.root_filled and not growing) * rng.uniform(0.1, 0.8) * (z / length) ** 3
    pulp_share = cover(in_canal, edge + 0.1)
    value += pulp_share * fading * (canal - value)
    part = np.where(in_canal > 0, PART["root_canal_filling" if tooth.root_filled else "pulp"], PART["tooth"])
    pulp_share *= cover(fading - 0.4, 0.2) * (not tooth.root_filled)
    if tooth.restoration == "crown":
        shell = cover(rng.uniform(0.6, 2.6) - depth, edge) * cover(crown_mm - z + rng.normal(0, 0.5), edge)
        value += shell * (rng.uniform(0.5, 1) * look.metal + 0.6 - value)
        part[shell > 0.5] = PART["crown"]
        pulp_share *= 1 - shell
    elif tooth.restoration != "none":
        hole = np.max([_cavity(rng, at, teeth.is_anterior(tooth.fdi)) for _ in range(rng.integers(1, 3))], axis=0)
        filled = rng.uniform(1.7, look.metal) if tooth.restoration == "filling" else rng.uniform(-0.3, 0.5)
        value += cover(hole, edge) * (filled - value)
        part[hole > 0] = PART["filling" if tooth.restoration == "filling" else "caries"]
        pulp_share *= 1 - cover(hole, edge)
    return np.asarray(value), part, pulp_share


def _cavity(rng: np.random.Generator, at: tuple[Array, ...], anterior: bool) -> Array:
    x, y, z = (own - center for own, center in zip(at, rng.normal((0, 0, 2.4 + anterior), (2, 0.8, 0.7)), strict=True))
    radius = rng.uniform(1.4, 2.6 if anterior else 4)
    return np.asarray(radius - np.sqrt(x**2 + (1.3 * y) ** 2 + (rng.uniform(0.9, 1.6) * z) ** 2))
