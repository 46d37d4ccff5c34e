"""Samples for the slice classifier and the slice detector, and the labels that axial slices take from a phantom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.cbct import channels
from dentalai.cbct.slices.division import fit_proportions
from dentalai.datasets.aligned_scans import LabelledDentition
from dentalai.datasets.augmentation.cbct import AnyHead, Sample, heads, labels_on, render_view, shuffled, tilt
from dentalai.datasets.training_data import TrainingData
from dentalai.geometry import Array, Grid, rectangle_union
from dentalai.phantom.dentition import Dentition

MAX_BOXES = 48
TOOTH_CLASSES = tuple(map(str, teeth.BOTH_ARCHES))
_OPPOSITES = {str(fdi): str(teeth.mirrored(fdi)) for fdi in teeth.PERMANENT}
_OPPOSITES.update(zip(teeth.BLOCKS, reversed(teeth.BLOCKS), strict=True))


def section_rectangles(plane: Array) -> dict[int, Array]:
    """Each label's (x0, y0, x1, y1) in pixels, where the image's corner is at 0."""
    return {
        label: np.array([found[1].start, found[0].start, found[1].stop, found[0].stop], float)
        for label, found in enumerate(ndimage.find_objects(plane), 1)
        if found
    }


def _natural(dentition: Dentition | LabelledDentition, labels: Array) -> Array:
    kinds = [tooth.kind for tooth in dentition.teeth]
    natural = [0] + [label * (kind in ("permanent", "primary")) for label, kind in enumerate(kinds, 1)]
    return np.asarray(np.array(natural, np.uint8)[labels])


def _block_rectangles(dentition: Dentition | LabelledDentition, jaw: teeth.Jaw, grid: Grid, k: int) -> Array:
    """The five blocks in slice `k`. A block bounds its sites, whether or not they hold a tooth."""
    rectangles = []
    for fdi in teeth.ARCH[jaw]:
        site = dentition.sites[fdi]
        tip, step = grid.indices(site.tip), grid.indices(site.at(1)) - grid.indices(site.tip)
        center = (tip + step * np.clip((k - tip[0]) / step[0], 2, 17))[:0:-1] + 0.5
        half = site.size[:2].mean() / 2 / grid.spacing[2]
        rectangles.append(np.r_[center - half, center + half])
    return np.array([rectangle_union(np.array(rectangles[span])) for span in teeth.BLOCKS.values()])


def _stack(rng: np.random.Generator, head: AnyHead, planes: int, step_mm: float, pixels: int, window_mm: float) -> Grid:
    center = rng.normal((0, 3, -head.dentition.opening_mm / 2), (2.5, 3, 2))
    return Grid.around(center, (planes, pixels, pixels), (step_mm, *[window_mm / pixels] * 2), tilt(rng, (4, 2, 3)))


def zone_samples(
    rng: np.random.Generator, training_data: TrainingData, *, pixels: int, window_mm: float, shuffle: int = 1500
) -> Iterator[Sample]:
    def in_order() -> Iterator[Sample]:
        for head in heads(rng, training_data, uses=5):
            # Half the stacks look closely at the bite, where the rarest class is.
            planes, step = (24, rng.uniform(2.2, 4)) if rng.random() < 0.6 else (10, 1.2)
            grid = _stack(rng, head, planes, step, pixels, window_mm * np.exp(rng.normal(0, 0.04)))
            images, labels = render_view(rng, head, grid, grey_spread=0.13, cut_share=0.25)
            for image, plane in zip(images, _natural(head.dentition, labels), strict=True):
                jaws = {teeth.jaw_of(head.dentition.teeth[label - 1].fdi) for label in np.unique(plane) if label}
                for view in (image, image[:, ::-1].copy()):
                    yield {"image": view[None], "class": np.array(len(jaws))}

    return shuffled(rng, in_order(), shuffle)


def detector_samples(
    rng: np.random.Generator,
    training_data: TrainingData,
    *,
    pixels: int,
    window_mm: float,
    context_mm: float,
    shuffle: int = 800,
    per_tooth: bool = False,
) -> Iterator[Sample]:
    """`per_tooth` gives the baseline's boxes: a class for each tooth, and no blocks."""
    classes = TOOTH_CLASSES if per_tooth else channels.DETECTOR_CLASSES

    def in_order() -> Iterator[Sample]:
        for head in heads(rng, training_data, uses=4):
            window = window_mm if rng.random() < 0.1 else rng.uniform(70, 90)
            grid = _stack(rng, head, 14, context_mm, pixels, window)
            grid = Grid(grid.shape, grid.points((rng.uniform(-17, 17) / context_mm, 0, 0)), grid.steps)
            images, labels = render_view(rng, head, grid, grey_spread=0.13, cut_share=0.25)
            labels = _natural(head.dentition, labels)
            for k in range(1, len(images) - 1):
                if labels[k].any() or rng.random() < 0.4:
                    image, boxes = images[k - 1 : k + 2], _detector_boxes(head.dentition, grid, labels, k, classes)
                    yield {"image": image, "boxes": boxes}
                    yield {"image": image[..., ::-1].copy(), "boxes": _mirrored(boxes, classes)}

    return shuffled(rng, in_order(), shuffle)


