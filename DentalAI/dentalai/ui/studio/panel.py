"""The sections together."""

from dentalai import DISCLAIMER
from dentalai.models.tasks import TASKS
from dentalai.scene import workers
from dentalai.scene.cbct.workspace import scan_workspace
from dentalai.scene.radiograph.workspace import radiograph_workspace
from dentalai.ui import widgets
from dentalai.ui.progress import JobProgress
from dentalai.ui.studio.batch_section import BatchSection
from dentalai.ui.studio.data_section import DataSection
from dentalai.ui.studio.evaluation_section import EvaluationSection
from dentalai.ui.studio.models_section import ModelsSection
from dentalai.ui.studio.training_section import TrainingSection
from dentalai.ui.widgets import Widget


class StudioPanel:
    def __init__(self, layout: Widget) -> None:
        self.progress = JobProgress(self.refresh)
        self.data = DataSection(self.progress, self.refresh)
        self.training = TrainingSection(self.progress, self.data, self._trained)
        self.evaluation = EvaluationSection(self.progress, self.data)
        self.models = ModelsSection(self.data, self.refresh)
        self.batch = BatchSection(self.progress)
        self._sections = (self.data, self.training, self.evaluation, self.models, self.batch)
        layout.addWidget(self.progress.widget)
        for section in self._sections:
            layout.addWidget(section.widget)
        layout.addStretch(1)
        layout.addWidget(widgets.label(DISCLAIMER))
        for workspace in (scan_workspace(), radiograph_workspace()):
            workspace.listeners.append(self.data.list_results)
        self.refresh()
        self.training.restore()

    def refresh(self) -> None:
        for section in self._sections:
            section.refresh()

    def close(self) -> None:
        self.progress.cancel()
        workers.lengthy().worker.stop()
        for workspace in (scan_workspace(), radiograph_workspace()):
            workspace.listeners.remove(self.data.list_results)

    def _trained(self, task: str, name: str) -> None:
        self.data.task_choice.setCurrentIndex(list(TASKS).index(task))
        self.refresh()
        for combo in (self.evaluation.model_choice, self.models.model_choice):
            combo.setCurrentText(name)
