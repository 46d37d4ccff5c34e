"""The part of the radiograph panel that shows a result and takes corrections."""

import qt

from dentalai import teeth
from dentalai.findings.entries import Entry
from dentalai.periapical.numbering import REGIONS
from dentalai.scene.radiograph.workspace import RadiographWorkspace
from dentalai.ui import widgets
from dentalai.ui.chart_section import ChartSection
from dentalai.ui.sensitivity import Sensitivity


class RadiographResults(ChartSection):
    _workspace: RadiographWorkspace

    def __init__(self, workspace: RadiographWorkspace) -> None:
        super().__init__(workspace, self.refresh, self._highlight)
        self.sensitivity = Sensitivity(workspace)
        self.unerupted, self.lines = qt.QCheckBox("Has not erupted"), qt.QCheckBox("Axes and lines")
        self.unerupted.clicked.connect(widgets.guarded(self._set_unerupted))
        self.lines.setToolTip("Drag the end of a line, and its measurements follow.")
        self.lines.clicked.connect(widgets.guarded(self._show_lines))
        self._corrections = widgets.row(self.number_choice, self.renumber_button, self.delete_button)
        self.region_choice, self.image_choice = (
            widgets.choice(["Region...", *map(str.capitalize, REGIONS)]),
            widgets.choice(),
        )
        self.region_button = widgets.button("Number", self._name_region, "Number the teeth as those of this region.")
        self._region = widgets.row(self.image_choice, self.region_choice, self.region_button, even=True)
        self._tools = widgets.row(self.outline_button, self.lines, self.unerupted, even=True)
        self.line_button = widgets.button("Known length", self._show_line, "Drag this line onto a ball or an implant.")
        self.length = qt.QDoubleSpinBox()
        self.length.setRange(0.5, 300)
        self.length.setValue(5)
        self.length.setSuffix(" mm")
        self.calibrate_button = widgets.button("Calibrate", self._calibrate, "Take the line to be this long.")
        self._calibration = widgets.row(self.line_button, self.length, self.calibrate_button, even=True)
        for widget in (
            self.result_choice,
            self.summary,
            self._region,
            self.chart.widget,
            self.findings.widget,
            self.details,
            self._corrections,
            self._tools,
            self._calibration,
            self.sensitivity.widget,
            self.limits,
        ):
            self._form.addRow(widget)

    def refresh(self) -> None:
        tooth, result = self._show_chart(), self._workspace.shown
        panoramic = result is not None and result.findings.kind == "panoramic"
        found = result.findings.teeth if result else []
        for widget in (self.details, self._corrections, self.lines):
            widget.setVisible(panoramic or bool(found))
        self.chart.widget.setVisible(panoramic or any(one.fdi for one in found))
        self.unerupted.setVisible(panoramic)
        self._region.setVisible(not panoramic and bool(found))
        self._tools.setVisible(result is not None)
        self._calibration.setVisible(result is not None)
        self.sensitivity.refresh()
        if result is None:
            return
        findings = result.findings
        widgets.set_choices(self.image_choice, [f"Image {number + 1}" for number in range(len(findings.images))])
        self.image_choice.setVisible(len(findings.images) > 1)
        self._corrections.setEnabled(tooth is not None)
        self.unerupted.setEnabled(tooth is not None and tooth.fdi is not None)
        self.unerupted.setChecked(tooth is not None and tooth.erupted is False)
        self.lines.setEnabled(bool(findings.lines))
        self.lines.setChecked(result.shows_lines)
        if tooth and (canine := findings.canine(tooth.fdi)):
            self.details.setText(f"{tooth.describe(findings.notation)}; {canine.figures()}")

    def _go_to(self, entry: Entry) -> None:
        super()._go_to(entry)
        if result := self._workspace.shown:
            # An intraoral image's restorations and bone levels have no segments, and are shown by their teeth.
            present = {tooth.id for tooth in result.findings.teeth}
            carriers = [own for one in entry.members for own in one.sources if own in present]
            own = [one.id for one in entry.members if not one.definition.describes_tooth and not one.sources[1:]]
            outlined = next(iter(own + carriers), None)
            result.highlight(outlined)
            result.center_on(outlined, entry.places)

    def _highlight(self) -> None:
        if result := self._workspace.shown:
            result.highlight(self._selected)
        self.refresh()

    def _set_unerupted(self) -> None:
        if (result := self._workspace.shown) and self._selected:
            unerupted = self.unerupted.isChecked()
            result.show_lines(unerupted or result.shows_lines)
            result.set_erupted(teeth.NUMBERS[self._selected], not unerupted)

    def _name_region(self) -> None:
        if (result := self._workspace.shown) and (index := self.region_choice.currentIndex):
            self._selected = None
            self.region_choice.setCurrentIndex(0)  # so that the next image does not get this side unasked
            result.name_region(list(REGIONS)[index - 1], self.image_choice.currentIndex + 1)

    def _show_lines(self) -> None:
        if result := self._workspace.shown:
            result.show_lines(self.lines.isChecked())

    def _show_line(self) -> None:
        if result := self._workspace.shown:
            result.show_calibration_line()

    def _calibrate(self) -> None:
        if result := self._workspace.shown:
            result.calibrate(self.length.value)
