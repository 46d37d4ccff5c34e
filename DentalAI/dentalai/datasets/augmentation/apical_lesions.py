"""Draws an apical lesion at a real root's end."""

import numpy as np

from dentalai.datasets.aligned_panoramics import coverage
from dentalai.datasets.augmentation.intensity import blurred, noise
from dentalai.datasets.augmentation.retouching import OutlinedTooth, around
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask


def add_apical_lesion(rng: np.random.Generator, pixels: Array, tooth: OutlinedTooth, pixels_per_mm: float) -> Mask:
    """Darken `pixels`, whose values run from 0 to 1, where bone has gone. Returns the lesion's outline."""
    points = tooth.shape.mask.points
    ends = points[tooth.along(*points.T) > 0.9]
    apex = ends[np.linalg.norm(ends - rng.choice(ends), axis=1) < 2 * pixels_per_mm].mean(0)
    radii = pixels_per_mm * (1.3 + 3.5 * rng.random() ** 2) * np.exp(rng.normal(0, 0.15, 2))
    center = (
        apex + (tooth.apex - tooth.tip) / tooth.length * radii[1] * rng.uniform(0, 0.7) + rng.normal(0, 0.15, 2) * radii
    )
    block, x, y = around(pixels, center[None], 2 * radii.max())
    if min(x.shape) < 4:
        return Mask.of(np.zeros((1, 1)))
    distance = np.hypot((x - center[0]) / radii[0], (y - center[1]) / radii[1]).astype(np.float32)
    distance += rng.uniform(0.03, 0.15) * noise(rng, x.shape, radii.mean())
    root = blurred(coverage(tooth.shape.mask, x, y), 1)
    # A cyst's edge is sharp and may be sclerotic. An abscess fades into the bone.
    lost = blurred((1 - distance**2).clip(0) ** rng.uniform(0.2, 0.7), rng.uniform(0.5, 0.25 * radii.mean()))
    rim = np.exp(-(((distance - 1.2) / 0.22) ** 2)) * rng.uniform(0, 0.06) * (rng.random() < 0.4)
    image, depth = pixels[block], rng.uniform(0.05, 0.11) + 0.02 * radii.mean() / pixels_per_mm * rng.random()
    image -= rng.uniform(0.2, 0.7) * lost * (1 - root) * (image - blurred(image, 2.5))  # the trabeculae go first
    image += rim * (1 - root) - depth * (0.45 + image) * lost * (1 - rng.uniform(0.3, 0.8) * root)
    return Mask.of(distance < 0.95, block[0].start, block[1].start)
