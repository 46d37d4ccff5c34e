"""From a recipe to a model folder."""

import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import torch
from safetensors.torch import load

from dentalai import networks
from dentalai.datasets.labels import KNOWN, structure_label
from dentalai.datasets.samplers.cbct_slices import fitted_proportions
from dentalai.datasets.training_data import TrainingData, required
from dentalai.errors import DentalAIError
from dentalai.models.card import WEIGHTS_FILE, Card
from dentalai.models.export import write_model
from dentalai.models.runtime import Models, network_runner
from dentalai.models.store import folder_of
from dentalai.models.tasks import task_named
from dentalai.periapical.classes import CLASSES
from dentalai.system import atomic
from dentalai.system.cores import cores
from dentalai.terminology import CBCT, CONCEPTS, GROUPS, INTRAORAL
from dentalai.training import dataloader
from dentalai.training.data import DataSplit, load_data, pseudo_labelled
from dentalai.training.distributed import ProcessGroup, process_group
from dentalai.training.loop import Trainer
from dentalai.training.losses import Batch
from dentalai.training.plan import Plan, scratch_folder
from dentalai.training.progress import Progress
from dentalai.training.recipe import Recipe
from dentalai.training.task_types import input_shape, setup_of

#: Takes each step's progress, and each remark as text.
Report = Callable[[Progress | str], None]
_VALIDATION_BATCHES = 6
#: With this many cases, a model that starts from another learns its batch normalisation anew.
_MANY_CASES = 300


def check(plan: Plan) -> list[str]:
    """Read the data as training would, and return what is worth knowing. Its problems are raised."""
    with atomic.scratch() as scratch:
        split = _loaded(plan, plan.to_recipe(), scratch)
    return [*split.notes, f"it would learn from {split.description}"]


def train(plan: Plan, report: Report = print, recipe: Recipe | None = None) -> Card | None:
    """Train a model into the new folder `plan.out`. A run that was stopped resumes from `<out>.checkpoint`.

    `report` gets each step's progress, and remarks as text. `recipe` stands in for the plan's. It returns the new
    model's card; under `torchrun`, only to the first process.

        train(Plan(recipe="panoramic-teeth", cases="my-cases", start="panoramic-teeth", out="my-model"))
    """
    recipe, out = recipe or plan.to_recipe(), Path(plan.out)
    if out.exists():
        raise DentalAIError(f"{out} already exists; choose a new folder for the model")
    setup_of(recipe)  # it refuses a faulty recipe before any data is read
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    with process_group() as group, _scratch(out, group) as scratch:
        report = report if group.is_rank_zero else lambda _: None
        split = None
        if task_named(recipe.task).type == "segmentation" and not setup_of(recipe).classes:
            split = _loaded(plan, recipe, scratch)
            recipe = replace(recipe, classes=_structures_in(recipe, split))
            report(f"it learns {', '.join(recipe.classes)}")
        task = setup_of(recipe)
        torch.manual_seed(recipe.seed)
        settings = networks.settings_for(task.network, recipe.preset, {**recipe.network, **task.fixed_settings})
        network = networks.build(task.network, settings)
        parent = _start_from(network, folder_of(plan.start)) if plan.start else None
        if recipe.pretrained and group.is_rank_zero and not checkpoint.exists():
            _start_encoder(network, plan.encoder)
        split = split or _loaded(plan, recipe, scratch)
        for note in split.notes:
            report(note)
        training_data, validation = _with_teeth(recipe, split)
        if recipe.epochs:
            cases = sum(len(part.cases) for part in training_data.sets)
            recipe = replace(recipe, steps=recipe.epochs * math.ceil(cases / recipe.batch_size))
        held = _validation_batches(recipe, validation, report) if group.is_rank_zero else []
        run = Trainer(
            network,
            recipe,
            group,
            checkpoint,
            fingerprints=split.fingerprints,
            fine_tunes=bool(parent) and len(split.fingerprints) < _MANY_CASES,
            report=report,
        )
        with _workers(plan, group) as workers:
            for until in (*(step for step in sorted(recipe.self_label_at) if step < recipe.steps), recipe.steps):
                run.advance(training_data, held, until, workers)
                if until < recipe.steps:
                    runner = network_runner(network, str(group.device))
                    training_data = pseudo_labelled(split.training, runner, recipe.preprocessing)
        if not group.is_rank_zero:
            return None
        if run.best:
            kept = f"keeping step {run.best['step']}, the best validated"
            report(f"stopped early; {kept}" if run.step < recipe.steps else kept)
        run.finish()
        card = Card(
            name=out.name,
            task=recipe.task,
            network=task.network,
            settings=settings,
            preprocessing=recipe.preprocessing,
            classes=list(task.classes),
            thresholds=recipe.thresholds | _drawn(recipe, task.classes, split, parent),
            fitted=_fitted(recipe, training_data, parent) if task.network == "yolo" else {},
            training={"recipe": asdict(recipe), "step": run.best.get("step", run.step), **_lineage(split, parent)},
            terms=recipe.terms,
        )
        card = write_model(out, card, network, np.zeros((1, *input_shape(recipe.preprocessing)), np.float32))
        checkpoint.unlink()
        return card


