"""Measuring a model, and opening the cases that it did worst on."""

from typing import Any

import qt

from dentalai.errors import DentalAIError
from dentalai.evaluation.trial import Trial
from dentalai.models import store
from dentalai.scene import training_jobs
from dentalai.scene.training_jobs import Evaluation
from dentalai.ui import widgets
from dentalai.ui.progress import JobProgress
from dentalai.ui.studio.data_section import DataSection

_NO_OTHER = "No other"


class EvaluationSection:
    def __init__(self, progress: JobProgress, data: DataSection) -> None:
        self._progress, self._data = progress, data
        self.latest: Evaluation | None = None
        self._cases: list[dict[str, Any]] = []
        self.widget, form = widgets.section("Evaluate")
        self.model_choice, self.baseline_choice = widgets.choice(), widgets.choice()
        self.unseen = qt.QCheckBox("Only patients that neither model learned from")
        self.unseen.setChecked(True)
        self.evaluate_button = widgets.button("Evaluate", self._evaluate)
        self.page_button = widgets.button("Open the report", self._open_page)
        self.verdict, self.cases = widgets.label(), qt.QListWidget()
        self.cases.setFixedHeight(80)
        self.cases.setToolTip(
            "The worst first. A click loads the case: its labels are filled, and the result is outlined."
        )
        self.cases.itemClicked.connect(widgets.guarded(self._open_case))
        form.addRow("Model:", self.model_choice)
        form.addRow("Against:", self.baseline_choice)
        for widget in (
            self.unseen,
            widgets.row(self.evaluate_button, self.page_button, even=True),
            self.verdict,
            self.cases,
        ):
            form.addRow(widget)

    def refresh(self) -> None:
        models, idle = self._data.models, not self._progress.is_busy
        widgets.set_choices(self.model_choice, models)
        widgets.set_choices(self.baseline_choice, [*models, _NO_OTHER])
        self.evaluate_button.setEnabled(idle and bool(models))
        self.page_button.setEnabled(self.latest is not None)
        self.cases.setEnabled(idle)
        for widget in (self.verdict, self.cases):
            widget.setVisible(bool(self.verdict.text))

    def _evaluate(self) -> None:
        name, baseline = self.model_choice.currentText, self.baseline_choice.currentText
        folders = store.installed()
        trial = Trial(
            task=self._data.task,
            models=[str(folders[name])],
            against=None if baseline in (name, _NO_OTHER) else str(folders[baseline]),
            data=self._data.folder.path,
            labels=self._data.labels,
            unseen=self.unseen.isChecked(),
            skip_faulty=self._data.skip_faulty.isChecked(),
            record=folders[name].parent != store.BUNDLED,
        )
        self._progress.follow(training_jobs.start_evaluation(trial), self._show, self._failed)

    def _show(self, evaluation: Evaluation) -> None:
        self.latest, content = evaluation, evaluation.content
        self.verdict.setText(f"{content['verdict']} {content['note']}")
        self._cases = sorted(content["cases"], key=lambda case: case["scores"][0])
        self.cases.clear()
        self.cases.addItems([f"{c['scores'][0]:.3f}  {c['name']}  {'; '.join(c['mistakes'])}" for c in self._cases])

    def _failed(self, error: DentalAIError) -> bool:
        heading, *problems = str(error).splitlines()
        if problems:
            self.latest, self._cases = None, []
            self.verdict.setText(heading)
            self.cases.clear()
            self.cases.addItems(problems)
        return bool(problems)

    def _open_page(self) -> None:
        if self.latest:
            widgets.open_outside(self.latest.page)

    def _open_case(self) -> None:
        if self.latest:
            job = training_jobs.start_opening_case(self.latest, self._cases[self.cases.currentRow]["name"])
            self._progress.follow(job, lambda _: None)
