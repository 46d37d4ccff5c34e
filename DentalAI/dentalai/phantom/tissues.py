"""A head's densities and exact labels on any grid. Soft tissue is 0 and dentin is 1."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from dentalai.geometry import Array, Box, Grid
from dentalai.periapical.classes import CLASSES
from dentalai.phantom.dentition import SimulatedTooth
from dentalai.phantom.fields import REACH_MM, cover, ellipsoid, smooth_noise
from dentalai.phantom.head import Head

_PART = {name: np.uint8(value) for value, name in enumerate(CLASSES, 1)}


@dataclass
class Tissues:
    grid: Grid
    density: Array
    #: One more than the index in `Dentition.teeth` of the tooth in each voxel, else 0.
    labels: Array
    #: One more than the index in `CLASSES` of what each voxel holds, else 0.
    parts: Array
    air: float
    #: The position and density of each piece of metal.
    metal: list[tuple[Array, float]] = field(default_factory=list)


@dataclass(frozen=True)
class _Look:
    """How this patient's tissues appear."""

    edge_mm: float
    cortex: float
    enamel: float
    enamel_mm: float
    pulp: float
    pulp_mm: float
    ligament_mm: float
    lamina: float
    metal: float


def render(rng: np.random.Generator, head: Head, grid: Grid) -> Tissues:
    look = _Look(
        edge_mm=max(float(grid.spacing.min()), 0.3),
        cortex=rng.uniform(0.75, 1.35),
        enamel=rng.uniform(1.35, 2.1),
        enamel_mm=rng.uniform(0.9, 1.6),
        pulp=rng.uniform(-0.05, 0.5),
        pulp_mm=rng.uniform(-0.2, 0.35),
        ligament_mm=rng.uniform(0.04, 0.3),
        lamina=rng.uniform(0.15, 1),
        metal=rng.uniform(2.2, 6),
    )
    air = -rng.uniform(0.35, 1.0)
    soft = air * (1 - cover(head.flesh.resample(grid, outside=-REACH_MM).array, look.edge_mm))
    soft += rng.uniform(0, 0.05) * smooth_noise(rng, grid, 7)
    bone_depth = head.bone.resample(grid, outside=-REACH_MM).array
    bone = cover(bone_depth, look.edge_mm)
    density = soft + bone * (_bone_density(rng, head, grid, bone_depth, look) - soft)
    tissues = Tissues(grid, density, np.zeros(grid.shape, np.uint8), (bone > 0.5) * _PART["bone"], air)
    deepest = np.full(grid.shape, -REACH_MM, np.float32)
    for label, tooth in enumerate(head.dentition.teeth, 1):
        _add_tooth(rng, tissues, deepest, bone, tooth, label, look)
    return tissues


def _bone_density(rng: np.random.Generator, head: Head, grid: Grid, depth: Array, look: _Look) -> Array:
    height = grid.coordinates(axes=np.array([[0, 0, 1.0]]))[0]
    lower = cover(4 - head.dentition.opening_mm / 2 - height, 8)
    patchy = smooth_noise(rng, grid, rng.uniform(4, 9))
    crest = cover(rng.uniform(14, 26) - np.abs(height), 12)
    cortex_mm = rng.uniform(0.4, 1.2) + rng.uniform(0.4, 1.9) * lower + 0.2 * patchy
    marrow = rng.uniform(-0.05, 0.45) + rng.uniform(-0.1, 0.2) * lower + rng.uniform(0, 0.4) * crest
    marrow += rng.uniform(0.04, 0.2) * patchy
    marrow += (rng.random() < 0.3) * cover(patchy - 1.7, 0.4)  # islands of dense bone
    trabeculae = smooth_noise(rng, grid, rng.uniform(0.5, 1.3))
    if rng.random() < 0.5:  # plates rather than grains
        trabeculae = 1.3 - 1.6 * np.abs(trabeculae)
    marrow += rng.uniform(0.06, 0.24) * min(1, 0.55 / look.edge_mm) * trabeculae
    marrow = marrow.clip(-0.12, look.cortex)
    cortex = look.cortex * (1 - rng.uniform(0, 0.25) * (1 - lower))
    return np.asarray(cortex + cover(depth - cortex_mm, look.edge_mm + 0.4) * (marrow - cortex))


