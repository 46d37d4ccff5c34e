"""Draws fillings, crowns, root canal fillings and empty canals into real teeth.

Each function changes `pixels`, whose values run from 0 to 1, in place, and returns the outline of what it drew.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic, coverage
from dentalai.datasets.augmentation.intensity import blurred, noise
from dentalai.datasets.augmentation.retouching import OutlinedTooth, around
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.radiographs.canonical_frame import UNIT_MM

#: A canal is drawn this many times larger, which gives it smooth edges.
_FINE = 3


@dataclass(frozen=True, eq=False)
class ToothPatch:
    """The part of an image around one tooth, with each pixel's place in that tooth in millimetres."""

    image: Array
    block: tuple[slice, slice]
    inside: Array
    #: From the biting edge toward the apex, and sideways from the crown's middle.
    depth: Array
    across: Array
    half_width: float
    crown_mm: float
    pixels_per_mm: float

    @classmethod
    def of(cls, pixels: Array, tooth: OutlinedTooth, pixels_per_mm: float, crown_mm: float) -> ToothPatch:
        block, x, y = around(pixels, tooth.shape.mask.rectangle.reshape(2, 2), 1.5 * pixels_per_mm)
        inside = coverage(tooth.shape.mask, x, y) > 0.5
        depth, across = tooth.along(x, y) * tooth.length / pixels_per_mm, tooth.across(x, y) / pixels_per_mm
        crown = across[inside & (depth < depth[inside].min() + crown_mm)]
        across = across - (crown.min() + crown.max()) / 2
        return cls(pixels[block], block, inside, depth, across, float(np.ptp(crown)) / 2, crown_mm, pixels_per_mm)

    def smoothed(self, values: Array, sigma_mm: float) -> Array:
        return blurred(values.astype(np.float32), max(sigma_mm * self.pixels_per_mm, 0.5))

    def brighten(self, share: Array, opacity: float) -> None:
        """What is dense hides the detail behind it, and takes the grey toward white."""
        self.image[:] += share * min(1.5 * opacity, 1) * 0.8 * (self.smoothed(self.image, 0.7) - self.image)
        self.image[:] += share * opacity * (1.04 - self.image)

    def outline(self, inside: Array) -> Mask:
        return Mask.of(inside, self.block[0].start, self.block[1].start)


def restore(rng: np.random.Generator, aligned: AlignedPanoramic, fdi: int, *, is_crown: bool) -> Mask | None:
    """Give a panoramic's tooth a crown or a filling. None if it is absent, or is restored already."""
    if (tooth := OutlinedTooth.sound(aligned, fdi)) is None:
        return None
    is_front, pixels_per_mm = teeth.is_anterior(fdi), float(aligned.frame.scale.mean()) / UNIT_MM
    patch = ToothPatch.of(aligned.pixels, tooth, pixels_per_mm, crown_mm=9 if is_front else 7.5)
    if is_crown:
        return add_crown(rng, patch)
    filling = add_filling(rng, patch, is_front=is_front, opens_pulp=rng.random() < 0.2)
    return filling if filling.area else None


