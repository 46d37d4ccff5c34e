"""Generated pictures of things that are no dental radiograph. Grey values run from 0 to 1."""

import cv2
import numpy as np

from dentalai.datasets.augmentation.intensity import blurred, noise, unit_range
from dentalai.geometry import Array

Shape = tuple[int, int]


def other_picture(rng: np.random.Generator, shape: Shape) -> Array:
    """One in five is out of focus."""
    makers = (_drawing, _dead_leaves, _micrograph, _soft_tissue, _pattern)
    image = makers[rng.choice(len(makers), p=(0.25, 0.3, 0.18, 0.2, 0.07))](rng, shape).astype(np.float32)
    if rng.random() < 0.2:  # symmetry alone makes no panoramic
        image = image + image[:, ::-1]
    image = lettered(rng, unit_range(image), int(rng.choice([0, 0, 0, 0, 30])))
    return unit_range(blurred(image, rng.uniform(2, 6) if rng.random() < 0.2 else rng.uniform(0.3, 1.5)))


def lettered(rng: np.random.Generator, image: Array, lines: int) -> Array:
    ink = np.zeros(image.shape, np.uint8)
    for _ in range(lines):
        text = "".join(map(chr, rng.integers(48, 91, rng.integers(1, 16))))
        cv2.putText(ink, text, rng.uniform(0, image.shape[::-1]).astype(int).tolist(), 0, rng.uniform(0.15, 0.35), 255)
    return np.asarray(image + ink / np.float32(255) * (rng.integers(2) - image))


def _clouds(rng: np.random.Generator, shape: Shape) -> Array:
    return unit_range(np.sum([rng.random() ** 2 * noise(rng, shape, grain) for grain in (1, 3, 8, 20, 60)], 0))


def _add_figure(rng: np.random.Generator, image: Array, radius: float, grey: float, thickness: int = -1) -> None:
    """An ellipse, a rectangle or a triangle, anywhere."""
    middle, radii = rng.uniform(0, image.shape[::-1]), radius * np.exp(rng.normal(0, 0.5, 2))
    choice, whole_middle = rng.random(), middle.astype(int).tolist()
    if choice < 0.6:
        cv2.ellipse(image, whole_middle, radii.astype(int).tolist(), rng.uniform(0, 180), 0, 360, grey, thickness)
    elif choice < 0.8:
        cv2.rectangle(image, whole_middle, (middle + 2 * radii).astype(int).tolist(), grey, thickness)
    else:
        cv2.fillConvexPoly(image, (middle + rng.normal(0, radii, (3, 2))).astype(np.int32), grey)


def _drawing(rng: np.random.Generator, shape: Shape) -> Array:
    """A few things, some with ragged edges and a texture, on a background."""
    image = _clouds(rng, shape) * rng.choice([0.05, 1]) + rng.random() * np.linspace(0, 1, shape[1])
    for _ in range(rng.choice([0, 3])):
        thing = noise(rng, shape, rng.uniform(25, 90)) + 0.15 * noise(rng, shape, 8) > rng.uniform(0, 1)
        image[thing] = (2 * rng.random() + 0.3 * rng.random() * noise(rng, shape, rng.uniform(2, 25)))[thing]
    for _ in range(rng.choice([0, 1, 4, 40])):
        _add_figure(rng, image, rng.exponential(18), 2 * rng.random(), int(rng.choice([-1, -1, 2])))
    return np.asarray(image)


def _dead_leaves(rng: np.random.Generator, shape: Shape) -> Array:
    """Shaded shapes of every size that hide each other, which have the statistics of photographs (Lee et al., 2001)."""
    leaves, count = np.zeros(shape, np.uint8), int(rng.choice([8, 30, 120]))
    for value, radius in enumerate(np.sort((rng.uniform(3, 12) / np.sqrt(rng.random(count))).clip(0, 90))[::-1], 1):
        _add_figure(rng, leaves, radius, value)
    y, x = np.indices(shape, np.float32)
    bend = rng.choice([0, 2, 6])
    x, y = ((axis + bend * noise(rng, shape, rng.uniform(10, 40))).astype(np.float32) for axis in (x, y))
    leaves = cv2.remap(leaves, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT).astype(np.uint8)
    image = rng.random(count + 1)[leaves]
    for grain, strength in ((rng.uniform(1, 4), 0.1), (rng.uniform(4, 15), 0.1), (rng.uniform(20, 70), 0.25)):
        image += (strength * rng.standard_normal(count + 1) * rng.random())[leaves] * noise(rng, shape, grain)
    return np.asarray(image)


def _micrograph(rng: np.random.Generator, shape: Shape) -> Array:
    """Cells, fibres or vessels in stained tissue."""
    image = _clouds(rng, shape) * rng.uniform(0.1, 1)
    cells, radius = np.zeros(shape, np.float32), np.exp(rng.uniform(0.5, 3.2))
    for _ in range(1 + int(rng.uniform(0, 2500) / radius**2)):
        middle, radii = rng.uniform(0, shape[::-1]).astype(int).tolist(), radius * rng.uniform(0.7, 1.3, 2)
        cv2.ellipse(cells, middle, radii.astype(int).tolist(), rng.uniform(0, 180), 0, 360, rng.uniform(0.5, 1), -1)
    image += rng.normal(0, 0.8) * (cells - rng.choice([0, 0.9]) * blurred(cells, 0.3 * radius))
    for _ in range(rng.integers(3)):
        image += rng.normal(0, 0.5) * np.exp(-((noise(rng, shape, rng.uniform(8, 90)) / rng.uniform(0.03, 0.3)) ** 2))
    return np.asarray(image)


def _soft_tissue(rng: np.random.Generator, shape: Shape) -> Array:
    """A body's section, whole or enlarged, as in MR, ultrasound or scintigraphy: layers around folded organs."""
    y, x = np.indices(shape) / np.reshape(shape, (2, 1, 1)) - 0.5
    center, radii = rng.normal(0, 0.1, 2), rng.uniform(0.25, 0.5, 2) * rng.choice([1, 1, 2])
    radius = np.hypot((x - center[0]) / radii[0], (y - center[1]) / radii[1]) + 0.06 * noise(rng, shape, 50)
    greys = rng.random(9)
    image = np.interp(noise(rng, shape, rng.uniform(8, 60)) + 0.2 * noise(rng, shape, 6), np.linspace(-2, 2, 9), greys)
    image = np.where(radius < 0.8, image, np.interp(radius, (0.8, 0.87, 0.94, 1, 1.04), (*rng.random(4), 0)))
    image *= 1 + 0.2 * noise(rng, shape, 80)
    return np.asarray(np.abs(image + rng.uniform(0, 0.08) * noise(rng, shape, rng.uniform(1, 4))))


def _pattern(rng: np.random.Generator, shape: Shape) -> Array:
    """Stripes or tiles."""
    y, x = np.indices(shape) + rng.choice([0, 2]) * noise(rng, shape, 40)
    turn, rates = rng.choice([0, rng.uniform(0, np.pi)]), rng.uniform(0.05, 0.6, 2) * np.array([1, rng.integers(2)])
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    waves = np.tanh(rng.uniform(1, 9) * np.cos(rates[0] * along) * np.cos(rates[1] * across))
    return np.asarray(waves + rng.uniform(0, 2) * _clouds(rng, shape))
