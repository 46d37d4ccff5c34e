"""Makes impacted canines and children's mouths from adults' panoramics, by moving their teeth about.

A tooth is taken out by painting bone over it, and put back as the brightness that it adds to what lies behind it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic, coverage, number_of, sampled
from dentalai.datasets.augmentation.intensity import blurred, noise
from dentalai.datasets.cases import Annotation
from dentalai.geometry import Array, unit
from dentalai.imaging.masks import Mask
from dentalai.panoramic.channels import RESTORATIONS
from dentalai.radiographs.long_axis import long_axis


@dataclass(frozen=True, eq=False)
class _Tooth:
    shape: Annotation
    tip: Array
    apex: Array

    @classmethod
    def sound(cls, aligned: AlignedPanoramic, fdi: int) -> _Tooth | None:
        """The tooth, if it is whole, erupted and without a restoration."""
        shape = aligned.tooth(fdi)
        if shape is None or shape.unerupted or shape.boxed or len(shape.mask.block) < 55 * aligned.frame.scale[1]:
            return None
        down = 1 if teeth.jaw_of(fdi) == "upper" else -1
        reach = replace(shape.mask, top=shape.mask.top + 6 * down)  # a root's outline ends where its bridge begins
        if any(other.label in RESTORATIONS and other.mask.shared(reach) > 15 for other in aligned.shapes):
            return None
        return cls(shape, *long_axis(shape.mask.points, np.array([0, down])))

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.apex - self.tip))

    def along(self, x: Array, y: Array) -> Array:
        """0 at the tip and 1 at the apex."""
        dx, dy = (self.apex - self.tip) / self.length**2
        return np.asarray((x - self.tip[0]) * dx + (y - self.tip[1]) * dy)


def is_sound(aligned: AlignedPanoramic, fdi: int) -> bool:
    return _Tooth.sound(aligned, fdi) is not None


def with_impacted_canine(
    rng: np.random.Generator, aligned: AlignedPanoramic, fdi: int, donors: Sequence[AlignedPanoramic]
) -> AlignedPanoramic:
    """The mouth with 13 or 23 high and tilted; unchanged if that tooth is not sound."""
    if (own := _Tooth.sound(aligned, fdi)) is None:
        return aligned
    aligned = _vacated(rng, aligned, own, keep_primary=rng.random() < 0.5)
    mesial = -1 if teeth.is_left(fdi) else 1
    tilt = np.radians(rng.choice([rng.uniform(-12, 25), rng.uniform(20, 60), rng.uniform(55, 95)], p=[0.25, 0.55, 0.2]))
    rise = rng.uniform(20, 52) + 22 * np.sin(tilt) ** 2
    tip = own.tip + aligned.frame.scale * (mesial * (rng.uniform(-6, 14) + rng.uniform(10, 50) * np.sin(tilt)), -rise)
    to_apex = np.array([-mesial * np.sin(tilt), -np.cos(tilt)])
    return _buried(rng, aligned, fdi, donors, tip, to_apex * own.length * rng.uniform(0.72, 1.05), grown=1.1)


def without_canine(rng: np.random.Generator, aligned: AlignedPanoramic, fdi: int) -> AlignedPanoramic:
    """The same retouching with no unerupted tooth, so that the retouching itself tells a model nothing."""
    own = _Tooth.sound(aligned, fdi)
    return _vacated(rng, aligned, own, keep_primary=rng.random() < 0.3) if own else aligned


def could_be_young(aligned: AlignedPanoramic) -> bool:
    labels = [shape.label for shape in aligned.shapes]
    return sum(map(str.isdigit, labels)) >= 26 and not {"bridge", "implant", "primary"} & set(labels)


def as_child(
    rng: np.random.Generator, aligned: AlignedPanoramic, donors: Sequence[AlignedPanoramic]
) -> AlignedPanoramic:
    """The mouth with primary teeth in place of most canines and premolars, and those half grown beyond them."""
    share, depth = rng.uniform(0.6, 1), rng.uniform(0.3, 0.55)
    sites = {
        fdi: _Tooth.sound(aligned, fdi)
        for fdi in teeth.PERMANENT
        if teeth.position(fdi) in (3, 4, 5) and rng.random() < share
    }
    for site in filter(None, sites.values()):
        aligned = _vacated(rng, aligned, site, keep_primary=True, narrow=False)
    for fdi, own in sites.items():
        if own:
            axis = own.apex - own.tip
            tip = own.tip + axis * (depth + rng.uniform(0, 0.15) + 0.1 * (fdi in (13, 23))) + rng.normal(0, 1.5, 2)
            aligned = _buried(rng, aligned, fdi, donors, tip, axis + rng.normal(0, 7, 2), grown=rng.uniform(0.5, 0.8))
    return aligned


def _around(aligned: AlignedPanoramic, points: Array, margin: float) -> tuple[tuple[slice, slice], Array, Array]:
    left, top = (points.min(0) - margin).clip(0).astype(int)
    right, bottom = np.minimum(points.max(0) + margin, aligned.pixels.shape[::-1]).astype(int)
    x, y = np.meshgrid(np.arange(left, right, dtype=np.float32) + 0.5, np.arange(top, bottom, dtype=np.float32) + 0.5)
    return (slice(top, bottom), slice(left, right)), x, y


def _behind(image: Array, known: Array, sigma: float) -> Array:
    """The image as the `known` pixels around each point suggest it."""
    weight = known.astype(np.float32) + 1e-4
    return np.asarray(blurred(image * weight, sigma) / blurred(weight, sigma))


def _vacated(
    rng: np.random.Generator, aligned: AlignedPanoramic, own: _Tooth, *, keep_primary: bool, narrow: bool = True
) -> AlignedPanoramic:
    block, x, y = _around(aligned, own.shape.mask.rectangle.reshape(2, 2), 14)
    others = [shape for shape in aligned.shapes if shape is not own.shape]
    neighbours = np.zeros_like(x)
    for shape in others:
        neighbours = np.maximum(neighbours, coverage(shape.mask, x, y))
    inside, along = coverage(own.shape.mask, x, y), own.along(x, y)
    gone = cv2.dilate(inside, np.ones((5, 5))) * (1 - neighbours * (1 - 0.4 * inside))
    image = aligned.pixels[block]
    bone = _behind(image, gone + neighbours < 0.3, 5) + rng.uniform(0.008, 0.025) * noise(rng, x.shape, 2.5)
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
        others.append(Annotation("primary", Mask.of(small > 0.5, block[0].start, block[1].start)))
    aligned = AlignedPanoramic(pixels, others, aligned.frame)
    closure = rng.uniform(0, 0.25 if keep_primary else 0.9)
    return _narrowed(aligned, own, closure) if narrow else aligned


def _narrowed(aligned: AlignedPanoramic, own: _Tooth, closure: float) -> AlignedPanoramic:
    """The upper teeth drifted into the tooth's place, by that share of its width."""
    half = 0.62 * own.shape.mask.area / own.length
    block, x, y = _around(aligned, np.array([own.tip, own.apex]), 70)
    beside = x - (own.tip[0] + (own.apex[0] - own.tip[0]) * own.along(x, y).clip(0, 1))
    kept = half * (1 - closure)
    shift = np.interp(beside, [-68, -kept, kept, 68], [0, kept - half, half - kept, 0])
    x = x + shift * np.interp(y, [own.apex[1] - 45, own.apex[1], own.tip[1], own.tip[1] + 12], [0, 0.7, 1, 0])
    pixels = aligned.pixels.copy()
    pixels[block] = sampled(aligned.pixels, x, y)
    shapes = []
    for shape in aligned.shapes:
        if (covered := coverage(shape.mask, x, y) > 0.5).any():
            moved = shape.mask.full(pixels.shape)
            moved[block] = covered
            shape = replace(shape, mask=Mask.of(moved))
        shapes.append(shape)
    return AlignedPanoramic(pixels, shapes, aligned.frame)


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
        if tooth := _Tooth.sound(donor, fdi):
            break
    else:
        return aligned
    block, x, y = _around(aligned, np.array([tip, tip + axis]), 26)
    if not x.size:
        return aligned
    along = ((x - tip[0]) * axis[0] + (y - tip[1]) * axis[1]) / (axis @ axis)
    across = ((x - tip[0]) * axis[1] - (y - tip[1]) * axis[0]) / np.linalg.norm(axis)
    across = (across + rng.normal(0, 8) * (along - 0.5).clip(0) ** 2) / rng.uniform(0.9, 1.3)
    across *= donor.frame.scale[0] / aligned.frame.scale[0]
    source, (ux, uy) = tooth.apex - tooth.tip, unit(tooth.apex - tooth.tip)
    from_x, from_y = tooth.tip[0] + along * source[0] + across * uy, tooth.tip[1] + along * source[1] - across * ux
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
    detail = (seen - _behind(seen, inside > 0.5, 5)) * (depth > 1)
    gap = cv2.distanceTransform((inside <= 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    width = 1.2 + crown * rng.uniform(0.5, 4.5)
    lining = (gap > 0) * (rng.uniform(0, 0.5) * np.exp(-((gap - width - 1) ** 2)) - (width + 0.5 - gap).clip(0, 1))
    added = rng.uniform(0.1, 0.3) * (body + rng.uniform(0, 0.45) * lining) + rng.uniform(0.3, 1) * detail
    pixels = aligned.pixels.copy()
    image = pixels[block]
    image -= rng.uniform(0, 0.5) * blurred(inside, 1.5) * (image - _behind(image, inside > 0.5, 6))  # bone gives way
    image += blurred(added.astype(np.float32), rng.uniform(0.5, 1.4)) * (1.25 - image).clip(0.2, 1) * 1.15
    shapes = [shape for shape in aligned.shapes if number_of(shape) != fdi]
    return AlignedPanoramic(pixels, [*shapes, Annotation(str(fdi), mask, unerupted=True)], aligned.frame)
