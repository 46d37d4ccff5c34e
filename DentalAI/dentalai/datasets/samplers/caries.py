"""Training samples for the caries model: patches around real lesions, generated ones, look-alikes and sound crowns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import number_of
from dentalai.datasets.augmentation import intensity
from dentalai.datasets.augmentation.caries import SoundTooth, add_lesion
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.cases import Case
from dentalai.datasets.labels import DOUBTFUL, SOUND, UNNUMBERED, UNTYPED
from dentalai.datasets.training_data import DataSet, TrainingData, one_of, required
from dentalai.geometry import Array, rectangle_union
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import resampled, whole
from dentalai.panoramic.caries import owner, reading_area
from dentalai.panoramic.channels import CARIES_TYPES, RESTORATIONS
from dentalai.radiographs.canonical_frame import UNIT_MM, CanonicalFrame
from dentalai.radiographs.surfaces import site_on

# In square units of the frame. No patch is centred on a speck, and a small lesion is one of up to 3 mm².
_SPECK_AREA, _SMALL_AREA = 6.0, 40.0
# In units of the frame. An outline that is shorter is of a stump, or of a root under a bridge.
_WHOLE_TOOTH = 58
#: How often a patch is centred on each thing, if the set has it. The rest are crowns, and a few lie anywhere.
_LESION_SHARE, _LOOK_ALIKE_SHARE, _ANYWHERE_SHARE = 0.45, 0.12, 0.06
# The mean and deviation of the area of the teeth in a usual panoramic, for crops that do not show all of it.
_USUAL_GREY = (0.48, 0.17)


@dataclass(frozen=True, eq=False)
class _View:
    """What the model reads of a case."""

    #: 8 bits.
    pixels: Array
    #: Each lesion's type and outline.
    lesions: list[tuple[str, Mask]]
    #: Where it is not known whether there is caries.
    doubtful: list[Mask]
    #: Points to centre patches on.
    lesion_centers: list[Array]
    look_alikes: list[Array]
    crowns: list[Array]
    sound_teeth: list[SoundTooth]
    is_crop: bool


def caries_samples(
    rng: np.random.Generator,
    training_data: TrainingData,
    *,
    units: Sequence[float],
    size: Sequence[int],
    patch: Sequence[int],
    generated: float = 0,
) -> Iterator[Sample]:
    """`generated` is the share of the patches of whole panoramics that get a generated lesion."""
    groups = required(training_data.prepared("views", partial(_view, units=units, size=size)), "panoramic with teeth")
    lesions, look_alikes = (
        [[(i, point) for i in range(len(views)) for point in getattr(views[i], name)] for views, _ in groups]
        for name in ("lesion_centers", "look_alikes")
    )
    required([place for places in lesions for place in places], "caries label")
    shares, pixels_per_unit = np.array([part.share for _, part in groups]), size[0] / units[0]
    labelled_share = _LESION_SHARE + _LOOK_ALIKE_SHARE
    while True:
        group, choice = rng.choice(len(groups), p=shares / shares.sum()), rng.random()
        views = groups[group][0]
        places = lesions if choice < _LESION_SHARE else look_alikes
        if choice < labelled_share and places[group]:
            index, center = one_of(rng, places[group])
            view = views[index]
        else:
            view = one_of(rng, views)
            center = rng.uniform(0, view.pixels.shape[::-1]) if choice > 1 - _ANYWHERE_SHARE else None
        pixels, own = view.pixels / np.float32(255), list(view.lesions)
        generates = center is None and view.sound_teeth and rng.random() < generated / (1 - labelled_share)
        if generates and (lesion := add_lesion(rng, pixels, one_of(rng, view.sound_teeth), pixels_per_unit)):
            own.append(lesion)
            center = lesion[1].points.mean(0)
        x, y = _patch_points(rng, one_of(rng, view.crowns) if center is None else center, patch, size, view.is_crop)
        yield {"image": _image(rng, pixels, x, y, view.is_crop)[None], **_targets(view, own, x, y, pixels_per_unit)}


def _patch_points(
    rng: np.random.Generator, center: Array, patch: Sequence[int], size: Sequence[int], is_crop: bool
) -> tuple[Array, Array]:
    """The view's x and y at each pixel of a patch."""
    across, down = np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 - side / 2 for side in patch))
    is_whole = np.array_equal(patch, size) and not is_crop
    center = np.array(size) / 2 if is_whole else center + rng.uniform(-0.28, 0.28, 2) * patch
    # Upper and lower teeth decay alike, so a patch may be turned over.
    flips = rng.choice([-1, 1], 2)
    turn = rng.normal(0, 0.03 if is_whole else 0.2)
    zoom = np.exp(rng.normal(0, 0.08 if is_whole else 0.14) + rng.normal(0, 0.08, 2)) * flips
    x = center[0] + zoom[0] * (across * np.cos(turn) - down * np.sin(turn))
    y = center[1] + zoom[1] * (across * np.sin(turn) + down * np.cos(turn))
    x, y = ((axis + rng.uniform(0, 2) * intensity.noise(rng, axis.shape, 32) - 0.5).astype("f4") for axis in (x, y))
    return x, y


