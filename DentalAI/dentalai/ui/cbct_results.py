"""The part of the CBCT panel that shows a result and takes corrections."""

import qt

from dentalai import teeth
from dentalai.corrections.chart import tooth_by_id
from dentalai.scene import views
from dentalai.scene.cbct.workspace import ScanWorkspace
from dentalai.ui import widgets
from dentalai.ui.chart_section import ChartSection


class ResultsSection(ChartSection):
    _workspace: ScanWorkspace

    def __init__(self, workspace: ScanWorkspace) -> None:
        super().__init__(workspace, self._show_scan, self._jump)
        self.block_button = widgets.button("Adjust block", self._adjust_block, "Drag the block; its teeth follow.")
        self.block_button.setCheckable(True)
        self._corrections = widgets.column(
            widgets.row(self.number_choice, self.renumber_button),
            widgets.row(self.outline_button, self.block_button, self.delete_button, even=True),
        )
        self.slice_boxes, self.panorama = qt.QCheckBox("Slice boxes in the axial view"), qt.QCheckBox("Panoramic view")
        self.slice_boxes.clicked.connect(
            widgets.guarded(lambda: workspace.show_slice_boxes(self.slice_boxes.isChecked()))
        )
        self.panorama.clicked.connect(widgets.guarded(self._show_panorama))
        for widget in (self.result_choice, self.summary, self.chart.widget, self.details, self._corrections):
            self._form.addRow(widget)
        self._form.addRow(widgets.row(self.slice_boxes, self.panorama))
        self._form.addRow(self.limits)

    def refresh(self) -> None:
        tooth, result = self._show_chart(), self._workspace.shown
        for widget in (self._corrections, self.slice_boxes):
            widget.setVisible(result is not None)
        self.panorama.setVisible(bool(result and result.part("panorama")))
        if result is None:
            return
        findings = result.findings
        self.summary.setText("\n".join(findings.summary()))
        self._corrections.setEnabled(tooth is not None)
        self.block_button.setVisible(bool(findings.blocks))
        self.outline_button.setVisible(result.part("segmentation") is not None)
        self.slice_boxes.setChecked(self._workspace.shows_slice_boxes)

    def _show_scan(self) -> None:
        self.panorama.setChecked(False)
        if (result := self._workspace.shown) and result.volume:
            views.show_volume(result.volume)

    def _jump(self) -> None:
        if (result := self._workspace.shown) and self._selected:
            if self.panorama.isChecked():
                self.panorama.click()
            if roi := result.roi(self._selected):
                views.jump_to(roi)
            self._adjust_block()
        self.refresh()

    def _adjust_block(self) -> None:
        if (result := self._workspace.shown) and self._selected:
            fdi = tooth_by_id(result.findings, self._selected).fdi
            result.show_block(teeth.jaw_block_of(fdi) if fdi and self.block_button.isChecked() else None)

    def _show_panorama(self) -> None:
        result = self._workspace.shown
        if result and (volume := result.part("panorama" if self.panorama.isChecked() else "volume")):
            views.show_volume(volume, views.CORONAL)
