"""Sets of intraoral images that are mounted side by side in one picture."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.geometry import Array, rectangle_union
from dentalai.imaging.morphology import dilated, eroded
from dentalai.imaging.validation import check_pixels
from dentalai.radiograph import Radiograph, StatedRegion
from dentalai.system.deferred import ndimage

MOST_IMAGES = 32
_CELLS = 700
# No sensor is longer than this many times its width.
_LONGEST = 1.9


def mounted(images: Sequence[Radiograph]) -> Radiograph:
    """The images in rows on black, each with its own full range of grey. It is calibrated if their pixels agree."""
    rows, columns = np.max([image.pixels.shape for image in images], 0)
    gap, across = max(rows, columns) // 25, math.ceil(math.sqrt(1.5 * len(images)))
    across, down = min(across, len(images)), math.ceil(len(images) / across)
    shape = (int(down * (rows + gap) + gap), int(across * (columns + gap) + gap))
    if len(images) > MOST_IMAGES:
        raise DentalAIError(f"a set may have {MOST_IMAGES} images, and this has {len(images)}")
    check_pixels(shape)
    mount, regions = np.zeros(shape, np.uint16), []
    for index, image in enumerate(images):
        top, left = gap + np.array(divmod(index, across)) * (rows + gap, columns + gap)
        pixels = np.nan_to_num(image.pixels.astype(np.float32))
        pixels = 2000 + (pixels - pixels.min()) * (63000 / (np.ptp(pixels) or 1))
        mount[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
        y, x = ((top, left) + np.array(pixels.shape) / 2) / shape
        regions += [StatedRegion(one.places, (float(x), float(y)), is_mounted=True) for one in image.regions]
    alike = all(image.calibrated and np.allclose(image.spacing, images[0].spacing) for image in images)
    return replace(Radiograph.of(mount, images[0].spacing if alike else 1.0, calibrated=alike), regions=tuple(regions))


def films_in(pixels: Array) -> list[Array]:
    """The rectangles of what stands out from the even colour of the picture's rim, in reading order."""
    step = max(1, max(pixels.shape) // _CELLS)
    small = pixels[::step, ::step]
    mount = np.median(np.r_[small[0], small[-1], small[:, 0], small[:, -1]])
    films = np.pad(np.abs(small - mount) > 0.02, 1)
    for operation in (eroded, eroded, dilated, dilated):  # an opening, which drops lettering
        films = operation(films, diagonally=True)
    labels, _ = ndimage.label(films[1:-1, 1:-1])
    boxes = [np.array([x.start, y.start, x.stop, y.stop]) for y, x in ndimage.find_objects(labels)]
    largest = max(map(_area, boxes), default=0)
    boxes = sorted((box for box in boxes if _area(box) > 0.04 * largest), key=_area)[-4 * MOST_IMAGES :]
    while pairs := [pair for pair in combinations(range(len(boxes)), 2) if _one_film(boxes[pair[0]], boxes[pair[1]])]:
        unions = {pair: rectangle_union(np.array([boxes[index] for index in pair])) for pair in pairs}
        pair = min(pairs, key=lambda pair: _area(unions[pair]) - sum(_area(boxes[index]) for index in pair))
        boxes = [box for index, box in enumerate(boxes) if index not in pair] + [unions[pair]]
    largest = max(map(_area, boxes), default=0)
    boxes = [box for box in boxes if _area(box) > 0.2 * largest]
    line = np.sqrt(largest) / 2
    boxes.sort(key=lambda box: (box[1] // line, box[0]))
    return [np.minimum(box * step, np.tile(pixels.shape[::-1], 2)) for box in boxes]


def _area(box: Array) -> float:
    return float((box[2:] - box[:2]).prod())


def _one_film(a: Array, b: Array) -> bool:
    """The black between a bitewing's jaws may be the mount's own, which parts it into two strips."""
    shared = np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])
    if shared.clip(0).prod() > 0.1 * min(_area(a), _area(b)):
        return True
    sides, both = [box[2:] - box[:2] for box in (a, b)], np.maximum(a[2:], b[2:]) - np.minimum(a[:2], b[:2])
    return any(
        side.max() > _LONGEST * side.min() and shared[side.argmax()] > 0.6 * side.max() and both.min() < side.max()
        for side in sides
    )
