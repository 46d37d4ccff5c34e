"""What a scanner does to densities: streaks, blur, noise, shading and a limited field of view."""

import numpy as np
from scipy import fft, ndimage

from dentalai.geometry import Array, Grid, axes_from, unit
from dentalai.phantom.fields import smooth_noise
from dentalai.phantom.tissues import Tissues

_ANGLES, _DETECTORS, _DETECTOR_MM = 64, 192, 0.8


def expose(rng: np.random.Generator, tissues: Tissues, *, thick_slices: bool = False) -> Array:
    """The image of `tissues` by a random scanner that turns about the grid's first axis."""
    grid = tissues.grid
    image = tissues.density.copy()
    _add_streaks(rng, image, tissues)
    blur_mm = np.full(3, rng.uniform(0.05, 0.3) if rng.random() < 0.6 else rng.uniform(0.3, 0.6))
    if thick_slices:
        blur_mm[0] = rng.uniform(0.5, 0.9)
    sigma = np.hypot(blur_mm, rng.uniform(0.2, 0.5) * grid.spacing.min()) / grid.spacing
    image = ndimage.gaussian_filter(image, sigma, truncate=2.5)
    if rng.random() < 0.2:  # edge enhancement
        image += rng.uniform(0.3, 1) * (image - ndimage.uniform_filter(image, (1, 3, 3)))
    grain_mm = max(blur_mm[1] * 1.8, rng.uniform(0.2, 0.6))
    image += rng.uniform(0.1, 0.36) ** 2 * min(1, 0.55 / grid.spacing[1]) * smooth_noise(rng, grid, grain_mm)
    image *= 1 + rng.uniform(0, 0.11) * smooth_noise(rng, grid, 25)
    # The back of the head lies at the edge of the beam, and often comes out darker.
    image *= np.exp(grid.coordinates((0, 0, 0), np.array([[0, -rng.uniform(-0.001, 0.007), 0]]))[0].clip(-0.5, 0.2))
    image += rng.uniform(0, 0.08) * smooth_noise(rng, grid, (rng.uniform(3, 25), 25, 25))
    if rng.random() < 0.25:  # brightness that varies by slice
        image *= rng.normal(1, 0.04, (grid.shape[0], 1, 1)).astype(np.float32)
    if rng.random() < 0.3:  # a stored range that saturates
        image = image.clip(tissues.air * rng.uniform(0.3, 1), rng.uniform(1.4, 3))
    if rng.random() < 0.08:  # stored in few grey levels
        level = rng.uniform(0.04, 0.15)
        image = np.round(image / level) * level
    return np.asarray(image, np.float32)


def field_of_view(grid: Grid, center: Array, axis: Array, diameter_mm: float, height_mm: float) -> Array:
    """Which voxels lie in a cylinder."""
    x, y, z = grid.coordinates(center, axes_from(axis, (0, 1, 0)))
    return np.asarray((np.abs(z) < height_mm / 2) & (x**2 + y**2 < diameter_mm**2 / 4))


def _add_streaks(rng: np.random.Generator, image: Array, tissues: Tissues) -> None:
    """The filtered back projection of what goes wrong in rays through metal: they harden, and they starve."""
    grid = tissues.grid
    if not tissues.metal or abs(unit(grid.steps[0])[2]) < 0.8:  # no scanner turns about such an axis
        return
    points, radii, densities = (np.array(own, np.float32) for own in zip(*tissues.metal, strict=True))
    at = ((grid.indices(points) - np.array([0, *grid.shape[1:]]) / 2) * grid.spacing).astype(np.float32)
    heights = np.arange(grid.shape[0], dtype=np.float32) * np.float32(grid.spacing[0])
    in_slice = (1 - ((heights[:, None] - at[:, 0]) / (radii + 0.7)) ** 2).clip(0) ** 0.5
    slices, pieces = in_slice.any(1), in_slice.any(0)
    if not pieces.any():
        return
    angles = np.linspace(0, np.pi, _ANGLES, endpoint=False) + rng.random()
    across = np.array([np.sin(angles), np.cos(angles)], np.float32)
    middle = at[pieces, 1:].mean(0)
    detectors = (np.arange(_DETECTORS, dtype=np.float32) - _DETECTORS // 2) * np.float32(_DETECTOR_MM)
    off_center = detectors - ((at[pieces, 1:] - middle) @ across)[..., None]
    chords = 2 * np.sqrt((radii[pieces, None, None] ** 2 - off_center**2).clip(0))
    passed = np.tensordot(in_slice[slices][:, pieces] * densities[pieces], chords, 1)
    limit = np.float32(rng.uniform(6, 35))
    error = np.float32(rng.uniform(0.15, 1.0)) * (limit * np.tanh(passed / limit) - passed)
    error += np.float32(rng.uniform(0.01, 0.1)) * np.minimum(passed, 40) * rng.standard_normal(passed.shape, np.float32)
    frequencies = fft.rfftfreq(_DETECTORS, _DETECTOR_MM).astype(np.float32)
    ramp = (
        frequencies
        * np.exp(-((frequencies * np.float32(max(1.6, 2 * grid.spacing[2]))) ** 2))
        * np.float32(np.pi / _ANGLES)
    )
    filtered = np.ascontiguousarray(np.moveaxis(fft.irfft(fft.rfft(error) * ramp, 2 * _DETECTORS) * 2, 0, -1))
    j, i = (
        (np.arange(n) - n / 2) * step - own
        for n, step, own in zip(grid.shape[1:], grid.spacing[1:], middle, strict=True)
    )
    streaks = np.zeros((*grid.shape[1:], filtered.shape[-1]), np.float32)
    for view, (along_j, along_i) in zip(filtered, across.T * 2 / _DETECTOR_MM, strict=True):
        streaks += view.take((j[:, None] * along_j + (i * along_i + _DETECTORS + 0.5)).astype(np.intp), 0, mode="clip")
    # Metal stays bright, however much is lost in it.
    own = image[slices]
    image[slices] = np.maximum(
        own + np.moveaxis(streaks, -1, 0), np.minimum(0.8 * own - 1, 2.5) * (own > 2) - 2 * (own <= 2)
    )
