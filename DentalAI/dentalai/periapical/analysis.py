"""An intraoral radiograph, or a mounted set of them, in; findings out."""

import numpy as np
from scipy import special

from dentalai.errors import WrongImageError
from dentalai.findings import Finding
from dentalai.findings.result import RadiographResult, Result
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import resampled, standardised, whole
from dentalai.models.runtime import Model, Models
from dentalai.models.tasks import tasks_of
from dentalai.periapical.classes import CLASSES
from dentalai.periapical.rules import apply_rules
from dentalai.radiograph import Radiograph
from dentalai.radiographs import classifier
from dentalai.radiographs.calibration import drop_if_impossible
from dentalai.radiographs.mounts import MOST_IMAGES, films_in
from dentalai.radiographs.preparation import new_findings
from dentalai.radiographs.structures import add_structures
from dentalai.terminology import CONCEPTS, INTRAORAL

TASK = "intraoral"
TASKS = (classifier.TASK, TASK)

_NOT_INTRAORAL = "it does not look like a periapical or bitewing radiograph"
# The model outlines real teeth alike in every turn, and other things differently in each. For each of these
# probabilities that the classifier gives, the turns must agree at least this well.
_LEAST_AGREEMENT = ((0.8, 0.98, 0.99), (0.75, 0.55, 0.0))
# Labels are decided on a grid no finer than this, which is far finer than the model's.
_FINEST = 1100


def analyse(radiograph: Radiograph, *, models: Models | None = None, anyway: bool = False) -> RadiographResult:
    """Outline each class that the model has.

    `anyway` analyses an image that is not recognised as intraoral. Pass the same `models` again to keep them loaded.
    """
    return analyse_prepared(classifier.PreparedRadiograph(radiograph, models), anyway=anyway)


def analyse_prepared(prepared: classifier.PreparedRadiograph, *, anyway: bool) -> RadiographResult:
    radiograph, models, pixels = prepared.radiograph, prepared.models, prepared.pixels
    findings, images = new_findings("intraoral", radiograph), _intraoral_images(prepared)
    if not images and not anyway:
        raise WrongImageError(_NOT_INTRAORAL)
    probability = float(np.mean([one.probability for _, one in images])) if images else 0.0
    films = [(rectangle, one.negative) for rectangle, one in images] or [(prepared.rectangle, False)]
    model, labels, agreements = models[TASK], np.zeros(pixels.shape, np.uint8), []
    for (x0, y0, x1, y1), negative in films:
        turns = _quarter_turns(-pixels[y0:y1, x0:x1] if negative else pixels[y0:y1, x0:x1], model)
        labels[y0:y1, x0:x1] = _labels(turns.mean(0), (y1 - y0, x1 - x0))
        agreements.append(_agreement(turns))
    if not images or np.mean(agreements) < np.interp(probability, *_LEAST_AGREEMENT):
        if not anyway:
            raise WrongImageError(_NOT_INTRAORAL)
        findings.warnings.append("The image was not recognised as intraoral, so these results may all be wrong.")
    findings.negative = all(negative for _, negative in films)
    if any(negative for _, negative in films):
        findings.warnings.append("The image is a negative, and was inverted for the analysis.")
    findings.images = [rectangle.tolist() for rectangle, _ in films]
    drop_if_impossible(findings)

    drawn = model.card.thresholds.get("drawn", model.card.classes[1:])
    masks = {name: mask for name in drawn if (mask := Mask.of(labels == model.card.classes.index(name))).area}
    findings.items = [Finding(id=name, concept=name) for name in masks]
    installed = [task.id for task in tasks_of("segmentation", INTRAORAL) if task.id in models]
    for task in installed:
        masks.update(add_structures(findings, pixels, films, models[task]))
        drawn = [*drawn, *models[task].card.classes]
    apply_rules(findings, masks)
    if others := [CONCEPTS[name].name.lower() for name in CLASSES if name not in drawn]:
        findings.not_assessed.append(f"{', '.join(others).capitalize()}.")
    findings.not_assessed.append("Tooth numbers and caries.")
    findings.models, findings.device = models.describe([*TASKS, *installed]), models.device([*TASKS, *installed])
    return Result(findings, radiograph, masks)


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


def _quarter_turns(pixels: Array, model: Model) -> Array:
    """Each class's probability in each of four quarter turns, so that the way that the sensor lay does not matter."""
    view = standardised(resampled(pixels, whole(pixels), model.card.preprocessing["size"]))
    logits = model(np.stack([np.rot90(view, turn) for turn in range(4)])[:, None])
    return np.array([np.rot90(special.softmax(one, 0), -turn, (1, 2)) for turn, one in enumerate(logits)])


def _agreement(turns: Array) -> float:
    """The share of what any turn outlines that all of them outline."""
    foreground = 1 - turns[:, 0]
    return float(foreground.min(0).sum() / max(foreground.max(0).sum(), 1e-6))


def _labels(probabilities: Array, shape: tuple[int, int]) -> Array:
    size = np.minimum(shape[::-1], _FINEST).tolist()
    best, labels = np.zeros(size[::-1], np.float32), np.zeros(size[::-1], np.uint8)
    for index in np.unique(probabilities.argmax(0)):
        probability = resampled(probabilities[index], whole(probabilities[index]), size)
        labels[probability > best] = index
        np.maximum(best, probability, out=best)
    rows, columns = (((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(shape, labels.shape, strict=True))
    return np.asarray(labels.take(rows, 0).take(columns, 1))
