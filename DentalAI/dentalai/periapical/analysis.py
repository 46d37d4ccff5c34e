"""An intraoral radiograph, or a mounted set of them, in; findings out."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce

import numpy as np

from dentalai.errors import DentalAIError, WrongImageError
from dentalai.findings import Finding, RadiographFindings
from dentalai.findings.result import RadiographResult, Result
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.models.card import Card
from dentalai.models.runtime import Models
from dentalai.models.tasks import USED_BY, tasks_of
from dentalai.periapical import numbering, outlines, rules
from dentalai.periapical.classes import BACKGROUND, CARIES, WITH_CARIES
from dentalai.periapical.films import Film, across
from dentalai.periapical.lesions import find_lesions, relate_lesions
from dentalai.periapical.prediction import ClassMaps, ToothMaps
from dentalai.periapical.restorations import find_restorations
from dentalai.radiograph import Radiograph
from dentalai.radiographs import classifier
from dentalai.radiographs.accuracy import accuracy_statement
from dentalai.radiographs.calibration import drop_if_impossible
from dentalai.radiographs.mounts import MOST_IMAGES, films_in
from dentalai.radiographs.preparation import new_findings
from dentalai.radiographs.rules import bound_teeth
from dentalai.radiographs.structures import add_structures
from dentalai.terminology import APICAL_LESION, CONCEPTS, INTRAORAL

TASK, TEETH_TASK = "intraoral", "intraoral-teeth"
TASKS = USED_BY["periapical"]

_NOT_INTRAORAL = "it does not look like a periapical or bitewing radiograph"
# The model outlines real teeth alike in every turn, and other things differently in each. For each of these
# probabilities that the classifier gives, the turns must agree at least this well.
_LEAST_AGREEMENT = ((0.87, 0.98, 0.99), (0.82, 0.65, 0.0))
#: The class that each kind of lesion lies in, and the score from which one is listed if a card gives none.
_LESIONS, _USUAL_THRESHOLD = {CARIES: "tooth", APICAL_LESION: "bone"}, 0.5


def analyse(
    radiograph: Radiograph, *, models: Models | None = None, anyway: bool = False, region: str | None = None
) -> RadiographResult:
    """Outline the classes and the single teeth, chart restorations, look for lesions, and measure bone levels.

    `anyway` analyses an image that is not recognised as intraoral. Pass the same `models` again to keep them loaded.
    `region`, such as `lower left` or `right bitewing`, numbers the teeth of a single image.
    """
    places = numbering.places_in(region) if region else ()
    return analyse_prepared(classifier.PreparedRadiograph(radiograph, models), anyway=anyway, places=places)


def analyse_prepared(
    prepared: classifier.PreparedRadiograph, *, anyway: bool, places: Collection[int] = ()
) -> RadiographResult:
    """`places` are those of the region that the user has named, if any."""
    radiograph, models, pixels = prepared.radiograph, prepared.models, prepared.pixels
    findings, images = new_findings("intraoral", radiograph), _intraoral_images(prepared)
    if not images and not anyway:
        raise WrongImageError(_NOT_INTRAORAL)
    probability = float(np.mean([one.probability for _, one in images])) if images else 0.0
    films = [(rectangle, one.negative) for rectangle, one in images] or [(prepared.rectangle, False)]
    views = [-pixels[y0:y1, x0:x1] if negative else pixels[y0:y1, x0:x1] for (x0, y0, x1, y1), negative in films]
    classes = [ClassMaps.of(view, models[TASK]) for view in views]
    agreements = [maps.agreement for maps in classes]
    if not images or np.mean(agreements) < np.interp(probability, *_LEAST_AGREEMENT):
        if not anyway:
            raise WrongImageError(_NOT_INTRAORAL)
        findings.warnings.append("The image was not recognised as intraoral, so these results may all be wrong.")
    if places and len(films) > 1:
        raise DentalAIError(f"it is a set of {len(films)} images, and a region can be named for one image only")
    findings.negative = all(negative for _, negative in films)
    if any(negative for _, negative in films):
        findings.warnings.append("The image is a negative, and was inverted for the analysis.")
    findings.images = [rectangle.tolist() for rectangle, _ in films]
    drop_if_impossible(findings)

    card = models[TASK].card
    drawn = card.thresholds.get("drawn", card.classes[1:])
    # Where a card has a threshold for apical lesions, a shadow that does not reach it is left as bone.
    outlined = [name for name in drawn if name != APICAL_LESION or name not in card.thresholds]
    masks = _add_outlines(findings, classes, [ToothMaps.of(view, models[TEETH_TASK]) for view in views], outlined)
    masks = _numbered(findings, masks, radiograph)
    if CARIES in drawn:
        _add_lesions(findings, CARIES, classes, masks, card)
    if APICAL_LESION in drawn:  # its score depends on whether its tooth is restored or decayed
        find_restorations(findings, masks)
        relate_lesions(findings, masks)
        _add_lesions(findings, APICAL_LESION, classes, masks, card)
    if places:
        masks = _renamed(masks, numbering.name_region(Film.all_of(findings)[0], places))
    installed = [task.id for task in tasks_of("segmentation", INTRAORAL) if task.id in models]
    for task in installed:
        masks.update(add_structures(findings, pixels, films, models[task]))
        drawn = [*drawn, *models[task].card.classes]
    findings.models, findings.device = models.describe([*TASKS, *installed]), models.device([*TASKS, *installed])
    rules.apply_rules(findings, masks)
    if others := [CONCEPTS[name].name.lower() for name in WITH_CARIES if name not in drawn]:
        findings.not_assessed.append(f"{', '.join(others).capitalize()}.")
    findings.not_assessed.append("Tooth germs, the apices of primary teeth, and bone levels that are hidden.")
    return Result(findings, radiograph, masks)


def _add_outlines(
    findings: RadiographFindings, classes: Sequence[ClassMaps], singles: Sequence[ToothMaps], drawn: Sequence[str]
) -> dict[str, Mask]:
    """Of the classes and the single teeth. Caries counts as tooth until it has been scored."""
    shape, masks = findings.size[::-1], dict[str, Mask]()
    pieces: dict[str, list[Mask]] = {}
    for rectangle, own, tooth_maps in zip(map(np.array, findings.images), classes, singles, strict=True):
        merged = dict(own.probabilities)
        for lesion in (name for name in _LESIONS if name in merged and (name == CARIES or name not in drawn)):
            around = _LESIONS[lesion] if _LESIONS[lesion] in merged else BACKGROUND
            merged[around] = merged[around] + merged.pop(lesion)
        labels = outlines.tooth_labels(tooth_maps)
        found = outlines.class_outlines(merged, labels, rectangle, shape)
        found = {name: found[name] for name in drawn if name in found}
        for name, mask in {**found, **outlines.tooth_parts(tooth_maps, rectangle, shape)}.items():
            pieces.setdefault(name, []).extend([mask] if mask.area else [])
        single = outlines.single_teeth(tooth_maps, labels, rectangle, shape)
        for tooth, mask in sorted(single, key=lambda pair: _reading_order(pair[0].rootward, pair[1])):
            tooth.id = f"unnumbered_{len(findings.teeth) + 1}"
            findings.teeth.append(tooth)
            masks[tooth.id] = mask
    united = {name: reduce(Mask.union, own) for name, own in pieces.items() if own}
    findings.items = [Finding(id=name, concept=name) for name in united]
    bound_teeth(findings, masks)
    rules.find_contacts(findings, united | masks)
    return united | masks


def _reading_order(rootward: list[float], mask: Mask) -> tuple[bool, float]:
    """The upper row from left to right, and then the lower one."""
    return rootward[1] > 0, float(np.abs(across(np.array(rootward))) @ (mask.rectangle[:2] + mask.rectangle[2:]))


def _numbered(findings: RadiographFindings, masks: dict[str, Mask], radiograph: Radiograph) -> dict[str, Mask]:
    """The masks by their new IDs.

    What the file states of a whole picture says nothing of each image that is mounted in it.
    """
    for film in Film.all_of(findings):
        numbering.orient_by_types(film)
        stated = [one for one in radiograph.regions if film.holds(np.tile(one.middle * np.array(findings.size), 2))]
        if len(stated) == 1 and (len(findings.images) == 1 or stated[0].is_mounted):
            masks = _renamed(masks, numbering.number_as_stated(film, stated[0].places))
    return masks


def _renamed(masks: Mapping[str, Mask], new_ids: Mapping[str, str]) -> dict[str, Mask]:
    return {new_ids.get(old, old): mask for old, mask in masks.items()}


def _add_lesions(
    findings: RadiographFindings, concept: str, classes: Sequence[ClassMaps], masks: dict[str, Mask], card: Card
) -> None:
    """Those that are listed are taken out of the class that they lie in."""
    findings.thresholds[concept] = card.thresholds.get(concept, _USUAL_THRESHOLD)
    findings.accuracy[concept] = accuracy_statement(card, concept)
    films = zip(Film.all_of(findings), classes, strict=True)
    found = [one for film, maps in films for one in find_lesions(film, concept, maps.probabilities[concept], masks)]
    for number, lesion in enumerate(sorted(found, key=lambda lesion: -lesion.score), 1):
        lesion.id = f"{concept}_{number}"
        findings.items.append(lesion)
    if listed := [Mask.decoded(lesion.mask) for lesion in found if findings.is_listed(lesion)]:
        together, around = reduce(Mask.union, listed), _LESIONS[concept]
        if around in masks and (rest := masks[around].without(together)).area:
            masks[around] = rest


def _intraoral_images(prepared: classifier.PreparedRadiograph) -> list[tuple[Array, classifier.Classification]]:
    """The rectangle of each intraoral image in the picture, and its survey; empty if there is none."""
    films = [film for film in films_in(prepared.pixels) if (film[2:] - film[:2]).min() >= 32]
    if 1 < len(films) <= MOST_IMAGES:
        classifications = [
            classifier.classify(prepared.pixels[y0:y1, x0:x1], prepared.models) for x0, y0, x1, y1 in films
        ]
        if np.mean([one.view == "intraoral" for one in classifications]) > 0.5:
            return list(zip(films, classifications, strict=True))
    return [(prepared.rectangle, prepared.classification)] if prepared.classification.view == "intraoral" else []
