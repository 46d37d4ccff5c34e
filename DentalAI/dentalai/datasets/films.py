"""What is known about each pixel of an intraoral image, or of a panoramic or a crop that stands in for one.

Data sets label different things, so a pixel's label is the set of classes that it may have, with one bit for each.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntFlag

import cv2
import numpy as np
from skimage.morphology import convex_hull_image

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import number_of
from dentalai.datasets.augmentation.intensity import blurred, unit_range
from dentalai.datasets.augmentation.retouching import OutlinedTooth
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import DOUBTFUL, UNNUMBERED
from dentalai.geometry import Array, rectangle_middles, rectangle_union, unit
from dentalai.imaging.resampling import whole
from dentalai.periapical.classes import ANATOMICAL_CROWN, BACKGROUND, CARIES, ENAMEL, IN_TOOTH, WITH_CARIES
from dentalai.radiographs.canonical_frame import UNIT_MM, CanonicalFrame

#: The classes in the order of their bits.
BIT_ORDER = (BACKGROUND, *WITH_CARIES)
#: In `Film.instances`, a tooth that has no outline of its own.
NOT_PARTED = 255

#: The long side of a usual sensor, and the most pixels to a millimetre that are kept.
_FILM_MM, _FINEST = 34.0, 11.0
#: On a panoramic, the usual height of a crown, and how far the enamel's edge may be from there.
_CROWN_MM, _CROWN_DOUBT_MM = 8.0, 2.5
#: Where bone is not labelled, it is taken to lie beside a root from this far below the crowns.
_SURELY_BONE_MM = 5.0
#: How far a lesion may reach beyond its outline on a crop.
_COARSE_MM = 1.0


class Part(IntFlag):
    CROWN = 1
    ENAMEL = 2
    #: Whether those two, and the teeth's outlines, are known at a pixel.
    CROWN_KNOWN = 4
    ENAMEL_KNOWN = 8
    TEETH_KNOWN = 16


def bits(*names: str) -> int:
    return sum(1 << BIT_ORDER.index(name) for name in set(names))


ANY_CLASS = bits(*BIT_ORDER)


@dataclass(frozen=True)
class FilmTooth:
    #: One of `teeth.TYPES`, or empty if it is not known.
    type: str
    #: The direction from its crown to its roots, or zero if it is not known.
    rootward: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Film:
    #: 8 bits while it is stored, and from 0 to 1 in a crop.
    pixels: Array
    allowed: Array
    #: The value i + 1 is `teeth[i]`.
    instances: Array
    #: Flags of `Part`.
    parts: Array
    teeth: list[FilmTooth]
    pixels_per_mm: float
    #: The rectangles that a view may be taken around.
    places: Array

    @classmethod
    def of_intraoral(cls, case: Case, covers: Sequence[str]) -> Film:
        """`covers` has the classes that its set labels wherever they occur, or nothing if it labels all."""
        case = _no_finer(case, max(case.pixels.shape) / _FILM_MM)
        silent = [name for name in WITH_CARIES if covers and name not in covers]
        within = [name for name in silent if name in (*IN_TOOTH, CARIES)]
        single = [shape for shape in case.shapes if type_of(shape)]
        allowed = np.full(case.pixels.shape, bits(BACKGROUND, *{*silent} - {*within}), np.int16)
        for name in WITH_CARIES:
            if name == "tooth":
                allowed[_covered(case, DOUBTFUL)] = ANY_CLASS
                allowed[_covered(case, name, ENAMEL, *(shape.label for shape in single))] = bits(name, *within)
            else:
                allowed[_covered(case, name)] = bits(name)
        allowed[_covered(case, DOUBTFUL) & (allowed == bits(CARIES))] = bits(CARIES, "tooth")
        instances = _covered(case, "tooth", ENAMEL, "pulp") * np.uint8(NOT_PARTED)
        for value, shape in enumerate(single[: NOT_PARTED - 1], 1):
            instances[shape.mask.slices][shape.mask.block] = value
        parts = _labelled_parts(case, single)
        parts[(allowed != ANY_CLASS) & ((instances > 0) | ~_covered(case, "crown", "filling"))] |= int(Part.TEETH_KNOWN)
        found = [FilmTooth(type_of(shape), _rootward(shape, parts)) for shape in single]
        scale = max(case.pixels.shape) / _FILM_MM
        return cls(_stored(case.pixels), allowed, instances, parts, found, scale, whole(case.pixels)[None])._with_bone()

    @classmethod
    def of_panoramic(cls, case: Case, covers: Sequence[str]) -> Film | None:
        """None if too few teeth are numbered to tell their size."""
        if (frame := _frame_of(case)) is None:
            return None
        around = rectangle_union(np.array([shape.mask.rectangle for shape in case.shapes if number_of(shape)]))
        area = (around + np.tile(frame.scale, 2) * (-60, -45, 60, 45)).clip(0, np.tile(case.pixels.shape[::-1], 2))
        scale = min(float(frame.scale.mean()) / UNIT_MM, 0.8 * _FINEST)
        case = case.reframed(area, ((area[2:] - area[:2]) / frame.scale * UNIT_MM * scale).astype(int).tolist())
        single = [shape for shape in case.shapes if number_of(shape) or shape.label in (UNNUMBERED, "primary")]
        bite = float(np.median([shape.mask.rectangle[1::2].mean() for shape in single]))
        instances, parts, found = np.zeros(case.pixels.shape, np.uint8), np.zeros(case.pixels.shape, np.uint8), []
        # The roots under a bridge are outlined without their crowns.
        near_bridge = cv2.dilate(_covered(case, "bridge").astype(np.uint8), _disc(scale))
        for value, shape in enumerate(single, 1):
            fdi, mask = number_of(shape), shape.mask
            jaw = teeth.jaw_of(fdi) if fdi else teeth.JAWS[int(mask.rectangle[1::2].mean() > bite)]
            tooth = OutlinedTooth.of(shape, jaw)
            depth_mm = tooth.along(*mask.points.T) * tooth.length / scale
            is_whole = tooth.length > 16 * scale and not near_bridge[mask.slices][mask.block].any()
            is_known = is_whole & (np.abs(depth_mm - _CROWN_MM) > _CROWN_DOUBT_MM)
            instances[mask.slices][mask.block] = value
            parts[mask.slices][mask.block] = (
                is_whole & (depth_mm < _CROWN_MM)
            ) * Part.CROWN + is_known * Part.CROWN_KNOWN
            x, y = unit(tooth.apex - tooth.tip) * is_whole
            found.append(FilmTooth(type_of(shape), (x, y)))
        allowed = _allowed_on_panoramic(case, single, scale, covers)
        is_rim = cv2.morphologyEx(np.minimum(instances, 1), cv2.MORPH_GRADIENT, _disc(0.25 * scale)) > 0
        parts[~is_rim & ~_covered(case, "bridge")] |= int(Part.TEETH_KNOWN)
        middles = rectangle_middles(np.array([s.mask.rectangle for s in case.shapes if s in single or _is_rare(s)]))
        places = np.hstack([middles - 15 * scale, middles + 15 * scale])
        return cls(_stored(case.pixels), allowed, instances, parts, found, scale, places)._with_bone()

    @classmethod
    def of_crop(cls, case: Case, covers: Sequence[str], pixel_mm: float) -> Film:
        """A single tooth that was cut from a panoramic, mirrored into a row. Only the classes in `covers` are known."""
        scale, pixels = 1 / pixel_mm, _stored(case.pixels)
        allowed = np.full(pixels.shape, ANY_CLASS & ~bits(*covers), np.int16)
        allowed[_covered(case, DOUBTFUL)] = ANY_CLASS
        for shape in (shape for shape in case.shapes if shape.label in covers):
            inside = shape.mask.full(pixels.shape)
            allowed[_distance(inside) < _COARSE_MM * scale] = ANY_CLASS
            if shape.label == "apical_periodontitis":  # its outline takes in the root's end, which is brighter
                smooth = blurred(pixels, 0.3 * scale)
                inside &= smooth <= np.quantile(smooth[inside], 0.6)
            allowed[inside] = bits(shape.label)
        beside = ((0, 0), (max(round(_FILM_MM * scale) - pixels.shape[1], 0) // 2,) * 2)
        pixels, allowed = (np.pad(own, beside, "symmetric") for own in (pixels, allowed))
        unknown = np.zeros_like(pixels)
        return cls(pixels, allowed, unknown, unknown, [], scale, whole(pixels)[None])

    def cropped(self, rectangle: Array, pixels_per_mm: float) -> Film:
        """That part of it at that scale, to be changed in place. Beyond its edge there is black background."""
        zoom = pixels_per_mm / self.pixels_per_mm
        matrix = np.column_stack([zoom * np.eye(2), zoom * (0.5 - rectangle[:2]) - 0.5])
        size = tuple(((rectangle[2:] - rectangle[:2]) * zoom).round().astype(int).tolist())
        crop = self.warped(matrix, size)
        places = (self.places - np.tile(rectangle[:2], 2)) * zoom
        return replace(crop, pixels=crop.pixels / np.float32(255), pixels_per_mm=pixels_per_mm, places=places)

    def warped(self, matrix: Array, size: tuple[int, ...]) -> Film:
        """`matrix` takes its pixels' indices to those of the new film."""

        def labels(own: Array, outside: int) -> Array:
            return np.asarray(cv2.warpAffine(own, matrix, size, flags=cv2.INTER_NEAREST, borderValue=outside))

        turned = [matrix[:, :2] @ tooth.rootward for tooth in self.teeth]
        return replace(
            self,
            pixels=cv2.warpAffine(self.pixels, matrix, size, flags=cv2.INTER_CUBIC),
            allowed=labels(self.allowed, bits(BACKGROUND)),
            instances=labels(self.instances, 0),
            parts=labels(self.parts, int(Part.TEETH_KNOWN)),
            teeth=[
                FilmTooth(tooth.type, tuple(own / max(np.hypot(*own), 1e-6)))
                for tooth, own in zip(self.teeth, turned, strict=True)
            ],
        )

    def deformed(self, displacement: Array) -> Film:
        """Each pixel takes the values of the one that lies `displacement` away, in x and y."""
        sources = np.dstack([*np.indices(self.pixels.shape, np.float32)[::-1]]) + displacement

        def moved(own: Array, interpolation: int = cv2.INTER_NEAREST) -> Array:
            return np.asarray(cv2.remap(own, sources, None, interpolation, borderMode=cv2.BORDER_REPLICATE))

        pixels, allowed = moved(self.pixels, cv2.INTER_CUBIC), moved(self.allowed)
        return replace(self, pixels=pixels, allowed=allowed, instances=moved(self.instances), parts=moved(self.parts))

    def _with_bone(self) -> Film:
        """Where bone is not labelled, there is none beside a crown, and there is some beside a root's lower part."""
        is_crown = self.parts & Part.CROWN > 0
        is_root = (self.instances > 0) & ~is_crown
        if is_crown.any():
            to_crown, to_root = (_distance(own) / self.pixels_per_mm for own in (is_crown, is_root))
            is_open = (self.allowed & bits("bone") > 0) & (self.allowed & bits(BACKGROUND) > 0)
            is_exposed = (self.pixels > 12) & (self.pixels < 245)
            self.allowed[is_open & (to_crown < 2) & (to_crown < to_root - 1.5)] &= ~bits("bone")
            self.allowed[is_open & is_exposed & (to_root < 4) & (to_crown > _SURELY_BONE_MM)] &= ~bits(BACKGROUND)
        return self


