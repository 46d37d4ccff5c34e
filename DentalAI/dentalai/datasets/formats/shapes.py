"""Polygons and boxes as masks on a radiograph's pixels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from dentalai.geometry import Array, Grid, rotation
from dentalai.imaging.masks import Mask


def check_size(width: Any, height: Any, grid: Grid) -> None:
    stated = (int(float(height or 0)), int(float(width or 0)))
    if all(stated) and stated != grid.shape[1:]:
        raise ValueError(f"it is for {sides(stated)} pixels, and its image has {sides(grid.shape[1:])}")


def sides(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape[::-1]))


def _check_points(points: Array, grid: Grid) -> None:
    """Or else its shape would silently be lost."""
    if not np.isfinite(points).all():
        raise ValueError("one of its shapes has a point that is not a number")
    if (points.max(0) < 0).any() or (points.min(0) >= grid.shape[:0:-1]).any():
        raise ValueError("one of its shapes lies outside the image")


def polygons(rings: Sequence[Array], grid: Grid) -> Mask:
    _check_points(np.vstack(rings).astype(float), grid)
    low, high = (f(np.vstack(rings), 0).clip(0, grid.shape[:0:-1]).astype(int) for f in (np.min, np.max))
    canvas = Image.new("1", tuple(np.minimum(high + 2, grid.shape[:0:-1]) - low))
    for ring in rings:
        ImageDraw.Draw(canvas).polygon((ring - low).ravel().tolist(), fill=1, outline=1)  # as LabelMe does
    return Mask.of(np.asarray(canvas), int(low[1]), int(low[0]))


def box(edges: ArrayLike, grid: Grid) -> Mask:
    corners = np.sort(np.array(edges, float).reshape(2, 2), axis=0)
    _check_points(corners, grid)
    x0, y0, x1, y1 = corners.ravel().round().clip(0, np.tile(grid.shape[:0:-1], 2)).astype(int).tolist()
    return Mask.of(np.ones((max(y1 - y0, 0), max(x1 - x0, 0)), bool), y0, x0)


def turned(points: ArrayLike, degrees: float, pivot: ArrayLike) -> Array:
    """Clockwise on the screen."""
    return np.asarray(np.subtract(points, pivot) @ rotation(z_deg=degrees)[:2, :2].T + pivot)


def turned_box(edges: Sequence[float], degrees: float, pivot: ArrayLike, grid: Grid) -> Mask:
    """The upright box around it."""
    corners = turned([(x, y) for x in edges[::2] for y in edges[1::2]], degrees, pivot)
    return box(np.r_[corners.min(0), corners.max(0)], grid)


def ellipse(center: ArrayLike, radii: ArrayLike, degrees: float, grid: Grid) -> Mask:
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return polygons([turned(np.c_[np.cos(angles), np.sin(angles)] * radii + center, degrees, center)], grid)
