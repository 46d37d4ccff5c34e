"""Real anatomy for phantoms, from label maps: mandibles, a mid-face, the neck, and teeth with their pulps."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Box, Grid, axes_from, unit
from dentalai.imaging.segments import cut_out
from dentalai.phantom import midface
from dentalai.phantom.anatomy import Anatomy, Surroundings
from dentalai.phantom.fields import REACH_MM, axis_coordinates, depth_of
from dentalai.phantom.meshes import fit_to_head, tooth_frame
from dentalai.phantom.shapes import Shape
from dentalai.volume import Volume

# In head space, on average: the middle between the tops of the condyles, and the lowest front point of the chin.
_CONDYLES, _GNATHION = np.array([0.0, 63, 36]), np.array([0.0, -18, -36])
# The back end of the nose's floor.
_CHOANAE = np.array([0.0, 31, 21.5])
_BONE_HU, _AIR_HU = 230, -500
_PULP = 6
_NECK = ("hyoid", "atlas", "axis", "cervical3", "cervical4", "cervical5")


def add_mandible(anatomy: Anatomy, path: Path) -> None:
    """A label map of one whole mandible."""
    labels = _read(path)
    anatomy.mandibles.append(_depth(labels, labels.array > 0, _by_mandible(labels, labels.array > 0), 1.2, 1.1))


def add_surroundings(anatomy: Anatomy, folder: Path) -> None:
    """`labels.nii.gz`, with Slicer's colour table `labels.ctbl` to name its skull, mandible, hyoid and vertebrae."""
    labels = _read(folder / "labels.nii.gz")
    rows = [line.split() for line in (folder / "labels.ctbl").read_text(encoding="utf-8").splitlines()]
    values = {row[1]: int(row[0]) for row in rows if row and row[0].isdigit()}
    to_head = _by_mandible(labels, labels.array == values["mandible"])
    parts = (np.isin(labels.array, [values[name] for name in names]) for names in (["skull"], _NECK))
    anatomy.surroundings.append(Surroundings(*(_depth(labels, part, to_head, 1.4, 0.3) for part in parts)))


def add_midface(anatomy: Anatomy, folder: Path) -> None:
    """`ct.nii.gz`, and `labels.nii.gz` with 1 and 2 in the sinuses, 3 and 4 in the nose and 5 in the nasopharynx."""
    ct, labels = _read(folder / "ct.nii.gz"), _read(folder / "labels.nii.gz")
    grid = midface.GRID
    seen_from = grid.transformed(np.linalg.inv(_by_nose(labels)))
    units = ct.resample(seen_from, outside=0).array
    sinuses, nose = (
        Volume(np.isin(labels.array, values).astype(np.float32), labels.grid).resample(seen_from).array > 0.5
        for values in ((1, 2), (3, 4, 5))
    )
    x, y, z = axis_coordinates(grid)
    # Its own teeth and their sockets go, and so do the turbinates and whatever does not hang together with the rest.
    turbinates = (np.abs(x) > 2.5) & (np.abs(x) < 11) & (z > 25) & (z < 48) & (y > -8) & (y < 30)
    parts, _ = ndimage.label((units > _BONE_HU) & (z > np.where(np.abs(x) < 13, 13, 17)) & ~turbinates & (y < 60))
    bone = parts == np.bincount(parts[parts > 0]).argmax()
    bone |= ndimage.binary_closing(bone) & (units > 60)
    air = nose | (
        (units < _AIR_HU) & ((np.abs(x) < 15) | (y > 25)) & (y > -8) & (z > 22) & ~ndimage.binary_dilation(sinuses)
    )
    depths = (
        depth_of(mask, float(grid.spacing[0])) + grown for mask, grown in ((bone, 0.3), (sinuses, 0.3), (air, 0.4))
    )
    anatomy.midfaces.append(midface.Midface(*(Volume(own.clip(-2 * REACH_MM), grid) for own in depths)))


