"""How the same radiograph might look from another device."""

import cv2
import numpy as np

from dentalai.geometry import Array


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Array:
    """Smooth noise of about unit strength, with blobs about `grain` pixels wide."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


def blurred(image: Array, sigma: float) -> Array:
    if sigma > 6:
        small = cv2.resize(image, None, fx=3 / sigma, fy=3 / sigma, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(cv2.GaussianBlur(small, (0, 0), 3), image.shape[::-1]))
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def unit_range(pixels: Array) -> Array:
    low, high = np.percentile(pixels[::4, ::4], (0.1, 99.9))
    return np.asarray((pixels.astype(np.float32) - low) / max(high - low, 1e-6), np.float32).clip(0, 1)


def random_intensity(rng: np.random.Generator, image: Array, strength: float = 1.0) -> Array:
    """`image`, whose values run from 0 to 1, with another tone curve, local contrast, sharpness and grain."""
    slopes = np.exp(rng.normal(0, 0.3 * strength, 5))
    curve = np.interp(np.linspace(0, 1, 1024), np.linspace(0, 1, 6), np.r_[0, np.cumsum(slopes)] / slopes.sum())
    curve = (curve ** np.exp(rng.normal(0, 0.3 * strength))).astype(np.float32)
    image = curve[(image.clip(0, 1) * 1023).astype(np.intp)]
    if rng.random() < 0.6:
        surround = blurred(image, rng.uniform(8, 40))
        image += rng.uniform(-0.5, 0.8) * strength * (image - surround)
    choice = rng.random()
    if choice < 0.3:
        image = blurred(image, rng.uniform(0.4, 0.4 + 0.8 * strength))
    elif choice < 0.6:
        image += rng.uniform(0, 1.5) * strength * (image - blurred(image, rng.uniform(0.8, 2.5)))
    image += rng.uniform(0, 0.06) * strength * noise(rng, image.shape, rng.uniform(40, 150))
    if rng.random() < 0.5:
        image += rng.uniform(0, 0.03) * strength * noise(rng, image.shape, rng.uniform(1, 2.5))
    return np.asarray(image.clip(rng.uniform(-0.3, 0.08), rng.uniform(0.85, 1.4)), np.float32)


def locally_equalised(rng: np.random.Generator, image: Array, tiles: tuple[int, int] = (8, 4)) -> Array:
    """With contrast-limited adaptive histogram equalisation in up to that many tiles, as many viewers export it."""
    equaliser = cv2.createCLAHE(rng.uniform(1, 5), [int(rng.integers(1 + most // 2, most + 1)) for most in tiles])
    return np.asarray(equaliser.apply(cv2.convertScaleAbs(image.clip(0, 1), alpha=255)) / np.float32(255))


def edge_enhanced(rng: np.random.Generator, image: Array) -> Array:
    """Some devices enhance edges so much that the dentin under enamel turns dark."""
    return np.asarray(image + rng.uniform(0, 1.3) * (image - blurred(image, rng.uniform(2, 7))), np.float32)


def washed_out(rng: np.random.Generator, image: Array) -> Array:
    """As a print on film, on which enamel and thick bone are nearly as white as metal."""
    knee = np.float32(np.quantile(image[::4, ::4], rng.uniform(0.7, 0.97)))
    flattened = np.minimum(image, knee + rng.uniform(0.05, 0.4) * (image - knee))
    return np.asarray(flattened / max(flattened.max(), 0.5), np.float32)


def degraded(rng: np.random.Generator, image: Array) -> Array:
    """As after being shrunk, sharpened and saved as JPEG, or photographed from a film; at its own size again."""
    zoom = rng.uniform(0.5, 1)
    small: Array = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.5:
        small += rng.uniform(0, 0.035) * noise(rng, small.shape, rng.uniform(1, 1.8))
    if rng.random() < 0.4:
        small += rng.uniform(0, 1.5) * (small - blurred(small, rng.uniform(0.7, 2)))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 96))]
    _, jpeg = cv2.imencode(".jpg", cv2.convertScaleAbs(small.clip(0, 1), alpha=255), quality)
    decoded = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32) / 255
    return np.asarray(cv2.resize(decoded, image.shape[::-1], interpolation=cv2.INTER_CUBIC))