def type_of(shape: Annotation) -> str:
    """Empty unless it is the outline of a single tooth whose type is known."""
    fdi = number_of(shape)
    return teeth.type_of(fdi) if fdi else shape.label if shape.label in teeth.TYPES else ""


def _is_rare(shape: Annotation) -> bool:
    return shape.label in ("implant", "crown", "root_canal_filling", "apical_periodontitis", CARIES)


def _frame_of(case: Case) -> CanonicalFrame | None:
    return CanonicalFrame.of_teeth({fdi: shape.mask.rectangle for shape in case.shapes if (fdi := number_of(shape))})


def _no_finer(case: Case, pixels_per_mm: float) -> Case:
    if pixels_per_mm <= _FINEST:
        return case
    return case.reframed(whole(case.pixels), [round(n * _FINEST / pixels_per_mm) for n in case.pixels.shape[::-1]])


def _stored(pixels: Array) -> Array:
    return np.asarray((unit_range(np.nan_to_num(pixels)) * 255).round(), np.uint8)


def _covered(case: Case, *labels: str) -> Array:
    inside = np.zeros(case.pixels.shape, bool)
    for shape in (shape for shape in case.shapes if shape.label in labels):
        inside[shape.mask.slices] |= shape.mask.block
    return inside


def _distance(inside: Array) -> Array:
    return np.asarray(cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 3))


