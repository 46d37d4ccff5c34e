"""The first look at a scan: where the teeth are, how the head is turned, and what each tooth may be."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.special import expit, log_expit, log_softmax, softmax

from dentalai.cbct import arch, channels
from dentalai.cbct.intensity import Normalisation
from dentalai.cbct.orientation import head_axes
from dentalai.geometry import Array, Box, Grid, angle_deg, axes_from
from dentalai.imaging.head_frame import HeadFrame
from dentalai.models.runtime import Model, Models
from dentalai.volume import Volume

_WINDOW_MM = np.array([96.0, 96.0, 80.0])
_TILE = 160
_LEAST_TOOTH_MM3 = 120.0
#: Beyond this, the header's directions cannot be the patient's.
_GREATEST_TILT_DEG = 65.0
#: The network's estimate of the pose counts as much as teeth with this variance of position.
_POSE_PRIOR_MM2 = 20.0


@dataclass(frozen=True, eq=False)
class Localisation:
    """The survey network's output on a window that is aligned with `frame`."""

    frame: HeadFrame
    normalisation: Normalisation
    image: Volume
    output: Array
    doubts_header: bool

    @property
    def window(self) -> Box:
        return Box(self.frame.origin, self.frame.axes, _WINDOW_MM)

    @cached_property
    def cells(self) -> Grid:
        return self.image.grid.binned(2)

    @cached_property
    def tooth(self) -> Array:
        """The share of each cell that is a tooth, natural or not."""
        return _tooth_share(self.output)

    @cached_property
    def near_tooth(self) -> Array:
        """The largest share among each cell and its neighbours."""
        return np.asarray(ndimage.maximum_filter(self.tooth, 3))

    @cached_property
    def found(self) -> tuple[Array, ...]:
        return np.nonzero(self.tooth > 0.5)

    @cached_property
    def points(self) -> Array:
        return self.cells.points(np.transpose(self.found))

    @property
    def contradicts_header(self) -> bool:
        return _turn_deg(self.frame.axes, np.eye(3)) > _GREATEST_TILT_DEG

    def at(self, cells: tuple[Array, ...]) -> Array:
        """The output, one row a cell."""
        return np.asarray(np.moveaxis(self.output, 0, -1)[cells])

    def cells_of(self, points: Array) -> tuple[Array, ...]:
        return tuple(np.round(self.cells.indices(points)).clip(0, np.array(self.cells.shape) - 1).astype(int).T)

    def centers(self, cells: tuple[Array, ...]) -> Array:
        """Where each cell expects the centre of its tooth."""
        offsets = self.at(cells)[:, channels.TO_CENTER] * channels.TO_CENTER_UNIT_MM
        return np.asarray(self.cells.points(np.transpose(cells)) + offsets @ self.frame.axes)

    @cached_property
    def _scanned(self) -> Volume:
        """Voxels with tissue on both sides along some axis: the field of view, less the air around the head."""
        image = self.image.array
        flat = np.ones(image.shape, bool)
        flat[:, 1:, 1:] = np.abs(image[:, 1:, 1:] - image[:, :-1, :-1]) < 1e-6
        tissue = (image > -0.25) & ~flat
        inside = np.zeros(image.shape, bool)
        for axis in range(3):
            beyond = np.flip(np.logical_or.accumulate(np.flip(tissue, axis), axis), axis)
            inside |= np.logical_or.accumulate(tissue, axis) & beyond
        return Volume(inside.astype(np.uint8), self.image.grid)

    def shows(self, points: Array) -> Array:
        """Whether each point is in the field of view."""
        indices = self.image.grid.indices(points).T
        return np.asarray(ndimage.map_coordinates(self._scanned.array, indices, order=0) > 0)


def place_evidence(rows: Array) -> Array:
    """For rows of output, the log probability of each jaw (upper, lower) and place in its arch: (rows, 2, 16)."""
    kinds, left, lower = log_softmax(rows[:, channels.TYPE], 1), rows[:, [channels.LEFT]], rows[:, [channels.LOWER]]
    places = np.hstack([kinds[:, ::-1] + log_expit(-left), kinds + log_expit(left)])
    return np.stack([places + log_expit(-lower), places + log_expit(lower)], 1)


def kind_shares(rows: Array) -> dict[str, float]:
    """How far rows of output, taken together, are a permanent, primary or artificial tooth."""
    shares = softmax(rows[:, channels.KIND][:, 1:], 1).mean(0)
    return dict(zip(channels.KINDS[1:], shares.tolist(), strict=True))


