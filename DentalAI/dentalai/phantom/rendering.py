"""Turning a head into tissues on a grid: flesh, then bone with its canals and sinuses, then the teeth."""

from __future__ import annotations

import numpy as np

from dentalai.geometry import Array, Grid
from dentalai.phantom.canals import SimulatedCanal
from dentalai.phantom.fields import REACH_MM, cover, placed, sheet, smooth_noise
from dentalai.phantom.head import Head
from dentalai.phantom.tissues import PART, Look, Tissues
from dentalai.phantom.tooth_rendering import add_teeth


def render(rng: np.random.Generator, head: Head, grid: Grid) -> Tissues:
    look, air = Look.random(rng, grid), -rng.uniform(0.35, 1.0)
    edge, (x, y, z) = look.edge_mm, grid.coordinates()
    patchy = smooth_noise(rng, grid, rng.uniform(4, 9))
    soft = air * (1 - cover(placed(head.flesh, grid), edge))
    soft += rng.uniform(0, 0.07) * (2 * smooth_noise(rng, grid, rng.uniform(7, 16))).clip(-1, 1)  # fat and muscle

    mandible, neck = placed(head.mandible.depth, grid), placed(head.neck, grid)
    skull, sinuses = placed(head.cranium, grid), None
    if grid.region(head.midface.bone.grid.corners):
        sinuses, airway = placed(head.midface.sinuses, grid), placed(head.midface.air, grid)
        wall_mm = (rng.uniform(0.25, 1.1) + 0.25 * patchy - 0.3 * cover(18 - np.abs(x), 4) - 0.012 * y).clip(0.05)
        skull = np.maximum(np.maximum(np.minimum(skull, -airway), placed(head.midface.bone, grid)), sinuses + wall_mm)
        soft += cover(sinuses + 1, 1) * (rng.uniform(-0.05, 0.1) - soft)
        soft += cover(airway, edge) * (air - soft)
        turbinates = (np.abs(x) < 12) & (np.abs(z - 37) < 13) & (np.abs(y - 10) < 19)
        soft += turbinates * rng.uniform(0.1, 0.7) * sheet(airway + 1.9, 0.4, edge)
    skull = np.minimum(skull, -1.2 - mandible)  # the joint's space
    neck = np.minimum(neck, -1 - np.maximum(mandible, skull))

    shares = {"mandible": cover(mandible, edge), "maxilla": cover(skull, edge)}
    if sinuses is not None:
        cavity = cover(sinuses, edge)
        shares.update(
            maxilla=(shares["maxilla"] - cavity).clip(0), sinus_right=cavity * (x < 0), sinus_left=cavity * (x > 0)
        )
        skull = np.minimum(skull, -sinuses)
    bone = np.minimum(shares["mandible"] + shares["maxilla"] + cover(neck, edge), 1)
    inside = bone > 0
    depth = np.maximum(np.maximum(mandible, skull), neck)[inside]
    from_bite = np.abs(z[inside] + head.dentition.opening_mm / 2) - head.dentition.opening_mm / 2
    lower = mandible[inside] >= depth
    texture = _bone_density(rng, grid, inside, depth, lower, from_bite, y[inside], patchy[inside], look)
    soft[inside] += bone[inside] * (texture - soft[inside])

    tissues = Tissues(grid, soft, np.zeros(grid.shape, np.uint8), (bone > 0.5) * PART["bone"], air, shares)
    for name, canal in head.mandible.canals.items():
        _add_canal(rng, tissues, bone, name, canal, look)
    deepest = np.full(grid.shape, -REACH_MM, np.float32)
    add_teeth(rng, tissues, deepest, bone, head.dentition, look)
    _give_way_to_teeth(tissues, deepest, edge)
    return tissues


