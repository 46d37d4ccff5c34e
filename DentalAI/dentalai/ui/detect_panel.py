"""What the panels that open an image and detect in it have in common."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

import slicer

from dentalai import teeth
from dentalai.errors import DentalAIError, MultipleImagesError
from dentalai.models.cuda import has_driver
from dentalai.scene import installation, workers
from dentalai.system.settings import notation
from dentalai.ui import widgets
from dentalai.ui.export_choices import ExportChoices
from dentalai.ui.pdf import save_pdf
from dentalai.ui.progress import JobProgress
from dentalai.ui.widgets import Widget


class Results(Protocol):
    widget: Widget

    def refresh(self) -> None: ...


class DetectPanel:
    results: Results
    #: Those of `models.tasks.USED_BY` that its Detect button runs by default.
    ANALYSES: ClassVar[tuple[str, ...]]

    def __init__(self, logic: Any, node_types: list[str], detect: Callable[[], None]) -> None:
        self._logic, self._workspace = logic, logic.workspace
        self.volume_choice = slicer.qMRMLNodeComboBox()
        self.volume_choice.nodeTypes = node_types
        self.volume_choice.showChildNodeTypes = False
        self.volume_choice.addEnabled = False
        self.volume_choice.removeEnabled = False
        self.volume_choice.setMRMLScene(slicer.mrmlScene)
        self.detect_button = widgets.button("Detect", detect)
        self.progress = JobProgress(self.refresh)
        self.device = widgets.label()
        self.gpu_button = widgets.button("Install GPU support", self._install_gpu, "For NVIDIA graphics cards.")
        self.notation_choice = widgets.choice(list(teeth.NOTATIONS), self._set_notation)
        self.notation_choice.setToolTip("The notation of the teeth's numbers")
        self.notation_choice.setMaximumWidth(100)
        self.image_choice = widgets.choice()
        self.choose_button = widgets.button("Open this one", self._open_chosen)
        self._several, self._paths = widgets.row(self.image_choice, self.choose_button), tuple[str, ...]()
        self._several.setVisible(False)
        self.exports, self.exported = ExportChoices(("report", "csv")), widgets.label()
        self.export_button = widgets.button("Export...", self._export, "With your corrections.")
        self.pdf_button = widgets.button("Save report as PDF...", self._save_pdf)
        self._export_section, form = widgets.section("Export", collapsed=True)
        for widget in (self.exports.widget, widgets.row(self.export_button, self.pdf_button, even=True), self.exported):
            form.addRow(widget)
        self._inputs = [
            self.volume_choice,
            self.gpu_button,
            self.notation_choice,
            self.choose_button,
            self.export_button,
            self.pdf_button,
        ]

    def _lay_out(
        self, layout: Widget, title: str, open_buttons: Sequence[Widget], choice: tuple[str, Widget], footer: str
    ) -> None:
        section, form = widgets.section(title)
        form.addRow(widgets.row(*open_buttons, even=True))
        form.addRow(self._several)
        form.addRow("Volume:", self.volume_choice)
        form.addRow(choice[0], widgets.row(choice[1], self.notation_choice, even=True))
        form.addRow("Device:", widgets.row(self.device, self.gpu_button))
        form.addRow(self.detect_button)
        form.addRow(self.progress.widget)
        for widget in (section, self.results.widget, self._export_section):
            layout.addWidget(widget)
        layout.addStretch(1)
        layout.addWidget(widgets.label(footer))

        self._inputs += [*open_buttons, choice[1]]
        self.volume_choice.currentNodeIDChanged.connect(widgets.guarded(self.refresh))
        self._workspace.listeners.append(self.refresh)
        self.refresh()

    def enter(self) -> None:
        workers.quick().warm_up(*self.ANALYSES)
        if self._workspace.shown:
            widgets.guarded(self._workspace.shown.remeasure)()

    def close(self) -> None:
        self.progress.cancel()
        self._workspace.listeners.remove(self.refresh)
        self._workspace.worker.stop()

    def refresh(self) -> None:
        idle = not self.progress.is_busy
        for widget in self._inputs:
            widget.setEnabled(idle)
        self.detect_button.setEnabled(idle and self.volume_choice.currentNode() is not None)
        has_gpu = has_driver()
        can_use_gpu = has_gpu and installation.has_gpu_support()
        self.gpu_button.setVisible(has_gpu and not can_use_gpu)
        expected = "GPU, if it works" if can_use_gpu else "CPU"
        self.device.setText(self._workspace.device or expected)
        shown = self._workspace.shown
        self.notation_choice.setCurrentText(shown.findings.notation if shown else notation())
        self._export_section.setVisible(shown is not None)
        self.results.refresh()

    def _open(self, *paths: str, choice: int | None = None) -> None:
        if any(paths):
            self._paths = paths
            self._several.setVisible(False)
            job = self._workspace.start_open(*paths, choice=choice)
            self.progress.follow(job, lambda node: self.volume_choice.setCurrentNodeID(node.GetID()), self._offer)

    def _offer(self, error: DentalAIError) -> bool:
        if isinstance(error, MultipleImagesError):
            widgets.set_choices(self.image_choice, error.choices, 0)
            self._several.setVisible(True)
        return isinstance(error, MultipleImagesError)

    def _open_chosen(self) -> None:
        self._open(*self._paths, choice=self.image_choice.currentIndex + 1)

    def _set_notation(self) -> None:
        self._workspace.set_notation(self.notation_choice.currentText)

    def _export(self) -> None:
        if folder := widgets.ask_for_folder("Choose where to put the export's folder"):
            shown, identify = self._workspace.shown, self.exports.identify.isChecked()
            job = self._workspace.start_export(shown, folder, self.exports.formats, identify=identify)
            self.progress.follow(job, lambda lines: self.exported.setText("Written to " + "\n".join(lines)))

    def _save_pdf(self) -> None:
        if not (path := widgets.ask_where_to_save("Save the report", "report.pdf")):
            return
        # The folder is removed when the job, which alone refers to it, is gone.
        scratch, identify = tempfile.TemporaryDirectory(), self.exports.identify.isChecked()

        def save(lines: list[str]) -> None:
            with scratch:
                save_pdf(Path(lines[0], "report.html"), Path(path))
            self.exported.setText("\n".join([f"Written to {path}", *lines[1:]]))

        job = self._workspace.start_export(self._workspace.shown, scratch.name, ["report"], identify=identify)
        self.progress.follow(job, save)

    def _install_gpu(self) -> None:
        installation.install_gpu_support()
        self._workspace.worker.stop()  # the next one looks for the GPU again
        self._workspace.device = ""
        self.refresh()