def _add_tooth(
    rng: np.random.Generator,
    tissues: Tissues,
    deepest: Array,
    bone: Array,
    tooth: SimulatedTooth,
    label: int,
    look: _Look,
) -> None:
    site, shape, edge = tooth.site, tooth.shape, look.edge_mm
    if tooth.restoration in ("crown", "filling") or tooth.bracket:
        tissues.metal.append((site.at(3), look.metal * (1 if tooth.restoration == "crown" else 0.5)))
    if tooth.kind == "implant" or tooth.root_filled:
        tissues.metal.append((site.at(site.crown_mm + 5), look.metal * 0.35))
    scale = site.size / shape.size
    extent = np.array(shape.grid.shape[::-1]) * shape.grid.spacing * scale
    region = tissues.grid.region(Box(site.at(site.size[2] / 2), site.axes, extent).corners)
    if region is None:
        return
    if tooth.erupted and tooth.kind == "permanent" and rng.random() < 0.03 + 0.2 * tooth.root_filled:
        around, lesion = ellipsoid(tissues.grid, site.at(site.size[2]), rng.uniform(1.5, 3.5, 3))
        tissues.density[around] *= 1 - 0.9 * cover(lesion, 1) * (deepest[around] < 0)
        tissues.parts[around][(lesion > 0) & (deepest[around] < 0) & (bone[around] > 0.5)] = _PART[
            "apical_periodontitis"
        ]

    x, y, z = tissues.grid.crop(region).coordinates(site.tip, site.axes / scale[:, None])
    sway = ((z - shape.crown_mm) / (shape.size[2] - shape.crown_mm)).clip(0) ** 2
    index = np.stack([z, y - tooth.bend_mm[1] * sway, x - tooth.bend_mm[0] * sway])
    index -= shape.grid.origin[::-1, None, None, None].astype(np.float32)
    index /= np.float32(shape.grid.spacing[0])
    nearest = np.ravel_multi_index(tuple((index + 0.5).astype(np.intp)), shape.grid.shape, mode="clip")
    near = shape.depth.ravel()[nearest] > -1.6
    index, x, y, z = index[:, near], x[near], y[near], z[near]
    depth = ndimage.map_coordinates(shape.depth, index, order=1, cval=-REACH_MM)
    depth = np.minimum(depth, np.minimum(z - tooth.span[0] * shape.size[2], tooth.span[1] * shape.size[2] - z))
    value, before, in_bone = tissues.density[region][near], deepest[region][near], bone[region][near]

    if tooth.kind == "socket":
        value += cover(depth, edge + 0.5) * in_bone * (before < 0) * (rng.uniform(0, 0.5) - value)
        tissues.density[region][near] = value
        return
    # The ligament, or around an unerupted crown the follicle, is a dark gap inside a lining of dense bone.
    ligament = look.ligament_mm * rng.uniform(0.6, 1.4) * (tooth.kind != "implant")
    gap = ligament + (not tooth.erupted) * rng.uniform(0.2, 0.9) * cover(shape.crown_mm - z, 3)
    in_bone = np.maximum(in_bone, cover(z - 0.8 * shape.size[2], 3))  # an apex in the sinus keeps its lining
    free = in_bone * (1 - cover(before + gap, edge))
    value += free * look.lamina * cover(depth + gap + 0.4, edge) * (look.cortex - value)
    value *= 1 - free * cover(depth + gap, edge)
    pulp = ndimage.map_coordinates(shape.pulp, index, order=1, cval=-REACH_MM)
    inside, part = _tooth_density(rng, tooth, look, (x, y, z), depth, pulp)
    wins = depth > before
    # Teeth that overlap meet halfway, each with its enamel; `wins` keeps the deeper one's inside.
    share = cover(depth, edge) * np.where(wins | (before < 0), 1, 0)
    value += share * (inside - value)
    contact = cover(look.enamel_mm - np.abs(depth - before), edge) * (np.minimum(depth, before) > 0)
    value += contact * (np.maximum(value, np.where(z < shape.crown_mm, look.enamel, 0.8)) - value)
    parts = np.where(wins & (depth > 0), part, tissues.parts[region][near])
    if tooth.bracket:
        plate = np.minimum(np.minimum(1.6 - np.abs(x), 1.5 - np.abs(z - 4)), np.minimum(depth + 1.4, -depth))
        value += cover(plate, edge) * (y > 0) * look.metal
        parts[(plate > 0) & (y > 0)] = _PART["orthodontic_device"]
    tissues.parts[region][near] = parts
    tissues.density[region][near] = value
    tissues.labels[region][near] = np.where(wins & (depth > 0), label, tissues.labels[region][near])
    deepest[region][near] = np.maximum(depth, before)


