"""Reading, checking and dividing what a recipe learns from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dentalai.datasets import splits
from dentalai.datasets.aligned_panoramics import AlignedPanoramic, number_of
from dentalai.datasets.aligned_scans import AlignedScan
from dentalai.datasets.augmentation.intensity import unit_range
from dentalai.datasets.cases import Case, ScanCase
from dentalai.datasets.index import Entry, annotated, find_entries, for_task
from dentalai.datasets.labels import MARK_LABELS
from dentalai.datasets.pseudo_labels import with_teeth
from dentalai.datasets.samplers.canines import generated_canines
from dentalai.datasets.samplers.structures import StructureScan
from dentalai.datasets.simulated import SIMULATED
from dentalai.datasets.training_data import DataSet, DiskCache, TrainingData
from dentalai.datasets.validation import Validation
from dentalai.errors import DentalAIError
from dentalai.imaging.resampling import whole
from dentalai.models.tasks import task_named
from dentalai.panoramic.instances import Network
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.real_parts import load_anatomy
from dentalai.training.recipe import ANNOTATIONS, Recipe, Source


@dataclass(frozen=True)
class DataSplit:
    training: TrainingData
    validation: TrainingData
    #: Of every real image that training or validation reads.
    fingerprints: list[str]
    #: What is learned from, in words.
    description: str
    notes: list[str]


class _Read(NamedTuple):
    source: Source
    #: Where the case waits in the scratch folder.
    path: Path
    entry: Entry
    fingerprint: str
    labels: frozenset[str]


def load_data(recipe: Recipe, data: Path | None, cases: Path | None, scratch: Path, *, skip_faulty: bool) -> DataSplit:
    """Every problem is listed before anything is refused."""
    meshes = [entry["folder"] for entry in recipe.anatomy]
    if data is None and (needed := meshes + [source.folder for source in recipe.sources if source.folder]):
        other_way = ", or use --no-meshes" if meshes else ", or your own images with --cases"
        raise DentalAIError(f"this recipe reads {', '.join(needed)}; give their parent with --data{other_way}")
    anatomy = load_anatomy(Path(data or "", folder) for folder in meshes)
    validation = Validation()
    real = [source for source in recipe.sources if source.layout != "simulated"]
    everything = [one for source in real for one in _read(source, data, cases, recipe, validation, scratch)]
    by_role = _divided(everything, validation, recipe)
    validation.conclude(skip_faulty=skip_faulty)
    if real and not by_role["train"]:
        raise DentalAIError("; ".join(["no labelled image is left to learn from", *validation.notes[:2]]))
    training, held_out = (
        _training_data(by_role[role], real, recipe, anatomy, scratch) for role in ("train", "validation")
    )
    for source in (source for source in recipe.sources if source.layout == "simulated"):
        made = SIMULATED[source.kind](np.random.default_rng(recipe.seed), anatomy, source.count) if source.count else []
        simulated = DiskCache.of((_held(case, source, recipe) for case in made), scratch)
        training.sets.append(DataSet(simulated, source.kind, source.share, (), _reads_whole(source, recipe)))
    held = ", ".join(f"{len(by_role[role])} for {role}" for role in ("validation", "test") if by_role[role])
    return DataSplit(
        training,
        held_out,
        [one.fingerprint for one in by_role["train"] + by_role["validation"]],
        _described(recipe, Counter(_images(one.source) for one in by_role["train"])),
        [*validation.notes, f"held out: {held}"] if held else validation.notes,
    )


def _read(
    source: Source, data: Path | None, cases: Path | None, recipe: Recipe, validation: Validation, scratch: Path
) -> list[_Read]:
    """The sound cases of one set."""
    folder = Path(data or "", source.folder) if source.folder else cases
    if folder is None:
        raise DentalAIError("this recipe reads your own cases; give their folder with --cases")
    entries, notes = find_entries(folder, source.kind, source.layout, source.labels), []
    entries = for_task(entries, recipe.task)
    for name in filter(None, [source.annotations] if isinstance(source.annotations, str) else source.annotations):
        bundled = ANNOTATIONS / name
        entries = annotated(entries, bundled if bundled.is_file() else Path(data or "", name))
    if not entries and source.layout != "added":
        raise DentalAIError(f"{folder} holds no {source.kind} image")

    def held() -> Iterator[Case | AlignedScan | StructureScan]:
        for case in validation.sound_cases(entries, recipe.task, labelled=source.layout != "unlabelled"):
            entry = validation.entries[-1]
            # Two folders may use one name for different patients.
            entry = replace(entry, patient=source.folder + entry.patient)
            notes.append((entry, validation.hashes[-1], frozenset(case.names)))
            yield _held(case, source, recipe)

    paths = DiskCache.of(held(), scratch).paths
    return [_Read(source, path, *note) for path, note in zip(paths, notes, strict=True)]


def _divided(everything: Sequence[_Read], validation: Validation, recipe: Recipe) -> dict[str, list[_Read]]:
    """By role. A case that would be on both sides of the split is a problem, and has none."""
    entries, hashes = [one.entry for one in everything], [one.fingerprint for one in everything]
    roles = splits.split(entries, hashes, folds=recipe.folds, fold=recipe.fold, seed=recipe.seed)
    leaks, by_role = splits.leaks(entries, hashes, roles), defaultdict(list)
    for index, (one, role) in enumerate(zip(everything, roles, strict=True)):
        if index not in leaks:
            by_role[role].append(one)
    validation.problems += leaks.values()
    validation.notes += [f"{one.entry.image}: it lies beside train, and is left out" for one in by_role[""]]
    return by_role


def _training_data(
    chosen: Sequence[_Read], sources: Sequence[Source], recipe: Recipe, anatomy: Anatomy, scratch: Path
) -> TrainingData:
    sets, labels = [], set[str]()
    for source in sources:
        if own := [one for one in chosen if one.source is source]:
            used = {label for one in own for label in one.labels}
            covers = source.covers or (sorted(used) if source.layout == "auto" else [])
            cases = _with_generated(DiskCache([one.path for one in own]), source, recipe, scratch)
            reads_whole = _reads_whole(source, recipe)
            sets.append(DataSet(cases, source.kind, source.share, tuple(covers), reads_whole, source.pixel_mm))
            labels |= used | set(MARK_LABELS) if source.generate else used
    return TrainingData(anatomy, sets, frozenset(labels), scratch)


def _reads_whole(source: Source, recipe: Recipe) -> bool:
    task_type = task_named(recipe.task).type
    if task_type == "marks" and "window" not in recipe.preprocessing:
        return True
    return source.kind != "panoramic" or task_type == "segmentation"


def _held(case: Case | ScanCase, source: Source, recipe: Recipe) -> Case | AlignedScan | StructureScan:
    """No larger than the model needs it."""
    if isinstance(case, ScanCase) and case.structures is not None:
        return StructureScan.of(case, recipe.preprocessing["voxel_mm"])
    if isinstance(case, ScanCase):
        return AlignedScan.of(case, min(recipe.preprocessing.get("voxel_mm", 0.5), 1.0))
    if not _reads_whole(source, recipe) or source.generate or task_named(recipe.task).type.startswith("intraoral"):
        return case
    size = np.minimum(case.pixels.shape[::-1], np.multiply(recipe.preprocessing["size"], 1.3)).astype(int)
    small = case.reframed(whole(case.pixels), size.tolist())
    return replace(small, pixels=(unit_range(small.pixels) * 255).round().astype(np.uint8))


def _with_generated(cases: DiskCache[Any], source: Source, recipe: Recipe, scratch: Path) -> DiskCache[Any]:
    if not source.generate:
        return cases
    panoramics = DiskCache.of(filter(None, map(AlignedPanoramic.of, cases)), scratch)
    generated = DiskCache.of(
        generated_canines(np.random.default_rng(recipe.seed), panoramics, source.generate), scratch
    )
    return DiskCache(cases.paths + generated.paths)


def _described(recipe: Recipe, real: Mapping[str, int]) -> str:
    counts = Counter({f"real {images}": count for images, count in real.items()})
    for source in recipe.sources:
        counts[f"simulated {_images(source)}"] += source.count
    counts["generated from those"] = sum(source.generate for source in recipe.sources)
    parts = [f"{count} {what}" for what, count in counts.items() if count]
    if not recipe.sources or any((s.layout, s.kind) == ("simulated", "cbct") for s in recipe.sources):
        parts.append("simulated scans")
    return "; ".join(filter(None, [", ".join(parts), recipe.remark]))


def _images(source: Source) -> str:
    if source.pixel_mm:
        return "crops of single teeth"
    return "scans" if source.kind == "cbct" else f"{source.kind} radiographs"


def pseudo_labelled(training_data: TrainingData, network: Network, preprocessing: Mapping[str, Any]) -> TrainingData:
    """With teeth added, by a tooth model, to each panoramic that has none."""

    def has_teeth(case: Case) -> bool:
        return any(map(number_of, case.shapes))

    def completed(cases: Sequence[Case]) -> Iterable[Case]:
        return (case if has_teeth(case) else with_teeth(case, network, preprocessing) for case in cases)

    sets = [
        part
        if part.whole or part.pixel_mm or all(map(has_teeth, part.cases))
        else replace(part, cases=DiskCache.of(completed(part.cases), training_data.scratch))
        for part in training_data.sets
    ]
    return replace(training_data, sets=sets)
