"""Makes children's and toothless panoramics from adults'.

All teeth are painted out, which leaves the jaws, and each tooth as the brightness that it adds to them. The teeth are
then put back as they would stand at some age: shrunk into primary teeth, half grown in their crypts, or as they were.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import AlignedPanoramic, sampled
from dentalai.datasets.augmentation.intensity import blurred, noise
from dentalai.datasets.augmentation.retouching import Axis, OutlinedTooth, around, behind
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import UNNUMBERED
from dentalai.datasets.training_data import one_of, required
from dentalai.geometry import Array, rotation
from dentalai.imaging.masks import Mask
from dentalai.radiographs.canonical_frame import CanonicalFrame

#: The usual age at which each tooth emerges, from the central incisor to the third molar.
_EMERGES_YEARS = {
    "upper": (7.2, 8.2, 11.5, 10.4, 11.2, 6.3, 12.4, 18),
    "lower": (6.3, 7.4, 10, 10.4, 11.3, 6.1, 11.8, 18),
}
#: How far from the bite each germ starts, as a share of the grown tooth's length.
_GERM_DEPTHS = {
    "upper": (0.52, 0.48, 0.66, 0.42, 0.46, 0.4, 0.55, 0.6),
    "lower": (0.6, 0.58, 0.6, 0.47, 0.5, 0.3, 0.25, 0.1),
}
#: The positions of the teeth that may stand in for each.
_ALIKE = ((1,), (2,), (3,), (4, 5), (4, 5), (6, 7), (6, 7), (6, 7))
_CROWN_SHARE = 0.36


@dataclass(frozen=True, eq=False)
class _Jaws:
    """A panoramic without its teeth, into which they are drawn again."""

    pixels: Array
    #: What the teeth add to it.
    teeth: Array
    shapes: list[Annotation]

    @classmethod
    def of(cls, rng: np.random.Generator, aligned: AlignedPanoramic) -> _Jaws:
        count = np.zeros(aligned.pixels.shape, np.float32)
        for shape in aligned.shapes:
            count[shape.mask.slices] += shape.mask.block * (1 if shape.label != "filling" else 0.01)
        gone = cv2.dilate((count > 0).astype(np.float32), np.ones((3, 3)))
        far = np.where(gone > 0, behind(aligned.pixels, gone == 0, 12), aligned.pixels)
        bone = behind(far, 1.02 - gone, 4) + rng.uniform(0.006, 0.02) * noise(rng, far.shape, 2.5)
        pixels = aligned.pixels + blurred(gone, 0.7) * (bone - aligned.pixels)
        return cls(pixels, (aligned.pixels - pixels) / blurred(count, 1).clip(1), [])

    def draw(
        self,
        rng: np.random.Generator,
        fdi: int,
        source: OutlinedTooth,
        axis: Axis,
        *,
        width: float,
        grown: float = 2.0,
        splay: float = 0.0,
        contrast: float = 1.0,
        unerupted: bool = False,
    ) -> None:
        """The source along `axis`, that many times as wide, as far as the share `grown` of its length.

        `splay` thins the roots of a molar and parts them, by up to that many pixels to each side.
        """
        block, x, y = around(self.pixels, np.array([axis.tip, axis.apex]), 12 + 0.6 * width * source.width + splay)
        if min(x.shape) < 8:
            return
        along, across = axis.along(x, y), axis.across(x, y) / width
        root = ((along - _CROWN_SHARE - 0.05) / 0.5).clip(0, 1)
        beside = (np.abs(across) - splay * root**0.7) * (1 + 0.12 * splay * root)
        from_x, from_y = source.points(along, np.sign(across) * beside)
        mask = source.shape.mask
        soft = blurred(np.pad(mask.block, 4).astype(np.float32), 0.8)
        outline = sampled(soft, from_x - mask.left + 4, from_y - mask.top + 4)
        formed = ((grown - along) * 12).clip(0, 1) * (beside + 0.5).clip(0, 1) ** bool(splay)
        inside = outline * formed > 0.5
        if inside.sum() < 40:
            return
        added = contrast * sampled(self.teeth, from_x, from_y) * (3 * outline).clip(0, 1) * formed
        if unerupted or teeth.is_primary(fdi):
            added += rng.uniform(0.01, 0.09) * blurred(inside.astype(np.float32), 0.8)
        if grown < 1 and not teeth.is_primary(fdi):  # a growing root is a funnel
            half = 0.3 * source.width * (1 - (grown - along) / 0.35).clip(0, 1)
            added -= rng.uniform(0.03, 0.1) * (half - np.abs(across)).clip(0, 1) * inside * (along > 0.2)
        if unerupted:
            crypt = (outline > 0.5) & (along < grown + rng.uniform(0.03, 0.12))
            gap = cv2.distanceTransform((~crypt).astype(np.uint8), cv2.DIST_L2, 3)
            room = 1 + rng.uniform(0.5, 4) * ((_CROWN_SHARE - along) * 8).clip(0.3, 1)
            wall, follicle = np.exp(-((gap - room - 1) ** 2)), (room + 0.5 - gap).clip(0, 1) * ~inside
            added += blurred(rng.uniform(0, 0.08) * wall - rng.uniform(0.01, 0.1) * follicle, rng.uniform(0.5, 1.3))
            added *= (1.5 - 1.2 * self.pixels[block]).clip(0.3, 1)
        self.pixels[block] += added
        self.shapes.append(Annotation(str(fdi), Mask.of(inside, block[0].start, block[1].start), unerupted))


def toothless(rng: np.random.Generator, aligned: AlignedPanoramic) -> AlignedPanoramic:
    """The jaws alone, under the upright shadows that the spine and a badly placed head cast."""
    pixels = _Jaws.of(rng, aligned).pixels
    x = (np.arange(pixels.shape[1]) - aligned.frame.origin[0]) / aligned.frame.scale[0]
    edges = np.sort(rng.normal(0, 60, rng.integers(2, 9)))
    bands = np.r_[0, rng.normal(0.02, 0.04, len(edges) - 1), 0][np.searchsorted(edges, x)].astype(np.float32)
    shadows = blurred(np.tile(bands, (len(pixels), 1)), rng.uniform(1, 4)) * (1 + 0.3 * noise(rng, pixels.shape, 40))
    return AlignedPanoramic((pixels + shadows).clip(0, 1), [], aligned.frame)


def could_be_young(aligned: AlignedPanoramic) -> bool:
    labels = [shape.label for shape in aligned.shapes]
    complete = sum(str(fdi) in labels for fdi in teeth.PERMANENT if teeth.position(fdi) < 8) >= 26
    return complete and labels.count("filling") <= 5 and not {"bridge", "implant", "primary", UNNUMBERED} & set(labels)


def generated_children(rng: np.random.Generator, panoramics: Sequence[AlignedPanoramic], count: int) -> Iterator[Case]:
    """That many, of every age from 4 to 12 years."""
    young = required(list(filter(could_be_young, panoramics)), "panoramic with a complete and healthy dentition")
    for number, age in enumerate(np.linspace(4, 12, count).tolist(), 1):
        child = as_child(rng, one_of(rng, young), age)
        yield Case(f"generated-{number}", child.pixels, child.shapes)


def as_child(rng: np.random.Generator, aligned: AlignedPanoramic, age: float) -> AlignedPanoramic:
    """The mouth at an age in years. In an adult's, some primary molars and canines have stayed."""
    jaws = _Jaws.of(rng, aligned)
    sound = {fdi: tooth for fdi in teeth.PERMANENT if (tooth := OutlinedTooth.sound(aligned, fdi))}
    for jaw in teeth.JAWS:
        since = age - np.array(_EMERGES_YEARS[jaw]) + rng.normal(0, 0.5, 8)
        for quadrant in (teeth.ARCH[jaw][7::-1], teeth.ARCH[jaw][8:]):
            own = since + rng.normal(0, 0.25, 8)
            if age > 14 and rng.random() < 0.4:
                own[rng.choice([2, 4, 4, 4])] = rng.choice([-1.5, -20, -20])
            _draw_quadrant(rng, jaws, aligned, sound, dict(zip(quadrant, own.tolist(), strict=True)))
    smaller = 1 + rng.uniform(0, 0.025) * max(12 - age, 0)
    frame = CanonicalFrame(aligned.frame.origin, aligned.frame.scale * smaller)
    return AlignedPanoramic(jaws.pixels.clip(0, 1), jaws.shapes, frame)