def _bone_density(
    rng: np.random.Generator,
    grid: Grid,
    inside: Array,
    depth: Array,
    lower: Array,
    from_bite: Array,
    y: Array,
    patchy: Array,
    look: Look,
) -> Array:
    """At the voxels `inside`. Marrow is fat with plates of bone in it, which close up where the bone is dense."""
    alveolar = cover(rng.uniform(13, 25) - from_bite + 2 * patchy, rng.uniform(4, 12)) * cover(34 - y, 10)
    in_body = np.interp(from_bite, (8, 20, 35), (rng.uniform(0.25, 0.7), 0.85, 1.25)) * rng.uniform(1.3, 3.1)
    in_body += cover(y - 24, 16) * (rng.uniform(0.9, 2.2) - in_body)
    cortex_mm = np.where(lower, in_body, rng.uniform(0.3, 1.3)) * np.exp(0.25 * smooth_noise(rng, grid, 11)[inside])

    sclerosis = rng.uniform(0, 0.5) if rng.random() < 0.6 else rng.uniform(0.5, 1.2)
    fraction = np.where(
        lower, rng.uniform(0, 0.6) ** 2 * 1.4, rng.uniform(0.08, 0.5) - rng.uniform(0, 0.2) * cover(y - 10, 15)
    )
    fraction += alveolar * sclerosis * np.where(lower, 1, 0.55) + rng.uniform(0.03, 0.17) * patchy
    fraction += lower * cover(-8 - y, 10) * (rng.random() < 0.25) * rng.uniform(0.3, 0.9)  # a dense chin
    fraction += (rng.random() < 0.3) * cover(patchy - 1.7, 0.4)  # islands of dense bone
    fraction = fraction.clip(0, 1)
    scale_mm = float(np.exp(rng.uniform(np.log(0.5), np.log(1.7))))
    plates = smooth_noise(rng, grid, scale_mm * rng.uniform(0.8, 1.5, 3))[inside]
    width = 1.25 * fraction * (1 + fraction**3)
    solid = sheet(plates - width, 2 * width, max(1.6 * look.edge_mm / scale_mm, 0.5))
    solid += min(0.7 * look.edge_mm / scale_mm, 0.8) * (fraction - solid)  # a voxel holds several plates
    # A few larger plates enclose marrow spaces as wide as the canal.
    spaces_mm = rng.uniform(2.5, 5)
    struts = smooth_noise(rng, grid, spaces_mm * rng.uniform(0.8, 2.5, 3))[inside]
    solid += (
        (1 - solid)
        * rng.uniform(0, 1)
        * cover(patchy + 0.5, 1)
        * sheet(struts, 0.3 / spaces_mm, look.edge_mm / spaces_mm)
    )
    fat = rng.uniform(-0.14, 0.2)
    marrow = fat + solid * (min(look.cortex, 1.1) * rng.uniform(0.75, 1) - fat)
    cortex = look.cortex * np.where(
        lower, 1, rng.uniform(0.6, 1) - rng.uniform(0, 0.4) * cover(y - 12 + 4 * patchy, 20)
    )
    return np.asarray(cortex + cover(depth - cortex_mm, look.edge_mm + rng.uniform(0.1, 0.9)) * (marrow - cortex))


def _add_canal(
    rng: np.random.Generator, tissues: Tissues, bone: Array, name: str, canal: SimulatedCanal, look: Look
) -> None:
    region = tissues.grid.region(canal.depth.grid.corners)
    if region is None:
        return
    grid, edge = tissues.grid.crop(region), look.edge_mm
    channels = placed(canal.channels, grid)
    near = channels > -1.6
    if not near.any():
        return
    _, y, z = grid.coordinates()[:, near]
    order = np.argsort(canal.path[:, 1])
    above = z - np.interp(y, canal.path[order, 1], canal.path[order, 2])
    # The roof is often fainter than the floor, and the whole wall has holes.
    wall = canal.wall_at(y) * (1 - rng.uniform(0, 0.9) * cover(above, 2.5) * cover(32 - y, 8))
    wall *= (rng.uniform(0.6, 1.1) + rng.uniform(0.1, 0.45) * smooth_noise(rng, grid, rng.uniform(1.2, 3))[near]).clip(
        0, 1
    )
    value, in_bone, lumen = tissues.density[region][near], bone[region][near], cover(channels[near], edge)
    value += in_bone * lumen * (rng.uniform(-0.03, 0.2) - value)
    value += in_bone * wall * sheet(channels[near], rng.uniform(0.25, 0.8), edge) * (look.cortex - value).clip(0)
    tissues.density[region][near] = value
    bone[region][near] = in_bone * (1 - lumen)
    tissues.shares[name] = np.zeros(tissues.grid.shape, np.float32)
    tissues.shares[name][region] = cover(placed(canal.depth, grid), edge)


def _give_way_to_teeth(tissues: Tissues, deepest: Array, edge_mm: float) -> None:
    """The jaws, canals and sinuses end at the teeth. A root in a sinus keeps a lining of bone."""
    near = deepest > -1.5
    shares, tooth = tissues.shares, cover(deepest[near], edge_mm)
    for name in shares.keys() & {"sinus_left", "sinus_right"}:
        lining = shares[name][near] * cover(deepest[near] + 0.5, edge_mm)
        shares[name][near] -= lining
        shares["maxilla"][near] += lining
    for name in shares.keys() - {"pulp"}:
        shares[name][near] = np.minimum(shares[name][near], 1 - tooth)