def _image(rng: np.random.Generator, pixels: Array, x: Array, y: Array, is_crop: bool) -> Array:
    is_equalised = rng.random() < 0.4
    if is_equalised:
        pixels = intensity.locally_equalised(rng, pixels, (1, 1) if is_crop else (8, 4))
    mean, deviation = float(pixels[::4, ::4].mean()), float(pixels[::4, ::4].std())
    if is_crop and not is_equalised:
        mean, deviation = _USUAL_GREY
    image: Array = cv2.remap(pixels, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.3:  # some devices enhance edges so much that the dentin under enamel turns dark
        image += rng.uniform(0, 1.3) * (image - intensity.blurred(image, rng.uniform(2, 7)))
    image = intensity.random_intensity(rng, image, rng.uniform(0, 0.9))
    if rng.random() < 0.5:
        image = intensity.degraded(rng, image)
    image = (image - mean) / max(deviation, 0.02) * np.exp(rng.normal(0, 0.15)) + rng.normal(0, 0.2)
    return np.asarray(image.clip(-4, 4), np.float32)


def _targets(view: _View, lesions: list[tuple[str, Mask]], x: Array, y: Array, pixels_per_unit: float) -> Sample:
    """At half the patch's size: each type's `masks`, how `small` each lesion is, and where the truth is `known`."""
    types = np.zeros((*view.pixels.shape, len(CARIES_TYPES) + 1), np.uint8)
    known = np.full(view.pixels.shape, 255, np.uint8)
    for mask in view.doubtful:
        known[mask.slices][mask.block] = 0
    for kind, mask in lesions:
        types[mask.slices][mask.block, CARIES_TYPES.index(kind)] = 255
        types[mask.slices][mask.block, -1] = 255 * min(1, np.sqrt(_SMALL_AREA / mask.area) * pixels_per_unit)
        known[mask.slices][mask.block] = 255
    planes = np.dstack(
        [cv2.remap(own, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) for own in (types, known)]
    )
    planes = planes.reshape(len(x) // 2, 2, -1, 2, planes.shape[-1]).mean((1, 3), np.float32).transpose(2, 0, 1) / 255
    return {"masks": planes[:-2], "small": planes[-2:-1], "known": planes[-1:]}


def _view(case: Case, part: DataSet, *, units: Sequence[float], size: Sequence[int]) -> _View | None:
    pixels_per_unit = np.divide(size, units)
    if part.pixel_mm:
        frame, area = CanonicalFrame(np.zeros(2), np.full(2, UNIT_MM / part.pixel_mm)), whole(case.pixels)
        size = np.maximum(area[2:] / frame.scale * pixels_per_unit, 2).round().astype(int).tolist()
        pixels = case.pixels / np.float32(255 if case.pixels.dtype == np.uint8 else case.pixels.max())
    else:
        fitted = CanonicalFrame.of_teeth(
            {fdi: shape.mask.rectangle for shape in case.shapes if (fdi := number_of(shape))}
        )
        if fitted is None:
            return None
        outlines = [shape.mask.rectangle for shape in case.shapes if number_of(shape) or shape.label == UNNUMBERED]
        frame, pixels = fitted, intensity.unit_range(case.pixels)
        area = reading_area(rectangle_union(np.array(outlines)), frame, units)
    pixels = resampled(pixels, area, size)
    case = case.reframed(area, size)
    numbered = {fdi: shape.mask for shape in case.shapes if (fdi := number_of(shape))}
    frame = CanonicalFrame((frame.origin - area[:2]) / frame.scale * pixels_per_unit, pixels_per_unit)
    lesions = [
        (_type_of(piece, numbered, frame) if shape.label == UNTYPED else shape.label, piece)
        for shape in case.shapes
        if shape.label in (UNTYPED, *CARIES_TYPES)
        for piece in shape.mask.pieces()
    ]
    crowns = [_crown_center(fdi, mask) for fdi, mask in numbered.items() for _ in range(_draws(fdi))]
    return _View(
        pixels=(np.nan_to_num(pixels, nan=float(np.nanmean(pixels))).clip(0, 1) * 255).round().astype(np.uint8),
        lesions=lesions,
        doubtful=[shape.mask for shape in case.shapes if shape.label == DOUBTFUL],
        lesion_centers=[mask.points.mean(0) for _, mask in lesions if mask.area > _SPECK_AREA * frame.scale.prod()],
        look_alikes=[shape.mask.points.mean(0) for shape in case.shapes if shape.label == SOUND],
        crowns=crowns or [np.divide(size, 2)],
        sound_teeth=list(_sound_teeth(case, frame)),
        is_crop=bool(part.pixel_mm),
    )


def _draws(fdi: int) -> int:
    """Most decay is in molars and premolars, so they are drawn more often."""
    position = teeth.position(fdi)
    return 4 if position > 5 else 2 if position > 3 else 1


def _crown_center(fdi: int, tooth: Mask) -> Array:
    x0, y0, x1, y1 = tooth.rectangle
    return np.array([(x0 + x1) / 2, y0 + (y1 - y0) * (0.8 if teeth.jaw_of(fdi) == "upper" else 0.2)])


def _sound_teeth(case: Case, frame: CanonicalFrame) -> Iterator[SoundTooth]:
    """Third molars are left out, since labels seldom say whether they have erupted."""
    flaws = [s.mask for s in case.shapes if s.label in (UNTYPED, DOUBTFUL, *CARIES_TYPES, *RESTORATIONS)]
    for shape in case.shapes:
        fdi, is_whole = number_of(shape), len(shape.mask.block) > _WHOLE_TOOTH * frame.scale[1]
        if fdi and teeth.position(fdi) < 8 and is_whole and not (shape.unerupted or any(map(shape.mask.shared, flaws))):
            yield from [SoundTooth(shape.mask, teeth.jaw_of(fdi) == "upper", is_front=teeth.is_anterior(fdi))] * _draws(
                fdi
            )


def _type_of(lesion: Mask, numbered: dict[int, Mask], frame: CanonicalFrame) -> str:
    fdi = owner(lesion, numbered, frame)
    if fdi is None:
        return "proximal"
    tooth, points = (frame.from_image(mask.points) for mask in (numbered[fdi], lesion))
    return site_on(tooth, points, teeth.jaw_of(fdi), left=teeth.is_left(fdi), front=teeth.is_anterior(fdi)).type
