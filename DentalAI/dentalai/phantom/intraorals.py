"""Simulated periapical and bitewing radiographs, with the truth about them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.geometry import Array, Grid, axes_from, rotation
from dentalai.imaging.masks import Mask
from dentalai.periapical.classes import CARIES, WITH_CARIES
from dentalai.phantom.dentition import Traits
from dentalai.phantom.fields import smooth_noise
from dentalai.phantom.head import Head, random_head
from dentalai.phantom.rendering import render
from dentalai.phantom.tissues import PART, Tissues
from dentalai.radiograph import Radiograph
from dentalai.terminology import APICAL_LESION

PIXEL_MM = 0.13
_STEP_MM, _STEPS = 0.6, 40
#: The least and the most cortical bone that an apical lesion takes from a ray's path.
_ERODED_MM = (1.5, 3.5)
#: The least and the most bone that takes as much from a ray as an archwire does.
_WIRE_MM = (3.0, 7.0)


@dataclass(frozen=True, eq=False)
class IntraoralPhantom:
    radiograph: Radiograph
    #: Those of `WITH_CARIES` that it shows.
    masks: dict[str, Mask]
    #: Each natural tooth by its number, whole. A child's germs are not among them.
    teeth: dict[int, Mask]
    #: What lies above the enamel's edge in those teeth.
    anatomical_crowns: Mask


def simulate_periapical(rng: np.random.Generator, head: Head, fdi: int) -> IntraoralPhantom:
    """Parallel rays through that tooth's place, from the cheek's side. The image is as a viewer shows it."""
    site, upper = head.dentition.sites[fdi], teeth.jaw_of(fdi) == "upper"
    down = site.axes[2] * (-1 if upper else 1)
    axes = rotation(*rng.normal(0, (7, 5, 4))) @ axes_from(-site.axes[1], down)
    return _exposed(rng, head, site.at(rng.normal(12, 1.5)), axes, (34, 26) if teeth.is_anterior(fdi) else (30, 36))


def simulate_bitewing(rng: np.random.Generator, head: Head, fdi: int) -> IntraoralPhantom:
    """Level rays through the crowns of both jaws, at that tooth's place."""
    site = head.dentition.sites[fdi]
    axes = rotation(*rng.normal(0, 3, 3)) @ axes_from(site.axes[1] * (-1, -1, 0), (0, 0, -1))
    return _exposed(rng, head, site.at(rng.normal(-0.5, 1)), axes, (27, 37))


def demo_periapical() -> IntraoralPhantom:
    rng = np.random.default_rng(3)
    traits = Traits(absent=frozenset(), implants=frozenset(), metal=True, opening_mm=11, child=False, braces=False)
    return simulate_periapical(rng, random_head(rng, traits), 46)


def _exposed(
    rng: np.random.Generator, head: Head, middle: Array, axes: Array, sides_mm: tuple[float, float]
) -> IntraoralPhantom:
    shape = (_STEPS, *np.divide(sides_mm, PIXEL_MM))
    tissues = render(rng, head, Grid.around(middle, shape, (_STEP_MM, PIXEL_MM, PIXEL_MM), axes))
    return IntraoralPhantom(Radiograph.of(_image(rng, tissues), PIXEL_MM, calibrated=True), *_truth(head, tissues))


def _image(rng: np.random.Generator, tissues: Tissues) -> Array:
    image = tissues.density.clip(-0.15).sum(0) * _STEP_MM
    bone_mm, lesion_mm = (
        ndimage.gaussian_filter((tissues.parts == PART[name]).sum(0) * _STEP_MM, 2) for name in ("bone", APICAL_LESION)
    )
    # Lost marrow alone does not show on a radiograph. A lesion that does has also eroded the cortical plates.
    eroded = np.tanh(lesion_mm / 1.5)
    trabeculae = (
        rng.uniform(0, 0.22) * np.sqrt(bone_mm) * _trabeculae(rng, replace(tissues.grid, shape=(1, *image.shape)))
    )
    image += trabeculae * (1 - 0.7 * eroded) - rng.uniform(*_ERODED_MM) * eroded
    image += rng.uniform(*_WIRE_MM) * ndimage.gaussian_filter(_steel(tissues).astype(float), 0.8)
    image += rng.uniform(0, 0.8) * (image - ndimage.gaussian_filter(image, 10))
    image += ndimage.gaussian_filter(rng.normal(0, rng.uniform(0.1, 0.4), image.shape), 0.6)
    low, high = np.percentile(image, (1, 85))
    return np.asarray(255 * np.tanh(((image - low) / (high - low)).clip(0) * rng.uniform(0.55, 1.1)), np.uint8)


def _steel(tissues: Tissues) -> Array:
    """The rays that cross an appliance. Wires and bands are thinner than the voxels along the rays, and leave holes."""
    return np.asarray(ndimage.grey_closing((tissues.parts == PART["orthodontic_device"]).any(0), 7))


def _trabeculae(rng: np.random.Generator, plane: Grid) -> Array:
    """Plates of bone that are finer than the voxels along the rays, seen edge on. Its deviation is 1."""
    size_mm = rng.uniform(0.45, 1.0) * np.array([1, 1, rng.uniform(1, 1.8)])
    plates = sum(np.exp(-((smooth_noise(rng, plane, size_mm * scale)[0] / 0.4) ** 2)) for scale in (1, 1.4, 2))
    return np.asarray((plates - np.mean(plates)) / np.std(plates))


def _truth(head: Head, tissues: Tissues) -> tuple[dict[str, Mask], dict[int, Mask], Mask]:
    parts, shape = tissues.parts.copy(), tissues.grid.shape[1:]
    thickest, numbers, crowns = np.ones(shape, int), np.zeros(shape, int), np.zeros(shape, bool)
    for label in np.flatnonzero(np.bincount(tissues.labels.ravel())[1:]) + 1:
        tooth, own = head.dentition.teeth[label - 1], tissues.labels == label
        if not tooth.erupted and tooth.span[1] < 0.8:
            parts[own] = PART["bone"]
        elif tooth.number:
            along = tissues.grid.coordinates(tooth.site.tip, tooth.site.axes)[2]
            thickness, in_crown = own.sum(0), (own & (along < tooth.site.crown_mm)).sum(0)
            wins = thickness > thickest
            thickest[wins], numbers[wins], crowns[wins] = (
                thickness[wins],
                tooth.number,
                (2 * in_crown > thickness)[wins],
            )
    labels = np.zeros(shape, np.uint8)
    for name in WITH_CARIES:
        voxels = ndimage.gaussian_filter((parts == PART[name]).sum(0).clip(0, 3).astype(float), 1)
        crossed = numbers > 0 if name == "tooth" else voxels > (1.5 if name == "bone" else 0.9)
        crossed = _steel(tissues) if name == "orthodontic_device" else crossed
        labels[crossed & (numbers > 0) if name in ("pulp", CARIES) else crossed] = PART[name]
    masks = {name: mask for name in WITH_CARIES if (mask := Mask.of(labels == PART[name])).area}
    return masks, {int(fdi): Mask.of(numbers == fdi) for fdi in np.unique(numbers) if fdi}, Mask.of(crowns)
