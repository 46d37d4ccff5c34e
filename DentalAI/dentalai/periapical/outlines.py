"""From the models' maps of one image to the outlines of its classes and of its single teeth."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.findings import Tooth
from dentalai.geometry import Array, unit
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above
from dentalai.periapical.classes import ANATOMICAL_CROWN, ENAMEL
from dentalai.periapical.prediction import ToothMaps

_CORE_LEVEL = 0.72
#: As shares of the image: the least core that is a tooth of its own, and the least tooth that is reported.
_LEAST_CORE, _LEAST_TOOTH = 0.003, 0.011


def class_outlines(probabilities: Mapping[str, Array], film: Array, shape: Sequence[int]) -> dict[str, Mask]:
    """Each class where it is the likeliest. `film` is the rectangle that the maps cover in an image of `shape`."""
    return dict(zip(probabilities, _where_highest(np.array([*probabilities.values()]), film, shape), strict=True))


def single_teeth(maps: ToothMaps, film: Array, shape: Sequence[int]) -> Iterator[tuple[Tooth, Mask]]:
    """Each tooth grows from its core until it meets a neighbour. None has a number or an ID yet."""
    inside, core = maps.probabilities["tooth"], maps.probabilities["core"]
    cores, count = ndimage.label((core > _CORE_LEVEL) & (inside > 0.5))
    sizes = np.bincount(cores.ravel())
    values = [value for value in range(1, count + 1) if sizes[value] > _LEAST_CORE * cores.size]
    labels = _grown(np.where(np.isin(cores, values), cores, 0), core, inside > 0.3)
    shares = [ndimage.gaussian_filter((labels == value).astype(np.float32), 0.8) for value in values]
    fields = np.array([1 - inside, *(inside * own / (sum(shares) + 1e-6) for own in shares)], np.float32)
    for value, mask in zip(values, _where_highest(fields, film, shape)[1:], strict=True):
        cells = (labels == value) & (inside > 0.5)
        if cells.mean() > _LEAST_TOOTH and mask.area:
            types = maps.types[:, cells].mean(1)
            rootward = unit(maps.rootward[:, cells].mean(1) * (film[2:] - film[:2]))
            tooth = Tooth(id="", jaw=teeth.JAWS[int(rootward[1] > 0)], score=float(inside[cells].mean()))
            tooth.type, tooth.rootward = teeth.TYPES[types.argmax()], rootward.round(3).tolist()
            tooth.primary = tooth.type.startswith("primary")
            yield tooth, mask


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
    """For each field, the image's pixels at which it is above all the others. No two share a pixel."""
    second, highest = np.sort(fields, 0)[-2:] if len(fields) > 1 else (0 * fields[0], fields[0])
    taken, masks = np.zeros(shape, bool), []
    for field in fields:
        mask = mask_above(field - np.where(field == highest, second, highest), 0, film, shape)
        masks.append(Mask.of(mask.block & ~taken[mask.slices], mask.top, mask.left))
        taken[mask.slices] |= mask.block
    return masks
