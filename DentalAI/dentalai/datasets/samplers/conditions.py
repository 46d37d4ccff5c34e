"""Training samples for the model that marks restorations, braces and apical lesions on a panoramic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic, number_of
from dentalai.datasets.augmentation.apical_lesions import add_apical_lesion
from dentalai.datasets.augmentation.braces import with_braces
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.augmentation.restorations import restore
from dentalai.datasets.augmentation.retouching import OutlinedTooth
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import DOUBTFUL, SOUND
from dentalai.datasets.samplers.patches import in_reading_area, patch_image, patch_points
from dentalai.datasets.training_data import DataSet, TrainingData, one_of, required, weighted_draws
from dentalai.geometry import Array, rectangle_middles
from dentalai.panoramic.channels import CONDITIONS
from dentalai.radiographs.canonical_frame import UNIT_MM, CanonicalFrame
from dentalai.terminology import APICAL_LESION

#: The labels that count as another. A bridge's units look like crowns, and the analysis tells them apart by their span.
_COUNTS_AS = {"bridge": "crown"}
#: What a patch of a whole panoramic is centred on, and how often.
_CENTERS = {
    "generated lesion": 0.17,
    "generated braces": 0.04,
    "generated crown": 0.08,
    "generated filling": 0.07,
    APICAL_LESION: 0.16,
    SOUND: 0.09,
    "root_canal_filling": 0.07,
    "crown": 0.08,
    "filling": 0.1,
    "apex": 0.09,
    "anywhere": 0.05,
}


@dataclass(frozen=True, eq=False)
class _View:
    #: 8 bits.
    pixels: Array
    shapes: list[Annotation]
    frame: CanonicalFrame


def condition_samples(
    rng: np.random.Generator, data: TrainingData, *, units: Sequence[float], size: Sequence[int], patch: Sequence[int]
) -> Iterator[Sample]:
    required(
        [name for name in (*CONDITIONS, *_COUNTS_AS) if name in data.labels], f"label of {' or '.join(CONDITIONS)}"
    )
    groups = required(data.prepared("views", partial(_view, units=units, size=size)), "panoramic with teeth")
    having = {id(part): _having(views) for views, part in groups}
    for view, part in weighted_draws(rng, groups):
        wanted = str(rng.choice(list(_CENTERS), p=list(_CENTERS.values())))
        if not part.pixel_mm and (indices := having[id(part)].get(wanted)):
            view = next(views for views, own in groups if own is part)[one_of(rng, indices)]
        aligned = AlignedPanoramic(view.pixels / np.float32(255), view.shapes, view.frame)
        center = np.divide(view.pixels.shape[::-1], 2)
        if not part.pixel_mm:
            aligned, center = _with_center(rng, aligned, wanted)
        x, y = patch_points(
            rng, center, patch, size, is_crop=bool(part.pixel_mm), off_center=0.05 if part.pixel_mm else 0.28
        )
        labelled = [not part.covers or name in part.covers for name in CONDITIONS]
        image = patch_image(rng, aligned.pixels, x, y, is_crop=bool(part.pixel_mm))
        yield {"image": image[None], **_targets(aligned, labelled, x, y)}


def _view(case: Case, part: DataSet, *, units: Sequence[float], size: Sequence[int]) -> _View | None:
    if (found := in_reading_area(case, part, units, size)) is None:
        return None
    case, frame = found
    return _View(case.pixels, [replace(one, label=_COUNTS_AS.get(one.label, one.label)) for one in case.shapes], frame)


def _having(views: Sequence[_View]) -> dict[str, list[int]]:
    """For each label, the index of the view of each shape that has it."""
    indices: dict[str, list[int]] = {}
    for index in range(len(views)):
        for shape in views[index].shapes:
            indices.setdefault(shape.label, []).append(index)
    return indices


def _with_center(rng: np.random.Generator, aligned: AlignedPanoramic, wanted: str) -> tuple[AlignedPanoramic, Array]:
    """The panoramic with what is to be generated, and the middle of a patch."""
    if own := [shape for shape in aligned.shapes if shape.label == wanted]:
        return aligned, one_of(rng, one_of(rng, own).mask.points)  # type: ignore[arg-type]
    standing = [(fdi, shape) for shape in aligned.shapes if (fdi := number_of(shape)) and not shape.boxed]
    if wanted == "anywhere" or not standing:
        return aligned, rng.uniform(0, aligned.pixels.shape[::-1])
    fdi, shape = one_of(rng, standing)
    tooth = OutlinedTooth.of(shape, teeth.jaw_of(fdi))
    if wanted == "generated braces":
        return with_braces(rng, aligned), tooth.tip
    if wanted in ("generated crown", "generated filling"):
        if mask := restore(rng, aligned, fdi, is_crown=wanted == "generated crown"):
            aligned = replace(aligned, shapes=[*aligned.shapes, Annotation(wanted.split()[1], mask)])
        return aligned, tooth.tip
    if wanted == "generated lesion" and teeth.position(fdi) < 8 and not shape.unerupted and shape.mask.area > 100:
        lesion = add_apical_lesion(rng, aligned.pixels, tooth, aligned.frame.scale[0] / UNIT_MM)
        aligned = replace(aligned, shapes=[*aligned.shapes, Annotation(APICAL_LESION, lesion)])
    return aligned, rectangle_middles(shape.mask.rectangle) * 0.3 + tooth.apex * 0.7


def _targets(aligned: AlignedPanoramic, labelled: Sequence[bool], x: Array, y: Array) -> Sample:
    """At half the patch's size: each class's `masks`, where they are `known`, and `boxes` that hold it somewhere."""
    count = len(CONDITIONS)
    masks, known, boxes = (np.zeros((*aligned.pixels.shape, count), np.uint8) for _ in range(3))
    known[:] = np.multiply(labelled, 255)
    for shape in (shape for shape in aligned.shapes if shape.label == DOUBTFUL):
        known[shape.mask.slices][shape.mask.block] = 0
    for shape in (shape for shape in aligned.shapes if shape.label in CONDITIONS):
        at = (shape.mask.block, CONDITIONS.index(shape.label))
        (boxes if shape.boxed else masks)[shape.mask.slices][at] = 255
        known[shape.mask.slices][at] = 0 if shape.boxed else 255
    masks[..., CONDITIONS.index("filling")] &= ~masks[..., CONDITIONS.index("crown")]  # labels call a crown both
    x, y = ((own[::2, ::2] + own[1::2, 1::2]) / 2 for own in (x, y))
    return {
        name: cv2.remap(own, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT).transpose(2, 0, 1) / np.float32(255)
        for name, own in (("masks", masks), ("known", known), ("boxes", boxes))
    }
