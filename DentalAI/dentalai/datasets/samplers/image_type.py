"""Training samples for the survey, which tells what kind of image it sees and where a panoramic's teeth are."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from dentalai.datasets.aligned_panoramics import AlignedPanoramic
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.augmentation.intensity import locally_equalised, noise, random_intensity, unit_range
from dentalai.datasets.augmentation.other_images import lettered, other_picture
from dentalai.datasets.cases import Case
from dentalai.datasets.samplers.panoramic_teeth import panoramics_of, randomly_mirrored
from dentalai.datasets.training_data import TrainingData, one_of
from dentalai.geometry import Array, Grid, rotation
from dentalai.imaging.resampling import resampled, standardised, whole
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.head import random_head
from dentalai.phantom.rendering import render
from dentalai.phantom.scanner import expose
from dentalai.radiographs.channels import PLACE_UNIT, VIEWS

_STRIDE = 16
_HEADS = 8


def image_type_samples(
    rng: np.random.Generator, training_data: TrainingData, *, size: Sequence[int]
) -> Iterator[Sample]:
    films = [part.cases for part in training_data.sets if part.kind == "intraoral" and part.cases]
    heads = [_head(rng, training_data.anatomy) for _ in range(_HEADS)]
    for aligned in randomly_mirrored(rng, panoramics_of(training_data)):
        view = rng.choice(VIEWS, p=[0.44, 0.07, 0.05, 0.18, 0.26])
        place = np.full((2, size[1] // _STRIDE, size[0] // _STRIDE), 9.0)
        if view == "panoramic":
            image, place = _panoramic(rng, aligned, size)
        elif view == "panoramic upside down":
            image = _panoramic(rng, aligned, size)[0][::-1]
        elif view == "panoramic on its side":
            image = np.rot90(_panoramic(rng, aligned, size[::-1])[0], rng.choice([1, 3]))
        elif view == "intraoral":
            image = _intraoral(rng, films, aligned, size)
        else:
            image = _other(rng, heads[rng.integers(len(heads))], aligned, size)
        outside = np.isnan(image)
        image = np.nan_to_num(image)
        if rng.random() < 0.2:
            image = locally_equalised(rng, image)
        image = random_intensity(rng, image, rng.uniform(0.2, 1.2))
        negative = rng.random() < 0.15
        image = np.where(outside, rng.choice([0, 1, rng.random()]), 1 - image if negative else image)
        if rng.random() < 0.3:
            image = lettered(rng, image, int(rng.integers(1, 5)))
        yield {
            "image": standardised(image.astype(np.float32))[None],
            "view": np.array(VIEWS.index(view)),
            "negative": np.array(negative, np.float32),
            "place": place.astype(np.float32),
        }


def _panoramic(rng: np.random.Generator, aligned: AlignedPanoramic, size: Sequence[int]) -> tuple[Array, Array]:
    """Whole, halved, cropped or with a border, and the place in the frame of each cell."""
    full, choice = whole(aligned.pixels), rng.random()
    if choice < 0.35:
        rectangle = full + rng.uniform(0, 0.05, 4) * np.r_[full[2:], -full[2:]]
    elif choice < 0.8:
        rectangle = aligned.frame.to_image(rng.uniform((-430, -260, 150, 70), (-150, -80, 430, 220)))
        rectangle = rectangle.clip(0, np.tile(full[2:], 2))
    else:
        rectangle = (
            full - rng.uniform(-0.05, 0.3, 4) * np.r_[full[2:], -full[2:]] * rng.uniform(0.2, (0.8, 1.6))[[0, 1, 0, 1]]
        )
    # A device that exposes one side only either saves that part, or leaves the rest of the picture blank.
    cut, side, choice = aligned.frame.to_image(np.array([rng.uniform(-45, 45), 0]))[0], rng.choice([0, 2]), rng.random()
    if choice < 0.17:
        rectangle[side] = cut
    image = resampled(aligned.pixels, rectangle, size)
    if choice > 0.93:
        columns = np.linspace(rectangle[0], rectangle[2], size[0])
        image[:, columns > cut if side else columns < cut] = np.nan
    low, high = aligned.frame.from_image(rectangle).reshape(2, 2) / PLACE_UNIT
    axes = [
        a + (np.arange(n) + 0.5) / n * (b - a) for a, b, n in zip(low, high, np.array(size) // _STRIDE, strict=True)
    ]
    return image, np.array(np.meshgrid(*axes))


def _turned(rng: np.random.Generator, image: Array, size: Sequence[int]) -> Array:
    image = np.rot90(image, int(rng.integers(4)))[:, :: rng.choice([1, -1])]
    full = whole(image)
    image = resampled(image, full + rng.uniform(-0.05, 0.15, 4) * np.r_[full[2:], -full[2:]], size)
    if rng.random() < 0.25:
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.normal(0, 15), 1)
        image = cv2.warpAffine(image, turn, tuple(size), borderValue=np.nan)
    return image


def _intraoral(
    rng: np.random.Generator, films: list[Sequence[Case]], aligned: AlignedPanoramic, size: Sequence[int]
) -> Array:
    if films and rng.random() < 0.45:
        return _turned(rng, unit_range(one_of(rng, one_of(rng, films)).pixels), size)
    middle = aligned.shapes[rng.integers(len(aligned.shapes))].mask.points.mean(0)
    half = aligned.frame.scale * rng.uniform((28, 38), (75, 70))
    image = resampled(aligned.pixels, np.r_[middle - half, middle + half], (160, 160))
    image += rng.uniform(0, 0.06) * (0.7 - np.abs(noise(rng, image.shape, rng.uniform(2, 6)))) * (image < 0.7)  # bone
    return _turned(rng, (image - np.nanmin(image)) / (np.nanmax(image) - np.nanmin(image) + 0.01), size)


def _head(rng: np.random.Generator, anatomy: Anatomy) -> Array:
    grid = Grid.around((0, 25, 10), (112, 128, 128), 1.1, rotation(*rng.normal(0, 5, 3)))
    return expose(rng, render(rng, random_head(rng, anatomy=anatomy), grid))[::-1]


def _other(rng: np.random.Generator, head: Array, aligned: AlignedPanoramic, size: Sequence[int]) -> Array:
    """Sections and projections of a skull, the edge of a panoramic, and things that are no radiograph."""
    choice, axis = rng.random(), int(rng.integers(3))
    if choice < 0.22:
        section = head.take(rng.integers(20, 90), axis)
        image = unit_range([section, section, head.mean(axis), head.max(axis)][rng.integers(4)])
        return resampled(image, whole(image), size) if rng.random() < 0.5 else _turned(rng, image, size)
    if choice < 0.28:
        corner = rng.uniform((-430, -240), (-330, 20)) if rng.random() < 0.6 else rng.uniform((-300, -260), (100, -230))
        rectangle = aligned.frame.to_image(np.r_[corner, corner + rng.uniform(90, 130, 2)])
        return _turned(rng, resampled(aligned.pixels, rectangle, (128, 128)), size)
    return other_picture(rng, (size[1], size[0]))
