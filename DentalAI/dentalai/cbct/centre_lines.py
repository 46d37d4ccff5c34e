"""The centre line of a tube that a network has outlined, perhaps in pieces."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from dentalai.geometry import Array
from dentalai.imaging.tubes import evenly, smoothed, tangents
from dentalai.volume import Volume

#: A path may lead through voxels this faint, and may jump a gap this long between two pieces.
_FAINT, _LONGEST_GAP_MM = 0.1, 18.0
_LEAST_PIECE_MM3, _LEAST_LENGTH_MM = 8.0, 6.0
_WIDEST_RADIUS_MM = 2.4


def centre_line(field: Volume) -> Array | None:
    """Points about a millimetre apart along the cheapest path between the two sure voxels that are furthest apart."""
    voxels = np.nonzero(field.array > _FAINT)
    points, probability = field.grid.points(np.transpose(voxels)), field.array[voxels].astype(float)
    if not (probability > 0.5).any():
        return None
    tree = KDTree(points)
    edges = tree.query_pairs(1.5 * field.grid.spacing.max(), output_type="ndarray")
    pieces = csgraph.connected_components(_graph(edges, np.ones(len(edges)), len(points)), directed=False)[1]
    joined, bridges = _joined(points, pieces, np.bincount(pieces, probability > 0.5) * field.grid.voxel_mm3)
    edges = np.vstack([edges, *bridges])
    lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)

    # A gap adds no length, or a stray piece beside the tube would be taken for its end.
    is_bridge = np.arange(len(edges)) >= len(edges) - len(bridges)
    by_length = _graph(edges, np.where(is_bridge, 1e-3, lengths), len(points))
    sure = np.flatnonzero(joined & (probability > 0.5))
    first = last = sure[0]
    for _ in range(2):
        first, last = last, sure[csgraph.dijkstra(by_length, False, last)[sure].argmax()]
    by_cost = _graph(edges, lengths / probability[edges].prod(1), len(points))
    before, route = csgraph.dijkstra(by_cost, False, first, return_predecessors=True)[1], [last]
    while route[-1] != first:
        route.append(before[route[-1]])
    if np.linalg.norm(points[first] - points[last]) < _LEAST_LENGTH_MM:
        return None
    # The furthest voxels lie on the tube's rim, and would bend the line toward it.
    path = evenly(points[route], 1.0)[1:-1]
    for _ in range(2):
        path = _centred(smoothed(path, 1.0), tree, probability)
    return evenly(smoothed(path, 0.8), 1.0)


def radii_along(field: Volume, path: Array) -> Array:
    """Of a round tube that has the same volume at each point of an evenly spaced path."""
    inside = field.grid.points(np.argwhere(field.array > 0.5))
    distances, nearest = KDTree(path).query(inside)
    volumes = np.bincount(nearest[distances < 1.3 * _WIDEST_RADIUS_MM], minlength=len(path)) * field.grid.voxel_mm3
    volumes[[0, -1]] = volumes[[1, -2]]  # the ends have caps
    return np.asarray(np.sqrt(volumes / np.pi / np.linalg.norm(path[1] - path[0])))


def _graph(edges: Array, weights: Array, count: int) -> sparse.csr_array:
    return sparse.csr_array((weights, tuple(edges.T)), (count, count))


def _joined(points: Array, pieces: Array, sure_mm3: Array) -> tuple[Array, list[Array]]:
    """Which points the largest piece can be joined to, and the pairs of points that bridge the gaps."""
    joined, bridges = pieces == sure_mm3.argmax(), []
    waiting = (sure_mm3[pieces] > _LEAST_PIECE_MM3) & ~joined
    while waiting.any():
        gaps, nearest = KDTree(points[joined]).query(points[waiting])
        if gaps.min() > _LONGEST_GAP_MM:
            break
        bridges.append(
            np.array([np.flatnonzero(waiting)[gaps.argmin()], np.flatnonzero(joined)[nearest[gaps.argmin()]]])
        )
        joined |= pieces == pieces[bridges[-1][0]]
        waiting &= ~joined
    return joined, bridges


def _centred(path: Array, tree: KDTree, probability: Array) -> Array:
    """Each point moves sideways to the middle of the voxels around it."""
    centred = path.copy()
    for point, along, near in zip(centred, tangents(path), tree.query_ball_point(path, _WIDEST_RADIUS_MM), strict=True):
        if near:
            offsets = tree.data[near] - point
            weights = probability[near] ** 2 * np.exp(-((offsets @ along) ** 2))
            shift = weights @ offsets / weights.sum()
            point += shift - (shift @ along) * along
    return centred
