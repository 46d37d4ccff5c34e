"""From the models' maps of one image to the outlines of its classes and of its single teeth."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.findings import Tooth
from dentalai.geometry import Array, unit
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above
from dentalai.periapical.classes import ANATOMICAL_CROWN, BACKGROUND, ENAMEL
from dentalai.periapical.prediction import ToothMaps

_CORE_LEVEL = 0.72
#: As shares of the image: the least core that is a tooth of its own, and the least tooth that is reported.
_LEAST_CORE, _LEAST_TOOTH = 0.003, 0.011
#: The classes that are mistaken for each other. One is kept if that share of the image is that likely to be it.
_RESTORATIONS = (("filling", "crown"), ("root_canal_filling",), ("implant",), ("orthodontic_device",))
_SURE, _LEAST_SURE = 0.7, 0.0004


def tooth_labels(maps: ToothMaps) -> Array:
    """A value for each tooth, from 1. Each grows from its core until it meets a neighbour."""
    inside, core = maps.probabilities["tooth"], maps.probabilities["core"]
    cores, _ = ndimage.label((core > _CORE_LEVEL) & (inside > 0.5))
    is_large = np.bincount(cores.ravel()) > _LEAST_CORE * cores.size
    is_large[0] = False
    return _grown((np.cumsum(is_large) * is_large)[cores], core, inside > 0.3)


def single_teeth(maps: ToothMaps, labels: Array, film: Array, shape: Sequence[int]) -> Iterator[tuple[Tooth, Mask]]:
    """None has a number or an ID yet."""
    inside, values = maps.probabilities["tooth"], range(1, labels.max() + 1)
    shares = [ndimage.gaussian_filter((labels == value).astype(np.float32), 0.8) for value in values]
    fields = np.array([1 - inside, *(inside * own / (sum(shares) + 1e-6) for own in shares)], np.float32)
    for value, mask in zip(values, _where_highest(fields, film, shape), strict=True):
        cells = (labels == value) & (inside > 0.5)
        if cells.mean() > _LEAST_TOOTH and mask.area:
            types = maps.types[:, cells].mean(1)
            rootward = unit(maps.rootward[:, cells].mean(1) * (film[2:] - film[:2]))
            tooth = Tooth(id="", jaw=teeth.JAWS[int(rootward[1] > 0)], score=float(inside[cells].mean()))
            tooth.type, tooth.rootward = teeth.TYPES[types.argmax()], rootward.round(3).tolist()
            tooth.type_scores, tooth.primary = types.astype(float).round(3).tolist(), tooth.type.startswith("primary")
            yield tooth, mask.pieces()[0]


def class_outlines(
    probabilities: Mapping[str, Array], labels: Array, film: Array, shape: Sequence[int]
) -> dict[str, Mask]:
    """Each class where it is the likeliest. `film` is the rectangle that the maps cover in an image of `shape`."""
    settled = {name: values.copy() for name, values in probabilities.items()}
    zoom = np.divide(settled["tooth"].shape, labels.shape)
    labels = ndimage.zoom(labels, zoom, order=0, mode="nearest", grid_mode=True)
    for group in _RESTORATIONS:
        if names := [name for name in group if name in settled]:
            _settle(settled, names, labels)
    return dict(zip([*settled][1:], _where_highest(np.array([*settled.values()]), film, shape), strict=True))


def _settle(probabilities: dict[str, Array], names: list[str], labels: Array) -> None:
    """A restoration is of one kind within a tooth. One that the model is nowhere sure of is left as tooth."""
    together = np.sum([probabilities[name] for name in names], 0)
    for piece in Mask.of(together > 0.2).pieces():
        is_sure = (together[piece.slices][piece.block] > _SURE).sum() > _LEAST_SURE * together.size
        for value in np.unique(labels[piece.slices][piece.block]):
            cells = piece.block & (labels[piece.slices] == value)
            shares = np.array([probabilities[name][piece.slices][cells] for name in names])
            for name in names:
                probabilities[name][piece.slices][cells] = 0
            kept = names[shares.sum(1).argmax()] if is_sure else "tooth" if value else BACKGROUND
            probabilities[kept][piece.slices][cells] += shares.sum(0)


def tooth_parts(maps: ToothMaps, film: Array, shape: Sequence[int]) -> dict[str, Mask]:
    inside = maps.probabilities["tooth"]
    parts = {name: np.minimum(maps.probabilities[name], inside) for name in (ANATOMICAL_CROWN, ENAMEL)}
    return {name: mask_above(own, 0.5, film, shape) for name, own in parts.items()}


def _grown(labels: Array, core: Array, within: Array) -> Array:
    """A watershed: the labels spread over ever lower values of `core`."""
    for level in np.linspace(_CORE_LEVEL, 0, 7)[1:]:
        is_open = within & (core >= level)
        while (reached := is_open & (labels == 0) & ((spread := ndimage.maximum_filter(labels, 3)) > 0)).any():
            labels = np.where(reached, spread, labels)
    return labels


def _where_highest(fields: Array, film: Array, shape: Sequence[int]) -> list[Mask]:
    """For each field but the first, which is the background, the image's pixels at which it is the highest."""
    second, highest = np.sort(fields, 0)[-2:] if len(fields) > 1 else (fields[0], fields[0])
    taken, masks = np.zeros(shape, bool), []
    for field in fields[1:]:
        mask = mask_above(field - np.where(field == highest, second, highest), 0, film, shape)
        masks.append(Mask.of(mask.block & ~taken[mask.slices], mask.top, mask.left))
        taken[mask.slices] |= mask.block
    return masks
