"""The list of suspected lesions, with the sensitivity slider and the user's verdicts."""

from functools import partial

import qt

from dentalai.panoramic.caries import LEAST_THRESHOLD
from dentalai.radiograph_findings import Lesion, Verdict
from dentalai.scene.radiograph.workspace import RadiographWorkspace
from dentalai.ui import widgets


class FindingsList:
    def __init__(self, workspace: RadiographWorkspace) -> None:
        self._workspace = workspace
        self._rows: list[Lesion] = []
        self.heading, self.sensitivity = widgets.label(), widgets.label()
        self.slider = qt.QSlider(qt.Qt.Horizontal)
        self.slider.setRange(5, round(100 * (1 - LEAST_THRESHOLD)))
        self.slider.setToolTip("Further right lists fainter lesions, and more false ones.")
        self.slider.valueChanged.connect(widgets.guarded(self._slide))
        self.list = qt.QListWidget()
        self.list.setMaximumHeight(120)
        self.list.currentRowChanged.connect(widgets.guarded(self._choose))
        self.accept_button = widgets.button("Accept", partial(self._judge, "accepted"))
        self.reject_button = widgets.button("Reject", partial(self._judge, "rejected"))
        self.undo_button = widgets.button("Undecided", partial(self._judge, "suspected"))
        self._verdicts = widgets.row(self.accept_button, self.reject_button, self.undo_button, even=True)
        self.widget = widgets.column(
            self.heading,
            widgets.row(self.slider, qt.QLabel("Sensitivity")),
            self.list,
            self._verdicts,
            self.sensitivity,
        )

    def refresh(self) -> None:
        if not (result := self._workspace.shown) or result.findings.caries_threshold is None:
            return
        findings, chosen = result.findings, self._chosen()
        self._rows = [one for one in findings.lesions if one in findings.caries or one.verdict == "rejected"]
        with widgets.silent(self.slider), widgets.silent(self.list):
            self.slider.setValue(round(100 * (1 - result.findings.caries_threshold)))
            self.list.clear()
            self.list.addItems(
                [
                    f"{findings.name(one.id)}; {widgets.size_text(one)}; score {one.score:.2f}; {one.verdict}"
                    for one in self._rows
                ]
            )
            self.list.setCurrentRow(self._rows.index(chosen) if chosen in self._rows else -1)
        count = len(findings.caries) or "none marked, which does not rule it out"
        self.heading.setText(f"Suspected caries, with a score of {findings.caries_threshold:.2f} or more: {count}.")
        self.sensitivity.setText(f"{findings.caries_sensitivity} Surfaces and types are model-labelled and unchecked.")
        self._verdicts.setEnabled(self._chosen() is not None)

    def _chosen(self) -> Lesion | None:
        row = self.list.currentRow
        return self._rows[row] if 0 <= row < len(self._rows) else None

    def _slide(self) -> None:
        if result := self._workspace.shown:
            result.set_caries_threshold((100 - self.slider.value) / 100)

    def _choose(self) -> None:
        self._verdicts.setEnabled(self._chosen() is not None)
        if (result := self._workspace.shown) and (lesion := self._chosen()):
            result.highlight(lesion.id)

    def _judge(self, verdict: Verdict) -> None:
        if (result := self._workspace.shown) and (lesion := self._chosen()):
            result.judge(lesion.id, verdict)
