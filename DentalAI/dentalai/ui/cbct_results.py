"""The part of the CBCT panel that shows a result and takes corrections."""

from functools import partial

import qt

from dentalai import teeth
from dentalai.findings.entries import Entry
from dentalai.scene import views
from dentalai.scene.cbct.workspace import ScanWorkspace
from dentalai.scene.result import SEGMENTATIONS
from dentalai.terminology import GROUPS
from dentalai.ui import widgets
from dentalai.ui.chart_section import ChartSection

_GROUP_TITLES = ("Teeth", "Jaws", "Canals", "Pulps")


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
        self._along_mm = 0.0
        self.right_button = widgets.button("< Right", partial(self._step, -1), "Step 1 mm toward the patient's right.")
        self.left_button = widgets.button("Left >", partial(self._step, 1), "Step 1 mm toward the patient's left.")
        for button in (self.right_button, self.left_button):
            button.setAutoRepeat(True)
        self.section_label = widgets.label()
        self.section_label.setAlignment(qt.Qt.AlignCenter)
        self._stepping = widgets.row(self.right_button, self.section_label, self.left_button, even=True)
        self.slice_boxes, self.panorama = qt.QCheckBox("Slice boxes in the axial view"), qt.QCheckBox("Panoramic view")
        self.slice_boxes.clicked.connect(
            widgets.guarded(lambda: workspace.show_slice_boxes(self.slice_boxes.isChecked()))
        )
        self.panorama.clicked.connect(widgets.guarded(self._show_panorama))
        self.switches = {group: qt.QCheckBox(title) for group, title in zip(GROUPS, _GROUP_TITLES, strict=True)}
        for group, switch in self.switches.items():
            switch.clicked.connect(widgets.guarded(partial(self._switch, group)))
        self.all_boxes = qt.QCheckBox("All boxes")
        self.all_boxes.clicked.connect(widgets.guarded(self._show_boxes))
        self._switches = widgets.row(*self.switches.values(), self.all_boxes, even=True)
        for widget in (
            self.result_choice,
            self.summary,
            self.chart.widget,
            self.findings.widget,
            self.details,
            self._stepping,
            self._corrections,
            self._switches,
        ):
            self._form.addRow(widget)
        self._form.addRow(widgets.row(self.slice_boxes, self.panorama))
        self._form.addRow(self.limits)

    def refresh(self) -> None:
        tooth, result = self._show_chart(), self._workspace.shown
        for widget in (self._corrections, self.slice_boxes, self._switches):
            widget.setVisible(result is not None)
        self._stepping.setVisible(bool(result and result.place))
        self.panorama.setVisible(bool(result and result.part("panorama")))
        if result is None:
            return
        findings = result.findings
        for group, switch in self.switches.items():
            node = result.part(SEGMENTATIONS[group])
            switch.setVisible(node is not None)
            switch.setChecked(bool(node and node.GetDisplayVisibility()))
        self.all_boxes.setChecked(result.shows_all_boxes)
        if fdi := teeth.NUMBERS.get(self._selected or ""):
            heading = (
                tooth.describe(findings.notation) if tooth else f"{findings.label(fdi)} is {findings.state_of(fdi)}."
            )
            described = [one for one in findings.at(fdi) if one.definition.describes_tooth]
            self.details.setText(
                "\n".join(filter(None, [heading, *(one.describe(findings.notation) for one in described)]))
            )
            offset = f" {self._along_mm:+.0f} mm" if self._along_mm else ""
            self.section_label.setText(f"Section at {findings.label(fdi)}{offset}")
        self._corrections.setEnabled(tooth is not None)
        self.block_button.setVisible(bool(findings.blocks))
        self.outline_button.setVisible(result.part("segmentation") is not None)
        self.slice_boxes.setChecked(self._workspace.shows_slice_boxes)

    def _switch(self, group: str) -> None:
        if result := self._workspace.shown:
            result.show_group(group, self.switches[group].isChecked())

    def _show_boxes(self) -> None:
        if result := self._workspace.shown:
            result.show_boxes(self.all_boxes.isChecked())

    def _go_to(self, entry: Entry) -> None:
        super()._go_to(entry)
        if (result := self._workspace.shown) and not entry.places and entry.members[0].box.size.any():
            views.center_on(entry.members[0].box.center, result.part("space"))

    def _show_scan(self) -> None:
        self.panorama.setChecked(False)
        if (result := self._workspace.shown) and result.volume:
            views.show_volume(result.volume)

    def _jump(self) -> None:
        if (result := self._workspace.shown) and self._selected:
            if self.panorama.isChecked():
                self.panorama.click()
            result.show_place(teeth.NUMBERS.get(self._selected))
            self._along_mm = 0.0
            self._step(0)
            if roi := result.part(self._selected):
                views.jump_to(roi, but=views.SAGITTAL if result.place else None)
            self._adjust_block()
        self.refresh()

    def _step(self, mm: float) -> None:
        if (result := self._workspace.shown) and result.place:
            self._along_mm += mm
            views.show_section(result.section(result.place, self._along_mm), result.part("space"))
            self.refresh()

    def _adjust_block(self) -> None:
        if (result := self._workspace.shown) and self._selected:
            fdi = teeth.NUMBERS.get(self._selected)
            result.show_block(teeth.jaw_block_of(fdi) if fdi and self.block_button.isChecked() else None)

    def _show_panorama(self) -> None:
        result = self._workspace.shown
        if result and (volume := result.part("panorama" if self.panorama.isChecked() else "volume")):
            views.show_volume(volume, views.CORONAL)
