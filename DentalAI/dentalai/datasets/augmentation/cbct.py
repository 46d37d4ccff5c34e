"""Random looks at random heads, in the grey units that the networks read."""

from collections.abc import Iterator

import numpy as np

from dentalai.cbct.channels import INPUT_RANGE
from dentalai.datasets.aligned_scans import AlignedScan
from dentalai.datasets.training_data import DataSet, TrainingData, weighted_draws
from dentalai.geometry import Array, Grid, rotation
from dentalai.phantom.head import Head, random_head
from dentalai.phantom.scanner import expose, field_of_view
from dentalai.phantom.tissues import render

Sample = dict[str, Array]
AnyHead = Head | AlignedScan

_REPEATED_SHARE = 0.3


def heads(rng: np.random.Generator, training_data: TrainingData, uses: int) -> Iterator[AnyHead]:
    """Heads in random order, each about `uses` times, since making or reading one costs more than looking at it."""
    sets = training_data.sets or [DataSet([], "cbct")]
    pool_size = 4 if any(part.cases for part in sets) else 12
    pool: list[AnyHead] = []
    for aligned, _ in weighted_draws(rng, [(part.cases or [None], part) for part in sets]):
        if aligned and rng.random() < 0.5:
            aligned = aligned.mirrored()
        pool = [*pool[1 - pool_size :], aligned or random_head(rng, anatomy=training_data.anatomy)]
        for index in rng.integers(len(pool), size=uses if len(pool) == pool_size else 1):
            yield pool[index]


def shuffled(rng: np.random.Generator, samples: Iterator[Sample], size: int) -> Iterator[Sample]:
    """Until `size` are waiting, a sample that is passed on also stays, so that training can start at once.

    Some are passed on twice, since making one takes longer than a small network needs to learn from it.
    """
    waiting: list[Sample] = []
    for sample in samples:
        waiting.append(sample)
        index = rng.integers(len(waiting))
        yield waiting.pop(index) if len(waiting) >= size else waiting[index]
        if waiting and rng.random() < _REPEATED_SHARE:
            yield waiting[rng.integers(len(waiting))]


def labels_on(rng: np.random.Generator, head: AnyHead, grid: Grid) -> Array:
    return head.seen(grid)[1] if isinstance(head, AlignedScan) else render(rng, head, grid).labels


def tilt(rng: np.random.Generator, spread_deg: tuple[float, float, float]) -> Array:
    return rotation(*rng.normal(0, spread_deg))


def render_view(
    rng: np.random.Generator, head: AnyHead, grid: Grid, *, grey_spread: float, cut_share: float
) -> tuple[Array, Array]:
    """An image and its labels. `grey_spread` is how badly it is normalised; `cut_share` of them have a small field."""
    gain, offset = np.exp(rng.normal(0, grey_spread)), rng.normal(0, 0.6 * grey_spread)
    if isinstance(head, AlignedScan):
        image, labels = head.seen(grid)
        grain = rng.standard_normal(image.shape, np.float32) * np.float32(rng.uniform(0, 0.08))
        image = np.where(image > INPUT_RANGE[0], (image + grain) * gain + offset, image)
        return image.clip(*INPUT_RANGE).astype(np.float32), labels
    tissues = render(rng, head, grid)
    image = expose(rng, tissues, thick_slices=rng.random() < 0.08) * gain + offset
    if rng.random() < cut_share:
        diameter = rng.choice([rng.uniform(45, 65), rng.uniform(75, 100), 160], p=[0.25, 0.45, 0.3])
        height = rng.choice([rng.uniform(38, 60), rng.uniform(75, 100)])
        center = rng.normal(0, (5, 6, 12 if height < 70 else 8))
        if diameter < 70:
            center[:2] = head.dentition.sites[rng.choice(list(head.dentition.sites))].tip[:2] + center[:2] / 2
        axis = tilt(rng, (7, 4, 0))[2]
        outside = ~field_of_view(tissues, center, axis, diameter, height)
        image[outside] = rng.choice([tissues.air, INPUT_RANGE[0]], p=[0.3, 0.7])
        tissues.labels[outside] = 0
    return image.clip(*INPUT_RANGE).astype(np.float32), tissues.labels
