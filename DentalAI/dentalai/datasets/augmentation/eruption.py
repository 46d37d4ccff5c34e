"""Makes impacted teeth and gaps in adults' panoramics, by moving their teeth about.

A tooth is taken out by painting bone over it, and put back as the brightness that it adds to what lies behind it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic, coverage, number_of, sampled
from dentalai.datasets.augmentation.intensity import blurred, noise
from dentalai.datasets.augmentation.retouching import Axis, OutlinedTooth, around, behind
from dentalai.datasets.cases import Annotation
from dentalai.geometry import Array, rotation
from dentalai.imaging.masks import Mask


def is_sound(aligned: AlignedPanoramic, fdi: int) -> bool:
    return OutlinedTooth.sound(aligned, fdi) is not None


def with_impacted_canine(
    rng: np.random.Generator, aligned: AlignedPanoramic, fdi: int, donors: Sequence[AlignedPanoramic]
) -> AlignedPanoramic:
    """The mouth with 13 or 23 high and tilted; unchanged if that tooth is not sound."""
    if (own := OutlinedTooth.sound(aligned, fdi)) is None:
        return aligned
    aligned = _vacated(rng, aligned, own, keep_primary=rng.random() < 0.5)
    mesial = -1 if teeth.is_left(fdi) else 1
    tilt = np.radians(rng.choice([rng.uniform(-12, 25), rng.uniform(20, 60), rng.uniform(55, 95)], p=[0.25, 0.55, 0.2]))
    rise = rng.uniform(20, 52) + 22 * np.sin(tilt) ** 2
    tip = own.tip + aligned.frame.scale * (mesial * (rng.uniform(-6, 14) + rng.uniform(10, 50) * np.sin(tilt)), -rise)
    to_apex = np.array([-mesial * np.sin(tilt), -np.cos(tilt)])
    return _buried(rng, aligned, fdi, donors, tip, to_apex * own.length * rng.uniform(0.72, 1.05), grown=1.1)


def without_tooth(rng: np.random.Generator, aligned: AlignedPanoramic, fdi: int) -> AlignedPanoramic:
    """The same retouching with no unerupted tooth, so that the retouching itself tells a model nothing."""
    own = OutlinedTooth.sound(aligned, fdi)
    return _vacated(rng, aligned, own, keep_primary=teeth.position(fdi) == 3 and rng.random() < 0.3) if own else aligned


def with_impacted_tooth(
    rng: np.random.Generator, aligned: AlignedPanoramic, fdi: int, donors: Sequence[AlignedPanoramic]
) -> AlignedPanoramic:
    """The same for any other tooth, which lies deep and may lean either way."""
    if (own := OutlinedTooth.sound(aligned, fdi)) is None:
        return aligned
    aligned = _vacated(rng, aligned, own, keep_primary=teeth.is_anterior(fdi) and rng.random() < 0.4)
    course = rotation(0, 0, rng.normal(0, rng.choice([12, 45])))[:2, :2] @ (own.apex - own.tip)
    tip = own.tip + rng.uniform(0.3, 0.8) * (own.apex - own.tip) + rng.normal(0, 4, 2)
    tip[0] -= 0.4 * course[0]
    return _buried(rng, aligned, fdi, donors, tip, course * rng.uniform(0.75, 1), grown=1.1)


def _vacated(
    rng: np.random.Generator, aligned: AlignedPanoramic, own: OutlinedTooth, *, keep_primary: bool
) -> AlignedPanoramic:
    block, x, y = around(aligned.pixels, own.shape.mask.rectangle.reshape(2, 2), 14)
    others = [shape for shape in aligned.shapes if shape is not own.shape]
    neighbours = np.zeros_like(x)
    for shape in others:
        neighbours = np.maximum(neighbours, coverage(shape.mask, x, y))
    inside, along = coverage(own.shape.mask, x, y), own.along(x, y)
    gone = cv2.dilate(inside, np.ones((5, 5))) * (1 - neighbours * (1 - 0.4 * inside))
    image = aligned.pixels[block]
    bone = behind(image, gone + neighbours < 0.3, 5) + rng.uniform(0.008, 0.025) * noise(rng, x.shape, 2.5)
    if not keep_primary:
        bone *= 1 - rng.uniform(0, 0.45) * (1 - (along - rng.uniform(0.25, 0.4)) * 8).clip(0, 1)  # air, below the crest
    pixels = aligned.pixels.copy()
    pixels[block] += blurred(gone, 1) * (bone - image)
    if keep_primary:
        # A small copy of the tooth, whose root fades out.
        shrink, end = np.array([rng.uniform(0.8, 1), rng.uniform(0.62, 0.85)]), rng.uniform(0.55, 1.05)
        start = own.tip + (own.apex - own.tip) * rng.uniform(0, 0.07)
        from_x, from_y = own.tip[0] + (x - start[0]) / shrink[0], own.tip[1] + (y - start[1]) / shrink[1]
        small = coverage(own.shape.mask, from_x, from_y) * ((end - own.along(from_x, from_y)) * 8).clip(0, 1)
        pixels[block] += (
            rng.uniform(0.65, 1) * blurred(small, 0.7) * (sampled(aligned.pixels, from_x, from_y) - pixels[block])
        )
        others.append(Annotation(str(int(own.shape.label) + 40), Mask.of(small > 0.5, block[0].start, block[1].start)))
    aligned = AlignedPanoramic(pixels, [shape for shape in others if shape.mask.area], aligned.frame)
    closure = rng.uniform(0, 0.25 if keep_primary else 0.9)
    return _narrowed(aligned, own, closure)


def _narrowed(aligned: AlignedPanoramic, own: OutlinedTooth, closure: float) -> AlignedPanoramic:
    """The teeth of its jaw drifted into the tooth's place, by that share of its width."""
    half = 0.62 * own.shape.mask.area / own.length
    block, x, y = around(aligned.pixels, np.array([own.tip, own.apex]), 70)
    beside = x - (own.tip[0] + (own.apex[0] - own.tip[0]) * own.along(x, y).clip(0, 1))
    kept = half * (1 - closure)
    shift = np.interp(beside, [-68, -kept, kept, 68], [0, kept - half, half - kept, 0])
    x = x + shift * np.interp(own.along(x, y), [-0.15, 0, 1, 1.55], [0, 1, 0.7, 0])
    pixels = aligned.pixels.copy()
    pixels[block] = sampled(aligned.pixels, x, y)
    shapes = []
    for shape in aligned.shapes:
        if (covered := coverage(shape.mask, x, y) > 0.5).any():
            moved = shape.mask.full(pixels.shape)
            moved[block] = covered
            shape = replace(shape, mask=Mask.of(moved))
        shapes.append(shape)
    return AlignedPanoramic(pixels, [shape for shape in shapes if shape.mask.area], aligned.frame)


