"""The list of findings, in which the user accepts, rejects, changes and annotates each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt

from dentalai.findings import Verdict
from dentalai.findings.entries import Entry, entries
from dentalai.scene.workspace import Workspace
from dentalai.ui import widgets

_SIGNS: dict[Verdict, str] = {"suspected": "\u25cb", "accepted": "\u2713", "rejected": "\u2717"}


class FindingsList:
    def __init__(self, workspace: Workspace[Any], on_choose: Callable[[Entry], None]) -> None:
        self._workspace, self._on_choose = workspace, on_choose
        self.rows: list[Entry] = []
        #: The result and the entry that the note is being written for.
        self._noted: tuple[Any, Entry] | None = None
        self.heading = widgets.label()
        self.list = qt.QListWidget()
        self.list.setMaximumHeight(170)
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(widgets.guarded(self._choose))
        self.note = qt.QLineEdit()
        self.note.setPlaceholderText("Note (N)")
        self.note.editingFinished.connect(widgets.guarded(self._save_note))
        self.note.returnPressed.connect(widgets.guarded(self.list.setFocus))
        self.change_choice = widgets.choice(on_choose=self._change)
        self.change_choice.setToolTip("C")
        self.accept_button = widgets.button("Accept", partial(self._judge, "accepted"), "A")
        self.reject_button = widgets.button("Reject", partial(self._judge, "rejected"), "R")
        self.reopen_button = widgets.button("Undecided", partial(self._judge, "suspected"), "U")
        self.undo_button = widgets.button("Undo", self._undo, "Z")
        buttons = (self.accept_button, self.reject_button, self.reopen_button, self.undo_button)
        actions = [*(button.click for button in buttons), self.change_choice.showPopup, self.note.setFocus]
        for key, action in zip("ARUZCN", actions, strict=True):
            shortcut = qt.QShortcut(qt.QKeySequence(key), self.list)
            shortcut.setContext(qt.Qt.WidgetShortcut)
            shortcut.activated.connect(widgets.guarded(action))
        self.widget = widgets.column(
            self.heading,
            self.list,
            widgets.row(*buttons, even=True),
            widgets.row(self.note, self.change_choice, even=True),
        )

    @property
    def chosen(self) -> Entry | None:
        row = self.list.currentRow
        return self.rows[row] if 0 <= row < len(self.rows) else None

    def refresh(self) -> None:
        result, chosen = self._workspace.shown, self.chosen
        self.widget.setVisible(result is not None)
        if result is None:
            return
        findings = result.findings
        self.rows = entries(findings)
        keys, scrolled = [entry.key for entry in self.rows], self.list.verticalScrollBar().value
        with widgets.silent(self.list):
            self.list.clear()
            for entry in self.rows:
                parts = (
                    _SIGNS[entry.status],
                    entry.place(findings.notation),
                    entry.text,
                    entry.note and f"[{entry.note}]",
                )
                self.list.addItem("  ".join(filter(None, parts)))
            self.list.setCurrentRow(keys.index(chosen.key) if chosen and chosen.key in keys else -1)
            self.list.verticalScrollBar().setValue(scrolled)
        waiting = sum(entry.status == "suspected" for entry in self.rows)
        self.heading.setText(f"Findings: {len(self.rows)}. Not yet reviewed ({_SIGNS['suspected']}): {waiting}.")
        self.undo_button.setEnabled(result.can_undo_review)
        self._show_chosen()

    def _show_chosen(self) -> None:
        entry = self.chosen
        for widget in (self.accept_button, self.reject_button, self.reopen_button, self.note):
            widget.setEnabled(entry is not None)
        self._noted = (self._workspace.shown, entry) if entry else None
        self.note.setText(entry.note if entry else "")
        widgets.set_choices(self.change_choice, ["Change to...", *(entry.choices if entry else ())], 0)
        self.change_choice.setEnabled(bool(entry and entry.choices))

    def _choose(self) -> None:
        self._show_chosen()
        if entry := self.chosen:
            self._on_choose(entry)

    def _judge(self, status: Verdict) -> None:
        """Then the next that is not reviewed is chosen."""
        if (result := self._workspace.shown) and (entry := self.chosen):
            row = self.list.currentRow
            result.review(entry.key, status=status)
            waiting = (index for index, one in enumerate(self.rows) if index > row and one.status == "suspected")
            if status != "suspected":
                self.list.setCurrentRow(next(waiting, row))
            self.list.setFocus()

    def _change(self) -> None:
        if (result := self._workspace.shown) and (entry := self.chosen) and self.change_choice.currentIndex:
            result.review(entry.key, change=self.change_choice.currentText)

    def _save_note(self) -> None:
        if self._noted and self.note.text != self._noted[1].note:
            result, entry = self._noted
            result.review(entry.key, note=self.note.text)

    def _undo(self) -> None:
        if result := self._workspace.shown:
            key, keys = result.undo_review(), [entry.key for entry in entries(result.findings)]
            self.list.setCurrentRow(keys.index(key) if key in keys else -1)
