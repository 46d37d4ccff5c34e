"""The tooth chart: both arches as the clinician faces them, with the patient's right on the left."""

from collections.abc import Callable
from functools import partial

import qt

from dentalai import teeth
from dentalai.findings import Findings, Tooth
from dentalai.terminology import CBCT
from dentalai.ui import widgets
from dentalai.ui.widgets import Widget

# The lines of each jaw's permanent and primary teeth. The primary ones stand next to the bite.
_LINES: dict[teeth.Jaw, tuple[int, int]] = {"upper": (1, 2), "lower": (4, 3)}
_FIRST_UNNUMBERED_LINE = 5
_SELECTED = "3px solid #1060ff"


class ToothChart:
    def __init__(self, on_click: Callable[[str], None]) -> None:
        """`on_click` gets the ID of the tooth that was clicked. In a scan, that may be a tooth that is missing."""
        self.widget = qt.QWidget()
        #: By tooth ID.
        self.buttons: dict[str, Widget] = {}
        self._on_click = on_click
        self._layout = qt.QGridLayout(self.widget)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(1)
        self._layout.setColumnMinimumWidth(8, 4)
        for text, column, side in (("Patient's right", 0, qt.Qt.AlignLeft), ("Patient's left", 9, qt.Qt.AlignRight)):
            heading = widgets.label(text)
            heading.setAlignment(side)
            self._layout.addWidget(heading, 0, column, 1, 8)
        for jaw, (permanent, primary) in _LINES.items():
            for place, fdi in enumerate(teeth.ARCH[jaw]):
                self._add(teeth.IDS[fdi], permanent, place)
            for place, fdi in enumerate(teeth.PRIMARY_ARCH[jaw], 3):
                self._add(teeth.IDS[fdi], primary, place)

    def show(self, findings: Findings, selected: str | None) -> None:
        """A primary tooth shows only where there is one, and the teeth without numbers stand below the arches."""
        present = {tooth.id: tooth for tooth in findings.teeth}
        self.widget.setStyleSheet("" if findings.notation == "FDI" else "QPushButton { font-size: 7pt }")
        for tooth_id in (tooth_id for tooth_id in present if tooth_id not in self.buttons):
            line, place = divmod(len(self.buttons) - len(teeth.ALL), 16)
            self._add(tooth_id, _FIRST_UNNUMBERED_LINE + line, place)
        for tooth_id, button in self.buttons.items():
            fdi = teeth.NUMBERS.get(tooth_id)
            button.setVisible(tooth_id in present or fdi in teeth.PERMANENT)
            button.setEnabled(tooth_id in present or (findings.modality == CBCT and fdi in findings.missing))
            if tooth_id in present:
                _show_tooth(button, present[tooth_id], findings.notation, selected=tooth_id == selected)
            elif fdi and not teeth.is_primary(fdi):
                _show_absence(button, fdi, findings, selected=tooth_id == selected)

    def _add(self, tooth_id: str, line: int, place: int) -> None:
        button = self.buttons[tooth_id] = widgets.button("", partial(self._on_click, tooth_id))
        button.setMinimumSize(20, 30)
        button.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self._layout.addWidget(button, line, place if place < 8 else place + 1)


def _show_tooth(button: Widget, tooth: Tooth, notation: str, *, selected: bool) -> None:
    red, green, blue = (round(255 * part) for part in teeth.colour(tooth.fdi))
    border = _SELECTED if selected else "2px dashed #c00000" if tooth.review else "1px solid gray"
    button.setText(tooth.title(notation).replace("Unnumbered ", "?"))
    button.setToolTip("; ".join([teeth.name(tooth.fdi) if tooth.fdi else "unnumbered", *tooth.notes(notation)]))
    button.setStyleSheet(f"QPushButton {{ color: black; background: rgb({red}, {green}, {blue}); border: {border} }}")


def _show_absence(button: Widget, fdi: int, findings: Findings, *, selected: bool) -> None:
    state = findings.state_of(fdi)
    button.setText(findings.label(fdi))
    button.setToolTip(f"{teeth.name(fdi)}; {state}")
    border = _SELECTED if selected else "1px solid gray"
    look = f"text-decoration: line-through; border: {border}" if state == "missing" else "border: none"
    button.setStyleSheet(f"QPushButton {{ color: gray; {look} }}")
