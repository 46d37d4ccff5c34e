"""The task's models: their cards, and which of them Detect uses."""

from collections.abc import Callable
from pathlib import Path

import qt
import slicer

from dentalai.models import store
from dentalai.models.card import CARD_FILE, Card
from dentalai.models.tasks import TASKS
from dentalai.ui import widgets
from dentalai.ui.studio.data_section import DataSection


class ModelsSection:
    def __init__(self, data: DataSection, on_change: Callable[[], None]) -> None:
        self._data, self._on_change = data, on_change
        self.widget, form = widgets.section("Models")
        self.model_choice = widgets.choice(on_choose=self.refresh)
        self.in_use = qt.QCheckBox("Detect uses it")
        self.in_use.clicked.connect(widgets.guarded(self._use))
        self.card = widgets.text_box(110)
        self.import_button = widgets.button("Import...", self._import, "A model's ZIP, or the card.json in its folder.")
        self.export_button, self.remove_button = (
            widgets.button("Export...", self._export),
            widgets.button("Remove", self._remove),
        )
        form.addRow(widgets.row(self.model_choice, self.in_use))
        form.addRow(self.card)
        form.addRow(widgets.row(self.import_button, self.export_button, self.remove_button, even=True))

    def refresh(self) -> None:
        widgets.set_choices(self.model_choice, self._data.models)
        folder = store.installed().get(self.model_choice.currentText)
        used = folder is not None and folder in store.folders_in_use().values()
        own = folder is not None and folder.parent != store.BUNDLED
        self.in_use.setChecked(used)
        self.in_use.setEnabled(own or (folder is not None and not used))
        self.export_button.setEnabled(folder is not None)
        self.remove_button.setEnabled(own)
        self.card.setPlainText("\n\n".join(Card.read(folder).describe()) if folder else "This task has no model yet.")

    def _use(self) -> None:
        (store.use_model if self.in_use.isChecked() else store.stop_using)(self.model_choice.currentText)
        self._on_change()

    def _import(self) -> None:
        if text := widgets.ask_for_file("Choose a model's ZIP, or the card.json in its folder"):
            name = store.import_model(Path(text).parent if Path(text).name == CARD_FILE else Path(text))
            self._data.task_choice.setCurrentIndex(list(TASKS).index(Card.read(store.installed()[name]).task))
            self._on_change()
            self.model_choice.setCurrentText(name)
            self.refresh()

    def _export(self) -> None:
        name = self.model_choice.currentText
        if path := widgets.ask_where_to_save("Export the model", f"{name}.zip"):
            store.export_model(name, Path(path))

    def _remove(self) -> None:
        if slicer.util.confirmOkCancelDisplay(f"Delete the model {self.model_choice.currentText} permanently?"):
            store.remove_model(self.model_choice.currentText)
            self._on_change()