def _draw_quadrant(
    rng: np.random.Generator,
    jaws: _Jaws,
    aligned: AlignedPanoramic,
    sound: dict[int, OutlinedTooth],
    years_since_emerging: dict[int, float],
) -> None:
    def alike(fdi: int, position: int) -> OutlinedTooth | None:
        row = [fdi - teeth.position(fdi) + other for other in _ALIKE[position - 1]]
        choices = [sound[n] for n in row if n in sound] or [sound[n] for n in map(teeth.mirrored, row) if n in sound]
        return sound[fdi] if fdi in sound and fdi in row else one_of(rng, choices) if choices else None

    # Primary molars are wider than the premolars, and move all that is behind them.
    shift, contrast = 0.0, rng.uniform(0.6, 1)
    for fdi, years in years_since_emerging.items():
        position, distal = teeth.position(fdi), np.array([1 if teeth.is_left(fdi) else -1, 0])
        site = OutlinedTooth.whole(aligned, fdi)
        if (source := alike(fdi, position) or site) is None or site is None:
            continue
        stays = position <= 5 and years < -0.3 and rng.random() < 0.95
        extra = site.width * {4: rng.uniform(0.05, 0.3), 5: rng.uniform(0.2, 0.65)}.get(position, 0) * stays
        place = Axis(*(end + distal * (shift + extra / 2) for end in (site.tip, site.apex)))
        shift += extra - (rng.uniform(0, 0.2) * site.width if position <= 2 and years < -0.3 else 0)
        depth = _GERM_DEPTHS[teeth.jaw_of(fdi)][position - 1] * rng.uniform(0.85, 1.15)
        depth *= float(np.interp(years, (-4.5, -1.3, -0.3, 0.7), (1, 0.85, 0.45, 0)))
        if stays and (model := source if position <= 3 else alike(fdi, 6)):
            _draw_primary(rng, jaws, fdi + 40, model, place, site.width + extra, depth if years > -10 else 1)
        if (grown := float(np.interp(years, (-9, -4.5, 0, 3.5), (0.1, 0.4, 0.72, 1.05)))) < 0.16:
            continue
        unerupted, course = years < 0, place.apex - place.tip
        if unerupted:
            # The crowns of molars face forward in the mandible and backward in the maxilla.
            lean = rng.normal(0, 7) - (position > 5) * distal[0] * rng.uniform(0, 6) * min(-years, 4)
            course = rotation(0, 0, lean)[:2, :2] @ course
        tip = place.tip + depth * (place.apex - place.tip) + unerupted * rng.normal(0, 1.5, 2)
        jaws.draw(
            rng,
            fdi,
            source,
            Axis(tip, tip + course * (source.length / site.length if unerupted else 1)),
            width=site.width / source.width * (rng.uniform(1, 1.2) if unerupted else 1),
            grown=grown if grown < 1 else 2,
            contrast=contrast if unerupted else 1,
            unerupted=unerupted,
        )


