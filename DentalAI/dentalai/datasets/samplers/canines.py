"""Training samples for the canine paper's four models, and generated cases for all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dentalai.datasets.aligned_panoramics import AlignedPanoramic, coverage, random_warp, sampled
from dentalai.datasets.augmentation import eruption
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.augmentation.intensity import random_intensity, unit_range
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.samplers.panoramic_teeth import panoramics_of, randomly_mirrored
from dentalai.datasets.training_data import TrainingData, one_of, required
from dentalai.errors import DentalAIError
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import standardised
from dentalai.panoramic.canines import CANINES, GAMMA_LIMIT_DEG, axis_of
from dentalai.radiographs.canonical_frame import CanonicalFrame

_MOST = 4


def canine_samples(
    rng: np.random.Generator,
    training_data: TrainingData,
    *,
    classes: Sequence[str],
    size: Sequence[int],
    window: Sequence[float] | None = None,
) -> Iterator[Sample]:
    """Views of `window` in the standard frame or, without one, of whole images."""
    required([name for name in classes if name in training_data.labels], f"label {' or '.join(classes)}")
    groups = (
        panoramics_of(training_data) if window else training_data.prepared("whole", lambda case, _: _unframed(case))
    )
    for aligned in randomly_mirrored(rng, groups):
        x, y = random_warp(rng, aligned.frame, window or (-400, -200, 400, 200), size, spread=rng.uniform(0.3, 1))
        image = standardised(random_intensity(rng, sampled(aligned.pixels, x, y), rng.uniform(0.15, 1)))
        boxes, masks = np.full((_MOST, 5), -1, np.float32), np.zeros((_MOST, size[1] // 2, size[0] // 2), np.uint8)
        for index, shape in enumerate([shape for shape in aligned.shapes if shape.label in classes][:_MOST]):
            inside = coverage(shape.mask, x, y)
            if (seen := Mask.of(inside > 0.5)).area:
                boxes[index] = classes.index(shape.label), *(seen.rectangle / np.tile(size, 2))
                masks[index] = inside[::2, ::2] + inside[1::2, 1::2] > 1
        yield {"image": image[None], "boxes": boxes, "masks": masks}


def _unframed(case: Case) -> AlignedPanoramic:
    """With a frame that makes the whole image 800 by 400 units."""
    size = np.array(case.pixels.shape[::-1], float)
    return AlignedPanoramic(unit_range(case.pixels), case.shapes, CanonicalFrame(size / 2, size / (800, 400)))


def generated_canines(rng: np.random.Generator, panoramics: Sequence[AlignedPanoramic], count: int) -> Iterator[Case]:
    """That many cases with one or two impacted canines, made from panoramics whose teeth are outlined.

    Each canine is also labelled for the four models. Gamma is measured against the image's horizontal. The position
    and the resorption are made up from the picture, only so that training can be tried: they say nothing of patients.
    """
    if not any(eruption.is_sound(aligned, fdi) for aligned in panoramics for fdi in CANINES):
        raise DentalAIError("the data holds no panoramic with numbered teeth and a sound upper canine")
    made = 0
    while made < count:
        aligned = one_of(rng, panoramics)
        for fdi in [[13], [23], [13], [23], [13, 23]][rng.integers(5)]:
            aligned = eruption.with_impacted_canine(rng, aligned, fdi, panoramics)
        unerupted = [shape for shape in aligned.shapes if shape.unerupted and shape.label in map(str, CANINES)]
        if unerupted:
            made += 1
            labelled = [replace(shape, label=label) for shape in unerupted for label in _labels(shape, aligned)]
            yield Case(f"generated-{made}", aligned.pixels, aligned.shapes + labelled)


def _labels(canine: Annotation, aligned: AlignedPanoramic) -> list[str]:
    fdi = int(canine.label)
    tip, apex = aligned.frame.from_image(axis_of(fdi, canine.mask, np.ones(2)))
    gamma = np.degrees(np.arctan2(tip[1] - apex[1], abs(apex[0]) - abs(tip[0])))
    incisors = filter(None, (aligned.tooth(fdi - 1), aligned.tooth(fdi - 2)))
    overlap = sum(canine.mask.shared(incisor.mask) for incisor in incisors) / canine.mask.area
    return [
        "impacted",
        "palatal" if abs(tip[0]) < 22 else "mid-alveolar" if abs(tip[0]) < 38 else "buccal",
        "resorption present" if overlap > 0.15 else "resorption absent",
        "gamma above 65" if gamma > GAMMA_LIMIT_DEG else "gamma below 65",
    ]