def add_filling(rng: np.random.Generator, tooth: ToothPatch, *, is_front: bool, opens_pulp: bool = False) -> Mask:
    """Of amalgam or composite. With `opens_pulp`, it fills the way to the root canals too."""
    width, crown, side = tooth.half_width, tooth.crown_mm, rng.choice([-1, 1])
    # Each box has its middle across the crown, its half width, and the depths between which it lies.
    occlusal = (rng.normal(0, 0.15) * width, rng.uniform(0.3, 0.75) * width, rng.uniform(-1, 1.5), rng.uniform(3, 5.2))
    mesial, distal = (
        (
            own * width,
            rng.uniform(0.35, 0.7) * width,
            rng.uniform(-1, 4 if is_front else 1),
            rng.uniform(0.65, 1) * crown,
        )
        for own in (side, -side)
    )
    choices = [[mesial], [mesial, distal]] if is_front else [[occlusal], [occlusal, mesial], [occlusal, mesial, distal]]
    boxes = choices[rng.integers(len(choices))]
    if opens_pulp:
        floor = crown + rng.uniform(-0.5, 2.5)
        boxes = [
            *boxes[: rng.integers(4)],
            (0, rng.uniform(0.28, 0.6) * width, rng.uniform(-1, 2 + 3 * is_front), floor),
        ]
    cavity = np.any(
        [
            (np.abs(tooth.across - middle) < half) & (tooth.depth > top) & (tooth.depth < bottom)
            for middle, half, top, bottom in boxes
        ],
        axis=0,
    )
    rough = rng.uniform(0.03, 0.16) * noise(rng, cavity.shape, rng.uniform(1, 2.5) * tooth.pixels_per_mm)
    filled = (tooth.smoothed(cavity, 0.8) + rough > 0.52) & tooth.inside
    is_metal = rng.random() < 0.4
    share = tooth.smoothed(filled, rng.uniform(0.05, 0.12 if is_metal else 0.25))
    share *= 1 if is_metal else 1 + rng.uniform(0, 0.15) * noise(rng, share.shape, 1.5 * tooth.pixels_per_mm)
    tooth.brighten(share, rng.uniform(0.8, 1) if is_metal else rng.uniform(0.33, 0.7))
    return tooth.outline(filled)


def add_crown(rng: np.random.Generator, tooth: ToothPatch) -> Mask:
    """Of metal or zirconia, of porcelain on a metal core, or a thin steel shell. It is smoother than the tooth was."""
    sideways = tooth.across / max(tooth.half_width, 1)
    margin = tooth.crown_mm + rng.normal(0, 0.6) + rng.normal(0, 0.5) * sideways - rng.uniform(-0.3, 1.2) * sideways**2
    rounded = tooth.smoothed(tooth.inside, rng.uniform(0.5, 1.1)) > rng.uniform(0.3, 0.45)
    capped = rounded & (tooth.depth < margin)
    below_surface = cv2.distanceTransform(rounded.astype(np.uint8), cv2.DIST_L2, 3) / tooth.pixels_per_mm
    share, kind = tooth.smoothed(capped, rng.uniform(0.05, 0.15)), rng.random()
    if kind < 0.5:
        tooth.brighten(share, rng.uniform(0.65, 1))
    elif kind < 0.88:
        porcelain_mm = rng.uniform(0.8, 1.8) * (1.15 - tooth.depth / tooth.crown_mm).clip(0, 1)
        tooth.brighten(share, rng.uniform(0.15, 0.45))
        tooth.brighten(tooth.smoothed(capped & (below_surface > porcelain_mm), 0.1), rng.uniform(0.75, 1))
    else:
        tooth.brighten(share, rng.uniform(0.35, 0.55))
        tooth.brighten(share * tooth.smoothed(below_surface < 0.6, 0.15), rng.uniform(0.3, 0.7))
    return tooth.outline(capped)


