"""Analysing a whole folder."""

from pathlib import Path

import qt

from dentalai.batch import Batch, BatchSummary
from dentalai.scene import training_jobs
from dentalai.system.settings import notation
from dentalai.ui import widgets
from dentalai.ui.export_choices import ExportChoices
from dentalai.ui.progress import JobProgress


class BatchSection:
    def __init__(self, progress: JobProgress) -> None:
        self._progress = progress
        self.widget, form = widgets.section("Batch", collapsed=True)
        self.folder, self.out = (
            widgets.FolderField("the folder of images"),
            widgets.FolderField("a folder for the results"),
        )
        self.exports = ExportChoices(())
        self.run_button = widgets.button("Analyse all", self._run, "What an earlier run has finished is skipped.")
        self.status, self.failures = widgets.label(), qt.QListWidget()
        self.failures.setFixedHeight(80)
        form.addRow("Images:", self.folder.widget)
        form.addRow("Results:", self.out.widget)
        for widget in (self.exports.widget, self.run_button, self.status, self.failures):
            form.addRow(widget)

    def refresh(self) -> None:
        self.run_button.setEnabled(not self._progress.is_busy)
        self.failures.setVisible(self.failures.count > 0)

    def _run(self) -> None:
        formats, identify = self.exports.formats, self.exports.identify.isChecked()
        batch = Batch(
            folder=self.folder.path, out=self.out.path, notation=notation(), formats=formats, identify=identify
        )
        self._progress.follow(training_jobs.start_batch(batch), self._show)

    def _show(self, summary: BatchSummary) -> None:
        where = f"The summary is a table in the scene, and {Path(summary.summary).name} among the results."
        self.status.setText("\n".join([f"{summary} {where}", *summary.notes]))
        self.failures.clear()
        self.failures.addItems([f"{name}: {cause}" for name, cause in summary.failures])
