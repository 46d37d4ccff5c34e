"""Putting one model through the whole analysis that users get, and scoring the part that it is for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dentalai.cbct import analysis as cbct
from dentalai.datasets.aligned_scans import header_correction
from dentalai.datasets.cases import Case, ScanCase
from dentalai.errors import WrongImageError
from dentalai.evaluation import caries, intraoral, panoramic
from dentalai.evaluation.cbct import against_labels, zone_score
from dentalai.evaluation.matching import CaseScore
from dentalai.evaluation.measurements import measurement_errors
from dentalai.evaluation.structures import structure_score
from dentalai.findings.result import AnyResult, RadiographResult, Result, ScanResult
from dentalai.models.runtime import Models
from dentalai.models.tasks import task_named
from dentalai.radiograph import Radiograph
from dentalai.radiographs import classifier
from dentalai.radiographs.preparation import checked_pixels, new_findings
from dentalai.recognition import analyse_radiograph

# Marks that are fainter than the model's threshold are needed for its curves.
_FAINTEST = 0.02


def upright(case: Case | ScanCase) -> Case | ScanCase:
    """A scan whose header contradicts its labels is turned to fit them."""
    return case.transformed(header_correction(case)) if isinstance(case, ScanCase) else case


class Evaluator:
    def __init__(self, task: str, chosen: Sequence[str], device: str, *, method: str, guises: bool = False) -> None:
        self.task, self.models, self._method, self._perturbs = task, Models(chosen, device), method, guises
        self.card, self.type = self.models[task].card, task_named(task).type
        if self.type == "marks":
            lowest = min(_FAINTEST, self.card.thresholds["score"])
            self.models[task].card = replace(self.card, thresholds={**self.card.thresholds, "score": lowest})

    def analyse(self, case: Case | ScanCase, kind: str) -> AnyResult:
        if isinstance(case, ScanCase):
            return cbct.analyse(case.scan, method=self._method, models=self.models)
        return self._of_radiograph(case, kind)

    def _of_radiograph(self, case: Case, kind: str) -> RadiographResult:
        """An image that the analysis refuses has nothing found in it."""
        radiograph = Radiograph.of(case.pixels, case.pixel_mm or 1, calibrated=bool(case.pixel_mm))
        try:
            return analyse_radiograph(radiograph, kind=kind, models=self.models)
        except WrongImageError as error:
            findings = new_findings(kind, radiograph)
            findings.warnings, findings.frame = [f"Refused: {error}."], [[0, 0], [1, 1]]
            return Result(findings, radiograph, {})

    def score(self, case: Case | ScanCase, kind: str, *, by_tooth: bool = False) -> CaseScore:
        """With `by_tooth`, the labels of caries and impaction are boxes around teeth."""
        if isinstance(case, Case) and self.type == "image_type":
            view = classifier.classify(checked_pixels(Radiograph.of(case.pixels)), self.models).view
            return CaseScore({"recognised": (view == kind, 1)}, "images", Counter([(kind, view)]))
        if isinstance(case, ScanCase):
            return self._scan(cbct.analyse(case.scan, method=self._method, models=self.models), case)
        if self.type == "segmentation":
            return structure_score(self.analyse(case, kind), case, self.card.classes)
        result = self._of_radiograph(case, kind)
        if self.type == "marks":
            return panoramic.mark_score(result, case, self.card, self.card.thresholds["score"])
        if self.type == "lesions":
            return self._caries(result, case, by_tooth)
        if self.type == "conditions":
            return panoramic.condition_score(result, case)
        if self.type == "intraoral_classes":
            return intraoral.class_score(result, case, self.card.classes[1:])
        if self.type == "intraoral_teeth":
            return intraoral.single_tooth_score(result, case)
        return panoramic.impaction_score(result, case) if by_tooth else self._teeth(result, case)

    def _scan(self, result: ScanResult, case: ScanCase) -> CaseScore:
        task = task_named(self.task)
        if task.reads_structures:
            score = structure_score(result, case, task.classes if self.type == "canal" else self.card.classes)
            score.ratios.update(measurement_errors(result, case))
            return score
        score = (zone_score if self.type == "zones" else against_labels)(result, case.numbers)
        labelled = {drawn.name for drawn in case.structures or ()}
        if self._method == "volume" and "pulp" in labelled & {*self.models["cbct-outline"].card.classes}:
            score.ratios["pulp_dice"] = structure_score(result, case, ["pulp"]).ratios["pulp_dice"]
        return score

    def _caries(self, result: RadiographResult, case: Case, by_tooth: bool) -> CaseScore:
        score = (caries.tooth_score if by_tooth else caries.lesion_score)(result, case)
        for name, altered in caries.perturbed(case) if self._perturbs else ():
            other = self._of_radiograph(altered, "panoramic")
            added = caries.marked_teeth(other) - caries.marked_teeth(result)
            score.ratios[f"marked_teeth_added, {name}"] = (len(added), 1)
        return score

    def _teeth(self, result: RadiographResult, case: Case) -> CaseScore:
        score = panoramic.teeth_score(result, case)
        for name, altered in panoramic.perturbed(case) if self._perturbs else ():
            other = self._of_radiograph(altered, "panoramic")
            score.ratios[f"fdi_f1, {name}"] = panoramic.teeth_score(other, altered).ratios["fdi_f1"]
        if not any(shape.boxed for shape in case.shapes):
            score.ratios.update(panoramic.restoration_scores(result, case))
            panoramic.add_canines(score, result, case)
        return score