def add_root_filling(rng: np.random.Generator, tooth: ToothPatch, pulp: Array) -> Mask:
    """A cone in each root, along the `pulp` where that is labelled. Some end short, and some carry a post."""
    scale, drawn = tooth.pixels_per_mm, np.zeros(np.multiply(tooth.inside.shape, _FINE), np.uint8)
    neck_mm, apex_mm = rng.uniform(0.6, 1.7), rng.uniform(0.3, 0.6)
    for course in _canals(tooth, pulp):
        copies = 2 if tooth.half_width > 3.2 and rng.random() < 0.3 else 1
        for copy in range(copies):
            along = np.linspace(0, 1, len(course))
            offset = (copy - (copies - 1) / 2) * rng.uniform(0.7, 1.5) * scale * np.sin(2.6 * along + 0.3)
            points = ((course + 0.5 + offset[:, None] * (1, 0)) * _FINE).astype(int)
            widths = np.interp(along, (0, 1), (neck_mm / copies**0.5, apex_mm))
            widths[along < rng.uniform(0.3, 0.6) * (rng.random() < 0.12)] = rng.uniform(1.2, 1.7)
            end = len(points) * (1 if rng.random() < 0.7 else rng.uniform(0.5, 0.95))
            for index in range(0, int(end) - 2, 2):
                ends = points[index].tolist(), points[index + 2].tolist()
                cv2.line(drawn, *ends, 255, max(round(widths[index] * scale * _FINE), 1))
    shadow = cv2.resize(drawn, tooth.inside.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    if shadow.any():
        _cover_pulp(rng, tooth, pulp)  # the canal was widened and filled
        voids = 1 + rng.uniform(0, 0.25) * noise(rng, shadow.shape, scale)
        tooth.brighten((tooth.smoothed(shadow, rng.uniform(0.03, 0.14)) * voids).clip(0, 1), rng.uniform(0.3, 0.85))
    return tooth.outline(shadow > 0.4)


def add_empty_canals(rng: np.random.Generator, tooth: ToothPatch, pulp: Array) -> Mask:
    """Two thin canals in each root. The dentin between them looks like a root filling, and is none."""
    scale, drawn = tooth.pixels_per_mm, np.zeros(tooth.inside.shape, np.uint8)
    for course in _canals(tooth, pulp):
        apart = rng.uniform(0.5, 1.1) * scale * np.sin(np.linspace(0.5, rng.uniform(2, 2.9), len(course)))
        lines = [(course + side * apart[:, None] * (1, 0)).round().astype(np.int32) for side in (-1, 1)]
        cv2.polylines(drawn, lines, False, 1, max(round(rng.uniform(0.15, 0.4) * scale), 1))
    canals = (drawn > 0) & tooth.inside & (tooth.depth > tooth.crown_mm)
    if canals.any():
        _cover_pulp(rng, tooth, pulp & (tooth.depth > tooth.crown_mm + 1))
        tooth.image[:] *= 1 - rng.uniform(0.08, 0.3) * tooth.smoothed(canals, rng.uniform(0.08, 0.2))
    return tooth.outline(canals)


def _cover_pulp(rng: np.random.Generator, tooth: ToothPatch, pulp: Array) -> None:
    """Give it nearly the grey of the dentin around it."""
    near = tooth.smoothed(cv2.dilate(pulp.astype(np.uint8), np.ones((3, 3))), 0.1)
    closed = cv2.morphologyEx(tooth.image, cv2.MORPH_CLOSE, np.ones((round(2 * tooth.pixels_per_mm),) * 2))
    tooth.image[:] += near * rng.uniform(0.6, 0.9) * (closed - tooth.image)


def _canals(tooth: ToothPatch, pulp: Array) -> list[Array]:
    """The (x, y) from the pulp chamber to each root's end, keeping to the middle of the root."""
    scale, room = tooth.pixels_per_mm, cv2.distanceTransform(tooth.inside.astype(np.uint8), cv2.DIST_L2, 3)
    below_neck = np.where(tooth.inside, tooth.depth - tooth.crown_mm, -1)
    if below_neck.max() < 4:
        return []
    roots, count = ndimage.label(below_neck > 0.62 * below_neck.max())
    ends = ndimage.maximum_position(below_neck + 0.8 * room / scale, roots, range(1, min(count, 3) + 1))
    routes = MCP_Geometric(np.where(tooth.inside, np.where(pulp, 0.3, 1) / (room.clip(0, 2 * scale) + 1) ** 2, -1))
    chamber = np.where(tooth.inside, np.hypot(tooth.across, below_neck + 1), np.inf).argmin()
    costs, _ = routes.find_costs([np.unravel_index(chamber, room.shape)])
    courses = [np.array(routes.traceback(end), float)[:, ::-1] for end in ends if np.isfinite(costs[end])]
    return [ndimage.gaussian_filter1d(own, 0.8 * scale, axis=0, mode="nearest") for own in courses if len(own) > 6]
