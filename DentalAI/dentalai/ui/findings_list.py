"""The list of suspected findings, with the user's verdicts and a sensitivity slider for each concept."""

from functools import partial

import qt

from dentalai.findings import Finding, Findings, Verdict
from dentalai.panoramic.caries import LEAST_THRESHOLD
from dentalai.scene.radiograph.workspace import RadiographWorkspace
from dentalai.terminology import concept_of
from dentalai.ui import widgets


class FindingsList:
    def __init__(self, workspace: RadiographWorkspace) -> None:
        self._workspace = workspace
        self._rows: list[Finding] = []
        self.heading, self.sensitivity = widgets.label(), widgets.label()
        self.concept_choice = widgets.choice(on_choose=self.refresh)
        self.slider = qt.QSlider(qt.Qt.Horizontal)
        self.slider.setRange(5, round(100 * (1 - LEAST_THRESHOLD)))
        self.slider.setToolTip("Move it to the right to list fainter lesions. More of them will be false.")
        self.slider.valueChanged.connect(widgets.guarded(self._slide))
        self.list = qt.QListWidget()
        self.list.setMaximumHeight(120)
        self.list.currentRowChanged.connect(widgets.guarded(self._choose))
        self.accept_button = widgets.button("Accept", partial(self._judge, "accepted"))
        self.reject_button = widgets.button("Reject", partial(self._judge, "rejected"))
        self.undo_button = widgets.button("Undecided", partial(self._judge, "suspected"))
        self._verdicts = widgets.row(self.accept_button, self.reject_button, self.undo_button, even=True)
        self.widget = widgets.column(
            self.list,
            self._verdicts,
            self.concept_choice,
            self.heading,
            widgets.row(self.slider, qt.QLabel("Sensitivity")),
            self.sensitivity,
        )

    def refresh(self) -> None:
        if not (result := self._workspace.shown) or not result.findings.thresholds:
            return
        findings, chosen = result.findings, self._chosen()
        names = [concept_of(concept).name for concept in findings.thresholds]
        widgets.set_choices(self.concept_choice, names, min(max(self.concept_choice.currentIndex, 0), len(names) - 1))
        self.concept_choice.setVisible(len(names) > 1)
        concept = self._concept(findings)
        suspected = sorted((one for one in findings.items if one.verdict), key=lambda one: -one.score)
        own = [one for one in suspected if one.concept == concept]
        self._rows = [one for one in suspected if findings.is_listed(one) or one.verdict == "rejected"]
        with widgets.silent(self.slider), widgets.silent(self.list):
            self.slider.setValue(round(100 * (1 - findings.thresholds[concept])))
            self.list.clear()
            for one in self._rows:
                self.list.addItem(f"{findings.name(one.id)}; {one.figures()}; score {one.score:.2f}; {one.verdict}")
            self.list.setCurrentRow(self._rows.index(chosen) if chosen in self._rows else -1)
        count = sum(map(findings.is_listed, own)) or "none marked, but it may still be present"
        name, threshold = concept_of(concept).name.lower(), findings.thresholds[concept]
        self.heading.setText(f"Suspected {name}, with a score of {threshold:.2f} or more: {count}.")
        self.sensitivity.setText(f"{findings.accuracy[concept]} {concept_of(concept).caution}".strip())
        self._verdicts.setEnabled(self._chosen() is not None)

    def _concept(self, findings: Findings) -> str:
        return list(findings.thresholds)[int(self.concept_choice.currentIndex)]

    def _chosen(self) -> Finding | None:
        row = self.list.currentRow
        return self._rows[row] if 0 <= row < len(self._rows) else None

    def _slide(self) -> None:
        if result := self._workspace.shown:
            result.set_threshold(self._concept(result.findings), (100 - self.slider.value) / 100)

    def _choose(self) -> None:
        self._verdicts.setEnabled(self._chosen() is not None)
        if (result := self._workspace.shown) and (lesion := self._chosen()):
            result.highlight(lesion.id)

    def _judge(self, verdict: Verdict) -> None:
        if (result := self._workspace.shown) and (lesion := self._chosen()):
            result.judge(lesion.id, verdict)
