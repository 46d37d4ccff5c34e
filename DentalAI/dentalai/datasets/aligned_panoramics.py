"""Labelled panoramics in the standard frame, and random views of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.augmentation.intensity import unit_range
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import UNERUPTED_MARK, UNNUMBERED
from dentalai.geometry import Array, rectangle_iou, rectangle_middles
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import whole
from dentalai.radiographs.canonical_frame import CanonicalFrame, typical

_NUMBERS = {str(fdi): fdi for fdi in teeth.ALL}


def number_of(shape: Annotation) -> int | None:
    return _NUMBERS.get(shape.label)


def with_marks_applied(shapes: Sequence[Annotation]) -> list[Annotation]:
    """Each mark for an unerupted tooth passes to the tooth that it fits best."""
    marks = np.array([shape.mask.rectangle for shape in shapes if shape.label == UNERUPTED_MARK]).reshape(-1, 4)
    shapes = [shape for shape in shapes if shape.label != UNERUPTED_MARK]
    places = [index for index, shape in enumerate(shapes) if number_of(shape) or shape.label == UNNUMBERED]
    for overlaps in rectangle_iou(marks, np.array([shapes[i].mask.rectangle for i in places])) if places else ():
        if overlaps.max() > 0.3:
            shapes[places[overlaps.argmax()]] = replace(shapes[places[overlaps.argmax()]], unerupted=True)
    return shapes


@dataclass(frozen=True, eq=False)
class AlignedPanoramic:
    """A case with values from 0 to 1, at about one pixel to a unit of its frame."""

    pixels: Array
    shapes: list[Annotation]
    frame: CanonicalFrame

    @classmethod
    def of(cls, case: Case) -> AlignedPanoramic | None:
        """None if too few teeth are numbered to tell where the frame lies."""
        case = replace(case, shapes=with_marks_applied(case.shapes))
        frame = CanonicalFrame.of_teeth(
            {fdi: shape.mask.rectangle for shape in case.shapes if (fdi := number_of(shape)) and not shape.unerupted}
        )
        if frame is None:
            return None
        if frame.scale.max() > 1.3:
            size = np.round(case.pixels.shape[::-1] / frame.scale).astype(int)
            zoom = size / case.pixels.shape[::-1]
            case, frame = (
                case.reframed(whole(case.pixels), size.tolist()),
                CanonicalFrame(frame.origin * zoom, frame.scale * zoom),
            )
        return cls(unit_range(case.pixels), _mended(case.shapes, frame), frame)

    def tooth(self, fdi: int) -> Annotation | None:
        return next((shape for shape in self.shapes if shape.label == str(fdi)), None)

    def mirrored(self) -> AlignedPanoramic:
        """Seen from the other side: each number becomes that of the opposite tooth."""
        width = self.pixels.shape[1]
        shapes = [
            replace(
                shape,
                label=str(teeth.mirrored(fdi)) if (fdi := number_of(shape)) else shape.label,
                mask=Mask(shape.mask.block[:, ::-1], shape.mask.top, width - int(shape.mask.rectangle[2])),
            )
            for shape in self.shapes
        ]
        origin = np.array([width - self.frame.origin[0], self.frame.origin[1]])
        return AlignedPanoramic(self.pixels[:, ::-1].copy(), shapes, CanonicalFrame(origin, self.frame.scale))


def _mended(shapes: Sequence[Annotation], frame: CanonicalFrame) -> list[Annotation]:
    """A number that is used twice, or lies in the wrong jaw or side, is dropped. Its outline is kept."""
    counts = Counter(shape.label for shape in shapes)

    def doubtful(shape: Annotation) -> bool:
        if not (fdi := number_of(shape)):
            return False
        off = np.abs(frame.from_image(rectangle_middles(shape.mask.rectangle)) - typical(fdi)[:2])
        return counts[shape.label] > 1 or (not shape.unerupted and bool((off > (55, 62)).any()))

    return [replace(shape, label=UNNUMBERED) if doubtful(shape) else shape for shape in shapes]


def random_warp(
    rng: np.random.Generator, frame: CanonicalFrame, window: Sequence[float], size: Sequence[int], spread: float = 1.0
) -> tuple[Array, Array]:
    """The image's x and y at each pixel of a view of `window`, a rectangle of the frame, that is a little off."""
    u, v = (
        (window[i] + (np.arange(size[i]) + 0.5) * (window[i + 2] - window[i]) / size[i]).astype(np.float32)
        for i in (0, 1)
    )
    u, v = u[None], v[:, None]
    zoom, shift = np.exp(rng.normal(0, 0.05 * spread) + rng.normal(0, 0.05 * spread, 2)), rng.normal(0, (9, 7)) * spread
    turn, smile, lopsided, front, flare = rng.normal(0, (0.035, 3e-4, 2e-4, 0.1, 5e-4)) * spread
    # A patient who stands too far forward or back gets narrow or wide incisors.
    x = u * zoom[0] + front * u * np.exp(-((u / 110) ** 2)) + lopsided * u**2 + (flare * u - turn) * v + shift[0]
    y = v * zoom[1] + turn * u + smile * (u**2 - 110**2) + shift[1]
    x, y = x * frame.scale[0] + frame.origin[0], y * frame.scale[1] + frame.origin[1]
    return x.astype(np.float32), y.astype(np.float32)


def sampled(pixels: Array, x: Array, y: Array) -> Array:
    x, y = (np.asarray(values - 0.5, np.float32) for values in (x, y))
    return np.asarray(cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def coverage(mask: Mask, x: Array, y: Array) -> Array:
    """How much of the mask there is at each point, from 0 to 1."""
    x, y = np.asarray(x - (mask.left + 0.5), np.float32), np.asarray(y - (mask.top + 0.5), np.float32)
    return np.asarray(cv2.remap(mask.block.astype(np.float32), x, y, cv2.INTER_LINEAR))


def within(rng: np.random.Generator, aligned: AlignedPanoramic, x: Array, y: Array, cropped_share: float) -> Array:
    """Which points lie in the image, after cropping `cropped_share` of images close to the teeth or through them."""
    x0, y0, x1, y1 = whole(aligned.pixels)
    if rng.random() < cropped_share:
        crop = aligned.frame.to_image(rng.uniform((-330, -170, 170, 85), (-170, -90, 330, 160)))
        (x0, y0), (x1, y1) = np.maximum(crop[:2], 0), np.minimum(crop[2:], (x1, y1))
    return np.asarray((x >= x0) & (x <= x1) & (y >= y0) & (y <= y1))
