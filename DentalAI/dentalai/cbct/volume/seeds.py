"""One seed for each tooth, from the outline network's cores and the centres that the survey expects.

Either may err. Cores that join two teeth are cut where the network is least sure, or else by the survey's votes; the
pieces of one tooth, as metal leaves them, are joined because they vote for one centre.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from dentalai.cbct.localisation import Localisation
from dentalai.geometry import Array, Grid

_STRICTER = (0.75, 0.9, 0.97, 0.99)
#: A core this large and this tall can be a tooth of its own beside another.
_TOOTH_CORE_MM3, _TOOTH_CORE_MM = 40.0, 11.0
_LEAST_CORE_MM3 = 15.0
_GREATEST_BREAK_MM = 4.0


def find_seeds(core: Array, threshold: float, grid: Grid, localisation: Localisation) -> list[Array]:
    """Each seed's voxel indices, one a row. `core` is a probability."""
    centers = _expected_centers(localisation)
    if not len(centers):
        return []
    voxel_mm = float(grid.spacing[0])
    parts = [part for whole in _components(core > threshold) for part in _cut_where_unsure(whole, core, voxel_mm)]
    pieces = [piece for part in parts for piece in _cut_by_votes(part, centers, grid, localisation)]
    seeds: dict[int, list[Array]] = defaultdict(list)
    for center, piece in sorted(pieces, key=lambda piece: -len(piece[1])):
        own = seeds[-len(seeds) - 1 if center is None else center]
        if all(_two_teeth(piece, seed, voxel_mm) for seed in own):
            if len(piece) * grid.voxel_mm3 > _LEAST_CORE_MM3:
                own.append(piece)
            continue
        gaps = [_gap(piece, seed) * voxel_mm for seed in own]
        if min(gaps) < _GREATEST_BREAK_MM:
            own[np.argmin(gaps)] = np.r_[own[np.argmin(gaps)], piece]
    return [seed for own in seeds.values() for seed in own]


def _expected_centers(localisation: Localisation) -> Array:
    """The peaks of the cells' votes for their teeth's centres."""
    votes, weights = localisation.centers(localisation.found), localisation.tooth[localisation.found]
    grid = localisation.image.grid
    density = np.histogramdd(grid.indices(votes), [np.arange(n + 1) - 0.5 for n in grid.shape], weights=weights)[0]
    density = ndimage.gaussian_filter(density.astype(np.float32), (1.5, 0.9, 0.9) / grid.spacing, truncate=2.5)
    return grid.points(np.argwhere((density == ndimage.maximum_filter(density, (9, 5, 5))) & (density > 0.1)))


def _components(mask: Array, least_voxels: int = 8) -> Iterator[Array]:
    labels = ndimage.label(mask)[0]
    for label, region in enumerate(ndimage.find_objects(labels), 1):
        voxels = np.argwhere(labels[region] == label)
        if len(voxels) >= least_voxels:
            yield voxels + [s.start for s in region]


def _cut_where_unsure(part: Array, core: Array, voxel_mm: float) -> list[Array]:
    if len(part) * voxel_mm**3 < 2 * _TOOTH_CORE_MM3:
        return [part]
    corner = part.min(0)
    sureness = np.zeros(np.ptp(part, axis=0) + 1, np.float32)
    sureness[tuple((part - corner).T)] = core[tuple(part.T)]
    for threshold in _STRICTER:
        pieces = sorted(_components(sureness > threshold), key=len, reverse=True)
        if len(pieces) > 1 and _two_teeth(pieces[0], pieces[1], voxel_mm):
            return [cut for piece in pieces for cut in _cut_where_unsure(piece + corner, core, voxel_mm)]
    return [part]


def _cut_by_votes(
    part: Array, centers: Array, grid: Grid, localisation: Localisation
) -> list[tuple[int | None, Array]]:
    """The part or its pieces, each with the index of its centre, if the survey found one; nothing if it is no tooth."""
    voxel_cells = np.ravel_multi_index(localisation.cells_of(grid.points(part)), localisation.cells.shape)
    flat_cells, cell_of_voxel = np.unique(voxel_cells, return_inverse=True)
    cells = np.unravel_index(flat_cells, localisation.cells.shape)
    distances = np.linalg.norm(localisation.centers(cells)[:, None] - centers, axis=2)
    nearest, belief = distances.argmin(1)[cell_of_voxel], localisation.tooth[cells][cell_of_voxel]
    sure = (distances.min(1) < 2.5)[cell_of_voxel] & (belief > 0.4)
    claims = np.flatnonzero(np.bincount(nearest, sure) * grid.voxel_mm3 > _TOOTH_CORE_MM3)
    if len(claims) > 1:
        return [(int(center), part[(nearest == center) & sure]) for center in claims]
    if belief.mean() < 0.1:
        return []
    center = int(np.bincount(nearest, belief).argmax())
    overlooked = np.median(distances[:, center]) > 5 and len(part) * grid.voxel_mm3 > 3 * _TOOTH_CORE_MM3
    return [(None if overlooked else center, part)]


def _two_teeth(a: Array, b: Array, voxel_mm: float) -> bool:
    """Whether two cores are large and stand side by side, which a crown and its root, or two roots, do not."""
    shared_mm = (min(a[:, 0].max(), b[:, 0].max()) - max(a[:, 0].min(), b[:, 0].min())) * voxel_mm
    taller_mm = max(np.ptp(a[:, 0]), np.ptp(b[:, 0])) * voxel_mm
    large = min(len(a), len(b)) * voxel_mm**3 > _TOOTH_CORE_MM3
    return bool(large and shared_mm > max(_TOOTH_CORE_MM, 0.55 * taller_mm))


def _gap(a: Array, b: Array) -> float:
    a, b = a[:: len(a) // 100 + 1], b[:: len(b) // 1000 + 1]
    return float(np.linalg.norm(a[:, None] - b, axis=2).min())
