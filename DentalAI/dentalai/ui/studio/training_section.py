"""Checking the data, and training on it."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import qt

from dentalai.errors import DentalAIError
from dentalai.models import store
from dentalai.models.tasks import TASKS
from dentalai.scene import training_jobs
from dentalai.system.settings import change_settings, settings
from dentalai.training.plan import Plan
from dentalai.training.recipe import bundled_recipes, read_recipe
from dentalai.ui import widgets
from dentalai.ui.progress import JobProgress
from dentalai.ui.studio.data_section import DataSection

#: The plan's `encoder` for each start that is no model.
_FRESH = {"Scratch": "none", "Scratch, with a downloaded ImageNet encoder": "download"}


class TrainingSection:
    def __init__(self, progress: JobProgress, data: DataSection, on_trained: Callable[[str, str], None]) -> None:
        self._progress, self._data, self._on_trained = progress, data, on_trained
        self._recipes = {name: read_recipe(name) for name in bundled_recipes()}
        self.widget, form = widgets.section("Train")
        self.start_choice, self.recipe_choice = widgets.choice(on_choose=self.refresh), widgets.choice()
        self.recipe_choice.setToolTip("Those that end in -paper are as published, and need a GPU.")
        self.name = qt.QLineEdit()
        self.name.textChanged.connect(widgets.guarded(self._offer_resuming))
        self.steps, self.seed = widgets.number(0, 10_000_000, 0, "usual"), widgets.number(0, 1_000_000, 0)
        self.fold, self.folds = widgets.number(1, 20, 1), widgets.number(1, 20, 5, "none")
        self.check_button, self.train_button = (
            widgets.button("Check data", self._check),
            widgets.button("Train", self._train),
        )
        self.log = widgets.text_box(64)
        form.addRow("Start from:", self.start_choice)
        form.addRow("Recipe:", self.recipe_choice)
        form.addRow("New model:", self.name)
        form.addRow("Steps:", widgets.row(self.steps, qt.QLabel("Seed:"), self.seed))
        form.addRow("Hold out fold:", widgets.row(self.fold, qt.QLabel("of"), self.folds))
        form.addRow(widgets.row(self.check_button, self.train_button, even=True))
        form.addRow(self.log)

    def refresh(self) -> None:
        recipes = {name: recipe for name, recipe in self._recipes.items() if recipe.task == self._data.task}
        fresh = list(_FRESH)[: 1 + any(recipe.pretrained for recipe in recipes.values())]
        widgets.set_choices(self.start_choice, [*self._data.models, *fresh])
        widgets.set_choices(self.recipe_choice, list(recipes))
        self.recipe_choice.setEnabled(self.start_choice.currentText in _FRESH)
        for button in (self.check_button, self.train_button):
            button.setEnabled(not self._progress.is_busy)
        self._offer_resuming()

    def restore(self) -> None:
        """Show the settings of the last run, if it is unfinished."""
        last = settings().get("training", {})
        try:
            plan = Plan(**last)
        except TypeError:  # there is none, or the settings were edited
            return
        if not Path(f"{plan.out}.checkpoint").exists() or plan.recipe not in self._recipes:
            return
        self._data.task_choice.setCurrentIndex(list(TASKS).index(self._recipes[plan.recipe].task))
        self._data.folder.line.setText(plan.cases)
        self._data.renames.setText(", ".join(f"{old}={new}" for old, new in plan.labels.items()))
        self._data.skip_faulty.setChecked(plan.skip_faulty)
        self.refresh()
        self.start_choice.setCurrentText(plan.start or next(text for text in _FRESH if _FRESH[text] == plan.encoder))
        self.recipe_choice.setCurrentText(plan.recipe)
        for box, value in (
            (self.steps, plan.steps),
            (self.seed, plan.seed),
            (self.fold, plan.fold),
            (self.folds, plan.folds),
        ):
            box.setValue(value or 0)
        self.name.setText(Path(plan.out).name)
        self.refresh()

    def _offer_resuming(self) -> None:
        try:
            stopped = Path(f"{store.new_model_folder(self.name.text.strip())}.checkpoint").exists()
        except DentalAIError:
            stopped = False
        self.train_button.setText("Resume" if stopped and not self._progress.is_busy else "Train")

    def _plan(self, out: str) -> Plan:
        start = self.start_choice.currentText
        return Plan(
            recipe=self.recipe_choice.currentText if start in _FRESH else self._data.task,
            out=out,
            cases=self._data.folder.path,
            start=None if start in _FRESH else start,
            encoder=_FRESH.get(start),
            labels=self._data.labels,
            skip_faulty=self._data.skip_faulty.isChecked(),
            steps=self.steps.value or None,
            seed=self.seed.value,
            folds=self.folds.value * (self.folds.value > 1),
            fold=self.fold.value,
        )

    def _check(self) -> None:
        self.log.clear()
        job = training_jobs.start_check(self._plan(""))
        self._progress.follow(job, lambda notes: self.log.setPlainText("\n".join(notes)), self._failed)

    def _train(self) -> None:
        plan, task = self._plan(str(store.new_model_folder(self.name.text.strip()))), self._data.task
        change_settings(training=asdict(plan), data_set=plan.cases)
        self.log.clear()

        def done(folder: Path) -> None:
            self.log.appendPlainText(f"{folder.name} is ready. Evaluate it before you use it.")
            self._on_trained(task, folder.name)

        self._progress.follow(training_jobs.start_training(plan, self.log.appendPlainText), done, self._failed)

    def _failed(self, error: DentalAIError) -> bool:
        """A list of problems is too long for a dialog."""
        self.log.appendPlainText(str(error))
        return "\n" in str(error)
