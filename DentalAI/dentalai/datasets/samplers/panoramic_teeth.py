"""Training samples for the model that outlines and numbers a panoramic's teeth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic, coverage, number_of, random_warp, sampled, within
from dentalai.datasets.augmentation import children, eruption, intensity
from dentalai.datasets.augmentation.braces import with_braces
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.augmentation.restorations import restore
from dentalai.datasets.cases import Annotation
from dentalai.datasets.labels import UNNUMBERED
from dentalai.datasets.training_data import DataSet, TrainingData, one_of, required, weighted_draws
from dentalai.geometry import Array
from dentalai.imaging.resampling import standardised
from dentalai.panoramic.channels import PRIMARY_TEETH, RESTORATIONS, TOOTH_CLASSES

_MOST_TEETH = 54
_SEEDS = 6
#: The share of the young and healthy mouths that are made children's, and the ranges of their ages in years.
_CHILD_SHARE, _AGES = 0.6, ((3.5, 7), (6, 10), (8, 12.5), (8, 12.5), (6, 10), (12, 19))
_BRACES_SHARE, _TOOTHLESS_SHARE, _RESTORED_SHARE = 0.1, 0.06, 0.35
#: How often a view gets each of these.
_LOOKS = ((0.25, intensity.edge_enhanced), (0.25, intensity.locally_equalised), (0.2, intensity.washed_out))
#: Those that are impacted or taken out besides the upper canines. Real third molars are impacted often enough.
_OTHER_TEETH = [10 * quadrant + position for quadrant in (1, 2, 3, 4) for position in (1, 3, 4, 5, 5, 5, 6, 6, 7)]


def panoramics_of(training_data: TrainingData) -> Sequence[tuple[Sequence[AlignedPanoramic], DataSet]]:
    return required(
        training_data.prepared("mouths", lambda case, _: AlignedPanoramic.of(case)), "panoramic with numbered teeth"
    )


def randomly_mirrored(
    rng: np.random.Generator, groups: Sequence[tuple[Sequence[AlignedPanoramic], DataSet]]
) -> Iterator[AlignedPanoramic]:
    """Mouths in random order, half of them mirrored."""
    return (aligned.mirrored() if rng.random() < 0.5 else aligned for aligned, _ in weighted_draws(rng, groups))


def varied_panoramics(
    rng: np.random.Generator, training_data: TrainingData, impacted_share: float = 0.2
) -> Iterator[AlignedPanoramic]:
    """Some are given impacted teeth, gaps, restorations or braces, and some are made children's."""
    groups = panoramics_of(training_data)
    donors = groups[0][0]
    for aligned in randomly_mirrored(rng, groups):
        if any(shape.boxed for shape in aligned.shapes):
            yield aligned
            continue
        if rng.random() < _TOOTHLESS_SHARE:
            yield children.toothless(rng, aligned)
            continue
        if children.could_be_young(aligned) and rng.random() < _CHILD_SHARE:
            yield children.as_child(rng, aligned, rng.uniform(*one_of(rng, _AGES)))
            continue
        choice, any_tooth = rng.random() - impacted_share, one_of(rng, _OTHER_TEETH)
        if choice < 0:
            for fdi in one_of(rng, [[13], [23], [13, 23]]):
                aligned = eruption.with_impacted_canine(rng, aligned, fdi, donors)
        elif choice < 0.12:
            aligned = eruption.with_impacted_tooth(rng, aligned, any_tooth, donors)
        elif choice < 0.3:
            aligned = eruption.without_tooth(rng, aligned, one_of(rng, [any_tooth, any_tooth, 13, 23]))
        if rng.random() < _RESTORED_SHARE:
            aligned = with_restorations(rng, aligned)
        yield with_braces(rng, aligned) if rng.random() < _BRACES_SHARE else aligned


def with_restorations(rng: np.random.Generator, aligned: AlignedPanoramic) -> AlignedPanoramic:
    """A few of its sound teeth get a filling or a single crown, which the labels call a filling too."""
    aligned = replace(aligned, pixels=aligned.pixels.copy())
    for fdi in rng.choice(teeth.PERMANENT, rng.integers(2, 7), replace=False).tolist():
        if mask := restore(rng, aligned, fdi, is_crown=rng.random() < 0.15):
            aligned = replace(aligned, shapes=[*aligned.shapes, Annotation("filling", mask)])
    return aligned


