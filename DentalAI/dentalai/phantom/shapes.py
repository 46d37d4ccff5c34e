"""Tooth shapes, in a tooth's own frame: x distal, y buccal, z from the cusp tip toward the apex."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Box, Grid
from dentalai.phantom.fields import depth_of

VOXEL_MM = 0.35
VARIANTS = 12

# Mean crown length, root length and buccolingual crown width in mm, central incisor to third molar.
_SIZES = {
    "upper": ((10.8, 13, 7.2), (9.5, 13, 6.3), (10, 16.5, 8.2), (8.3, 13.3, 9.3),
              (7.8, 13.8, 9.2), (7.3, 12.8, 11.4), (7, 12.3, 11.3), (6.6, 11, 10.6)),
    "lower": ((8.8, 12.3, 5.9), (9.3, 13.3, 6.3), (10.6, 15, 7.6), (8.5, 14, 7.8),
              (8, 14.3, 8.4), (7.4, 13.6, 10.5), (7.1, 13, 10.2), (7, 11, 9.8)),
}  # fmt: skip


def mean_size(fdi: int) -> tuple[float, float, float]:
    """Crown length, root length and buccolingual width in mm."""
    return _SIZES[teeth.jaw_of(fdi)][teeth.position(fdi) - 1]


@dataclass(frozen=True, eq=False)
class Shape:
    """Depth below a tooth's surface and below its pulp's, in mm."""

    grid: Grid
    depth: Array
    pulp: Array
    size: Array
    crown_mm: float

    @classmethod
    def from_mask(cls, mask: Array, grid: Grid, crown_mm: float, shrink_mm: float = 0) -> Shape:
        """Give a solid tooth a pulp: a chamber under the crown, and canals along the ridges of its sections."""
        depth = depth_of(mask, VOXEL_MM) - shrink_mm
        z = grid.coordinates()[2]
        section = ndimage.distance_transform_edt(mask, sampling=(100, VOXEL_MM, VOXEL_MM))
        ridge = ndimage.maximum_filter(section, (1, 9, 9))
        canals = np.minimum(section - 0.83 * ridge - 0.03, np.minimum(z - 0.62 * crown_mm, depth - 0.2))
        chamber = np.minimum(depth - 2.9, np.minimum(z - 0.7 * crown_mm, crown_mm + 1.6 - z))
        pulp = ndimage.gaussian_filter(np.maximum(canals, chamber).astype(np.float32), 0.5)
        crown = grid.points(np.argwhere(mask & (z < crown_mm)))
        return cls(grid, depth, pulp, np.array([*np.ptp(crown, axis=0)[:2], z[mask].max()]), crown_mm)


def shape_grid(width_mm: float, breadth_mm: float, length_mm: float) -> Grid:
    size = np.array([width_mm, breadth_mm, length_mm]) + 4
    return Grid.covering(Box(np.array([0, 0, length_mm / 2]), np.eye(3), size), VOXEL_MM)


@lru_cache(maxsize=16 * 2 * VARIANTS)
def generated(jaw: teeth.Jaw, kind: int, variant: int) -> Shape:
    """One of many shapes of tooth `kind` (1 to 8), lofted from its sections."""
    fdi = teeth.ARCH[jaw][8 - kind]
    rng = np.random.default_rng([fdi, variant])
    crown_mm, root_mm, breadth = mean_size(fdi)
    width = teeth.width_mm(fdi)
    grid = shape_grid(width + 2, breadth + 3 * (kind > 3), crown_mm + root_mm)
    x, y, z = grid.coordinates()
    x, y, z = x[:1, :1], y[:1, :, :1], z[:, :1, :1]
    neck = np.array([width * rng.uniform(0.68, 0.82), breadth * rng.uniform(0.84, 0.93)]) / 2
    mask = _crown(rng, jaw, kind, (x, y, z), np.array([width, breadth]) / 2, neck, crown_mm)
    mask |= _roots(rng, jaw, kind, (x, y, z - crown_mm), neck, root_mm)
    return Shape.from_mask(mask, grid, crown_mm)


def _crown(
    rng: np.random.Generator, jaw: teeth.Jaw, kind: int, at: tuple[Array, ...], half: Array, neck: Array, length: float
) -> Array:
    x, y, z = at
    (a, b), t = half, z / length
    if kind <= 3:
        canine = kind == 3
        across = np.interp(t, [0, 0.12, 0.35, 0.6, 1], [0.85 * a, 0.98 * a, a, 0.92 * a, neck[0]])
        through = np.interp(
            t, [0, 0.15, 0.45, 0.8, 1], [0.6, 1.1 + 0.4 * canine, (0.6 + 0.15 * canine) * b, b, neck[1]]
        )
        y = y - 0.7 * np.sin(np.pi * t.clip(0, 1)) + 0.6 * (x / a) ** 2 * (1 - t.clip(0, 1))
        top = np.abs(x) * rng.uniform(0.3, 0.8) if canine else 0.5 * (x / a) ** 4
    else:
        across = np.interp(t, [0, 0.2, 0.42, 0.65, 1], [0.72 * a, 0.92 * a, a, 0.95 * a, neck[0]])
        through = np.interp(t, [0, 0.25, 0.6, 0.8, 1], [0.62 * b, 0.86 * b, b, 0.99 * b, neck[1]])
        columns = (0.0,) if kind < 6 else (-0.45, 0.45)
        short_lingual = {4: 2.5, 5: 1.0}.get(kind, 0.0) if jaw == "lower" else 0.4
        slope = rng.uniform(0.35, 0.8)
        cusps = [
            slope * np.hypot(x - column * a, y - row * b) + rng.uniform(0, 0.6) + short_lingual * (row < 0)
            for column in columns
            for row in (-0.55, 0.55)
        ]
        top = np.min(cusps, axis=0) - 0.5
    if kind >= 6 and jaw == "upper":
        x = x + rng.uniform(0.03, 0.2) * y
    lingual_taper = 1 + (0.22 if kind <= 3 else 0.06) * np.clip(y / b, -1, 1)
    power = rng.uniform(2.5, 3.3) if kind >= 6 else rng.uniform(2.1, 2.6)
    outline = np.abs(x / (across * lingual_taper)) ** power + np.abs(y / through) ** power < 1
    return np.asarray(outline & (z > np.maximum(top, 0)) & (t <= 1))


def _roots(
    rng: np.random.Generator, jaw: teeth.Jaw, kind: int, at: tuple[Array, ...], neck: Array, length: float
) -> Array:
    x, y, z = at
    a, b = neck
    # Each root: its centre at the neck and its half-widths there, as shares of the neck's, and its splay in mm.
    roots: list[tuple[float, ...]] = [(0, 0, 1, 1, 0, 0)]
    trunk = length
    if kind >= 6:
        fused = rng.random() < (0.03, 0.25, 0.55)[kind - 6]
        splay = rng.uniform(-1.6, -0.6) if fused else rng.uniform(0.3, 1.7) - 0.4 * (kind - 6)
        trunk = length * (0.95 if fused else rng.uniform(0.4, 0.6))
        if jaw == "lower":
            roots = [(-0.54, 0, 0.47, 1, -splay, 0), (0.54, 0, 0.47, 0.9, splay, 0)]
        else:
            roots = [
                (-0.52, 0.3, 0.45, 0.68, -0.6 * splay, 0.8 * splay),
                (0.52, 0.42, 0.45, 0.52, 0.6 * splay, 0.8 * splay),
                (0.1, -0.55, 0.72, 0.47, 0, -2 * splay - 0.5),
            ]
    elif jaw == "upper" and rng.random() < {4: 0.6, 5: 0.15}.get(kind, 0):
        splay, trunk = rng.uniform(-0.3, 1), length * rng.uniform(0.65, 0.9)
        roots = [(0, 0.48, 0.9, 0.52, 0, splay), (0, -0.48, 0.85, 0.52, 0, -splay)]
    t = (z / trunk).clip(0, 1)
    power = 2.7 if kind >= 6 else 2.15
    mask = np.abs(x / a) ** power + np.abs(y / b) ** power < (1 - t) ** 1.6 * (len(roots) > 1)
    for cx, cy, rx, ry, dx, dy in roots:
        t = (z / (length * rng.uniform(0.92, 1))).clip(0, 1)
        taper = (1 - rng.uniform(0.3, 0.55) * t) * np.sqrt(1 - t ** rng.uniform(3, 7)) + 1e-6
        bow = np.sin(t * rng.uniform(1.5, 2.5))
        u = (x - cx * a - dx * bow - rng.normal(0.3, 0.6) * t**3) / (rx * a * taper)
        v = (y - cy * b - dy * bow - rng.normal(0, 0.4) * t**3) / (ry * b * taper)
        waist = 1 - rng.uniform(0.1, 0.35) * (ry * b > 1.4 * rx * a) * np.exp(-5 * v**2) * np.minimum(4 * t, 1)
        mask |= (np.abs(u / waist / (1 + 0.12 * v.clip(-1, 1))) ** 2.15 + np.abs(v) ** 2.15 < 1) & (t < 1)
    return np.asarray(mask & (z > 0))


def with_screw(shape: Shape, radius_mm: float, length_mm: float) -> Shape:
    """The tooth's crown on an implant."""
    x, y, z = shape.grid.coordinates()
    below = z - shape.crown_mm
    radius = radius_mm - 0.04 * below + 0.15 * np.sin(below * 6.5)
    screw = np.minimum(radius - np.hypot(x, y), np.minimum(below + 3, length_mm - below))
    return Shape(shape.grid, np.maximum(np.minimum(shape.depth, -below), screw), screw, shape.size, shape.crown_mm)
