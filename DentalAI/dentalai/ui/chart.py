"""The tooth chart: the odontogram as buttons, with the patient's right on the left."""

import io
from collections.abc import Callable
from functools import partial

import qt

from dentalai import teeth
from dentalai.findings import Findings
from dentalai.io.overview import odontogram
from dentalai.terminology import CBCT
from dentalai.ui import widgets
from dentalai.ui.widgets import Widget

# The lines of each jaw's permanent and primary teeth. The primary ones stand next to the bite.
_LINES: dict[teeth.Jaw, tuple[int, int]] = {"upper": (1, 2), "lower": (4, 3)}
_WIDTH = 24


class ToothChart:
    def __init__(self, on_click: Callable[[str], None]) -> None:
        """`on_click` gets the ID of the tooth that was clicked. In a scan, that may be a tooth that is missing."""
        self.widget = qt.QWidget()
        #: By tooth ID.
        self.buttons: dict[str, Widget] = {}
        self._on_click = on_click
        self._shown: dict[str, tuple[odontogram.Place, bool]] = {}
        self._layout = qt.QGridLayout(self.widget)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self._layout.setSizeConstraint(qt.QLayout.SetMinimumSize)
        self._layout.setColumnMinimumWidth(8, 3)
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
        """A primary tooth shows only where there is one."""
        places = {teeth.IDS[place.fdi]: place for row in odontogram.rows_of(findings) for place in filter(None, row)}
        for tooth_id, button in self.buttons.items():
            button.setVisible(tooth_id in places)
            if place := places.get(tooth_id):
                tooth = findings.tooth(place.fdi)
                marks = sorted(odontogram.MARKS[name].lower() for name, _ in place.marks)
                reasons = [reason.worded(findings.notation) for reason in tooth.review] if tooth else []
                button.setToolTip(
                    "; ".join([f"{findings.label(place.fdi)}, {teeth.name(place.fdi)}", *marks, *reasons])
                )
                button.setEnabled(tooth is not None or (findings.modality == CBCT and place.fdi in findings.missing))
                self._draw(tooth_id, place, selected=tooth_id == selected)

    def _draw(self, tooth_id: str, place: odontogram.Place, *, selected: bool) -> None:
        if self._shown.get(tooth_id) == (place, selected):
            return
        self._shown[tooth_id], button, picture = (place, selected), self.buttons[tooth_id], odontogram.picture_of(place)
        picture.reduce(2).save(content := io.BytesIO(), "BMP")
        pixmap, icon, height = qt.QPixmap(), qt.QIcon(), _WIDTH * picture.height // picture.width
        pixmap.loadFromData(qt.QByteArray(content.getvalue()), "BMP")
        for mode in (qt.QIcon.Normal, qt.QIcon.Disabled):
            icon.addPixmap(pixmap, mode)
        button.setIcon(icon)
        button.setIconSize(qt.QSize(_WIDTH, height))
        button.setFixedHeight(height + 4)
        button.setAccessibleName(place.label)
        border = "2px solid #1060ff" if selected else "none"
        button.setStyleSheet(f"QPushButton {{ background: white; padding: 0; border: {border} }}")

    def _add(self, tooth_id: str, line: int, place: int) -> None:
        button = self.buttons[tooth_id] = widgets.button("", partial(self._on_click, tooth_id))
        button.setMinimumWidth(20)
        button.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self._layout.addWidget(button, line, place if place < 8 else place + 1)
