"""The part of the radiograph panel that shows a result and takes corrections."""

import qt

from dentalai import teeth
from dentalai.scene.radiograph.workspace import RadiographWorkspace
from dentalai.ui import widgets
from dentalai.ui.chart_section import ChartSection
from dentalai.ui.findings_list import FindingsList


class RadiographResults(ChartSection):
    _workspace: RadiographWorkspace

    def __init__(self, workspace: RadiographWorkspace) -> None:
        super().__init__(workspace, self.refresh, self._highlight)
        self.caries = FindingsList(workspace)
        self.unerupted, self.lines = qt.QCheckBox("Has not erupted"), qt.QCheckBox("Axes and lines")
        self.unerupted.clicked.connect(widgets.guarded(self._set_unerupted))
        self.lines.setToolTip("Drag the end of a line, and the angles follow.")
        self.lines.clicked.connect(widgets.guarded(self._show_lines))
        self._corrections = widgets.row(self.number_choice, self.renumber_button, self.delete_button)
        self._tools = widgets.row(self.outline_button, self.lines, self.unerupted, even=True)
        self.line_button = widgets.button("Known length", self._show_line, "Drag this line onto a ball or an implant.")
        self.length = qt.QDoubleSpinBox()
        self.length.setRange(0.5, 300)
        self.length.setValue(5)
        self.length.setSuffix(" mm")
        self.calibrate_button = widgets.button("Calibrate", self._calibrate, "Take the line to be this long.")
        self._calibration = widgets.row(self.line_button, self.length, self.calibrate_button, even=True)
        self.areas = widgets.label()
        for widget in (
            self.result_choice,
            self.summary,
            self.areas,
            self.chart.widget,
            self.details,
            self._corrections,
            self._tools,
            self._calibration,
            self.caries.widget,
            self.limits,
        ):
            self._form.addRow(widget)

    def refresh(self) -> None:
        tooth, result = self._show_chart(), self._workspace.shown
        panoramic = result is not None and result.findings.kind == "panoramic"
        for widget in (
            self.chart.widget,
            self.details,
            self._corrections,
            self.lines,
            self.unerupted,
            self.caries.widget,
        ):
            widget.setVisible(panoramic)
        self._tools.setVisible(result is not None)
        self._calibration.setVisible(result is not None)
        self.areas.setVisible(result is not None and not panoramic)
        if result is None:
            return
        findings = result.findings
        self.summary.setText("\n".join(findings.summary(suspected=False)))
        self.areas.setText("\n".join(f"{findings.name(area.id)}: {area.figures()}" for area in findings.areas))
        self._corrections.setEnabled(tooth is not None)
        self.unerupted.setEnabled(tooth is not None and tooth.fdi is not None)
        self.unerupted.setChecked(tooth is not None and tooth.erupted is False)
        self.lines.setEnabled(bool(findings.lines))
        self.lines.setChecked(result.shows_lines)
        if tooth and (canine := findings.canine(tooth.fdi)):
            self.details.setText(f"{tooth.describe(findings.notation)}; {canine.figures()}")
        self.caries.refresh()

    def _highlight(self) -> None:
        if result := self._workspace.shown:
            result.highlight(self._selected)
        self.refresh()

    def _set_unerupted(self) -> None:
        if (result := self._workspace.shown) and self._selected:
            unerupted = self.unerupted.isChecked()
            result.show_lines(unerupted or result.shows_lines)
            result.set_erupted(teeth.NUMBERS[self._selected], not unerupted)

    def _show_lines(self) -> None:
        if result := self._workspace.shown:
            result.show_lines(self.lines.isChecked())

    def _show_line(self) -> None:
        if result := self._workspace.shown:
            result.show_calibration_line()

    def _calibrate(self) -> None:
        if result := self._workspace.shown:
            result.calibrate(self.length.value)
