"""Gives an intraoral image's sound teeth the decay and the dental work that the labelled images seldom have."""

import numpy as np
from scipy import ndimage

from dentalai.datasets.augmentation import caries, restorations
from dentalai.datasets.augmentation.apical_lesions import add_apical_lesion
from dentalai.datasets.augmentation.retouching import OutlinedTooth
from dentalai.datasets.cases import Annotation
from dentalai.datasets.films import NOT_PARTED, Film, Part, bits
from dentalai.imaging.masks import Mask
from dentalai.periapical.classes import BACKGROUND, CARIES
from dentalai.radiographs.canonical_frame import UNIT_MM

#: How often a tooth gets each.
_TREATMENTS = {
    "root_canal_filling": 0.13,
    "filling": 0.08,
    "crown": 0.03,
    CARIES: 0.09,
    "empty canals": 0.08,
    "apical_periodontitis": 0.04,
}
_RESTORED = bits("filling", "crown", "root_canal_filling", "orthodontic_device")


def treat(rng: np.random.Generator, film: Film, rate: float) -> None:
    """Change a crop and its labels in place. `rate` scales how many of its teeth are treated."""
    film.pixels[:] *= rng.uniform(0.6, 0.95)  # so that metal can be brighter than enamel
    odds = rate * np.array(list(_TREATMENTS.values()))
    for value, region in enumerate(ndimage.find_objects(film.instances, NOT_PARTED - 1), 1):
        if region and rng.random() < odds.sum() and (tooth := _sound_tooth(film, value, region)):
            _treat_tooth(
                rng, film, tooth, film.teeth[value - 1].type, str(rng.choice(list(_TREATMENTS), p=odds / odds.sum()))
            )


def _sound_tooth(film: Film, value: int, region: tuple[slice, slice]) -> OutlinedTooth | None:
    """None if it is restored, lies on its side, or shows too little of its crown."""
    mask = Mask(film.instances[region] == value, region[0].start, region[1].start)
    rootward, allowed = np.array(film.teeth[value - 1].rootward), film.allowed[region][mask.block]
    in_crown = film.parts[region][mask.block] & Part.CROWN > 0
    is_restored = (allowed & bits("tooth") == 0) & (allowed & _RESTORED > 0)
    if abs(rootward[1]) < 0.75 or in_crown.sum() < 22 * film.pixels_per_mm**2 or is_restored.mean() > 0.02:
        return None
    middle = mask.points[in_crown].mean(0)
    along = (mask.points - middle) @ rootward
    return OutlinedTooth(middle + along.min() * rootward, middle + along.max() * rootward, Annotation("tooth", mask))


def _treat_tooth(rng: np.random.Generator, film: Film, tooth: OutlinedTooth, kind: str, treatment: str) -> None:
    scale, mask, is_front = film.pixels_per_mm, tooth.shape.mask, "molar" not in kind
    crown = mask.points[film.parts[mask.slices][mask.block] & Part.CROWN > 0]
    crown_mm = float(np.quantile(tooth.along(*crown.T), 0.97)) * tooth.length / scale
    patch = restorations.ToothPatch.of(film.pixels, tooth, scale, crown_mm)
    has_root = treatment == "root_canal_filling"
    if tooth.length > 17 * scale and (treatment == "apical_periodontitis" or (has_root and rng.random() < 0.35)):
        lesion = add_apical_lesion(rng, film.pixels, tooth, scale)
        allowed = film.allowed[lesion.slices]
        in_bone = (allowed & bits("bone") > 0) & (film.instances[lesion.slices] == 0)
        allowed[lesion.block & in_bone] = bits("apical_periodontitis")
    if has_root:
        allowed = film.allowed[patch.block]
        pulp = patch.inside & (allowed == bits("pulp"))
        if (filling := restorations.add_root_filling(rng, patch, pulp)).area:
            allowed[patch.inside & (allowed & bits("pulp") > 0)] = bits("tooth")
            _label(film, filling, "root_canal_filling")
        if rng.random() < 0.85:
            _label(film, restorations.add_filling(rng, patch, is_front=is_front, opens_pulp=True), "filling")
    if treatment == "empty canals":
        allowed = film.allowed[patch.block]
        if (canals := restorations.add_empty_canals(rng, patch, patch.inside & (allowed == bits("pulp")))).area:
            allowed[patch.inside & (patch.depth > crown_mm) & (allowed & bits("pulp") > 0)] = bits("tooth", "pulp")
            _label(film, canals, "pulp")
    if treatment == "filling":
        _label(film, restorations.add_filling(rng, patch, is_front=is_front), "filling")
    if treatment == "crown" or (has_root and rng.random() < 0.3):
        _label(film, restorations.add_crown(rng, patch), "crown")
    if treatment == CARIES:
        sound = caries.SoundTooth(mask, bool(tooth.apex[1] < tooth.tip[1]), is_front)
        if found := caries.add_lesion(rng, film.pixels, sound, scale * UNIT_MM * rng.uniform(0.7, 1)):
            _label(film, found[1], CARIES)


def _label(film: Film, mask: Mask, name: str) -> None:
    """What lies beyond the image's edge stays background."""
    allowed = film.allowed[mask.slices]
    allowed[mask.block & ((allowed != bits(BACKGROUND)) | (name == "crown"))] = bits(name)
    if name in ("filling", "crown"):
        film.parts[mask.slices][mask.block] &= ~np.uint8(Part.ENAMEL_KNOWN)
