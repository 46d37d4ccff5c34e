"""A panoramic in, findings out."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dentalai import teeth
from dentalai.errors import WrongImageError
from dentalai.findings.result import RadiographResult, Result
from dentalai.geometry import Array, rectangle_union
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import exposed, whole
from dentalai.models.runtime import Model, Models
from dentalai.models.tasks import USED_BY, tasks_of
from dentalai.panoramic import canine_models, charting, rules
from dentalai.panoramic.caries import caries_maps, find_caries
from dentalai.panoramic.conditions import Conditions, find_apical_lesions
from dentalai.panoramic.numbering import predict_and_refine
from dentalai.panoramic.restorations import add_restorations
from dentalai.radiograph import Radiograph
from dentalai.radiographs import classifier
from dentalai.radiographs.calibration import drop_if_impossible
from dentalai.radiographs.canonical_frame import CanonicalFrame, reading_area
from dentalai.radiographs.preparation import new_findings
from dentalai.radiographs.structures import add_structures
from dentalai.terminology import PANORAMIC

TASKS = USED_BY["panoramic"]

_NOT_RECOGNISED = "The image was not recognised as a panoramic, so these results may all be wrong."
_AMBIGUOUS = (
    "and turning or flipping it would give opposite sides; save it upright, with the patient's right on the left"
)
_REFUSALS = {
    "panoramic upside down": f"it is upside down, {_AMBIGUOUS}",
    "panoramic on its side": f"it lies on its side, {_AMBIGUOUS}",
    "intraoral": "it looks like an intraoral radiograph, not a panoramic",
    "other": "it does not look like a panoramic radiograph",
}
# With few clear teeth to bear it out, the survey must be sure.
_SURE, _CLEAR_SCORE, _ENOUGH_TEETH = 0.95, 0.5, 4


def analyse(radiograph: Radiograph, *, models: Models | None = None, anyway: bool = False) -> RadiographResult:
    """Number and outline the teeth, chart their restorations, and look for caries, apical lesions and impactions.

    `anyway` analyses an image that is not recognised as a panoramic. Pass the same `models` again to keep them loaded.
    """
    return analyse_prepared(classifier.PreparedRadiograph(radiograph, models), anyway=anyway)


def analyse_prepared(prepared: classifier.PreparedRadiograph, *, anyway: bool) -> RadiographResult:
    radiograph, models, pixels, first = prepared.radiograph, prepared.models, prepared.pixels, prepared.classification
    findings = new_findings("panoramic", radiograph)
    if first.view != "panoramic" and (not anyway or first.view.startswith("panoramic")):
        raise WrongImageError(_REFUSALS[first.view])
    if first.negative:
        pixels, findings.negative = -pixels, True
        findings.warnings.append("The image is a negative, and was inverted for the analysis.")

    x0, y0, x1, y1 = prepared.rectangle
    field = exposed(pixels[y0:y1, x0:x1]) + np.array([x0, y0, x0, y0])
    if not np.array_equal(field, whole(pixels)):
        inside, (x0, y0, x1, y1) = pixels, field
        pixels = np.full(pixels.shape, np.nan, np.float32)
        pixels[y0:y1, x0:x1] = inside[y0:y1, x0:x1]

    model = models["panoramic-teeth"]
    prediction, placed = predict_and_refine(model.outputs, model.card.preprocessing, pixels, first.frame)
    clear = sum(tooth.instance.score > _CLEAR_SCORE for tooth in placed)
    is_panoramic = first.view == "panoramic" and (first.probability >= _SURE or clear >= _ENOUGH_TEETH)
    if not is_panoramic:
        if not anyway:
            raise WrongImageError(_REFUSALS["other"])
        findings.warnings.append(_NOT_RECOGNISED)
    masks, possible = charting.add_teeth(findings, prediction, placed, field)
    of_conditions, of_caries = models["panoramic-conditions"], models["panoramic-caries"]
    conditions_area, caries_area = (_reading_area(masks, prediction.frame, one) for one in (of_conditions, of_caries))
    with ThreadPoolExecutor(2) as pool:  # the other networks run while the restorations are charted
        conditions = pool.submit(Conditions.of, pixels, conditions_area, of_conditions)
        caries = pool.submit(caries_maps, pixels, caries_area, of_caries)
        restored = conditions.result().restored_logits(prediction.rectangle, prediction.areas.shape[:0:-1])
        found = prediction.restorations(pixels.shape, restored) | conditions.result().outlines(pixels.shape)
        add_restorations(findings, masks, found)
        charting.conclude(findings, masks, field, possible, is_panoramic=is_panoramic)
    drop_if_impossible(findings)
    # An impacted third molar may reach the mouth and decay.
    unerupted = {tooth.id for tooth in findings.teeth if not tooth.erupted and tooth.fdi not in teeth.THIRD_MOLARS}
    find_caries(findings, caries.result(), caries_area, masks, unerupted, prediction.frame, of_caries)
    find_apical_lesions(findings, conditions.result(), masks, prediction.frame, of_conditions)
    rules.relate_impactions(findings, masks, pixels)

    installed = []
    for task in (task.id for task in tasks_of("marks", PANORAMIC) if task.id in models):
        masks.update(canine_models.add_marks(findings, pixels, prediction.frame, models[task]))
        installed.append(task)
    for task in (task.id for task in tasks_of("segmentation", PANORAMIC) if task.id in models):
        masks.update(add_structures(findings, prepared.pixels, [(prepared.rectangle, findings.negative)], models[task]))
        installed.append(task)
    findings.models, findings.device = models.describe([*TASKS, *installed]), models.device([*TASKS, *installed])
    rules.apply_rules(findings, masks)
    findings.not_assessed.append("Bone levels, and lesions of the jaws away from the roots' ends.")
    if "canine-resorption" not in installed:
        findings.not_assessed.append("Root resorption beside an impacted canine: it needs CBCT.")
    return Result(findings, radiograph, masks)


def _reading_area(masks: dict[str, Mask], frame: CanonicalFrame, model: Model) -> Array:
    around = rectangle_union(np.array([mask.rectangle for mask in masks.values()] or [np.tile(frame.origin, 2)]))
    return reading_area(around, frame, model.card.preprocessing["units"])
