"""What the child process does for the Slicer modules and for batches. Each action imports only what it needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dentalai.errors import DentalAIError
from dentalai.models.card import CARD_FILE
from dentalai.models.runtime import Models
from dentalai.models.store import model_folders
from dentalai.models.tasks import USED_BY
from dentalai.worker import RESULT_FOLDER, VOXELS_FILE, load_fields, load_voxels, save_fields, save_voxels
from dentalai.worker.child import progress, serve, tell

if TYPE_CHECKING:
    from dentalai.findings.result import AnyImage, AnyResult


def main() -> None:
    actions = (
        warm_up,
        open_scan,
        open_radiograph,
        detect,
        export,
        add_case,
        check,
        train,
        evaluate,
        open_case,
        batch,
        batch_item,
    )
    serve({action.__name__: action for action in actions})


def _models(chosen: Iterable[str] = (), device: str = "auto", threads: int = 0) -> Models:
    """The same as before, unless a card or the user's choice has changed."""
    folders = model_folders(chosen).values()
    return _loaded(tuple((folder, (folder / CARD_FILE).stat().st_mtime_ns) for folder in folders), device, threads)


@lru_cache(1)
def _loaded(versions: tuple[tuple[Path, int], ...], device: str, threads: int) -> Models:
    return Models([folder for folder, _ in versions], device, threads)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except DentalAIError as error:
        error.args = (f"{path}: {error}",)
        raise


def _image(folder: Path, calibrated: bool | None, regions: Iterable[Any] = ()) -> AnyImage:
    """What the parent left in the folder. A radiograph is calibrated or not, and a scan is neither."""
    from dentalai.radiograph import Radiograph, StatedRegion
    from dentalai.volume import Volume

    array, grid = load_voxels(folder)
    if calibrated is not None:
        return Radiograph(array[0], grid, calibrated, tuple(StatedRegion(*one) for one in regions))
    (folder / VOXELS_FILE).unlink()  # in the parent, deleting a large scan would hold up the panel
    return Volume(array, grid)


def _corrected(folder: Path, calibrated: bool | None) -> AnyResult:
    from dentalai.imaging.segments import Drawn, checksum
    from dentalai.io.corrected import corrected, read_findings

    findings = read_findings(folder)
    drawn = {name: Drawn(findings.name(name), *own, checksum(own[0])) for name, own in load_fields(folder).items()}
    return corrected(findings, drawn, _image(folder, calibrated))


def warm_up(analyses: list[str]) -> None:
    """Import and load all that those of `USED_BY` need, before the user clicks Detect."""
    models = _models()
    models.preload(tasks := [task for analysis in analyses for task in USED_BY[analysis]])
    for module in ("recognition", "cbct.analysis", "io.results", "io.radiographs", "io.scans"):
        import_module(f"dentalai.{module}")
    for task in tasks:
        models[task].warm_up()


def open_scan(folder: Path, path: str, choice: int | None) -> dict[str, Any]:
    from dentalai.imaging.validation import checked
    from dentalai.io.naming import input_name
    from dentalai.io.scans import find_scan, read_found

    progress(folder, 0.3, "Reading the scan")
    _models().preload(USED_BY["volume"])
    with _naming(path):
        scan = checked(read_found(found := find_scan(Path(path), choice)))
    save_voxels(folder, scan.array, scan.grid)
    return {"name": input_name(Path(path)), "source": asdict(found)}


def open_radiograph(folder: Path, paths: list[str], choice: int | None) -> dict[str, Any]:
    from dentalai.io.naming import input_name
    from dentalai.io.radiographs import find_radiograph, read_found
    from dentalai.radiograph import Radiograph
    from dentalai.radiographs.mounts import mounted

    progress(folder, 0.3, "Reading the radiograph")
    _models().preload(USED_BY["panoramic"] + USED_BY["periapical"])
    images = []
    for path in paths:
        with _naming(path):
            images.append(read_found(found := find_radiograph(Path(path), choice)))
    image, several = (mounted(images), True) if len(images) > 1 else (images[0], False)
    save_voxels(folder, image.pixels[None], Radiograph.of(image.pixels, image.spacing).grid)
    name = input_name(Path(paths[0])) + (" mount" if several else "")
    source = None if several else asdict(found)
    return {"name": name, "calibrated": image.calibrated, "regions": image.regions, "source": source}


