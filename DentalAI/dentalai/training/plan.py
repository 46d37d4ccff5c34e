"""What a user asks to be trained, and the recipe that follows from it."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from dentalai.errors import DentalAIError
from dentalai.models.card import Card
from dentalai.models.store import folder_of
from dentalai.models.tasks import task_named
from dentalai.terminology import CBCT
from dentalai.training.recipe import Recipe, read_recipe

_FOLDS = 5
_FINE_TUNING_STEPS, _FINE_TUNING_RATE = 400, 0.15


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What `train` is asked for. Paths are text, so that it passes to another process as JSON."""

    #: A bundled recipe's name, or a file.
    recipe: str
    out: str
    #: The parent of the folders that the recipe names.
    data: str | None = None
    #: A folder of labelled images, in place of the recipe's.
    cases: str | None = None
    #: The name or folder of a model to fine-tune.
    start: str | None = None
    #: The file of a pretrained encoder's weights, `download`, or `none` to start without them.
    encoder: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    #: In place of the recipe's.
    steps: int | None = None
    seed: int | None = None
    folds: int | None = None
    fold: int | None = None
    no_meshes: bool = False
    skip_faulty: bool = False
    #: Processes that make samples, if not as many as suit the machine.
    workers: int | None = None

    def to_recipe(self) -> Recipe:
        recipe = read_recipe(self.recipe)
        changes: dict[str, Any] = {"pretrained": recipe.pretrained and not self.start and self.encoder != "none"}
        if self.no_meshes or (self.cases and not self.data):
            changes["anatomy"] = []
        if self.cases:
            changes.update(_for_own_cases(recipe))
        if self.start:
            card = Card.read(folder_of(self.start))
            if card.task != recipe.task:
                raise DentalAIError(f"{card.name} is for {card.task}, and this recipe is for {recipe.task}")
            kept = ("preset", "architecture", "preprocessing", "classes", "thresholds")
            before = asdict(Recipe(**card.training["recipe"]))
            changes.update({name: before[name] for name in kept}, self_label_at=[], epochs=0, steps=_FINE_TUNING_STEPS)
            changes.update(learning_rate=recipe.learning_rate * _FINE_TUNING_RATE, terms=card.terms)
            changes["network"] = card.settings
        changes.update(
            {name: value for name in ("seed", "folds", "fold") if (value := getattr(self, name)) is not None}
        )
        if self.steps:
            changes.update(steps=self.steps, epochs=0)
        data = changes.get("data", recipe.data)
        is_simulated = any(one.get("layout") == "simulated" for one in data)
        if not is_simulated and CBCT not in task_named(recipe.task).modalities:
            changes["anatomy"] = []
        changes["data"] = [
            {**one, "labels": {**one.get("labels", {}), **self.labels}} if self.labels else one for one in data
        ]
        try:
            return replace(recipe, **changes).without_echoes() if self.cases else replace(recipe, **changes)
        except ValueError as error:
            raise DentalAIError(str(error)) from error


def usual_labels(recipe: Recipe) -> dict[str, str]:
    """The new names that its first set gives to labels."""
    binary = task_named(recipe.task).mask_label
    return {**({"255": binary} if binary else {}), **next((source.labels for source in recipe.sources), {})}


def _for_own_cases(recipe: Recipe) -> dict[str, Any]:
    first, *others = task_named(recipe.task).modalities
    data: list[dict[str, Any]] = [{"kind": first, "labels": usual_labels(recipe)}]
    data += [{"kind": kind, "layout": "added"} for kind in others]
    # Simulated scans keep up what a few real ones cannot show: children, implants and wrong headers.
    if first == CBCT and (not (task := task_named(recipe.task)).reads_structures or task.classes):
        data.append({"kind": first, "layout": "simulated", "share": 0.5})
    terms = "As for the images that it learned from."
    if "AGPL" in recipe.terms:
        terms += " Trained with ultralytics (AGPL-3.0)."
    return {"data": data, "folds": recipe.folds or _FOLDS, "self_label_at": [], "remark": "", "terms": terms}


def scratch_folder(out: Path, rank: int = 0) -> Path:
    """For the prepared cases. It lies beside the model, since a temporary folder may be held in memory."""
    return out.with_name(f".{out.name}.scratch-{rank}")
