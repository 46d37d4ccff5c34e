"""Where models are kept, and which of them Detect uses."""

import re
import shutil
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO

from dentalai.errors import DentalAIError
from dentalai.models.card import CARD_FILE, GRAPH_FILE, WEIGHTS_FILE, Card
from dentalai.models.tasks import task_named
from dentalai.system.atomic import free_name, new_file, new_folder
from dentalai.system.settings import change_settings, chosen_models, home

BUNDLED = Path(__file__).with_name("bundled")
_MOST_BYTES = {CARD_FILE: 50_000_000, WEIGHTS_FILE: 2_000_000_000, GRAPH_FILE: 2_000_000_000}


def installed() -> dict[str, Path]:
    """Each model's folder by its name: the bundled ones, and then the user's."""
    return {**_models_in(BUNDLED), **_models_in(home() / "models")}


def folder_of(model: Path | str) -> Path:
    """The folder of a model that is given by its path, or else by its name."""
    return Path(model) if Path(model, CARD_FILE).is_file() else _named(str(model))


def model_folders(chosen: Iterable[Path | str] = ()) -> dict[str, Path]:
    """Each task's model folder: the one in `chosen`, or else the one that the user set, or else the bundled one."""
    folders = {Card.read(folder).task: folder for folder in map(folder_of, chosen)}
    for task, name in chosen_models().items():
        if task not in folders and name not in installed():
            raise DentalAIError(
                f"the model {name}, which was chosen for {task}, is missing, or its card.json is. Put it back, or "
                f"choose another in the DentalAI module or with: dentalai models unuse {name}"
            )
    return {**folders_in_use(), **folders}


def folders_in_use() -> dict[str, Path]:
    """Each task's, as the user set it. A task whose chosen model is gone has none."""
    known = installed()
    names = {**{name: name for name in _models_in(BUNDLED)}, **chosen_models()}
    return {task: known[name] for task, name in names.items() if name in known}


def use_model(name: str) -> None:
    """From now on, Detect uses it for its task."""
    change_settings(models={**chosen_models(), Card.read(_named(name)).task: name})


def stop_using(name: str) -> None:
    """Its task goes back to the bundled model, if there is one."""
    if name not in chosen_models().values():
        _named(name)
    change_settings(models={task: own for task, own in chosen_models().items() if own != name})


def new_model_folder(name: str) -> Path:
    """Where a model of that name will be kept."""
    if not re.fullmatch(r"\w[\w -]{0,79}(?<! )", name):
        raise DentalAIError(f"a model's name is made of letters, digits, spaces and hyphens, which {name!r} is not")
    if name.casefold() in map(str.casefold, installed()):
        raise DentalAIError(f"there is already a model named {name}")
    return home() / "models" / name


def import_model(source: Path, name: str | None = None) -> str:
    """Copy in a model's folder or ZIP, and return its name. Only its three files are read, and none is run."""
    if name is None:
        name = re.sub(r"\W+", "-", source.resolve().stem)[:70].strip("-") or "imported"
        name = free_name(home() / "models" / (f"{name}-imported" if name in _models_in(BUNDLED) else name)).name
    try:
        with new_folder(new_model_folder(name)) as draft:
            _copy_files(source, draft)
            card = replace(Card.read(draft), name=name)
            task_named(card.task)
            card.describe()
            for file in card.files:
                card.checked_bytes(draft, file)
            card.write(draft)
    except DentalAIError as error:
        raise DentalAIError(re.sub(r"\S*\.partial-\w+", lambda _: str(source), str(error))) from error
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise DentalAIError(f"{source} is not a DentalAI model ({error})") from error
    if card.task not in folders_in_use():
        use_model(name)
    return name


def export_model(name: str, path: Path) -> None:
    folder = _named(name)
    with new_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        for member in (CARD_FILE, *Card.read(folder).files):
            archive.write(folder / member, member)


def remove_model(name: str) -> None:
    folder = _named(name)
    if folder.parent == BUNDLED:
        raise DentalAIError(f"{name} is bundled, and cannot be removed")
    stop_using(name)
    shutil.rmtree(folder)


def _models_in(folder: Path) -> dict[str, Path]:
    return {card.parent.name: card.parent for card in sorted(folder.glob(f"[!.]*/{CARD_FILE}"))}


def _named(name: str) -> Path:
    if name not in (known := installed()):
        raise DentalAIError(f"{name} is neither a model's folder nor one of {', '.join(known)}")
    return known[name]


def _copy_files(source: Path, target: Path) -> None:
    if source.is_dir():
        for name in (name for name in _MOST_BYTES if (source / name).is_file()):
            _copy((source / name).open("rb"), (source / name).stat().st_size, target / name)
        return
    with zipfile.ZipFile(source) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        cards = [name for name in sizes if name.split("/")[-1] == CARD_FILE]
        if len(cards) != 1:
            raise ValueError(f"it holds {len(cards)} cards")
        for name in _MOST_BYTES:
            if (member := cards[0].removesuffix(CARD_FILE) + name) in sizes:
                _copy(archive.open(member), sizes[member], target / name)


def _copy(content: IO[bytes], size: int, target: Path) -> None:
    with content, target.open("wb") as copy:
        if size > _MOST_BYTES[target.name]:
            raise ValueError(f"its {target.name} is over the limit of {_MOST_BYTES[target.name]:,} bytes")
        shutil.copyfileobj(content, copy)
