"""Real anatomy for phantoms, from folders of meshes in LPS millimetres."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Box, Grid, unit
from dentalai.phantom import shapes
from dentalai.phantom.dentition import generated_shape, mean_sites
from dentalai.phantom.fields import REACH_MM, depth_of
from dentalai.phantom.shapes import Shape
from dentalai.volume import Volume

_SOFT_TISSUE = ("gingiva", "lips", "tongue")
_BONE_VOXEL_MM = 1.0


@dataclass
class Anatomy:
    """Tooth shapes by jaw and type, and (skull, mandible) depth fields in head space. Empty, it is all generated."""

    shapes: dict[tuple[teeth.Jaw, int], list[Shape]] = field(default_factory=lambda: defaultdict(list))
    skulls: list[tuple[Volume, Volume]] = field(default_factory=list)
    #: How often a mesh is used where there is one.
    share: float = 0.5

    def shape_for(self, rng: np.random.Generator, fdi: int) -> Shape:
        choices = self.shapes.get((teeth.jaw_of(fdi), min(teeth.position(fdi), 7)))
        if choices and rng.random() < self.share:
            return choices[rng.integers(len(choices))]
        return generated_shape(rng, fdi)


def load_anatomy(folders: Iterable[Path], share: float = 0.5) -> Anatomy:
    """Read one person from each folder: `tooth_<FDI>.ply` and, optionally, `mandible.ply` with the other bones."""
    anatomy = Anatomy(share=share)
    for folder in folders:
        surfaces = {path.stem: path for path in sorted(folder.glob("*.ply"))}
        points = {
            f: _surface_points(surfaces.pop(f"tooth_{f}"), 0.12) for f in teeth.PERMANENT if f"tooth_{f}" in surfaces
        }
        if len(points) < 4:
            raise DentalAIError(f"{folder}: needs at least four meshes named tooth_<FDI>.ply")
        to_head = _fit_to_head({fdi: cloud.mean(0) for fdi, cloud in points.items()})
        for fdi, cloud in points.items():
            anatomy.shapes[teeth.jaw_of(fdi), teeth.position(fdi)].append(_tooth_shape(fdi, cloud @ to_head[:3, :3].T))
        if "mandible" in surfaces:
            mandible = _bones([surfaces.pop("mandible")], to_head)
            others = [path for stem, path in surfaces.items() if not stem.startswith(_SOFT_TISSUE)]
            if others:
                anatomy.skulls.append((_bones(others, to_head), mandible))
    return anatomy


def _surface_points(path: Path, spacing_mm: float) -> Array:
    import trimesh

    mesh = trimesh.load_mesh(path)
    return np.asarray(trimesh.sample.sample_surface(mesh, int(2 * mesh.area / spacing_mm**2), seed=0)[0])


def _fit_to_head(centers: dict[int, Array]) -> Array:
    import trimesh

    sites = mean_sites()
    sources = np.array(list(centers.values()))
    targets = np.array([sites[fdi].at(0.42 * sites[fdi].size[2]) for fdi in centers])
    return np.asarray(trimesh.registration.procrustes(sources, targets, reflection=False, scale=False)[0])


def _filled(points: Array, grid: Grid) -> Array:
    mask = np.zeros(grid.shape, bool)
    mask[tuple(np.round(grid.indices(points)).astype(int).T)] = True
    return np.asarray(ndimage.binary_fill_holes(mask))


def _tooth_shape(fdi: int, points: Array) -> Shape:
    site = mean_sites()[fdi]
    apical = np.linalg.eigh(np.cov(points.T))[1][:, -1]
    apical *= np.sign(apical @ site.axes[2])
    distal = unit(site.axes[0] - (site.axes[0] @ apical) * apical)
    buccal = np.cross(apical, distal)
    local = points @ np.array([distal, buccal * np.sign(buccal @ site.axes[1]), apical]).T
    local[:, 2] -= local[:, 2].min()
    crown_mm = local[:, 2].max() * site.crown_mm / site.size[2]
    local[:, :2] -= Box.bounding(local[local[:, 2] < crown_mm]).center[:2]
    reach = np.abs(local).max(0)
    grid = shapes.shape_grid(2 * reach[0], 2 * reach[1], reach[2])
    return Shape.from_mask(_filled(local, grid), grid, crown_mm, shrink_mm=0.45 * shapes.VOXEL_MM)


def _bones(paths: list[Path], to_head: Array) -> Volume:
    clouds = [_surface_points(path, 0.4) @ to_head[:3, :3].T + to_head[:3, 3] for path in paths]
    grid = Grid.covering(Box.bounding(np.concatenate(clouds), margin_mm=REACH_MM + 1), _BONE_VOXEL_MM)
    mask = np.zeros(grid.shape, bool)
    for cloud in clouds:
        if region := grid.region(Box.bounding(cloud, margin_mm=2).corners):
            mask[region] |= _filled(cloud, grid.crop(region))
    return Volume(np.maximum(depth_of(mask, _BONE_VOXEL_MM) - 0.2, -REACH_MM), grid)