def _detector_boxes(
    dentition: Dentition | LabelledDentition, grid: Grid, labels: Array, k: int, classes: Sequence[str]
) -> Array:
    """Rows of (class, x0, y0, x1, y1) as shares of the image, padded with class -1."""
    sections = section_rectangles(labels[k])
    jaws = [teeth.jaw_of(dentition.teeth[label - 1].fdi) for label in sections]
    names, rectangles = [f"{jaw}_tooth" for jaw in jaws], list(sections.values())
    if classes == TOOTH_CLASSES:
        names = [str(dentition.teeth[label - 1].fdi) for label in sections]
    elif jaws:
        blocks = _block_rectangles(dentition, max(teeth.JAWS, key=jaws.count), grid, k)
        names, rectangles = ["main_area", *teeth.BLOCKS, *names], [rectangle_union(blocks), *blocks, *rectangles]
    boxes = np.full((MAX_BOXES, 5), -1, np.float32)
    for row, name, rectangle in zip(boxes, names, rectangles, strict=False):
        row[:] = classes.index(name), *(rectangle / grid.shape[2]).clip(0, 1)
    return boxes


def _mirrored(boxes: Array, classes: Sequence[str]) -> Array:
    """In a mirrored image, the left blocks and teeth are the right ones."""
    opposites = np.array([*(classes.index(_OPPOSITES.get(name, name)) for name in classes), -1], np.float32)
    kind, x0, y0, x1, y1 = boxes.T
    return np.column_stack([opposites[kind.astype(int)], 1 - x1, y0, 1 - x0, y1])


def fitted_proportions(rng: np.random.Generator, training_data: TrainingData, count: int) -> dict[str, list[float]]:
    """Each tooth's proportions within its block, by FDI number, from the labels of `count` heads that have it."""
    examples = defaultdict(list)
    for head in islice(heads(rng, training_data, uses=1), count):
        grid = _stack(rng, head, 12, 3, 160, 90)
        labels = _natural(head.dentition, labels_on(rng, head, grid))
        for k, plane in enumerate(labels):
            blocks = {jaw: _block_rectangles(head.dentition, jaw, grid, k) for jaw in teeth.JAWS}
            for label, rectangle in section_rectangles(plane).items():
                fdi = head.dentition.teeth[label - 1].fdi
                block = blocks[teeth.jaw_of(fdi)][teeth.block_index(fdi)]
                examples[fdi].append((block, rectangle))
    return {str(fdi): fit_proportions(*np.stack(pairs, 1)).round(3).tolist() for fdi, pairs in sorted(examples.items())}
