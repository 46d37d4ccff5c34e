"""Simulated periapical radiographs, with the truth about them."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Grid, axes_from, rotation, unit
from dentalai.imaging.masks import Mask
from dentalai.periapical.classes import CLASSES
from dentalai.phantom.dentition import Traits
from dentalai.phantom.head import Head, random_head
from dentalai.phantom.rendering import render
from dentalai.radiograph import Radiograph

PIXEL_MM = 0.16
_STEP_MM, _STEPS = 0.6, 40


@dataclass(frozen=True, eq=False)
class IntraoralPhantom:
    radiograph: Radiograph
    #: Those of `CLASSES` that it shows.
    masks: dict[str, Mask]


def simulate_periapical(rng: np.random.Generator, head: Head, fdi: int) -> IntraoralPhantom:
    """Parallel rays through that tooth's place, from the cheek's side."""
    site, upper = head.dentition.sites[fdi], teeth.jaw_of(fdi) == "upper"
    down = site.axes[2] * (-1 if upper else 1)
    axes = rotation(*rng.normal(0, (7, 5, 4))) @ axes_from(unit(site.axes[1]), down)
    shape = np.array([36, 27] if teeth.is_anterior(fdi) else [31, 38]) / PIXEL_MM
    grid = Grid.around(site.at(rng.normal(12, 1.5)), (_STEPS, *shape), (_STEP_MM, PIXEL_MM, PIXEL_MM), axes)
    tissues = render(rng, head, grid)
    image = tissues.density.clip(-0.15).sum(0) * _STEP_MM
    image += rng.uniform(0.2, 0.8) * (image - ndimage.gaussian_filter(image, 8))
    image += ndimage.gaussian_filter(rng.normal(0, 0.4, image.shape), 0.6)
    low, high = np.percentile(image, (1, 85))
    pixels = (255 * np.tanh(((image - low) / (high - low)).clip(0) * rng.uniform(0.7, 1.1))).astype(np.uint8)
    labels = np.zeros(image.shape, np.uint8)
    for value, name in enumerate(CLASSES, 1):
        labels[(tissues.parts == value).sum(0) >= (2 if name in ("bone", "tooth") else 1)] = value
    masks = {name: mask for value, name in enumerate(CLASSES, 1) if (mask := Mask.of(labels == value)).area}
    return IntraoralPhantom(Radiograph.of(pixels, PIXEL_MM, calibrated=True), masks)


def demo_periapical() -> IntraoralPhantom:
    rng = np.random.default_rng(3)
    traits = Traits(absent=frozenset(), implants=frozenset(), metal=True, opening_mm=11, child=False, braces=False)
    return simulate_periapical(rng, random_head(rng, traits), 46)
