"""Finding the radiograph on a page or in a screenshot. Rectangles are (x0, y0, x1, y1)."""

import numpy as np
from scipy import ndimage

from dentalai.geometry import Array, rectangle_union
from dentalai.imaging.resampling import whole
from dentalai.imaging.validation import MIN_SIDE_PIXELS

_CELLS = 160
# As shares of the anatomy's range of grey: the least step between its cells, and the most noise in a margin.
_SHADING, _NOISE = 0.007, 0.05
# A shaded area is an icon or a preview if it has less than this share of the largest one's size.
_MINOR_AREA = 0.3
# An even border of another colour than the margin's is the radiograph's own, up to this share of its size.
_OWN_BORDER = 0.25
# Margins that leave more than this share of the picture are a device's own, which the models know.
_NEARLY_ALL = 0.9


def grain(pixels: Array, least: float = 0.0) -> Array:
    """Where a pixel differs from its neighbours in both directions, as in an exposure and not in what was drawn."""
    differs = np.zeros(pixels.shape, bool)
    differs[1:, 1:] = (np.abs(np.diff(pixels[1:], axis=1)) > least) & (np.abs(np.diff(pixels[:, 1:], axis=0)) > least)
    return differs


def without_margins(pixels: Array) -> Array:
    """The rectangle that is left without margins of any size and colour, and without what is written on them."""
    everything, side = whole(pixels).astype(int), int(np.clip(max(pixels.shape) // _CELLS, 2, min(pixels.shape)))
    cells = _medians(pixels, side)
    if not (grainy := ndimage.binary_erosion(grain(cells))).any():
        return everything
    spread = float(np.ptp(np.quantile(cells[grainy], (0.002, 0.998))))
    shaded = ndimage.uniform_filter(grain(cells, _SHADING * spread).astype(np.float32), 3) > 0.4
    areas, count = ndimage.label(ndimage.binary_opening(shaded, np.ones((3, 3))))
    if not count:
        return everything
    # A bitewing's jaws may be two areas, and a mounted set has more.
    boxes = np.array([[x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(areas)])
    sizes = np.bincount(areas.ravel())[1:]
    core = rectangle_union(boxes[sizes >= _MINOR_AREA * sizes.max()])

    around = np.zeros(cells.shape, bool)
    reach = (2 * _OWN_BORDER * (core[2:] - core[:2])).astype(int)
    around[_region(np.r_[(core[:2] - reach).clip(0), core[2:] + reach])] = True
    around[_region(core)] = False
    if not (plain := cells[around & ~shaded]).size:
        return everything
    margin = float(np.quantile(plain, 0.5, method="nearest"))
    noise = _NOISE * float(np.ptp(np.quantile(cells[_region(core)][shaded[_region(core)]], (0.05, 0.95))))

    # The shading reaches a cell or two into the margin, so the rectangle grows from well within.
    rectangle = side * np.r_[core[:2] + 1, np.maximum(core[2:] - 2, core[:2] + 2)]
    for _ in range(2):
        rows, columns = _region(rectangle)
        rectangle[1::2] = _grown(pixels[:, columns], rows, margin, noise)
        rectangle[::2] = _grown(pixels[_region(rectangle)[0]].T, columns, margin, noise)
    sides = rectangle[2:] - rectangle[:2]
    return rectangle if sides.min() >= MIN_SIDE_PIXELS and sides.prod() < _NEARLY_ALL * pixels.size else everything


def _region(rectangle: Array) -> tuple[slice, slice]:
    left, top, right, bottom = rectangle.tolist()
    return slice(top, bottom), slice(left, right)


def _medians(pixels: Array, side: int) -> Array:
    """Of square cells. Lettering and noise leave no trace in them."""
    step = max(1, side // 5)
    rows, columns = np.array(pixels.shape) // side
    blocks = pixels[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return np.asarray(np.median(blocks[:, ::step, :, ::step], axis=(1, 3)))


def _grown(lines: Array, span: slice, margin: float, noise: float) -> tuple[int, int]:
    """The span's ends, moved outwards up to the margin."""
    low, high = np.zeros((2, len(lines)))
    if (outside := np.r_[: min(span.start, len(lines)), span.stop : len(lines)]).size:
        samples = np.sort(lines[outside, :: max(1, lines.shape[1] // _CELLS)], axis=1)
        low[outside], high[outside] = (samples[:, round(share * (samples.shape[1] - 1))] for share in (0.03, 0.97))
    is_even = high - low <= noise
    is_margin = is_even & (np.abs(low + high - 2 * margin) <= 2 * noise)

    def reach(outwards: Array) -> int:
        to_even, to_margin = (int(np.r_[own[outwards], True].argmax()) for own in (is_even, is_margin))
        return to_margin if to_margin - to_even <= _OWN_BORDER * (span.stop - span.start) else to_even

    return span.start - reach(np.arange(span.start)[::-1]), span.stop + reach(np.arange(span.stop, len(lines)))
