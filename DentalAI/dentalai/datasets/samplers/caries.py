"""Training samples for the caries model: patches around real lesions, generated ones, look-alikes and sound crowns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from dentalai import teeth
from dentalai.datasets.aligned_panoramics import number_of
from dentalai.datasets.augmentation.caries import SoundTooth, add_lesion
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.cases import Case
from dentalai.datasets.labels import DOUBTFUL, SOUND, UNTYPED
from dentalai.datasets.samplers.patches import in_reading_area, patch_image, patch_points
from dentalai.datasets.training_data import DataSet, TrainingData, one_of, required
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.panoramic.caries import owner
from dentalai.panoramic.channels import CARIES_TYPES, RESTORATIONS
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.surfaces import site_on

# In square units of the frame. No patch is centred on a speck, and a small lesion is one of up to 3 mm².
_SPECK_AREA, _SMALL_AREA = 6.0, 40.0
# In units of the frame. An outline that is shorter is of a stump, or of a root under a bridge.
_WHOLE_TOOTH = 58
#: How often a patch is centred on each thing, if the set has it. The rest are crowns, and a few lie anywhere.
_LESION_SHARE, _LOOK_ALIKE_SHARE, _ANYWHERE_SHARE = 0.45, 0.12, 0.06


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
        center = one_of(rng, view.crowns) if center is None else center
        x, y = patch_points(rng, center, patch, size, is_crop=view.is_crop)
        image = patch_image(rng, pixels, x, y, is_crop=view.is_crop)
        yield {"image": image[None], **_targets(view, own, x, y, pixels_per_unit)}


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
    if (found := in_reading_area(case, part, units, size)) is None:
        return None
    case, frame = found
    numbered = {fdi: shape.mask for shape in case.shapes if (fdi := number_of(shape))}
    lesions = [
        (_type_of(piece, numbered, frame) if shape.label == UNTYPED else shape.label, piece)
        for shape in case.shapes
        if shape.label in (UNTYPED, *CARIES_TYPES)
        for piece in shape.mask.pieces()
    ]
    crowns = [_crown_center(fdi, mask) for fdi, mask in numbered.items() for _ in range(_draws(fdi))]
    return _View(
        pixels=case.pixels,
        lesions=lesions,
        doubtful=[shape.mask for shape in case.shapes if shape.label == DOUBTFUL],
        lesion_centers=[mask.points.mean(0) for _, mask in lesions if mask.area > _SPECK_AREA * frame.scale.prod()],
        look_alikes=[shape.mask.points.mean(0) for shape in case.shapes if shape.label == SOUND],
        crowns=crowns or [np.divide(case.pixels.shape[::-1], 2)],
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
