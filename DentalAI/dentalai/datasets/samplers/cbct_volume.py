"""Samples for the two 3D networks."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.cbct import channels
from dentalai.datasets.augmentation.cbct import (
    AnyHead,
    Sample,
    as_bytes,
    echoed,
    heads,
    render_view,
    shuffled,
    simulated_view,
    tilt,
)
from dentalai.datasets.training_data import TrainingData
from dentalai.geometry import Array, Grid, rotation
from dentalai.phantom.head import Head

# Headers that lie: upside down, back to front, or another plane stored as axial.
_WRONG_POSES = [(180, 0, 0), (0, 180, 0), (0, 180, 0), (0, 0, 180), (90, 0, 0), (-90, 0, 0), (0, 90, 0), (0, 0, 90)]


def localisation_samples(
    rng: np.random.Generator, training_data: TrainingData, *, voxel_mm: float, patch: list[int], echoes: int = 1
) -> Iterator[Sample]:
    def new() -> Iterator[Sample]:
        for head in heads(rng, training_data, uses=4):
            axes = tilt(rng, (6, 3, 4) if rng.random() < 0.6 else (15, 10, 12))
            if rng.random() < 0.1:
                wrong = _WRONG_POSES[rng.integers(len(_WRONG_POSES))]
                axes = axes @ rotation(*np.multiply(wrong, rng.choice([-1, 1])))
            near_teeth = rng.random() < 0.9
            center = rng.normal((0, 2, -1), (6, 6, 7)) if near_teeth else rng.uniform((-55, -30, -60), (55, 90, 90))
            zoom = np.exp(rng.normal(0, 0.04))
            grid = Grid.around(center, patch, voxel_mm * zoom, axes)
            image, labels = render_view(rng, head, grid, grey_spread=0.25, cut_share=0.55 * near_teeth)
            yield {"image": image[None], **_survey_targets(head, grid, labels, axes, zoom)}

    return echoed(rng, new(), echoes, _mirrored_survey)


def _mirrored_survey(sample: Sample) -> Sample:
    own = {name: values[..., ::-1] for name, values in sample.items()}
    across = np.array([-1, 1, 1], np.float32)
    own.update(left=1 - own["left"], to_center=own["to_center"] * across[:, None, None, None])
    return {**own, "pose": sample["pose"] * np.tile(across, 2)}


def _survey_targets(head: AnyHead, grid: Grid, labels: Array, axes: Array, zoom: float) -> Sample:
    cells = grid.binned(2)
    voxels = np.stack([labels[k::2, j::2, i::2] for k, j, i in np.ndindex(2, 2, 2)])
    share = (voxels > 0).mean(0, dtype=np.float32)
    members = voxels[:, share > 0]
    votes = (members[:, None] == members).sum(0) * (members > 0)
    owner = np.zeros(cells.shape, np.intp)
    owner[share > 0] = np.take_along_axis(members, votes.argmax(0)[None], 0)[0]

    kinds = {"permanent": 1, "primary": 2}
    table = [(0, 0, 0, 0)] + [
        (kinds.get(t.kind, 3), teeth.position(t.fdi) - 1, teeth.jaw_of(t.fdi) == "lower", teeth.is_left(t.fdi))
        for t in head.dentition.teeth
    ]
    points = cells.coordinates(cells.center, axes)
    mass = np.bincount(owner.ravel(), share.ravel(), len(table)) + 1e-6
    centers = np.array([np.bincount(owner.ravel(), (share * p).ravel(), len(table)) for p in points]) / mass
    kind, tooth_type, lower, left = np.array(table).T[:, owner]
    return {
        "share": share,
        "kind": kind,
        "type": tooth_type,
        "lower": lower.astype(np.float32),
        "left": left.astype(np.float32),
        "weight": (share / np.sqrt(mass + 10)[owner]).astype(np.float32),  # so that molars do not drown incisors
        "to_center": ((centers[:, owner] - points) / zoom / channels.TO_CENTER_UNIT_MM).astype(np.float32),
        "pose": np.concatenate([axes[:, 2], axes[:, 1]]).astype(np.float32),
    }


def orientation_samples(
    rng: np.random.Generator, training_data: TrainingData, *, voxel_mm: float, side: int, shuffle: int = 1500
) -> Iterator[Sample]:
    """Cubes with their axes exchanged and reversed at random; one simulated scan gives many."""

    def in_order() -> Iterator[Sample]:
        for head in heads(rng, training_data, uses=4):
            center, axes = rng.normal((0, 0, -1), (7, 7, 8)), tilt(rng, (12, 7, 10))
            grid = Grid.around(center, [2 * side] * 3, voxel_mm / 2 * np.exp(rng.normal(0, 0.05)), axes)
            image = render_view(rng, head, grid, grey_spread=0.18, cut_share=0.6)[0]
            image = image.reshape(side, 2, side, 2, side, 2).mean((1, 3, 5))
            for _ in range(10):
                order = rng.permutation(3) if rng.random() < 0.5 else np.arange(3)
                flipped = np.flatnonzero(rng.random(3) < 0.5)
                # Array axis a is direction 2 - a, and the head's up and back were array axes 0 and 1.
                truth = [2 - axis + 3 * (axis in flipped) for axis in np.argsort(order)[:2]]
                view = np.flip(image.transpose(order), tuple(flipped.tolist()))
                yield {"image": view[None].copy(), "directions": np.array(truth)}

    return shuffled(rng, in_order(), shuffle)


def outline_samples(
    rng: np.random.Generator,
    training_data: TrainingData,
    *,
    parts: Sequence[str],
    voxel_mm: float,
    patch: list[int],
    echoes: int = 1,
) -> Iterator[Sample]:
    """`parts` are what it outlines within the teeth, such as the pulp."""

    def new() -> Iterator[Sample]:
        for head in heads(rng, training_data, uses=12):
            present = [tooth.site for tooth in head.dentition.teeth]
            sites = present if present and rng.random() < 0.88 else list(head.dentition.sites.values())
            site = sites[rng.integers(len(sites))]
            center = site.at(rng.uniform(0, 20)) + rng.normal(0, 2.5 if rng.random() < 0.88 else 10, 3)
            grid = Grid.around(center, patch, voxel_mm * np.exp(rng.normal(0, 0.05)), tilt(rng, (8, 6, 12)))
            if isinstance(head, Head):
                image, tissues = simulated_view(rng, head, grid, grey_spread=0.12, cut_share=0.12)
                labels, within = tissues.labels, {name: tissues.share_of(name) for name in parts}
            else:
                image, labels = render_view(rng, head, grid, grey_spread=0.12, cut_share=0)
                within = head.parts_on(grid)
            masks, weight = _outline_targets(labels)
            masks += [within.get(name, np.zeros(grid.shape)) for name in parts]
            labelled = np.array([True, True, *(name in within for name in parts)])
            yield {"image": image[None], "masks": as_bytes(masks), "weight": weight, "labelled": labelled}

    return echoed(rng, new(), echoes, lambda one: {k: v if k == "labelled" else v[..., ::-1] for k, v in one.items()})


def _outline_targets(labels: Array) -> tuple[list[Array], Array]:
    """The teeth and their cores, and each voxel's weight."""
    tooth = labels > 0
    contested = ndimage.maximum_filter(labels, 3) > ndimage.minimum_filter(np.where(tooth, labels, 255), 3)
    contested = ndimage.binary_dilation(contested)
    core = ndimage.binary_erosion(tooth, border_value=1) & ~contested
    return [tooth, core], (1 + 3 * contested[None]).astype(np.uint8)
