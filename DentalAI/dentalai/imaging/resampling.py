"""Resampling between a radiograph and the small standardised views that networks read.

A rectangle is (x0, y0, x1, y1) in the radiograph's pixels, and a size is (columns, rows).
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.volume import block_means

#: Pixels are first averaged in blocks, as long as this many remain for each of the view's.
_REDUCING_GAP = 3
_MARGIN_CELLS = 300
# A line whose grey values range over less than this share of what the image's lines do shows nothing.
_EVEN_SHARE = 0.08


def whole(pixels: Array) -> Array:
    return np.array([0.0, 0.0, pixels.shape[1], pixels.shape[0]])


def exposed(pixels: Array) -> Array:
    """The rectangle that is left without the even margins, such as the unexposed half of a panoramic."""
    step = max(1, max(pixels.shape) // _MARGIN_CELLS)
    small, bounds = pixels[::step, ::step], [slice(None), slice(None)]
    for axis in (0, 1, 0):  # a column in a margin may cross the margins above and below, which have another colour
        lines = small[:, bounds[1]] if axis == 0 else small[bounds[0]].T
        ranges = np.subtract(*np.quantile(lines, (0.9, 0.1), axis=1))  # lettering covers less of a line than that
        if (varied := np.flatnonzero(ranges > _EVEN_SHARE * np.quantile(ranges, 0.9))).size:
            bounds[axis] = slice(int(varied[0]), int(varied[-1]) + 1)
    rows, columns = (bound.indices(side)[:2] for bound, side in zip(bounds, small.shape, strict=True))
    return np.asarray(
        np.minimum(step * np.array([columns[0], rows[0], columns[1], rows[1]]), whole(pixels)[[2, 3, 2, 3]]), int
    )


def resampled(pixels: Array, rectangle: Array, size: Sequence[int]) -> Array:
    """That part of the image at that size, without aliasing; NaN where it runs past the image."""
    step = (rectangle[2:] - rectangle[:2]) / size
    first = np.ceil(-rectangle[:2] / step - 1e-6).clip(0, size).astype(int)
    last = np.floor((pixels.shape[::-1] - rectangle[:2]) / step + 1e-6).clip(0, size).astype(int)
    view = np.full(tuple(size)[::-1], np.nan, np.float32)
    if (last > first).all():
        box = (rectangle[:2] + np.array([first, last]) * step).clip(0, pixels.shape[::-1])
        # Pillow copies what it is given, so it gets only what its filter can reach, and in coarser pixels if it may.
        factors = np.maximum(step // _REDUCING_GAP, 1).astype(int)
        reach = 1.5 * step if factors.max() > 1 else 3 * np.maximum(step, 1) + 1
        corner, (right, bottom) = (box[0] - reach).clip(0).astype(int), np.ceil(box[1] + reach).astype(int)
        rows, columns = pixels[corner[1] : bottom], slice(corner[0], right)
        if factors.max() > 1:
            rows, columns = block_means(rows[:, columns], factors[::-1].tolist()), slice(0, None)
        size, box = last - first, (box - corner) / factors
        part = _as_image(rows, columns).resize(size.tolist(), Image.Resampling.BICUBIC, tuple(box.ravel()))
        view[first[1] : last[1], first[0] : last[0]] = np.asarray(part)
    return view


def _as_image(rows: Array, columns: slice) -> Image.Image:
    """Of those columns. Pillow reads them from where they lie, and `Image.fromarray` would copy them twice."""
    part = rows[:, columns]
    if rows.dtype != np.float32 or not rows.flags.c_contiguous:
        return Image.fromarray(np.ascontiguousarray(part, np.float32))
    return Image.frombuffer("F", part.shape[::-1], rows.ravel()[columns.start :], "raw", "F", rows.strides[0], 1)


def standardised(view: Array) -> Array:
    """With mean 0 and deviation 1, and 0 in place of NaN."""
    seen = view[np.isfinite(view)]
    if not seen.size or seen.min() == seen.max():
        return np.zeros_like(view)
    return np.asarray(np.nan_to_num((view - seen.mean()) / seen.std()).clip(-4, 4))


def mask_above(field: Array, level: float, rectangle: Array, shape: Sequence[int]) -> Mask:
    """The pixels of an image of `shape` where `field`, which covers `rectangle`, interpolates above `level`."""
    coarse = Mask.of(field > level)
    if not coarse.area:
        return coarse
    step = (rectangle[2:] - rectangle[:2]) / field.shape[::-1]
    low, high = rectangle[:2] + (coarse.rectangle.reshape(2, 2) + np.array([[-1], [1]])) * step
    low, high = np.floor(low).clip(0).astype(int), np.minimum(np.ceil(high), tuple(shape)[::-1]).astype(int)
    if (high <= low).any():
        return Mask.of(np.zeros((1, 1)))
    part = ((np.array([low, high]) - rectangle[:2]) / step).ravel()
    return Mask.of(resampled(field, part, (high - low).tolist()) > level, int(low[1]), int(low[0]))
