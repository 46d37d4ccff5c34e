"""Small widgets and dialogs that every panel uses."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ctk
import qt
import slicer

from dentalai.errors import DentalAIError

Widget = Any

_log = logging.getLogger(__name__)


def guarded(action: Callable[[], object]) -> Callable[..., None]:
    """A slot that ignores the signal's arguments, and shows the cause of a failure."""

    def slot(*_: object) -> None:
        try:
            action()
        except (DentalAIError, OSError) as error:
            slicer.util.errorDisplay(f"DentalAI could not do that: {error}", textFormat=qt.Qt.PlainText)
        except Exception as error:
            _log.exception("DentalAI failed")
            slicer.util.errorDisplay(f"DentalAI failed: {type(error).__name__}: {error}", textFormat=qt.Qt.PlainText)

    return slot


def button(text: str, action: Callable[[], object], tip: str = "") -> Widget:
    widget = qt.QPushButton(text)
    widget.setToolTip(tip)
    widget.clicked.connect(guarded(action))
    return widget


def label(text: str = "") -> Widget:
    """Wrapped, and never read as HTML."""
    widget = qt.QLabel()
    widget.setTextFormat(qt.Qt.PlainText)
    widget.setWordWrap(True)
    widget.setText(text)
    return widget


def row(*widgets: Widget, even: bool = False) -> Widget:
    """Side by side. The spare width goes to the first, unless they are to be `even`."""
    return _holder(qt.QHBoxLayout(), [(widget, int(even or widget is widgets[0])) for widget in widgets])


def column(*widgets: Widget) -> Widget:
    return _holder(qt.QVBoxLayout(), [(widget, 0) for widget in widgets])


def _holder(layout: Widget, stretched: list[tuple[Widget, int]]) -> Widget:
    holder = qt.QWidget()
    holder.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget, stretch in stretched:
        layout.addWidget(widget, stretch)
    return holder


def section(title: str, *, collapsed: bool = False) -> tuple[Widget, Widget]:
    """A collapsible section and its form layout."""
    box = ctk.ctkCollapsibleButton()
    box.setText(title)
    box.setSizePolicy(qt.QSizePolicy.Preferred, qt.QSizePolicy.Preferred)  # with its own, it forces the dock wider
    form = qt.QFormLayout(box)
    form.setFieldGrowthPolicy(qt.QFormLayout.AllNonFixedFieldsGrow)
    box.collapsed = collapsed
    return box, form


@contextmanager
def silent(widget: Widget) -> Iterator[None]:
    """While the code, and not the user, changes it."""
    before = widget.blockSignals(True)
    try:
        yield
    finally:
        widget.blockSignals(before)


def choice(options: Sequence[str] = (), on_choose: Callable[[], object] | None = None) -> Widget:
    """A long option does not widen the panel."""
    combo = qt.QComboBox()
    combo.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
    combo.addItems(list(options))
    if on_choose:
        combo.activated.connect(guarded(on_choose))
    return combo


def set_choices(combo: Widget, choices: Sequence[str], current: int | None = None) -> None:
    """Without `current`, what was chosen stays so if it is still there."""
    if current is None:
        current = list(choices).index(combo.currentText) if combo.currentText in choices else 0
    combo.clear()
    combo.addItems(list(choices))
    combo.setCurrentIndex(current)


def number(least: int, most: int, value: int, least_means: str = "") -> Widget:
    box = qt.QSpinBox()
    box.setRange(least, most)
    box.setValue(value)
    box.setSpecialValueText(least_means)
    return box


def text_box(height: int) -> Widget:
    """For reading and copying."""
    box = qt.QPlainTextEdit()
    box.setReadOnly(True)
    box.setFixedHeight(height)
    return box


class FolderField:
    def __init__(self, title: str, on_change: Callable[[], object] = lambda: None) -> None:
        self.line, self._title = qt.QLineEdit(), title
        self.line.textChanged.connect(guarded(on_change))
        self.widget = row(self.line, button("Choose...", self._ask))

    @property
    def path(self) -> str:
        if not (text := self.line.text.strip()):
            raise DentalAIError(f"choose {self._title}")
        return str(Path(text).expanduser().absolute())

    def _ask(self) -> None:
        self.line.setText(ask_for_folder(f"Choose {self._title}") or self.line.text)


def ask_where_to_save(title: str, name: str) -> str:
    return str(qt.QFileDialog.getSaveFileName(slicer.util.mainWindow(), title, name))


def open_outside(path: Path) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))


def ask_for_file(title: str) -> str:
    return str(qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), title))


def ask_for_files(title: str) -> list[str]:
    return list(qt.QFileDialog.getOpenFileNames(slicer.util.mainWindow(), title))


def ask_for_folder(title: str) -> str:
    return str(qt.QFileDialog.getExistingDirectory(slicer.util.mainWindow(), title))