def view_of(
    rng: np.random.Generator, aligned: AlignedPanoramic, window: Sequence[float], size: Sequence[int]
) -> tuple[Array, Array, Array, Array]:
    """A standardised view, the x and y of its pixels in the mouth's image, and which of them lie in that image."""
    x, y = random_warp(rng, aligned.frame, window, size, spread=rng.uniform(0.4, 1.1))
    seen = within(rng, aligned, x, y, cropped_share=0.15)
    image = sampled(aligned.pixels, x, y)
    for share, look in _LOOKS:
        image = look(rng, image) if rng.random() < share else image
    image = intensity.random_intensity(rng, image, rng.uniform(0.15, 1))
    return standardised(np.where(seen, image, np.nan))[None], x, y, seen


def tooth_samples(
    rng: np.random.Generator, training_data: TrainingData, *, window: Sequence[float], size: Sequence[int]
) -> Iterator[Sample]:
    for aligned in varied_panoramics(rng, training_data):
        image, x, y, seen = view_of(rng, aligned, window, size)
        x, y = ((values[::2, ::2] + values[1::2, 1::2]) / 2 for values in (x, y))
        x[~seen[::2, ::2]] = -1000
        sample = {
            "image": image,
            "areas": np.zeros((len(RESTORATIONS), *x.shape), np.float32),
            "heat": np.zeros((1, x.shape[0] // 2, x.shape[1] // 2), np.float32),
            "masks": np.zeros((_MOST_TEETH, *x.shape), np.uint8),
            "seeds": np.zeros((_MOST_TEETH, _SEEDS), np.int64),
            "class": np.full(_MOST_TEETH, -1),
            "primary": np.full(_MOST_TEETH, -1),
            "unerupted": np.zeros(_MOST_TEETH, np.float32),
            "weight": np.zeros(_MOST_TEETH, np.float32),
            "outlined": np.zeros(_MOST_TEETH, np.float32),
            "labels_area": np.array([name in training_data.labels for name in RESTORATIONS], np.float32),
        }
        count = 0
        for shape in (shape for shape in aligned.shapes if shape.mask.area):
            covered, fdi = coverage(shape.mask, x, y), number_of(shape)
            label = "primary" if fdi in PRIMARY_TEETH else shape.label
            if shape.label in RESTORATIONS:
                area = sample["areas"][RESTORATIONS.index(shape.label)]
                np.maximum(area, covered, out=area)
                sample["labels_area"][RESTORATIONS.index(shape.label)] *= not shape.boxed
            elif label in (*TOOTH_CLASSES, UNNUMBERED) and covered.sum() > 15 and count < _MOST_TEETH:
                heat = _middle(covered)
                np.maximum(sample["heat"][0], heat, out=sample["heat"][0])
                near = np.flatnonzero(heat > 0.45)
                odds = heat.ravel()[near].astype(float) ** 2
                sample["seeds"][count] = rng.choice(near, _SEEDS, p=odds / odds.sum())
                sample["masks"][count] = covered * 255
                sample["class"][count] = TOOTH_CLASSES.index(label) if label != UNNUMBERED else -1
                sample["primary"][count] = PRIMARY_TEETH.index(fdi) if fdi in PRIMARY_TEETH else -1
                sample["unerupted"][count] = shape.unerupted
                sample["weight"][count] = 1 + shape.unerupted
                sample["outlined"][count] = not shape.boxed
                count += 1
        yield sample


def _middle(covered: Array) -> Array:
    """A bell around the shape's centre, stretched as the shape is, at half its resolution."""
    points = np.column_stack(np.divmod(np.flatnonzero(covered > 0.3), covered.shape[1])) / 2 - 0.25
    (a, b), (_, c) = np.linalg.inv(0.13 * np.cov(points.T) + 0.55 * np.eye(2)).astype(np.float32)
    dy, dx = (
        np.arange(n // 2, dtype=np.float32) - np.float32(m) for n, m in zip(covered.shape, points.mean(0), strict=True)
    )
    bell = np.exp(-0.5 * (a * dy[:, None] ** 2 + 2 * b * dy[:, None] * dx + c * dx**2).clip(None, 40))
    return np.asarray(bell / bell.max())