def _tooth_density(
    rng: np.random.Generator, tooth: SimulatedTooth, look: _Look, at: tuple[Array, ...], depth: Array, pulp: Array
) -> tuple[Array, Array]:
    """The density at each point, and its entry in `Tissues.parts`."""
    x, y, z = at
    edge, crown_mm, length = look.edge_mm, tooth.shape.crown_mm, tooth.shape.size[2]
    value = rng.normal(1.04, 0.035) - rng.uniform(0, 0.22) * (z / length) ** 2
    thickness = look.enamel_mm * (0.6 if tooth.kind == "primary" else 0.75 if tooth.fdi % 10 < 4 else 1.1)
    thickness = thickness * np.sqrt((1.3 * (1 - z / crown_mm)).clip(0))
    value += (cover(thickness - depth, edge) * cover(crown_mm - z, 1.5)) * (look.enamel - value)
    if tooth.kind in ("implant", "pontic"):
        part = np.where((z > crown_mm) & (tooth.kind == "implant"), _PART["implant"], _PART["crown"])
        return np.where(pulp > 0, look.metal, rng.uniform(1.5, look.metal)) + 0 * value, part
    open_apex = 0.7 * (tooth.span[1] < 1) * cover(z - crown_mm + 2, 3)
    canal = rng.uniform(1.8, look.metal) if tooth.root_filled else look.pulp
    fading = 1 - (not tooth.root_filled) * rng.uniform(0.2, 0.9) * (z / length) ** 3
    in_canal = pulp + look.pulp_mm + open_apex + 0.15 * tooth.root_filled
    value += cover(in_canal, edge + 0.15) * fading * (canal - value)
    part = np.where(in_canal > 0, _PART["root_canal_filling" if tooth.root_filled else "pulp"], _PART["tooth"])
    if tooth.restoration == "crown":
        shell = cover(rng.uniform(0.8, 3) - depth, edge) * cover(crown_mm - z, edge)
        value += shell * (rng.uniform(0.6, 1) * look.metal + 0.5 - value)
        part[shell > 0.5] = _PART["crown"]
    elif tooth.restoration != "none":
        center, radius = rng.normal((0, 0, 2.5), (2, 0.8, 0.8)), rng.uniform(1.8, 4)
        hole = radius - np.sqrt((x - center[0]) ** 2 + (1.3 * (y - center[1])) ** 2 + (z - center[2]) ** 2)
        filled = rng.uniform(1.3, look.metal) if tooth.restoration == "filling" else rng.uniform(-0.3, 0.5)
        value += cover(hole, edge) * (filled - value)
        part[(hole > 0) & (tooth.restoration == "filling")] = _PART["filling"]
    return np.asarray(value), part
