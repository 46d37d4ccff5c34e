"""The cases that a trial is run on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from dentalai.datasets.aligned_panoramics import AlignedPanoramic
from dentalai.datasets.augmentation.children import generated_children
from dentalai.datasets.cases import Case, ScanCase, with_unerupted
from dentalai.datasets.formats.tree import SPLITS
from dentalai.datasets.image_hash import HashIndex
from dentalai.datasets.index import Entry, find_entries, for_task
from dentalai.datasets.labels import SOUND, UNTYPED
from dentalai.datasets.samplers.canines import generated_canines
from dentalai.datasets.simulated import FILMS_OF_A_HEAD, simulated_intraorals
from dentalai.datasets.splits import patients_of
from dentalai.datasets.training_data import DiskCache
from dentalai.datasets.validation import Validation
from dentalai.errors import DentalAIError
from dentalai.evaluation import perturbations
from dentalai.evaluation.evaluator import upright
from dentalai.evaluation.trial import Trial
from dentalai.models.card import Card
from dentalai.models.tasks import task_named
from dentalai.panoramic.channels import CARIES_TYPES
from dentalai.phantom.real_parts import load_anatomy
from dentalai.terminology import INTRAORAL
from dentalai.training.plan import usual_labels
from dentalai.training.recipe import Recipe

#: A recipe seeds its phantoms with one number, so no model has seen those of two.
_NO_RECIPES_SEED = 1000


@dataclass(frozen=True)
class EvaluationCase:
    name: str
    kind: str
    patient: int
    load: Callable[[], Case | ScanCase]
    #: The names of the models that learned from it, or from its patient.
    seen_by: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Selection:
    items: list[EvaluationCase]
    #: What they are, in words.
    on: str
    notes: list[str] = field(default_factory=list)
    #: Whether caries or impaction is labelled with boxes around teeth.
    by_tooth: bool = False


def entries_for(trial: Trial, card: Card) -> list[Entry]:
    renames = {**usual_labels(Recipe(**card.training["recipe"])), **trial.labels}
    first, *others = task_named(card.task).modalities
    folder = Path(trial.data or "")
    added = [entry for kind in others for entry in find_entries(folder, kind, "added", renames)]
    return for_task([*find_entries(folder, first, "auto", renames), *added], card.task)


def selected(trial: Trial, cards: Sequence[Card], scratch: Path) -> Selection:
    """`cards` are those of the models that are measured, the task's own first."""
    if trial.data is None:
        is_film = task_named(cards[0].task).modalities == (INTRAORAL,)
        return _simulated_films(trial, scratch) if is_film else _simulated(trial)
    validation, entries = Validation(), entries_for(trial, cards[0])
    tested = [entry for entry in entries if entry.split == "test"]
    task_type = task_named(cards[0].task).type
    # The labels that may be boxes around teeth.
    boxed = {"lesions": (UNTYPED, SOUND, *CARIES_TYPES), "tooth_instances": ("impacted", SOUND)}.get(task_type, ())
    forms = {
        shape.boxed
        for case in validation.sound_cases(tested or entries, cards[0].task, boxes_suffice=task_type == "lesions")
        for shape in (case.shapes if isinstance(case, Case) else ())
        if shape.label in boxed and (shape.boxed or task_type == "lesions")
    }
    if len(forms) > 1:
        raise DentalAIError(f"{trial.data} has both outlines of lesions and boxes around teeth; measure each apart")
    validation.conclude(skip_faulty=trial.skip_faulty)
    if not validation.entries:
        raise DentalAIError(f"{trial.data} holds no labelled image for {cards[0].task}")
    patients = patients_of(validation.entries, validation.hashes)
    learned = {}
    for card in cards:
        known = HashIndex(card.training.get("fingerprints", []))
        learned[card.name] = {
            patient for patient, own in zip(patients, validation.hashes, strict=True) if known.like(own)
        }
    items = [
        EvaluationCase(
            entry.name,
            entry.kind,
            patient,
            _loader(entry, trial),
            [name for name in learned if patient in learned[name]],
        )
        for entry, patient in zip(validation.entries, patients, strict=True)
    ]
    if trial.unseen and not (items := [item for item in items if not item.seen_by]):
        raise DentalAIError("the models learned from every one of these patients, so none is left to measure on")
    folder = _title(Path(trial.data, "test" if tested else "").resolve())
    if trial.generate:
        what = "children" if trial.children else "cases"
        return Selection(_generated(trial, items, scratch), f"{trial.generate} {what} generated from {folder}")
    count = f"{len(items)} unseen" if trial.unseen else str(len(items))
    images = "scans" if items[0].kind == "cbct" else "images"
    return Selection(items, f"{count} {images} of {folder}", validation.notes, True in forms)


def _loader(entry: Entry, trial: Trial) -> Callable[[], Case | ScanCase]:
    def load() -> Case | ScanCase:
        case = entry.load()
        return with_unerupted(case, trial.unerupted) if isinstance(case, Case) else upright(case)

    return load


def _generated(trial: Trial, items: Sequence[EvaluationCase], scratch: Path) -> list[EvaluationCase]:
    real = (case for item in items if isinstance(case := item.load(), Case))
    panoramics = DiskCache.of(filter(None, map(AlignedPanoramic.of, real)), scratch)
    generated = generated_children if trial.children else generated_canines
    cases = DiskCache.of(generated(np.random.default_rng(trial.seed), panoramics, trial.generate or 0), scratch)
    seen_by = sorted({name for item in items for name in item.seen_by})
    return [
        EvaluationCase(f"generated-{i + 1}", "panoramic", i, partial(cases.__getitem__, i), seen_by)
        for i in range(len(cases))
    ]


def _simulated(trial: Trial) -> Selection:
    anatomy = load_anatomy(map(Path, trial.anatomy)) if trial.anatomy else None
    items = [
        EvaluationCase(f"phantom-{i + 1}", "cbct", i, partial(perturbations.phantom_case, trial.seed, i, anatomy))
        for i in range(trial.phantoms)
    ]
    return Selection(items, f"{trial.phantoms} simulated scans ({_origin(trial)})")


def _simulated_films(trial: Trial, scratch: Path) -> Selection:
    rng, anatomy = np.random.default_rng([trial.seed, _NO_RECIPES_SEED]), load_anatomy(map(Path, trial.anatomy))
    cases = DiskCache.of(simulated_intraorals(rng, anatomy, trial.phantoms), scratch)
    items = [
        EvaluationCase(f"phantom-{i + 1}", INTRAORAL, i // FILMS_OF_A_HEAD, partial(cases.__getitem__, i))
        for i in range(len(cases))
    ]
    return Selection(items, f"{trial.phantoms} simulated images ({_origin(trial)})")


def _origin(trial: Trial) -> str:
    parts = ", ".join(Path(folder).name for folder in trial.anatomy)
    return f"seed {trial.seed}" + (f", with real parts from {parts}" if parts else "")


def _title(folder: Path) -> str:
    """It goes on a card, so a parent is named only where the folder's own name says too little."""
    return "/".join(folder.parts[-2 if folder.name.lower() in SPLITS else -1 :])