def _loaded(plan: Plan, recipe: Recipe, scratch: Path) -> DataSplit:
    data, cases = (Path(folder) if folder else None for folder in (plan.data, plan.cases))
    return load_data(recipe, data, cases, scratch, skip_faulty=plan.skip_faulty)


def _structures_in(recipe: Recipe, split: DataSplit) -> list[str]:
    """The labels that no other task is for; if there are none, all of them."""
    labels = split.training.labels
    modality = task_named(recipe.task).modalities[0]
    known = {*map(structure_label, CLASSES if modality == INTRAORAL else KNOWN[modality])}
    known |= {one.id for one in CONCEPTS.values() if modality == CBCT and one.group != GROUPS[0]}
    return sorted(required(list(labels - known or labels), "labelled structure"))


@contextmanager
def _scratch(out: Path, group: ProcessGroup) -> Iterator[Path]:
    """A run that was killed has left its own."""
    folder = scratch_folder(out, group.rank)
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(lock := f"{folder}.lock", timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    except filelock.Timeout:
        raise DentalAIError(f"another process is training {out}") from None
    Path(lock).unlink(missing_ok=True)


@contextmanager
def _workers(plan: Plan, group: ProcessGroup) -> Iterator[int]:
    """How many processes make samples. Torch leaves them their cores."""
    workers = dataloader.default_workers(group) if plan.workers is None else plan.workers
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, min(threads, cores() - workers)))
    try:
        yield workers
    finally:
        torch.set_num_threads(threads)


def _start_from(network: torch.nn.Module, folder: Path) -> Card:
    card = Card.read(folder)
    weights, fresh = load(card.checked_bytes(folder, WEIGHTS_FILE)), network.state_dict()
    for name, values in weights.items():  # a task may have gained outputs since that model was made
        if values.ndim and len(values) < len(fresh.get(name, ())):
            weights[name] = torch.cat([values, fresh[name][len(values) :]])
    network.load_state_dict(weights)
    return card


def _start_encoder(network: Any, encoder: str | None) -> None:
    if not hasattr(network, "encoder"):
        raise DentalAIError("this recipe's network has no pretrained encoder")
    if encoder is None:
        raise DentalAIError(
            f"this recipe starts from timm's {network.encoder.name}; allow its download with --download-encoder, "
            "name its weights with --encoder, or go without with --no-encoder"
        )
    network.encoder.start_from(None if encoder == "download" else encoder)


def _with_teeth(recipe: Recipe, split: DataSplit) -> list[TrainingData]:
    materials = [split.training, split.validation]
    if not setup_of(recipe).needs_teeth:
        return materials
    teacher = Models()["panoramic-teeth"]
    return [pseudo_labelled(training_data, teacher.outputs, teacher.card.preprocessing) for training_data in materials]


def _validation_batches(recipe: Recipe, training_data: TrainingData, report: Report) -> list[Batch]:
    if not training_data.sets:
        return []
    try:
        return list(
            islice(
                dataloader.batches(recipe.without_echoes(), training_data, recipe.batch_size, ()), _VALIDATION_BATCHES
            )
        )
    except DentalAIError as error:
        report(f"training will not stop early, because among the validation cases {error}")
        return []


def _drawn(recipe: Recipe, classes: Sequence[str], split: DataSplit, parent: Card | None) -> dict[str, list[str]]:
    """An intraoral model knows nothing of a class that none of its cases had, so that class is not assessed."""
    if task_named(recipe.task).type != "intraoral_classes" or "drawn" in recipe.thresholds:
        return {}
    if any(source.layout == "simulated" for source in recipe.sources):
        return {}
    known = {"tooth", *split.training.labels, *(parent.thresholds.get("drawn", classes) if parent else ())}
    return {"drawn": [name for name in classes[1:] if name in known]}


def _fitted(recipe: Recipe, training_data: TrainingData, parent: Card | None) -> dict[str, Any]:
    """The proportions of a tooth that no case has come from the model before, or from simulated heads."""
    rng, real = np.random.default_rng(recipe.seed), [part for part in training_data.sets if part.cases]
    usual = parent.fitted["proportions"] if parent else fitted_proportions(rng, replace(training_data, sets=[]), 60)
    own = fitted_proportions(rng, replace(training_data, sets=real), min(60, 4 * len(real[0].cases))) if real else {}
    return {"proportions": {**usual, **own}}


def _lineage(split: DataSplit, parent: Card | None) -> dict[str, Any]:
    if parent is None:
        return {"data": split.description, "fingerprints": split.fingerprints}
    return {
        "data": f"{split.description}. It started from {parent.name}, which learned from {parent.training['data']}",
        "fingerprints": list(dict.fromkeys([*parent.training.get("fingerprints", []), *split.fingerprints])),
        "credits": parent.credits,
    }