def localise(scan: Volume, models: Models) -> Localisation | None:
    """None if the scan shows no teeth."""
    model = models["cbct-survey"]
    voxel_mm = model.card.preprocessing["voxel_mm"]
    coarse = scan.shrunk(voxel_mm)
    normalisation = Normalisation.guess(coarse)
    if normalisation is None:
        return None
    frame, doubt = HeadFrame(_search(coarse, normalisation, model)), False
    for look in range(5):
        grid = Grid.covering(Box(frame.origin, frame.axes, _WINDOW_MM), voxel_mm, model.side_multiple)
        image = normalisation.view(coarse, grid)
        localisation = Localisation(frame, normalisation, Volume(image, grid), model(image[None, None])[0], doubt)
        if len(localisation.points) * localisation.cells.voxel_mm3 < _LEAST_TOOTH_MM3:
            return None
        frame, normalisation = _better_frame(localisation), _better_normalisation(localisation)
        if look == 0:
            axes, doubt = head_axes(coarse, localisation.points.mean(0), normalisation, models["cbct-orientation"])
            if not np.allclose(axes, np.eye(3)):
                frame = HeadFrame(localisation.points.mean(0), axes)
        if look >= 2 and _turn_deg(frame.axes, localisation.frame.axes) < 3:
            break
    return localisation


def _tooth_share(output: Array) -> Array:
    return np.asarray(1 - softmax(output[channels.KIND], 0)[0])


def _search(coarse: Volume, normalisation: Normalisation, model: Model) -> Array:
    """The middle of the jaw-sized region that holds most teeth."""
    voxel_mm, multiple = model.card.preprocessing["voxel_mm"], model.side_multiple
    grid = Grid.covering(Box.bounding(coarse.grid.corners), voxel_mm, multiple)
    cells = grid.binned(2)
    tooth = np.zeros(cells.shape, np.float32)
    counts = -(-np.array(grid.shape) // _TILE)
    edges = [
        np.linspace(0, n // multiple, c + 1).astype(int) * multiple for n, c in zip(grid.shape, counts, strict=True)
    ]
    for index in np.ndindex(*counts):
        tile = tuple(slice(int(e[i]), int(e[i + 1])) for e, i in zip(edges, index, strict=True))
        image = normalisation.view(coarse, grid.crop(tile))
        if np.count_nonzero(image > 0.6) * grid.voxel_mm3 > _LEAST_TOOTH_MM3:
            tooth[tuple(slice(s.start // 2, s.stop // 2) for s in tile)] = _tooth_share(model(image[None, None])[0])
    crowding = ndimage.gaussian_filter(tooth**4, np.array([10, 18, 18]) / cells.spacing, mode="constant", truncate=2.5)
    return cells.points(np.unravel_index(crowding.argmax(), cells.shape))


def _better_frame(localisation: Localisation) -> HeadFrame:
    """The pose that best lays the average arch on the teeth; where they are few, the network's own estimate decides."""
    rows, weights = localisation.at(localisation.found), localisation.tooth[localisation.found] ** 4
    up, back = (weights @ rows[:, vector] @ localisation.frame.axes for vector in (channels.UP, channels.BACK))
    axes = axes_from(up, back)
    found, expected = (
        localisation.centers(localisation.found),
        np.tensordot(np.exp(place_evidence(rows)), arch.MEAN_CENTERS, 2),
    )
    lower = expit(rows[:, channels.LOWER])
    jaws = [share + 1e-9 for share in (weights * lower, weights * (1 - lower))]
    if (
        _turn_deg(axes, localisation.frame.axes) < _GREATEST_TILT_DEG
    ):  # or else the places were guessed from a wrong pose
        spread = _POSE_PRIOR_MM2 * weights.sum() * axes
        for share in jaws:  # each about its own middle, since the mouth may be open
            spread += (share[:, None] * (expected - np.average(expected, 0, share))).T @ found
        left, _, right = np.linalg.svd(spread)
        axes = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    balanced = sum(share / np.sqrt(share.sum()) for share in jaws)
    return HeadFrame(np.average(found - expected @ axes, 0, balanced), axes)


def _turn_deg(a: Array, b: Array) -> float:
    return max(angle_deg(*pair) for pair in zip(a, b, strict=True))


def _better_normalisation(localisation: Localisation) -> Normalisation:
    image = localisation.image.array[::2, ::2, ::2]
    near = ndimage.maximum_filter(localisation.tooth, 9) > 0.5
    return localisation.normalisation.refined(
        image[localisation.tooth > 0.75], image[near & (localisation.tooth < 0.1)]
    )
