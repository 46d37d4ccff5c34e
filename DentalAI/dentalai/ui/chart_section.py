"""What the sections that show a result share: the chart, and the controls that correct the chosen tooth."""

from collections.abc import Callable
from typing import Any

import slicer

from dentalai import teeth
from dentalai.findings import Tooth
from dentalai.findings.entries import Entry
from dentalai.scene.workspace import Workspace
from dentalai.ui import widgets
from dentalai.ui.chart import ToothChart
from dentalai.ui.findings_list import FindingsList


class ChartSection:
    """Subclasses lay it out."""

    def __init__(self, workspace: Workspace[Any], on_choose: Callable[[], None], on_select: Callable[[], None]) -> None:
        self._workspace, self._on_choose, self._on_select = workspace, on_choose, on_select
        self._selected: str | None = None
        self.widget, self._form = widgets.section("Results")
        self.result_choice = widgets.choice(on_choose=self._choose_result)
        self.summary, self.details, self.limits = widgets.label(), widgets.label(), widgets.label()
        self.chart = ToothChart(self._select)
        self.findings = FindingsList(workspace, self._go_to)
        self.number_choice = widgets.choice()
        self.renumber_button = widgets.button("Renumber", self._renumber, "If the number is taken, the two teeth swap.")
        self.delete_button = widgets.button("Delete", self._delete)
        self.outline_button = widgets.button("Edit outline", self._edit_outline, "Opens Segment Editor.")

    def _show_chart(self) -> Any:
        """Refresh the common parts, and return the chosen tooth or None."""
        results, result = self._workspace.results, self._workspace.shown
        self.widget.setVisible(bool(results))
        widgets.set_choices(self.result_choice, [r.name for r in results], results.index(result) if result else -1)
        for widget in (self.summary, self.chart.widget, self.details, self.limits):
            widget.setVisible(result is not None)
        self.findings.refresh()
        if result is None:
            return None
        findings = result.findings
        tooth = next((tooth for tooth in findings.teeth if tooth.id == self._selected), None)
        self.chart.show(findings, self._selected)
        self.summary.setText("\n".join(findings.warnings))
        self.summary.setVisible(bool(findings.warnings))
        numbers = [f"{findings.label(fdi)}  {teeth.name(fdi)}" for fdi in teeth.ALL]
        widgets.set_choices(self.number_choice, numbers, max(self.number_choice.currentIndex, 0))
        self.details.setText(tooth.describe(findings.notation) if tooth else "Click a tooth to find it or correct it.")
        self.limits.setText(" ".join([*findings.cautions(), "Not assessed:", *findings.not_assessed]))
        return tooth

    def _choose_result(self) -> None:
        self._selected = None
        self._workspace.show(self._workspace.results[self.result_choice.currentIndex])
        self._on_choose()

    def _go_to(self, entry: Entry) -> None:
        tooth = next((one for one in entry.members if isinstance(one, Tooth)), None)
        if tooth or entry.places:
            self._select(tooth.id if tooth else teeth.IDS[entry.places[0]])

    def _select(self, tooth_id: str) -> None:
        self._selected = tooth_id
        if fdi := teeth.NUMBERS.get(tooth_id):
            self.number_choice.setCurrentIndex(teeth.ALL.index(fdi))
        self._on_select()

    def _renumber(self) -> None:
        if (result := self._workspace.shown) and self._selected:
            fdi = teeth.ALL[self.number_choice.currentIndex]
            old, self._selected = self._selected, teeth.IDS[fdi]
            result.renumber(old, fdi)

    def _delete(self) -> None:
        result, tooth_id = self._workspace.shown, self._selected
        if (
            result
            and tooth_id
            and slicer.util.confirmOkCancelDisplay(f"Delete tooth {result.findings.name(tooth_id)}?")
        ):
            result.delete(tooth_id)

    def _edit_outline(self) -> None:
        if result := self._workspace.shown:
            slicer.util.selectModule("SegmentEditor")
            editor = slicer.util.getModuleWidget("SegmentEditor").editor
            editor.setSegmentationNode(result.part("segmentation"))
            editor.setSourceVolumeNode(result.volume)
            if self._selected:
                editor.setCurrentSegmentID(self._selected)
            overlapping = result.part("segmentation").GetSegmentation().GetNumberOfLayers() > 1
            if overlapping or result.KIND == "radiograph":  # painting one would erase the others
                settings = editor.mrmlSegmentEditorNode()
                settings.SetOverwriteMode(settings.OverwriteNone)
