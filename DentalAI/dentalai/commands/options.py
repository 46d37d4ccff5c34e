"""The command's options."""

import argparse
from pathlib import Path

from dentalai import DISCLAIMER, __version__, teeth
from dentalai.errors import DentalAIError
from dentalai.io.exports import FORMATS
from dentalai.models import DEVICES

_METHODS = ("volume", "slices")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("dentalai", description="Find, number and outline teeth.", epilog=DISCLAIMER)
    top.add_argument("--version", action="version", version=__version__)
    top.set_defaults(module=None)
    commands = top.add_subparsers(dest="command", required=True)
    running, method, choosing, writing, labelled = _shared()

    for name, metavar, what, forms in (
        ("cbct", "SCAN", "CBCT scans", "DICOM, NIfTI, NRRD or MHA"),
        ("panoramic", "IMAGE", "panoramic radiographs", "DICOM, PNG, JPEG, TIFF or BMP"),
        ("periapical", "IMAGE", "periapical and bitewing radiographs", "DICOM, PNG, JPEG, TIFF or BMP"),
    ):
        analyse = commands.add_parser(
            name, parents=[running, *([method] if name == "cbct" else []), choosing, writing], help=f"analyse {what}"
        )
        analyse.set_defaults(module="analyse")
        analyse.add_argument("inputs", metavar=metavar, type=Path, nargs="+", help=f"{forms}: a file, folder or ZIP")
        analyse.add_argument("-o", "--out", type=Path, required=True, help="gets a folder for each")
        if name != "cbct":
            analyse.add_argument("--anyway", action="store_true", help="also analyse what is not recognised as one")
        if name == "periapical":
            analyse.add_argument("--region", help='numbers the teeth, such as "lower left" or "right bitewing"')

    demo = commands.add_parser("demo", parents=[running, method, writing], help="analyse simulated images")
    demo.add_argument("-o", "--out", type=Path, default=Path("out"), help="default: out")

    batch = commands.add_parser("batch", parents=[running, method, writing], help="analyse all that a folder holds")
    batch.add_argument("folder", help="scans and radiographs, at any depth")
    batch.add_argument("-o", "--out", required=True, help="gets a folder for each, and the summary")
    batch.add_argument("--workers", type=_positive, help="how many at once; default: one scan, or a few radiographs")
    batch.add_argument("--scheduler", metavar="ADDRESS", help="spread the work over this Dask cluster")
    batch.add_argument("--timeout", dest="timeout_s", type=_positive, default=900, help="seconds each; default: 900")

    export = commands.add_parser("export", parents=[choosing, writing], help="export a result, with its corrections")
    export.add_argument("result", type=Path, help="a result's folder, whose segments may have been edited")
    export.add_argument("image", type=Path, help="the scan or radiograph that it is of")
    export.add_argument("-o", "--out", type=Path, required=True, help="gets a new folder")

    _add_train(commands.add_parser("train", parents=[labelled], help="make a model from a recipe"))
    _add_evaluate(commands.add_parser("evaluate", parents=[running, labelled], help="measure a model, or compare two"))
    _add_models(commands.add_parser("models", help="list, import, export, remove and choose models"))
    return top


def _shared() -> list[argparse.ArgumentParser]:
    running, method, choosing, writing, labelled = groups = [argparse.ArgumentParser(add_help=False) for _ in range(5)]
    running.add_argument("--device", choices=DEVICES, default="auto", help="auto takes a GPU that works")
    running.add_argument(
        "--model", dest="models", metavar="MODEL", action="append", default=[], help="a name or folder"
    )
    method.add_argument("--method", choices=_METHODS, default="volume", help="for CBCT; default: volume")
    choosing.add_argument("--choose", type=_positive, metavar="N", help="which one, if a folder or ZIP holds several")
    writing.add_argument(
        "--export", dest="formats", type=_formats, default=[], help=f"all, or some of {','.join(FORMATS)}"
    )
    writing.add_argument("--notation", type=_notation, help=f"{', '.join(teeth.NOTATIONS)}; default: as in the panels")
    writing.add_argument("--identify", action="store_true", help="name the patient in the report")
    labelled.add_argument(
        "--label", dest="labels", metavar="OLD=NEW", type=_renaming, action="append", default=[], help="rename a label"
    )
    labelled.add_argument("--skip-faulty", action="store_true", help="leave out the cases that have a problem")
    return groups