def add_teeth(anatomy: Anatomy, folder: Path) -> None:
    """`teeth_fdi.nii.gz` with an FDI number in each tooth, and `tissues.nii.gz` with 6 in their pulps."""
    numbers, tissues = _read(folder / "teeth_fdi.nii.gz"), _read(folder / "tissues.nii.gz")
    pulps = Volume((tissues.array == _PULP).astype(np.uint8), tissues.grid)
    found = cut_out(numbers)
    clouds = {fdi: grid.points(np.argwhere(inside)) for fdi, (inside, grid) in found.items()}
    turn = fit_to_head({fdi: cloud.mean(0) for fdi, cloud in clouds.items()})[:3, :3]
    for fdi, (inside, own_grid) in found.items():
        axes, origin, crown_mm, grid = tooth_frame(fdi, clouds[fdi] @ turn.T)
        seen_from = Grid(grid.shape, (origin + grid.origin @ axes) @ turn, grid.steps @ axes @ turn)
        tooth = Volume(inside.astype(np.uint8), own_grid).resample(seen_from).array > 0.5
        pulp = (pulps.resample(own_grid, nearest=True).array > 0) & inside
        depth = Volume(depth_of(pulp, float(own_grid.spacing[0])), own_grid).resample(seen_from, outside=-REACH_MM)
        shape = replace(Shape.from_mask(tooth, grid, crown_mm), pulp=depth.array + np.float32(0.05))
        anatomy.shapes[teeth.jaw_of(fdi), teeth.position(fdi)].append(shape)


def _read(path: Path) -> Volume:
    return Volume.from_itk(sitk.ReadImage(path))


def _similarity(origin: Array, axes: Array, target: Array, target_axes: Array, scale: float = 1.0) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3] = scale * target_axes.T @ axes
    matrix[:3, 3] = target - matrix[:3, :3] @ origin
    return matrix


def _by_mandible(labels: Volume, mandible: Array) -> Array:
    """The 4x4 matrix to head space that lays the condyles and the chin on the average ones."""
    points = labels.grid.points(np.argwhere(mandible))
    sides = [points[side * (points[:, 0] - points[:, 0].mean()) > 0] for side in (-1, 1)]
    right, left = (own[(far := own @ unit([0, 1, 1])) > far.max() - 3].mean(0) for own in sides)
    across, condyles = unit(left - right), (left + right) / 2
    distances = np.linalg.norm(np.cross(points - condyles, across), axis=1)
    chin = points[distances > distances.max() - 2.5].mean(0)
    reach, usual = chin - condyles, _GNATHION - _CONDYLES
    scale = float(np.linalg.norm(usual) / np.linalg.norm(reach))
    return _similarity(chin, axes_from(reach, across), _GNATHION, axes_from(usual, (1, 0, 0)), scale)


def _by_nose(labels: Volume) -> Array:
    """The 4x4 matrix to head space that levels the floor of the nose."""
    right, left, nose = (labels.grid.points(np.argwhere(np.isin(labels.array, own))) for own in (1, 2, (3, 4)))
    back = nose[:, 1].max()
    floors = []
    for y in (back - 35, back - 3):
        section = nose[np.abs(nose[:, 1] - y) < 2]
        floors.append([section[:, 0].mean(), y, section[:, 2].min() - 1.5])
    along = np.subtract(floors[1], floors[0])
    axes = axes_from(np.cross(left.mean(0) - right.mean(0), along), along)
    return _similarity(floors[1] + 3 * axes[1], axes, _CHOANAE, np.eye(3))


def _depth(labels: Volume, mask: Array, to_head: Array, voxel_mm: float, smoothing_mm: float) -> Volume:
    """In head space. It is smoothed across the slices, which may be thick."""
    ((inside, own),) = cut_out(Volume(mask.astype(np.uint8), labels.grid)).values()
    padded = np.pad(inside, 3).astype(np.float32)
    placed = Grid(padded.shape, own.points((-3, -3, -3)), own.steps).transformed(to_head)
    blurred = Volume(ndimage.gaussian_filter(padded, 0.5 * np.maximum(smoothing_mm / own.spacing, 1)), placed)
    grid = Grid.covering(Box.bounding(placed.points(np.argwhere(padded)), margin_mm=REACH_MM + 2), voxel_mm)
    depth = depth_of(blurred.resample(grid).array > 0.45, voxel_mm)
    return Volume(ndimage.gaussian_filter(depth, smoothing_mm / voxel_mm).clip(-2 * REACH_MM) + smoothing_mm / 4, grid)