def _draw_primary(
    rng: np.random.Generator, jaws: _Jaws, fdi: int, source: OutlinedTooth, place: Axis, room: float, germ_depth: float
) -> None:
    """Its roots are resorbed about as far as the germ has come."""
    is_molar = not teeth.is_anterior(fdi)
    length = rng.uniform(0.6, 0.76)
    tip = place.tip + (place.apex - place.tip) * rng.uniform(0, 0.06)
    grown = (germ_depth + rng.uniform(0, 0.3) * is_molar) / length * rng.uniform(0.85, 1.1)
    jaws.draw(
        rng,
        fdi,
        source,
        replace(place, tip=tip, apex=tip + length * (place.apex - place.tip)),
        width=room / source.width * (rng.uniform(0.95, 1.05) if is_molar else rng.uniform(0.72, 0.95)),
        grown=max(grown, 0.42),
        splay=rng.uniform(3, 10) * is_molar,
        contrast=rng.uniform(0.55, 1),
    )
    if is_molar and rng.random() < 0.12 and jaws.shapes:
        _restore(rng, jaws, jaws.shapes[-1].mask, Axis(tip, tip + length * (place.apex - place.tip)))


def _restore(rng: np.random.Generator, jaws: _Jaws, tooth: Mask, axis: Axis) -> None:
    """With a filling, or a steel crown that the labels count as one."""
    block, x, y = around(jaws.pixels, tooth.rectangle.reshape(2, 2), 0)
    side, size = rng.uniform(-8, 8), rng.choice([rng.uniform(4, 10), 40])
    depth = axis.along(x, y) / rng.uniform(0.25, 0.42) + 0.1 * noise(rng, x.shape, 4)
    inside = tooth.block & (depth < 1) & (np.abs(axis.across(x, y) - side) < size)
    jaws.pixels[block] += blurred(inside.astype(np.float32), 0.7) * (rng.uniform(0.85, 1) - jaws.pixels[block])
    if inside.any():
        jaws.shapes.append(Annotation("filling", Mask.of(inside, tooth.top, tooth.left)))