def _buried(
    rng: np.random.Generator,
    aligned: AlignedPanoramic,
    fdi: int,
    donors: Sequence[AlignedPanoramic],
    tip: Array,
    axis: Array,
    grown: float,
) -> AlignedPanoramic:
    """The mouth with a donor's tooth added from `tip` along `axis`, of which the share `grown` has formed."""
    for index in rng.integers(len(donors), size=30):
        donor = donors[index]
        if tooth := OutlinedTooth.sound(donor, fdi):
            break
    else:
        return aligned
    block, x, y = around(aligned.pixels, np.array([tip, tip + axis]), 26)
    if not x.size:
        return aligned
    place = Axis(tip, tip + axis)
    along, across = place.along(x, y), place.across(x, y)
    across = (across + rng.normal(0, 8) * (along - 0.5).clip(0) ** 2) / rng.uniform(0.9, 1.3)
    across *= donor.frame.scale[0] / aligned.frame.scale[0]
    from_x, from_y = tooth.points(along, across)
    inside = coverage(tooth.shape.mask, from_x, from_y) * ((grown - along) * 10).clip(0, 1)
    mask = Mask.of(inside > 0.5, block[0].start, block[1].start)
    if mask.area < 100:
        return aligned

    # Thickness gives the body, enamel the bright crown, and the donor's own pixels the pulp and the grain.
    depth = cv2.distanceTransform((inside > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    crown = ((rng.uniform(0.32, 0.45) - along) * 8).clip(0, 1)
    thickness = (depth / rng.uniform(1.5, 6)).clip(0, 1) ** 0.5
    body = thickness * (1 - rng.uniform(0.2, 0.75) * along.clip(0, 1)) + crown * inside * rng.uniform(0.1, 0.7)
    body -= rng.uniform(0, 0.35) * np.exp(-((across / rng.uniform(1, 2.2)) ** 2)) * inside * (along * 5 - 1).clip(0, 1)
    seen = sampled(donor.pixels, from_x, from_y)
    detail = (seen - behind(seen, inside > 0.5, 5)) * (depth > 1)
    gap = cv2.distanceTransform((inside <= 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    width = 1.2 + crown * rng.uniform(0.5, 4.5)
    lining = (gap > 0) * (rng.uniform(0, 0.5) * np.exp(-((gap - width - 1) ** 2)) - (width + 0.5 - gap).clip(0, 1))
    added = rng.uniform(0.1, 0.3) * (body + rng.uniform(0, 0.45) * lining) + rng.uniform(0.3, 1) * detail
    pixels = aligned.pixels.copy()
    image = pixels[block]
    image -= rng.uniform(0, 0.5) * blurred(inside, 1.5) * (image - behind(image, inside > 0.5, 6))  # bone gives way
    image += blurred(added.astype(np.float32), rng.uniform(0.5, 1.4)) * (1.25 - image).clip(0.2, 1) * 1.15
    shapes = [shape for shape in aligned.shapes if number_of(shape) != fdi]
    return AlignedPanoramic(pixels, [*shapes, Annotation(str(fdi), mask, unerupted=True)], aligned.frame)