def _disc(radius: float) -> Array:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(round(radius), 1) + 1,) * 2))


def _labelled_parts(case: Case, single: Sequence[Annotation]) -> Array:
    """Without a label of its own, a crown is what its enamel encloses. Decay and fillings hide where that ends."""
    crowns, enamel = _covered(case, ANATOMICAL_CROWN), _covered(case, ENAMEL)
    replaced = _covered(case, CARIES, "filling", "crown")
    is_known, covering = np.full(crowns.shape, crowns.any()), enamel | _covered(case, "crown")
    for mask in (shape.mask for shape in single if enamel.any() and not crowns.any()):
        least, most = (own[mask.slices] & mask.block for own in (covering, covering | replaced))
        if least.any():
            least, most = convex_hull_image(least), convex_hull_image(most)
            is_known[mask.slices] |= mask.block & (least == most)
            covering[mask.slices] |= mask.block & least
    crowns = crowns if crowns.any() else covering & enamel.any()
    flags = {Part.CROWN: crowns, Part.CROWN_KNOWN: is_known, Part.ENAMEL: enamel}
    flags[Part.ENAMEL_KNOWN] = ~replaced & enamel.any()
    return np.asarray(sum(own * int(flag) for flag, own in flags.items()), np.uint8)


def _rootward(shape: Annotation, parts: Array) -> tuple[float, float]:
    points, in_crown = shape.mask.points, parts[shape.mask.slices][shape.mask.block] & Part.CROWN > 0
    if not 0.1 < in_crown.mean() < 0.85:
        return 0.0, 0.0
    x, y = unit(points[~in_crown].mean(0) - points[in_crown].mean(0))
    return x, y