def _add_train(train: argparse.ArgumentParser) -> None:
    train.add_argument("recipe", help="a TOML file, or a bundled recipe such as panoramic-teeth")
    goal = train.add_mutually_exclusive_group(required=True)
    goal.add_argument("-o", "--out", help="the new model folder")
    goal.add_argument("--check", action="store_true", help="only check the data")
    train.add_argument("--cases", metavar="FOLDER", help="your labelled images, in place of the recipe's")
    train.add_argument("--from", dest="start", metavar="MODEL", help="fine-tune this model: its name or folder")
    meshes = train.add_mutually_exclusive_group()
    meshes.add_argument("--data", metavar="FOLDER", help="the parent of the folders that the recipe names")
    meshes.add_argument("--no-meshes", action="store_true", help="use generated anatomy alone")
    encoder = train.add_mutually_exclusive_group()
    encoder.add_argument("--encoder", metavar="FILE", help="the ImageNet weights of the recipe's encoder")
    for flag, value, text in (
        ("download", "download", "fetch them through timm"),
        ("no", "none", "start without them"),
    ):
        encoder.add_argument(f"--{flag}-encoder", dest="encoder", action="store_const", const=value, help=text)
    train.add_argument("--steps", type=_positive, help="in place of the recipe's")
    train.add_argument("--seed", type=_whole, help="for the split and the samples")
    train.add_argument("--folds", type=_whole, help="divide the patients into that many; default with --cases: 5")
    train.add_argument("--fold", type=_positive, help="the one that is kept for testing; default: 1")
    train.add_argument("--workers", type=_whole, help="processes that make samples; default: as suits the machine")


def _add_evaluate(evaluate: argparse.ArgumentParser) -> None:
    evaluate.add_argument("--task", help="what to measure, such as panoramic-teeth")
    evaluate.add_argument("--data", metavar="FOLDER", help="labelled images")
    evaluate.add_argument("--against", metavar="MODEL", help="another model to compare with: its name or folder")
    evaluate.add_argument("--unseen", action="store_true", help="leave out patients that a model learned from")
    evaluate.add_argument("-o", "--out", help="a new folder for the tables and the page")
    evaluate.add_argument("--note", default="", help="a sentence to keep with the figures")
    evaluate.add_argument("--record", action="store_true", help="write the figures on the models' cards")
    evaluate.add_argument("--json", action="store_true", help="print every figure as JSON, in place of the table")
    evaluate.add_argument("--seed", type=_whole, default=0, help="which cases are simulated or generated; default: 0")
    scans = evaluate.add_argument_group("CBCT")
    scans.add_argument("--method", choices=_METHODS, help="default: the task's, or volume")
    scans.add_argument("--phantoms", type=_positive, default=50, help="how many, without --data; default: 50")
    scans.add_argument("--anatomy", action="append", default=[], help="real teeth or mandibles for the phantoms")
    scans.add_argument("--scan", nargs=2, metavar=("SCAN", "POINTS"), help="a real scan with a point in each tooth")
    images = evaluate.add_argument_group("panoramics")
    images.add_argument("--guises", action="store_true", help="also crop, stretch and re-contrast each")
    images.add_argument("--generate", type=_positive, help="make that many cases with impacted canines from them")
    images.add_argument("--children", action="store_true", help="with --generate, make children's mouths instead")
    images.add_argument("--unerupted", metavar="IMAGE:FDI", nargs="+", default=[], help="teeth that have not erupted")


def _add_models(models: argparse.ArgumentParser) -> None:
    actions = models.add_subparsers(dest="action", description="Without an action, prints every model's card.")
    adding = actions.add_parser("import", help="copy a model's folder or ZIP into the store")
    adding.add_argument("path", type=Path)
    adding.add_argument("--name", help="default: that of the folder or ZIP")
    for name, text in (
        ("export", "write a model as a ZIP"),
        ("use", "make Detect use a model"),
        ("unuse", "go back to the bundled model, or to none"),
        ("remove", "delete a model from the store"),
    ):
        actions.add_parser(name, help=text).add_argument("name")
    actions.choices["export"].add_argument("path", type=Path)


def _formats(text: str) -> list[str]:
    names = list(FORMATS) if text == "all" else text.split(",")
    if not set(names) <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"choose all, or some of {','.join(FORMATS)}")
    return names


def _notation(text: str) -> str:
    try:
        return teeth.notation_named(text)
    except DentalAIError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _whole(text: str) -> int:
    return 0 if text == "0" else _positive(text)


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not old or not new:
        raise argparse.ArgumentTypeError(f"{text} is not OLD=NEW")
    return old, new


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)
