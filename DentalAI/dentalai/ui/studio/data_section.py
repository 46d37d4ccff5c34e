"""The task, the data set, and adding corrected results to it."""

from collections.abc import Callable
from pathlib import Path

import qt

from dentalai.datasets.added import added_cases
from dentalai.errors import DentalAIError
from dentalai.models import store
from dentalai.models.card import Card
from dentalai.models.tasks import TASKS
from dentalai.scene import training_jobs
from dentalai.system.settings import change_settings, settings
from dentalai.ui import widgets
from dentalai.ui.progress import JobProgress


class DataSection:
    def __init__(self, progress: JobProgress, on_task: Callable[[], None]) -> None:
        self._progress = progress
        self.widget, form = widgets.section("Data")
        self.task_choice = widgets.choice([task.title for task in TASKS.values()], on_task)
        self.result_choice, self.patient_choice, self.status = widgets.choice(), widgets.choice(), widgets.label()
        self.folder = widgets.FolderField("the data set's folder", self._list_cases)
        self.folder.line.setText(str(settings().get("data_set") or ""))
        self.add_button = widgets.button("Add to data set", self._add, "All that the result shows becomes a label.")
        self.renames = qt.QLineEdit()
        self.renames.setPlaceholderText("if any, as in: 1=caries, enamel=tooth")
        self.skip_faulty = qt.QCheckBox("Leave out the cases that have a problem")
        form.addRow("Task:", self.task_choice)
        form.addRow("Data set:", self.folder.widget)
        form.addRow("Rename labels:", self.renames)
        form.addRow(self.skip_faulty)
        form.addRow("Result:", self.result_choice)
        form.addRow("Patient:", widgets.row(self.patient_choice, self.add_button))
        form.addRow(self.status)

    @property
    def task(self) -> str:
        return list(TASKS)[int(self.task_choice.currentIndex)]

    @property
    def models(self) -> list[str]:
        """The names of the task's."""
        return [name for name, folder in store.installed().items() if Card.read(folder).task == self.task]

    @property
    def labels(self) -> dict[str, str]:
        pairs = [[part.strip() for part in pair.split("=")] for pair in self.renames.text.split(",") if pair.strip()]
        if not all(len(pair) == 2 and all(pair) for pair in pairs):
            raise DentalAIError("write the labels to rename as OLD=NEW, with commas between them")
        return {old: new for old, new in pairs}  # noqa: C416

    def refresh(self) -> None:
        self.list_results()
        self._list_cases()

    def list_results(self) -> None:
        results = training_jobs.results()
        shown = [index for index, result in enumerate(results) if result.is_visible]
        widgets.set_choices(
            self.result_choice, [result.name for result in results], max(shown, default=len(results) - 1)
        )
        self.add_button.setEnabled(bool(results) and not self._progress.is_busy)

    def _list_cases(self) -> None:
        cases = added_cases(Path(self.folder.path)) if self.folder.line.text.strip() else []
        widgets.set_choices(
            self.patient_choice, ["A new patient", *(f"The same as {name}" for name in reversed(cases))]
        )

    def _add(self) -> None:
        result, folder = training_jobs.results()[self.result_choice.currentIndex], self.folder.path
        relative = self.patient_choice.currentText.split()[-1] if self.patient_choice.currentIndex else None
        change_settings(data_set=folder)
        self._progress.follow(training_jobs.start_adding(result, folder, relative), self._added)

    def _added(self, name: str) -> None:
        self.patient_choice.setCurrentIndex(0)
        self.status.setText(f"Saved as {name}. Added cases: {len(added_cases(Path(self.folder.path)))}.")
