"""A panoramic in, findings out."""

import numpy as np

from dentalai.errors import WrongImageError
from dentalai.findings.result import RadiographResult, Result
from dentalai.imaging.resampling import exposed, whole
from dentalai.models.runtime import Models
from dentalai.models.tasks import tasks_of
from dentalai.panoramic import canine_models, rules
from dentalai.panoramic.caries import find_caries
from dentalai.panoramic.charting import chart
from dentalai.panoramic.numbering import predict_and_refine
from dentalai.radiograph import Radiograph
from dentalai.radiographs import classifier
from dentalai.radiographs.calibration import drop_if_impossible
from dentalai.radiographs.preparation import new_findings
from dentalai.radiographs.structures import add_structures
from dentalai.terminology import PANORAMIC

TASKS = (classifier.TASK, "panoramic-teeth", "panoramic-caries")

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
_SURE, _CLEAR_SCORE, _ENOUGH_TEETH = 0.98, 0.5, 4


def analyse(radiograph: Radiograph, *, models: Models | None = None, anyway: bool = False) -> RadiographResult:
    """Number and outline the teeth, and look for caries and impacted canines.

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
    if first.view != "panoramic" or (first.probability < _SURE and clear < _ENOUGH_TEETH):
        if not anyway:
            raise WrongImageError(_REFUSALS["other"])
        findings.warnings.append("The image was not recognised as a panoramic, so these results may all be wrong.")
    masks, unerupted = chart(findings, prediction, placed, field)
    drop_if_impossible(findings)
    find_caries(findings, pixels, masks, unerupted, prediction.frame, models["panoramic-caries"])

    installed = []
    for task in (task.id for task in tasks_of("marks", PANORAMIC) if task.id in models):
        masks.update(canine_models.add_marks(findings, pixels, prediction.frame, models[task]))
        installed.append(task)
    for task in (task.id for task in tasks_of("segmentation", PANORAMIC) if task.id in models):
        masks.update(add_structures(findings, prepared.pixels, [(prepared.rectangle, findings.negative)], models[task]))
        installed.append(task)
    findings.models, findings.device = models.describe([*TASKS, *installed]), models.device([*TASKS, *installed])
    rules.apply_rules(findings, masks)
    findings.not_assessed.append(
        "Bone, periodontal and apical lesions: no installed model assesses them on a panoramic."
    )
    if "canine-resorption" not in installed:
        findings.not_assessed.append("Root resorption beside an impacted canine: it needs CBCT.")
    return Result(findings, radiograph, masks)