def _allowed_on_panoramic(case: Case, single: Sequence[Annotation], scale: float, covers: Sequence[str]) -> Array:
    """Its teeth are outlined whole, so all that is known of the pulp is that it keeps away from a tooth's rim."""
    pixels, lesion = unit_range(np.nan_to_num(case.pixels)), "apical_periodontitis"
    allowed = np.full(pixels.shape, bits(BACKGROUND, "bone"), np.int16)
    allowed[_covered(case, lesion)] = bits(lesion)
    is_bright = pixels > blurred(pixels, 1.1 * scale) + 0.04
    in_tooth = bits("tooth", *([] if CARIES in covers else [CARIES]))
    for mask in (shape.mask for shape in single):
        depth = _distance(np.pad(~mask.block, 1, constant_values=True))[1:-1, 1:-1]
        is_inner = depth > 0.5 * depth.max(1, keepdims=True)
        codes = in_tooth | is_inner * (bits("pulp") | is_bright[mask.slices] * bits("root_canal_filling"))
        allowed[mask.slices][mask.block] = codes[mask.block]
    allowed[_covered(case, DOUBTFUL)] |= bits(lesion, CARIES, "root_canal_filling", "crown", "filling")
    beside_filling = cv2.dilate(_covered(case, "filling").astype(np.uint8), _disc(0.7 * scale)) > 0
    allowed[beside_filling] |= bits("filling")
    for label, meant in (
        (CARIES, [CARIES]),
        ("root_canal_filling", ["root_canal_filling"]),
        ("filling", ["filling"]),
        ("bridge", ["crown"]),
        ("crown", ["crown"]),
        ("implant", ["implant"]),
        ("orthodontic_device", ["orthodontic_device", "tooth", BACKGROUND]),
    ):
        for mask in (shape.mask for shape in case.shapes if shape.label == label):
            may_be_crown = label == "filling" and mask.area > 30 * scale**2
            allowed[mask.slices][mask.block] = bits(*meant, *["crown"] * may_be_crown)
    # These outlines are coarse, so a pixel beside an edge may have the class of either side.
    near = _disc(0.2 * scale)
    return np.asarray(sum(cv2.dilate(allowed & bits(name), near) for name in BIT_ORDER), np.int16)
