"""Training samples for the two intraoral models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.augmentation import intensity
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.augmentation.film_artefacts import add_artefacts
from dentalai.datasets.augmentation.treatments import treat
from dentalai.datasets.cases import Case
from dentalai.datasets.films import BIT_ORDER, NOT_PARTED, Film, Part, bits
from dentalai.datasets.training_data import DataSet, TrainingData, required, weighted_draws
from dentalai.geometry import Array
from dentalai.imaging.resampling import standardised
from dentalai.periapical.classes import BACKGROUND, CARIES, IN_TOOTH

#: A view is about this wide.
_VIEW_MM = 32.0
#: Treating a film takes longer than viewing it.
_VIEWS_OF_A_FILM = 2
_THICK_BONE_SHARE, _SHADED_SHARE, _DEFORMED_SHARE = 0.35, 0.3, 0.6
#: A tooth's core is whole from this far from its neighbours.
_CORE_MM = 1.3


def intraoral_samples(
    rng: np.random.Generator, training_data: TrainingData, *, classes: Sequence[str], size: Sequence[int]
) -> Iterator[Sample]:
    """`allowed` has a bit for each of `classes`. One that the model lacks counts as what lies around it."""
    codes, own_codes = np.arange(1 << len(BIT_ORDER)), np.zeros(1 << len(BIT_ORDER), np.int16)
    if CARIES not in classes:  # what may be sound or decayed is tooth, and only what is surely decayed is background
        codes[codes & bits("tooth") > 0] &= ~bits(CARIES)
    for name in BIT_ORDER:
        counts_as = name if name in classes else "tooth" if name in IN_TOOTH else BACKGROUND
        own_codes[codes & bits(name) > 0] |= 1 << classes.index(counts_as)
    for view in _views(rng, training_data, size):
        yield {"image": view.pixels[None], "allowed": own_codes[view.allowed]}


def single_tooth_samples(
    rng: np.random.Generator, training_data: TrainingData, *, size: Sequence[int]
) -> Iterator[Sample]:
    """At half the image's size: the `TOOTH_MAPS` and where each is `known`, and each tooth's direction and type."""
    for view in _views(rng, training_data, size):
        instances, parts = view.instances[::2, ::2], view.parts[::2, ::2]
        is_tooth, is_parted = instances > 0, (instances > 0) & (instances != NOT_PARTED)
        maps = [is_tooth, _core(instances, view.pixels_per_mm / 2), parts & Part.CROWN > 0, parts & Part.ENAMEL > 0]
        known = [
            parts & Part.TEETH_KNOWN > 0,
            is_parted,
            is_tooth & (parts & Part.CROWN_KNOWN > 0),
            is_tooth & (parts & Part.ENAMEL_KNOWN > 0),
        ]
        types, directions = np.full(NOT_PARTED + 1, -1, np.int8), np.zeros((NOT_PARTED + 1, 2), np.float16)
        for value, tooth in enumerate(view.teeth[: NOT_PARTED - 1], 1):
            types[value], directions[value] = teeth.TYPES.index(tooth.type) if tooth.type else -1, tooth.rootward
        yield {
            "image": view.pixels[None],
            "maps": np.array(maps, np.float16),
            "known": np.array(known),
            "rootward": np.moveaxis(directions[instances], -1, 0),
            "type": types[instances],
        }


def _core(instances: Array, pixels_per_mm: float) -> Array:
    """From 0 where two teeth meet, or nearly do, to 1."""
    near = np.ones((3, 3), np.uint8)
    highest = cv2.dilate(instances, near, iterations=2)
    lowest = cv2.erode(np.where(instances, instances, np.uint8(NOT_PARTED)), near, iterations=2)
    distance = cv2.distanceTransform((highest <= lowest).astype(np.uint8), cv2.DIST_L2, 3)
    return np.asarray((distance / (_CORE_MM * pixels_per_mm)).clip(0, 1))


def _film(case: Case, part: DataSet) -> Film | None:
    if part.pixel_mm:
        return Film.of_crop(case, part.covers, part.pixel_mm)
    return (Film.of_panoramic if part.kind == "panoramic" else Film.of_intraoral)(case, part.covers)


def _views(rng: np.random.Generator, training_data: TrainingData, size: Sequence[int]) -> Iterator[Film]:
    """Their pixels are standardised."""
    for film, part in weighted_draws(rng, required(training_data.prepared("films", _film), "labelled radiograph")):
        place = rng.choice(film.places)
        crop = film.cropped(place + film.pixels_per_mm * np.array([-3, -3, 3, 3]), size[0] / _VIEW_MM)
        if part.kind == "panoramic" and not part.pixel_mm:  # the grain of bone, which a panoramic blurs away
            grain = np.abs(intensity.noise(rng, crop.pixels.shape, rng.uniform(0.4, 0.9) * crop.pixels_per_mm)) - 0.7
            crop.pixels[:] -= rng.uniform(0, 0.07) * grain * (crop.instances == 0) * (3 * crop.pixels - 0.5).clip(0, 1)
        if rng.random() < _THICK_BONE_SHARE:
            _thicken_bone(rng, crop)
        treat(rng, crop, rate=float(rng.choice([0, 1, 2])))
        if part.kind == "intraoral" and rng.random() < _DEFORMED_SHARE:
            shifts = [intensity.noise(rng, crop.pixels.shape, 7 * crop.pixels_per_mm) for _ in "xy"]
            crop = crop.deformed(rng.uniform(0.2, 0.7) * crop.pixels_per_mm * np.dstack(shifts))
        for _ in range(_VIEWS_OF_A_FILM):
            view = _placed(rng, crop, size)
            low, high = np.percentile(view.pixels[::4, ::4], (1, 99.5))
            view = replace(view, pixels=((view.pixels - low) / max(high - low, 0.05)).astype(np.float32))
            if rng.random() < _SHADED_SHARE:  # as by the cheekbone, the nose or a finger
                shade = intensity.noise(rng, view.pixels.shape, rng.uniform(0.4, 1) * size[0]).clip(0, 1.5)
                view.pixels[:] += rng.uniform(0.1, 0.4) * shade * (1.05 - view.pixels)
            add_artefacts(rng, view)
            yield replace(view, pixels=standardised(_from_another_sensor(rng, view.pixels)))


def _thicken_bone(rng: np.random.Generator, crop: Film) -> None:
    """In many periapicals the bone is nearly as bright as the roots, which show only by their ligament and texture."""
    scale, is_tooth = crop.pixels_per_mm, crop.instances > 0
    is_bone = ~is_tooth & (crop.allowed & bits("bone") > 0) & (crop.allowed & bits(BACKGROUND) == 0)
    if is_bone.any() and is_tooth.any():
        in_jaw = intensity.blurred(cv2.dilate(is_bone.astype(np.float32), np.ones((3, 3))), 2.5 * scale)
        beside_roots = intensity.blurred((~is_tooth).astype(np.float32), rng.uniform(0.2, 0.6) * scale)
        contrast = max(float(np.median(crop.pixels[is_tooth]) - np.median(crop.pixels[is_bone])), 0)
        crop.pixels[:] += rng.uniform(0.3, 0.9) * contrast * (2.2 * in_jaw - 0.2).clip(0, 1) * beside_roots


def _placed(rng: np.random.Generator, crop: Film, size: Sequence[int]) -> Film:
    """Mostly within the crop, and in any quarter turn, since a sensor may lie either way."""
    whole_sides = np.array(crop.pixels.shape[::-1]) - 6 * crop.pixels_per_mm
    sides = whole_sides * np.exp(-min(abs(rng.normal(0, 0.22)), 0.5) + rng.normal(0, 0.08, 2))
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.03, 0.22], p=[0.7, 0.3]))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (rng.choice([-1, 1]), 1)
    linear = sides[:, None] * (np.eye(2) + rng.normal(0, 0.04, (2, 2))) @ turn / size
    middle = np.array(crop.pixels.shape[::-1]) / 2 + rng.uniform(-0.5, 0.5, 2) * (np.abs(whole_sides - sides) + 8)
    matrix = cv2.invertAffineTransform(np.column_stack([linear, middle - linear @ np.array(size) / 2]))
    view = crop.warped(matrix, tuple(size))
    return replace(view, pixels_per_mm=crop.pixels_per_mm / np.sqrt(abs(np.linalg.det(linear))))


def _from_another_sensor(rng: np.random.Generator, image: Array) -> Array:
    if rng.random() < 0.15:
        image = intensity.locally_equalised(rng, image, (4, 4))
    if rng.random() < 0.12:
        image = intensity.edge_enhanced(rng, image)
    if rng.random() < 0.15:
        image = intensity.washed_out(rng, image)
    image = intensity.random_intensity(rng, image, rng.uniform(0, 1))
    return intensity.degraded(rng, image) if rng.random() < 0.2 else image
