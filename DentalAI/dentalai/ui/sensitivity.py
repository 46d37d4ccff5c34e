"""The slider that sets from which score each kind of suspected lesion is listed."""

import qt

from dentalai.radiographs.lesions import LEAST_THRESHOLD
from dentalai.scene.radiograph.workspace import RadiographWorkspace
from dentalai.terminology import concept_of
from dentalai.ui import widgets


class Sensitivity:
    def __init__(self, workspace: RadiographWorkspace) -> None:
        self._workspace = workspace
        self.concept_choice = widgets.choice(on_choose=self.refresh)
        self.slider = qt.QSlider(qt.Qt.Horizontal)
        self.slider.setRange(5, round(100 * (1 - LEAST_THRESHOLD)))
        self.slider.setToolTip("Move it to the right to list fainter lesions. More of them will be false.")
        self.slider.valueChanged.connect(widgets.guarded(self._slide))
        self.accuracy = widgets.label()
        self.widget = widgets.column(widgets.row(self.concept_choice, self.slider, even=True), self.accuracy)

    def refresh(self) -> None:
        result = self._workspace.shown
        self.widget.setVisible(bool(result and result.findings.thresholds))
        if not result or not (findings := result.findings).thresholds:
            return
        names = [f"Sensitivity for {concept_of(concept).name.lower()}" for concept in findings.thresholds]
        widgets.set_choices(self.concept_choice, names)
        concept = list(findings.thresholds)[int(self.concept_choice.currentIndex)]
        with widgets.silent(self.slider):
            self.slider.setValue(round(100 * (1 - findings.thresholds[concept])))
        count = sum(one.concept == concept for one in findings.listed) or "none, but it may still be present"
        marked = f"Marked with a score of {findings.thresholds[concept]:.2f} or more: {count}."
        self.accuracy.setText(f"{marked} {findings.accuracy[concept]} {concept_of(concept).caution}".strip())

    def _slide(self) -> None:
        if result := self._workspace.shown:
            concept = list(result.findings.thresholds)[int(self.concept_choice.currentIndex)]
            result.set_threshold(concept, (100 - self.slider.value) / 100)
