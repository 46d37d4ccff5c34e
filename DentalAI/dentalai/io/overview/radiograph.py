"""The overview picture of a radiograph: the findings drawn on it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dentalai.findings import BoneLevel, Line
from dentalai.findings.result import RadiographResult
from dentalai.geometry import Array, rectangle_union
from dentalai.imaging.masks import Mask
from dentalai.imaging.morphology import dilated, eroded
from dentalai.imaging.resampling import resampled, whole
from dentalai.periapical.classes import HIDDEN_CLASSES
from dentalai.radiograph import Radiograph
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.terminology import Style

_WIDEST, _TALLEST, _LEAST_WIDTH = 1500, 900, 500
#: The area of the teeth, in units of the standard frame.
_TEETH = np.array([-245, -125, 245, 110])
LINE_COLOUR = (1.0, 0.9, 0.2)
LINE_RGB = tuple(round(255 * part) for part in LINE_COLOUR)


def radiograph_picture(result: RadiographResult, radiograph: Radiograph, *, close: bool = False) -> Image.Image:
    """`close` cuts a panoramic down to its teeth, and leaves them faint so that the findings stand out."""
    findings, masks, area = result.findings, result.shown_masks, whole(radiograph.pixels)
    if close and findings.kind == "panoramic":
        bounds = [
            CanonicalFrame(*np.array(findings.frame)).to_image(_TEETH),
            *(own.rectangle for own in masks.values()),
        ]
        area = rectangle_union(np.array(bounds)).clip(0, np.tile(area[2:], 2))
    numbers = {tooth.id: tooth.label(findings.notation) for tooth in findings.teeth}
    if findings.teeth:
        masks = {own: mask for own, mask in masks.items() if own not in HIDDEN_CLASSES}
    outlines = [(findings.style(own), mask, numbers.get(own, "")) for own, mask in masks.items()]
    size = _size(radiograph, area)
    image = outlined(
        radiograph, outlines, area, size.tolist(), faint_teeth=close, text_size=26 if close or findings.images else 15
    )
    if axes := [canine.axis for canine in findings.canines if canine.status == "impacted"]:
        _draw_lines(image, area, filter(None, (*axes, findings.occlusal_line, findings.midline)), width=1)
    draw_bone_levels(image, area, filter(findings.is_listed, findings.bone_levels))
    for x, side in ((20, "R"), (size[0] - 20, "L")) if findings.kind == "panoramic" else ():
        _write(image, np.array([x, size[1] / 2]), side, 30)
    return image


def outlined(
    radiograph: Radiograph,
    outlines: Sequence[tuple[Style, Mask, str]],
    area: Array | None = None,
    size: Sequence[int] | None = None,
    *,
    faint_teeth: bool = False,
    text_size: int = 15,
) -> Image.Image:
    """That rectangle at that size, or else all of it. Each outline comes with its style and the text to write on it."""
    pixels = radiograph.pixels
    area = whole(pixels) if area is None else area
    width, (columns, rows) = 0 if size else _LEAST_WIDTH, size or _size(radiograph, area).tolist()
    zoom = (columns, rows) / (area[2:] - area[:2])
    grey = _grey(pixels, area, (columns, rows))
    low, high = np.nanpercentile(grey[::3, ::3], (0.5, 99.8)) if np.isfinite(grey[::3, ::3]).any() else (0, 1)
    image = Image.new("RGB", (max(columns, width), rows))
    levels = (grey - np.float32(low)) * np.float32(255 / max(high - low, 1e-9))
    image.paste(Image.fromarray(np.fmin(np.fmax(levels, 0), 255).astype(np.uint8)))  # NaN becomes black
    for style, mask, text in outlines:
        faint = faint_teeth and bool(text)
        colour, corner = (255, 255, 255) if faint else style.rgb, area[:2] * zoom
        _outline(image, mask, zoom, corner, colour, bold=style.concept.emphasised, opacity=70 if faint else 255)
    for _, mask, text in outlines:
        if text:
            points = text_size * (1 if len(text) < 3 else 0.75)
            _write(image, (mask.sample(200).mean(0) - area[:2]) * zoom, text, points)
    return image


def draw_bone_levels(image: Image.Image, area: Array, levels: Iterable[BoneLevel]) -> None:
    """On a picture of that rectangle of the radiograph."""
    _draw_lines(image, area, (level.line for level in levels), width=4)


def _draw_lines(image: Image.Image, area: Array, lines: Iterable[Line], width: int) -> None:
    for line in lines:
        ends = (np.array(line) - area[:2]) * image.size / (area[2:] - area[:2])
        ImageDraw.Draw(image).line(ends.ravel().tolist(), LINE_RGB, width)


def _grey(pixels: Array, area: Array, size: tuple[int, int]) -> Array:
    """A picture needs no more bits than its radiograph has, and Pillow resizes 8 bits twice as fast."""
    if pixels.dtype == np.uint8 and np.array_equal(area, whole(pixels)):
        return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC), np.float32)
    return resampled(np.nan_to_num(pixels) if pixels.dtype.kind == "f" else pixels, area, size)


def _size(radiograph: Radiograph, area: Array) -> Array:
    extent = radiograph.spacing * (area[2:] - area[:2])
    return np.asarray((extent * (np.array([_WIDEST, _TALLEST]) / extent).min()).round().clip(1).astype(int))


def _write(image: Image.Image, at: Array, text: str, points: float) -> None:
    badge = _badge(text, points)
    image.paste(badge, tuple(np.round(at - np.array(badge.size) / 2).astype(int).tolist()), badge)


@lru_cache(256)
def _badge(text: str, points: float) -> Image.Image:
    """White text on a dark, translucent ground. The same numbers are on every image of a batch."""
    font = ImageFont.load_default(points)
    left, top, right, bottom = np.add(font.getbbox(text), (-3, -4, 3, 4)).astype(int).tolist()
    badge = Image.new("RGBA", (right - left + 1, bottom - top + 1))
    draw = ImageDraw.Draw(badge)
    draw.rounded_rectangle((0, 0, right - left, bottom - top), 4, (0, 0, 0, 150))
    draw.text((-left, -top), text, "white", font, stroke_width=points / 50)
    return badge


def _outline(
    image: Image.Image, mask: Mask, zoom: Array, corner: Array, colour: tuple[int, ...], *, bold: bool, opacity: int
) -> None:
    low, high = np.floor(mask.rectangle[:2] * zoom - corner) - 3, np.ceil(mask.rectangle[2:] * zoom - corner) + 3
    pad = int(np.ceil(5 / zoom.min()))
    part = np.r_[(low + corner) / zoom, (high + corner) / zoom] - np.tile(mask.rectangle[:2] - pad, 2)
    white = Image.fromarray(np.pad(mask.block, pad) * np.uint8(255))
    inside = np.asarray(white.resize((high - low).astype(int).tolist(), Image.Resampling.BICUBIC, tuple(part))) >= 115
    edge = dilated(dilated(inside) if bold else inside) & ~eroded(inside)
    image.paste(colour, tuple(low.astype(int).tolist()), Image.fromarray(edge * np.uint8(opacity)))
