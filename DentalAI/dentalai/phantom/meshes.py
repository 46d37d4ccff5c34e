"""Real anatomy for phantoms, from meshes in LPS millimetres."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Box, Grid, unit
from dentalai.phantom import shapes
from dentalai.phantom.anatomy import Anatomy, Surroundings
from dentalai.phantom.arches import mean_sites
from dentalai.phantom.fields import REACH_MM, depth_of
from dentalai.phantom.shapes import Shape
from dentalai.volume import Volume

_SOFT_TISSUE = ("gingiva", "lips", "tongue")
_NECK = ("c1", "c2", "c3", "c4", "c5", "hyoid")
_BONE_VOXEL_MM = 1.3


def add_meshes(anatomy: Anatomy, folder: Path) -> None:
    """One person's `tooth_<FDI>.ply` and, optionally, `mandible.ply` and the other bones."""
    surfaces = {path.stem: path for path in sorted(folder.glob("*.ply"))}
    points = {f: _surface_points(surfaces.pop(f"tooth_{f}"), 0.12) for f in teeth.PERMANENT if f"tooth_{f}" in surfaces}
    if len(points) < 4:
        raise DentalAIError(f"{folder}: needs at least four meshes named tooth_<FDI>.ply")
    to_head = fit_to_head({fdi: cloud.mean(0) for fdi, cloud in points.items()})
    for fdi, cloud in points.items():
        anatomy.shapes[teeth.jaw_of(fdi), teeth.position(fdi)].append(_tooth_shape(fdi, cloud @ to_head[:3, :3].T))
    if "mandible" in surfaces:
        anatomy.mandibles.append(_bones([surfaces.pop("mandible")], to_head))
    neck = [surfaces.pop(name) for name in _NECK if name in surfaces]
    skull = [path for stem, path in surfaces.items() if not stem.startswith(_SOFT_TISSUE)]
    if neck and skull:
        anatomy.surroundings.append(Surroundings(_bones(skull, to_head), _bones(neck, to_head)))


def fit_to_head(centers: Mapping[int, Array]) -> Array:
    """The rigid 4x4 matrix that lays teeth with these centres on the average ones."""
    import trimesh

    sites = mean_sites()
    sources = np.array(list(centers.values()))
    targets = np.array([sites[fdi].at(0.42 * sites[fdi].size[2]) for fdi in centers])
    return np.asarray(trimesh.registration.procrustes(sources, targets, reflection=False, scale=False)[0])


def tooth_frame(fdi: int, points: Array) -> tuple[Array, Array, float, Grid]:
    """From a tooth's points along the head's axes: its own axes and origin, its crown's length, and a grid for it."""
    site = mean_sites()[fdi]
    apical = np.linalg.eigh(np.cov(points.T))[1][:, -1]
    apical *= np.sign(apical @ site.axes[2])
    distal = unit(site.axes[0] - (site.axes[0] @ apical) * apical)
    buccal = np.cross(apical, distal)
    axes = np.array([distal, buccal * np.sign(buccal @ site.axes[1]), apical])
    local = points @ axes.T
    tip = local[:, 2].min()
    crown_mm = np.ptp(local[:, 2]) * site.crown_mm / site.size[2]
    origin = np.r_[Box.bounding(local[local[:, 2] < tip + crown_mm]).center[:2], tip]
    reach = np.abs(local - origin).max(0)
    return axes, origin @ axes, crown_mm, shapes.shape_grid(2 * reach[0], 2 * reach[1], reach[2])


def _surface_points(path: Path, spacing_mm: float) -> Array:
    import trimesh

    mesh = trimesh.load_mesh(path)
    return np.asarray(trimesh.sample.sample_surface(mesh, int(2 * mesh.area / spacing_mm**2), seed=0)[0])


def _filled(points: Array, grid: Grid) -> Array:
    mask = np.zeros(grid.shape, bool)
    mask[tuple(np.round(grid.indices(points)).astype(int).T)] = True
    return np.asarray(ndimage.binary_fill_holes(mask))


def _tooth_shape(fdi: int, points: Array) -> Shape:
    axes, origin, crown_mm, grid = tooth_frame(fdi, points)
    return Shape.from_mask(_filled((points - origin) @ axes.T, grid), grid, crown_mm, shrink_mm=0.45 * shapes.VOXEL_MM)


def _bones(paths: list[Path], to_head: Array) -> Volume:
    clouds = [_surface_points(path, 0.5) @ to_head[:3, :3].T + to_head[:3, 3] for path in paths]
    grid = Grid.covering(Box.bounding(np.concatenate(clouds), margin_mm=REACH_MM + 1), _BONE_VOXEL_MM)
    mask = np.zeros(grid.shape, bool)
    for cloud in clouds:
        if region := grid.region(Box.bounding(cloud, margin_mm=2).corners):
            mask[region] |= _filled(cloud, grid.crop(region))
    return Volume(np.maximum(depth_of(mask, _BONE_VOXEL_MM) - 0.4, -REACH_MM), grid)
