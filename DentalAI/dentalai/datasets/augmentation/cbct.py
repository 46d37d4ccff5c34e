"""Random looks at random heads, in the grey units that the networks read."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dentalai.cbct.channels import INPUT_RANGE
from dentalai.datasets.aligned_scans import AlignedScan
from dentalai.datasets.training_data import DataSet, TrainingData, weighted_draws
from dentalai.geometry import Array, Grid, rotation
from dentalai.phantom.fields import cover
from dentalai.phantom.head import Head, random_head
from dentalai.phantom.rendering import render
from dentalai.phantom.scanner import expose
from dentalai.phantom.tissues import Tissues

Sample = dict[str, Array]
AnyHead = Head | AlignedScan

_REPEATED_SHARE = 0.3
_ECHOING = 150


def heads(rng: np.random.Generator, training_data: TrainingData, uses: int) -> Iterator[AnyHead]:
    """Heads in random order, each about `uses` times, since making or reading one costs more than looking at it."""
    sets = training_data.sets or [DataSet([], "cbct")]
    pool_size = 4 if any(part.cases for part in sets) else 6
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


def echoed(
    rng: np.random.Generator, samples: Iterator[Sample], echoes: int, mirrored: Callable[[Sample], Sample]
) -> Iterator[Sample]:
    """Data echoing (Choi et al., 2019): for each new sample, that many of the recent ones, mirrored or not, and in
    other greys. A GPU learns from a sample far sooner than a core makes one.
    """
    recent: deque[Sample] = deque(maxlen=_ECHOING if echoes > 1 else 1)
    for new in samples:
        recent.append(new)
        for index in rng.integers(len(recent), size=min(echoes, len(recent))):
            sample = mirrored(recent[index]) if rng.random() < 0.5 else recent[index]
            own = {name: np.ascontiguousarray(values) for name, values in sample.items()}
            yield {**own, "image": _in_other_greys(rng, own["image"])}


def _in_other_greys(rng: np.random.Generator, image: Array) -> Array:
    """Air, soft tissue, dentin and metal each move a little. What lies outside the field stays as it is."""
    gain, bend = np.exp(rng.normal(0, (0.07, 0.15))).astype(np.float32)
    varied = (image - image.clip(0, 1)) * bend + image.clip(0, 1)
    varied = (varied * gain + np.float32(rng.normal(0, 0.04))).clip(*INPUT_RANGE)
    return np.where(image > INPUT_RANGE[0], varied, image)


def as_bytes(shares: Sequence[Array]) -> Array:
    """From 0 to 255, which is a quarter as much to pass between processes."""
    return np.stack([(share * np.float32(255) + np.float32(0.5)).astype(np.uint8) for share in shares])


def labels_on(rng: np.random.Generator, head: AnyHead, grid: Grid) -> Array:
    return head.seen(grid)[1] if isinstance(head, AlignedScan) else render(rng, head, grid).labels


def tilt(rng: np.random.Generator, spread_deg: tuple[float, float, float]) -> Array:
    return rotation(*rng.normal(0, spread_deg))


def render_view(
    rng: np.random.Generator, head: AnyHead, grid: Grid, *, grey_spread: float, cut_share: float
) -> tuple[Array, Array]:
    """An image and its labels. `grey_spread` is how badly it is normalised; `cut_share` of them have a small field."""
    if isinstance(head, Head):
        image, tissues = simulated_view(rng, head, grid, grey_spread=grey_spread, cut_share=cut_share)
        return image, tissues.labels
    gain, offset = np.exp(rng.normal(0, grey_spread)), rng.normal(0, 0.6 * grey_spread)
    image, labels = head.seen(grid)
    grain = rng.standard_normal(image.shape, np.float32) * np.float32(rng.uniform(0, 0.08))
    image = np.where(image > INPUT_RANGE[0], (image + grain) * gain + offset, image)
    return image.clip(*INPUT_RANGE).astype(np.float32), labels


def simulated_view(
    rng: np.random.Generator, head: Head, grid: Grid, *, grey_spread: float, cut_share: float
) -> tuple[Array, Tissues]:
    """The same for a phantom, with all that is known of its tissues."""
    gain, offset = float(np.exp(rng.normal(0, grey_spread))), float(rng.normal(0, 0.6 * grey_spread))
    tissues = render(rng, head, grid)
    image = expose(rng, tissues, thick_slices=rng.random() < 0.08) * gain + offset
    if rng.random() < cut_share:
        depth = _random_field(rng, head, grid)
        outside = depth < 0
        # Rays through the rim are incomplete, which makes it brighter or darker.
        image += np.float32(rng.normal(0.15, 0.3)) * cover(rng.uniform(0, 2) - depth, 3)
        image[outside] = rng.choice([tissues.air, INPUT_RANGE[0]], p=[0.3, 0.7])
        for own in (tissues.labels, tissues.parts, *tissues.shares.values()):
            own[outside] = 0
    return image.clip(*INPUT_RANGE).astype(np.float32), tissues


def _random_field(rng: np.random.Generator, head: Head, grid: Grid) -> Array:
    """The depth in a scanner's cylinder, or in a box that was cropped from it.

    A small one is aimed at a tooth near the grid's middle."""
    diameter = rng.choice([rng.uniform(38, 62), rng.uniform(75, 100), 160], p=[0.55, 0.3, 0.15])
    height = rng.uniform(36, 60) if diameter < 70 or rng.random() < 0.4 else rng.uniform(75, 100)
    center = rng.normal(0, (5, 6, 11 if height < 70 else 8))
    if diameter < 70:
        aims = np.array([site.at(10) for site in head.dentition.sites.values()])
        in_reach = np.linalg.norm(aims - grid.center, axis=1) + rng.uniform(
            0, min(grid.shape * grid.spacing), len(aims)
        )
        center = aims[in_reach.argmin()] + rng.normal(0, 5, 3)
    axes = tilt(rng, (7, 4, 6))
    x, y, z = np.abs(grid.coordinates(center, axes))
    radius = np.maximum(x, y) if diameter < 70 and rng.random() < 0.4 else np.sqrt(x**2 + y**2)
    return np.asarray(np.minimum(float(diameter) / 2 - radius, height / 2 - z))