def detect(folder: Path, calibrated: bool | None, how: str | None, regions: Iterable[Any] = ()) -> bool:
    """`how` is a scan's method, or a radiograph's kind."""
    from dentalai.cbct.analysis import analyse
    from dentalai.recognition import analyse_radiograph
    from dentalai.volume import Volume

    image = _image(folder, calibrated, regions)
    if isinstance(image, Volume):
        result = analyse(image, method=how or "", models=_models(), progress=partial(progress, folder))
        return _leave(folder, result)
    progress(folder, 0.3, "Analysing the radiograph")
    return _leave(folder, analyse_radiograph(image, kind=how, models=_models()))


def _leave(folder: Path, result: AnyResult) -> bool:
    from dentalai.io.results import fill
    from dentalai.system.settings import notation

    progress(folder, 0.9, "Adding the results to the scene")
    result.findings.notation = notation()
    (folder / RESULT_FOLDER).mkdir()
    fill(folder / RESULT_FOLDER, result, with_overview=False, packed=False)
    if result.is_scan:
        save_fields(folder / RESULT_FOLDER, {name: (own.array, own.grid) for name, own in result.segments.items()})
    return True


def export(
    folder: Path, calibrated: bool | None, out: str, source: dict[str, Any] | str | None, **options: Any
) -> list[str]:
    """Returns the new folder, and then what was left out. `source` may be the path of any of its files."""
    from dentalai.io import radiographs, scans
    from dentalai.io.discovery.search import ImageSource
    from dentalai.io.exports import Exports
    from dentalai.io.results import write_result

    progress(folder, 0.4, "Exporting")
    result = _corrected(folder, calibrated)
    found = ImageSource(**source) if isinstance(source, dict) else None
    if isinstance(source, str):
        found = ImageSource(is_scan=result.is_scan, files=[source])
        if Path(source).exists() and (options["identify"] or "dicom" in options["formats"]):
            with _naming(source):
                found = (scans.find_scan if result.is_scan else radiographs.find_radiograph)(Path(source))
    exports = Exports(source=found, **options)
    return [str(write_result(result, result.image, out, exports=exports)), *exports.remarks(result)]


def add_case(folder: Path, calibrated: bool | None, data_set: str, same_patient_as: str | None) -> str:
    from dentalai.datasets import scene_cases

    progress(folder, 0.4, "Saving the case")
    result = _corrected(folder, calibrated)
    return scene_cases.add_case(Path(data_set), result, result.image, same_patient_as)


def check(folder: Path, plan: dict[str, Any]) -> list[str]:
    from dentalai.training import train as training
    from dentalai.training.plan import Plan

    progress(folder, 0.3, "Reading the cases")
    return training.check(Plan(**plan))


def train(folder: Path, plan: dict[str, Any]) -> bool:
    from dentalai.training import train as training
    from dentalai.training.plan import Plan
    from dentalai.training.progress import Progress

    def report(news: Progress | str) -> None:
        if isinstance(news, str):
            tell(folder, remark=news)
        else:
            tell(folder, share=news.step / news.steps, text=news.heading, progress=asdict(news))

    progress(folder, 0, "Reading the cases")
    return bool(training.train(Plan(**plan), report))


def evaluate(folder: Path, trial: dict[str, Any]) -> dict[str, Any]:
    from dentalai.evaluation import evaluate as evaluation
    from dentalai.evaluation.trial import Trial

    return evaluation.evaluate(Trial(**trial), partial(progress, folder))


def open_case(folder: Path, trial: dict[str, Any], name: str) -> bool:
    """Leaves its image, its labels and the measured model's result. Returns whether it is a scan."""
    from dentalai.datasets.scene_cases import write_labels
    from dentalai.evaluation.evaluate import case_of
    from dentalai.evaluation.trial import LABELS_FILE, Trial

    progress(folder, 0.3, "Reading the case")
    case, result = case_of(Trial(**trial), name)
    image = result.image
    save_voxels(folder, image.array if hasattr(image, "array") else image.pixels[None], image.grid)
    write_labels(folder / LABELS_FILE, case, image.grid)
    _leave(folder, result)
    return result.is_scan


def batch(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    from dentalai.batch import Batch
    from dentalai.batch.run import run_batch

    progress(folder, 0, "Looking through the folder")
    return asdict(
        run_batch(Batch(**settings), lambda done, total: progress(folder, done / total, f"{done} of {total}"))
    )


def batch_item(_: Path, item: dict[str, Any], settings: dict[str, Any], threads: int) -> dict[str, Any]:
    from dentalai.batch import Batch
    from dentalai.batch.items import WorkItem
    from dentalai.batch.process import process_item

    own = Batch(**settings)
    return process_item(WorkItem.from_dict(item), own, _models(own.models, own.device, threads))
