"""The alveolar process: the ridge of bone that holds one jaw's teeth, and shrinks where they are lost."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Box, Grid, Region
from dentalai.phantom.dentition import Dentition
from dentalai.phantom.fields import REACH_MM, Solid, axis_coordinates, joined, rounded

# Places along the arch, where the teeth stand at 0 to 15.
_PLACES = np.linspace(-0.6, 15.6, 130)


@dataclass(frozen=True, eq=False)
class Alveolus:
    """Depths in the `region` of the grid that it was made for."""

    region: Region
    process: Array
    #: Below the crest and its slopes. What else the jaw has above them must go.
    ridge: Array
    #: The distance of each place's crest from the bite.
    crest_mm: dict[int, float]


def random_alveolus(rng: np.random.Generator, grid: Grid, dentition: Dentition, jaw: teeth.Jaw) -> Alveolus:
    """`grid` is upright, and the mouth is closed."""
    rootward = 1 if jaw == "upper" else -1
    sites = [dentition.sites[fdi] for fdi in teeth.ARCH[jaw]]
    necks = np.array([site.at(site.crown_mm) for site in sites])
    apices = np.array([site.at(site.size[2]) for site in sites])
    region = grid.region(Box.bounding([*necks, *apices], margin_mm=(17, 14, 14)).corners)
    assert region is not None
    x, y, z = axis_coordinates(grid.crop(region))
    curve = _along_arch(necks[:, :2], extended=True)
    tangents = np.gradient(curve, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    outward = tangents[:, ::-1] * (1, -1)
    nearest = ((x[0, ..., None] - curve[:, 0]) ** 2 + (y[0, ..., None] - curve[:, 1]) ** 2).argmin(-1)
    offsets = np.dstack(np.broadcast_arrays(x[0], y[0])) - curve[nearest]
    beyond = np.abs((offsets * tangents[nearest]).sum(-1)) * np.isin(nearest, (0, len(curve) - 1))

    def everywhere(values: Array) -> Array:
        return np.asarray(ndimage.gaussian_filter(_along_arch(values[:, None])[nearest, 0], 0.8), np.float32)

    lost, half_width = _resorption(rng, dentition, jaw)
    crest = (rootward * necks[:, 2] + lost).clip(None, 18.5 if jaw == "upper" else 22)
    lengths = rootward * (apices - necks)[:, 2]
    leans = ((apices - necks)[:, :2] * outward[np.searchsorted(_PLACES, np.arange(16))]).sum(1) / lengths
    below_neck = rootward * z - everywhere(rootward * necks[:, 2])
    below_crest = rootward * z - everywhere(crest)
    across = (offsets * outward[nearest]).sum(-1).astype(np.float32) - everywhere(leans) * below_neck.clip(0, 16)
    excess = np.abs(across) - everywhere(half_width)

    front = np.array([teeth.is_anterior(site.fdi) for site in sites])
    flare = np.where(front, rng.uniform(-0.04, 0.2), rng.uniform(-0.1, 0.16)) + 0.03 * lost.clip(0, 8)
    process = rounded(everywhere(flare) * below_crest - excess, below_crest, 3)
    process = rounded(process, np.minimum(everywhere(lengths) + 5 - below_neck, 2 - beyond.astype(np.float32)), 5)
    steepness = everywhere(np.where(front, rng.uniform(2, 9), rng.uniform(0.6, 2.5)))
    sides = 14 * (1 - np.exp(-steepness * (excess + 0.5).clip(0) / 14))
    toward_ramus = (np.abs(_PLACES[nearest] - 7.5) - 5.3).clip(0).astype(np.float32) ** 2 * 3.5 + 3 * beyond
    ridge = (below_crest - sides + toward_ramus.astype(np.float32)) / np.hypot(
        1, steepness * (1 - sides / 14) * (excess > 0)
    )
    return Alveolus(region, process.clip(-2 * REACH_MM), ridge, dict(zip(teeth.ARCH[jaw], crest.tolist(), strict=True)))


def add_process(
    rng: np.random.Generator, bone: Solid, alveolus: Alveolus, dentition: Dentition, jaw: teeth.Jaw
) -> None:
    """With the crypts of unerupted teeth, and room for the crowns of the others."""
    basal = bone.depth[alveolus.region]
    if jaw == "lower":
        basal = rounded(basal, alveolus.ridge, 2)
    # A depth is cut off at its reach, so it is made to fall faster there, or the fillet would spread over all the air.
    basal = basal - 3 * (-basal - 2).clip(0)
    bone.depth[alveolus.region] = joined(basal, alveolus.process, 3.5).clip(-REACH_MM)
    for tooth in (tooth for tooth in dentition.teeth if teeth.jaw_of(tooth.fdi) == jaw and tooth.kind != "socket"):
        site = tooth.site
        if not tooth.erupted:
            length, covered = site.size[2] * min(tooth.span[1], 1), rng.uniform(-2.5, 2)
            radii = (*(site.size[:2] / 2 + rng.uniform(1, 2.2)), length / 2 + 1 + covered / 2)
            bone.add(site.at(length / 2 + 1 - covered / 2), radii, site.axes)
        elif teeth.position(tooth.fdi) >= 7:
            bone.carve(site.at(0), (*(site.size[:2] / 2 + 3), site.crown_mm + 1), site.axes)


def _along_arch(values: Array, *, extended: bool = False) -> Array:
    """Rows for the 16 places, made smooth and continuous. Past the ends they stay level, or go on straight."""
    padded = (
        np.pad(values, ((2, 2), (0, 0)), "reflect", reflect_type="odd")
        if extended
        else np.pad(values, ((2, 2), (0, 0)), "edge")
    )
    dense = np.column_stack([np.interp(_PLACES, np.arange(-2, 18), column) for column in padded.T])
    return np.asarray(ndimage.gaussian_filter1d(dense, 4 if extended else 2.5, axis=0, mode="nearest"))


def _resorption(rng: np.random.Generator, dentition: Dentition, jaw: teeth.Jaw) -> tuple[Array, Array]:
    """For each place, how far the crest lies below the tooth's neck, and half the ridge's width there."""
    holding = {tooth.fdi for tooth in dentition.teeth if tooth.kind != "pontic"}
    empty = np.array([fdi not in holding for fdi in teeth.ARCH[jaw]])
    breadths = np.array([dentition.sites[fdi].size[1] for fdi in teeth.ARCH[jaw]])
    thirds = np.isin(np.arange(16), (0, 15))
    span = ndimage.gaussian_filter1d((empty & ~thirds).astype(float), 1.2, mode="nearest")
    lost = rng.uniform(0.5, 2) + rng.exponential(0.8) + rng.normal(0, 0.4, 16)
    lost += empty * (rng.uniform(0, 2.5, 16) + rng.uniform(0, 11) * span**2) * np.where(thirds, 0.5, 1)
    if dentition.bone_loss_mm:
        lost += (dentition.bone_loss_mm * rng.gamma(4, 0.25, 16)).clip(None, 7)
    half_width = 0.45 * breadths + rng.uniform(0.1, 1.4) + rng.uniform(0, 1.2) * (breadths > 9)
    return lost, half_width * np.where(empty & ~thirds, rng.uniform(0.25, 0.95) * rng.normal(1, 0.1, 16), 1)
