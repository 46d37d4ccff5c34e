"""Simulated panoramic radiographs, with the truth about them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Grid, unit
from dentalai.imaging.masks import Mask
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.dentition import Dentition, SimulatedTooth, Traits
from dentalai.phantom.head import random_head
from dentalai.phantom.rendering import render
from dentalai.radiograph import Radiograph

#: The patient of the demo and the self-test: three molars lost, and an impacted canine.
DEMO_TRAITS = Traits(
    absent=frozenset({18, 28, 36}), implants=frozenset(), metal=False, opening_mm=4, child=False, impacted={23: -5}
)

PIXEL_MM = 0.25
_VOXEL_MM = 0.5
_GRID = Grid.around((0, 12, 2), (208, 216, 264), _VOXEL_MM)
_DEPTHS_MM = np.arange(-17, 17.1, 0.5)
_HALF_WIDTH_MM = 108


@dataclass(frozen=True, eq=False)
class PanoramicPhantom:
    radiograph: Radiograph
    outlines: list[tuple[SimulatedTooth, Mask]]

    @property
    def teeth(self) -> dict[int, Mask]:
        """The natural permanent teeth."""
        return dict(sorted((tooth.fdi, mask) for tooth, mask in self.outlines if tooth.kind == "permanent"))


def simulate_panoramic(seed: int, traits: Traits | None = None, anatomy: Anatomy | None = None) -> PanoramicPhantom:
    """Rays cross the arch squarely. What lies away from the arch is smeared sideways, as the turning device does."""
    rng = np.random.default_rng(seed)
    head = random_head(rng, traits, anatomy)
    tissues = render(rng, head, _GRID)
    curve = _trough(head.dentition)
    inward = np.gradient(curve, axis=0)[:, ::-1] * (-1, 1) / _VOXEL_MM
    density, labels = (np.moveaxis(array[::-1], 0, -1).copy() for array in (tissues.density, tissues.labels))
    sums = np.zeros((len(curve), _GRID.shape[0]), np.float32)
    crossed = np.zeros((len(head.dentition.teeth) + 1, *sums.shape), np.float32)
    columns, rows = np.indices(sums.shape)
    for depth in _DEPTHS_MM:
        i, j = ((curve + depth * inward - _GRID.origin[:2]) / _VOXEL_MM).T
        i, j = i.clip(0, _GRID.shape[2] - 1.01), j.clip(0, _GRID.shape[1] - 1.01)
        (x, i), (y, j) = ((share[:, None].astype(np.float32), at.astype(int)) for share, at in map(np.modf, (i, j)))
        layer = (density[j, i] * (1 - x) + density[j, i + 1] * x) * (1 - y)
        layer += (density[j + 1, i] * (1 - x) + density[j + 1, i + 1] * x) * y
        layer = ndimage.gaussian_filter1d(layer, 0.3 + 0.5 * max(abs(depth) - 6, 0), axis=0)
        sums += layer * np.exp(-((depth / 15) ** 2))
        crossed[labels[j + (y[:, 0] > 0.5), i + (x[:, 0] > 0.5)], columns, rows] += 1

    zoom = _VOXEL_MM / PIXEL_MM
    image = ndimage.zoom(sums.T, zoom, order=3, grid_mode=True, mode="nearest") * _VOXEL_MM
    across = np.linspace(-_HALF_WIDTH_MM, _HALF_WIDTH_MM, image.shape[1])
    image += rng.uniform(1, 5) * np.exp(-((across / rng.uniform(9, 16)) ** 2))  # the spine's shadow
    image += rng.uniform(0.3, 0.6) * (image - ndimage.gaussian_filter(image, 30))
    image += ndimage.gaussian_filter(rng.normal(0, rng.uniform(0.3, 0.9), image.shape), 0.7)
    low, high = np.percentile(image, (3, 99))
    pixels = (255 * np.tanh(((image - low) / (high - low)).clip(0) ** 1.25 * 1.3)).astype(np.uint8)
    outlines = [(tooth, _shadow(count.T, zoom)) for tooth, count in zip(head.dentition.teeth, crossed[1:], strict=True)]
    return PanoramicPhantom(Radiograph.of(pixels, PIXEL_MM, calibrated=True), [o for o in outlines if o[1].area])


def demo_panoramic() -> PanoramicPhantom:
    return simulate_panoramic(3, DEMO_TRAITS)


def _trough(dentition: Dentition) -> Array:
    """The (x, y) of each column, from the patient's right to left: along the teeth, then back along the rami."""
    places = np.mean([[dentition.sites[fdi].at(9)[:2] for fdi in teeth.ARCH[jaw]] for jaw in teeth.JAWS], 0)
    ends = [places[end] + 70 * unit((side * 0.36, 1)) for end, side in ((0, -1), (-1, 1))]
    path = _evenly(np.vstack([ends[0], places, ends[1]]), 260)
    return _evenly(ndimage.gaussian_filter1d(path, 9, axis=0, mode="nearest"), 2 * _HALF_WIDTH_MM)


def _evenly(path: Array, length_mm: float) -> Array:
    arc = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
    wanted = arc[-1] / 2 + np.arange(-length_mm / 2, length_mm / 2, _VOXEL_MM)
    return np.column_stack([np.interp(wanted, arc, values) for values in path.T])


def _shadow(count: Array, zoom: float) -> Mask:
    coarse = Mask.of(count > 0)
    if not coarse.area:
        return coarse
    top, left = max(coarse.top - 2, 0), max(coarse.left - 2, 0)
    part = count[top : coarse.rectangle[3] + 2, left : coarse.rectangle[2] + 2].clip(0, 3)
    fine = ndimage.zoom(part, zoom, order=1, grid_mode=True, mode="nearest")
    return Mask.of(fine > 1.2, round(top * zoom), round(left * zoom))
