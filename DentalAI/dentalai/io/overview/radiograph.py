"""The overview picture of a radiograph: the findings drawn on it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from dentalai.findings.result import RadiographResult
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import resampled, whole
from dentalai.radiograph import Radiograph
from dentalai.terminology import Style

_WIDEST, _TALLEST, _LEAST_WIDTH = 1500, 900, 500
LINE_COLOUR = (1.0, 0.9, 0.2)


def radiograph_picture(result: RadiographResult, radiograph: Radiograph) -> Image.Image:
    findings = result.findings
    numbers = {tooth.id: findings.label(tooth.fdi) or "?" for tooth in findings.teeth}
    outlines = [(findings.style(own), mask, numbers.get(own, "")) for own, mask in result.shown_masks.items()]
    image = outlined(radiograph, outlines)
    size = _size(radiograph)
    if axes := [canine.axis for canine in findings.canines if canine.status != "erupted"]:
        for line in (*axes, findings.occlusal_line, findings.midline):
            ends = (np.array(line) * size / findings.size).ravel().tolist()
            ImageDraw.Draw(image).line(ends, tuple(round(255 * part) for part in LINE_COLOUR))
    for x, side in ((20, "R"), (size[0] - 20, "L")) if findings.kind == "panoramic" else ():
        _write(image, np.array([x, size[1] / 2]), side)
    return image


def outlined(radiograph: Radiograph, outlines: Sequence[tuple[Style, Mask, str]]) -> Image.Image:
    """Each outline comes with its style and the text to write on it."""
    size = _size(radiograph)
    zoom = size / radiograph.pixels.shape[::-1]
    grey = resampled(np.nan_to_num(radiograph.pixels), whole(radiograph.pixels), size.tolist())
    low, high = np.percentile(grey[::3, ::3], (0.5, 99.8))
    image = Image.new("RGB", (max(size[0], _LEAST_WIDTH), size[1]))
    image.paste(Image.fromarray(((grey - low) * (255 / max(high - low, 1e-9))).clip(0, 255).astype(np.uint8)))
    for style, mask, _ in outlines:
        _outline(image, mask, zoom, style.rgb, bold=style.concept.emphasised)
    for _, mask, text in outlines:
        if text:
            _write(image, mask.points.mean(0) * zoom, text)
    return image


def _size(radiograph: Radiograph) -> Array:
    extent = radiograph.spacing * radiograph.pixels.shape[::-1]
    return np.asarray((extent * (np.array([_WIDEST, _TALLEST]) / extent).min()).round().clip(1).astype(int))


def _write(image: Image.Image, at: Array, text: str) -> None:
    font = ImageFont.load_default(15 if len(text) < 3 else 12)
    ImageDraw.Draw(image).text(at.tolist(), text, "white", font, "mm", stroke_width=2, stroke_fill="black")


def _outline(image: Image.Image, mask: Mask, zoom: Array, colour: tuple[int, ...], *, bold: bool) -> None:
    low, high = np.floor(mask.rectangle[:2] * zoom) - 3, np.ceil(mask.rectangle[2:] * zoom) + 3
    pad = int(np.ceil(5 / zoom.min()))
    part = np.r_[low / zoom, high / zoom] - np.tile(mask.rectangle[:2] - pad, 2)
    inside = resampled(np.pad(mask.block, pad), part, (high - low).astype(int).tolist()) > 0.45
    edge = ndimage.binary_dilation(inside, iterations=2 if bold else 1) & ~ndimage.binary_erosion(inside)
    image.paste(colour, tuple(low.astype(int).tolist()), Image.fromarray(edge))
