"""The ways in which labelled images are laid out. Each pairs a folder's images with their label files."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import SimpleITK as sitk

from dentalai.datasets import label_files
from dentalai.errors import DentalAIError
from dentalai.io import PICTURE_SUFFIXES, VOLUME_SUFFIXES

#: In the header of an image that was added from the scene.
KIND_KEY, PATIENT_KEY = "DentalAI_Kind", "DentalAI_Patient"
_SEGMENTS = ".seg.nrrd"
_LABEL_FOLDERS = {"masks", "labelsTr", "labelsTs"}


class Pair(NamedTuple):
    image: Path
    label_file: Path
    read: label_files.Reader
    kind: str = ""
    patient: str = ""


@dataclass(frozen=True)
class Tree:
    folder: Path

    @cached_property
    def files(self) -> list[Path]:
        paths = (path for path in sorted(self.folder.rglob("*")) if path.is_file())
        return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(self.folder).parts)]

    @cached_property
    def images(self) -> list[Path]:
        return [
            path
            for path in self.files
            if path.name.lower().endswith((*PICTURE_SUFFIXES, *VOLUME_SUFFIXES, ".dcm"))
            and not path.name.lower().endswith(_SEGMENTS)
            and not _LABEL_FOLDERS & set(path.relative_to(self.folder).parts)
        ]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self.images:
            found[stem(path)].append(path)
        return found

    def ending(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.name.lower().endswith(suffix)]

    def image_for(self, label_file: Path, name: str | None = None) -> Path | None:
        """The image of that name, or of the label file's, whose folders are most like the label file's."""
        images = self._by_stem.get(name or stem(label_file), [])
        return min(images, key=lambda image: len(set(image.parent.parts) ^ set(label_file.parent.parts)), default=None)


def stem(path: Path) -> str:
    double = next((suffix for suffix in (_SEGMENTS, ".nii.gz") if path.name.lower().endswith(suffix)), "")
    return path.name[: -len(double)] if double else path.stem


def _beside(suffix: str, read: Callable[..., Any], tree: Tree) -> Iterator[Pair]:
    for path in tree.ending(suffix):
        if image := tree.image_for(path):
            yield Pair(image, path, partial(read, path))


def _segments(tree: Tree) -> Iterator[Pair]:
    for path in tree.ending(_SEGMENTS):
        alone = [image for image in tree.images if image.parent == path.parent] if not tree.image_for(path) else []
        if image := alone[0] if len(alone) == 1 else tree.image_for(path):
            notes = header_notes(image) if image.suffix == ".nrrd" else {}
            read = partial(label_files.segments, path)
            yield Pair(image, path, read, notes.get(KIND_KEY, ""), notes.get(PATIENT_KEY, ""))


def header_notes(image: Path) -> dict[str, str]:
    """Empty for a file that cannot be read, which is reported when it is loaded."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(image))
    with suppress(RuntimeError):
        reader.ReadImageInformation()
    return {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}


def _masks(tree: Tree) -> Iterator[Pair]:
    """Either `masks/NAME.png` with a value for each class, or `masks/CLASS/NAME.png`."""
    files = defaultdict(list)
    for path in tree.files:
        if "masks" in path.relative_to(tree.folder).parts[-3:-1] and (image := tree.image_for(path)):
            files[image].append(path)
    for image, paths in files.items():
        yield Pair(image, paths[0], partial(label_files.masks, paths))


def _nnunet(tree: Tree) -> Iterator[Pair]:
    for description in (path for path in tree.files if path.name == "dataset.json"):
        labels = _parsed(description, lambda content: dict(json.loads(content)["labels"]))
        # The first version of nnU-Net gave the value first.
        names = dict((str(b), a) if isinstance(b, int) else (a, str(b)) for a, b in labels.items())
        for path in (path for path in tree.files if path.parents[1] == description.parent):
            image = tree.image_for(path, f"{stem(path)}_0000") or tree.image_for(path)
            if path.parent.name.startswith("labels") and image:
                yield Pair(image, path, partial(label_files.label_map, path, names))


def coco_readers(path: Path) -> dict[str, label_files.Reader]:
    """By the file name that it gives for each image. Any other JSON file has none."""

    def readers(content: bytes) -> dict[str, label_files.Reader]:
        if not isinstance(data := json.loads(content), dict) or "annotations" not in data:
            return {}
        names, own = {category["id"]: str(category["name"]) for category in data["categories"]}, defaultdict(list)
        for annotation in data["annotations"]:
            own[annotation["image_id"]].append(annotation)
        return {
            entry["file_name"].replace("\\", "/"): partial(label_files.coco, entry, own[entry["id"]], names)
            for entry in data["images"]
        }

    return dict(_parsed(path, readers))


def _coco(tree: Tree) -> Iterator[Pair]:
    for path in (path for path in tree.ending(".json") if not tree.image_for(path)):
        for name, read in coco_readers(path).items():
            named = path.parent / name
            # An image that is not there is reported when it is read.
            yield Pair(tree.image_for(named) or tree.folder / named.name, path, read)


def _yolo(tree: Tree) -> Iterator[Pair]:
    def from_yaml(content: bytes) -> Sequence[str]:
        import yaml  # adding a case from the scene needs this file, and none of the packages for training

        try:
            names = yaml.safe_load(content).get("names", [])
        except yaml.YAMLError as error:
            raise ValueError(error) from error
        return [str(names[index]) for index in range(len(names))]

    pairs = [(path, image) for path in tree.ending(".txt") if (image := tree.image_for(path))]
    above = [path for parent in tree.folder.resolve().parents[:2] for path in parent.glob("data*.y*ml")]
    described = [*tree.ending(".yaml"), *tree.ending(".yml"), *above] if pairs else []
    lists = [
        *(
            _parsed(path, lambda text: text.decode("utf-8-sig").strip().splitlines())
            for path in tree.ending("classes.txt")
        ),
        *(_parsed(path, from_yaml) for path in described),
    ]
    for path, image in pairs:
        yield Pair(image, path, partial(label_files.yolo, path, next(filter(None, lists), [])))


def _parsed(path: Path, parse: Callable[[bytes], Any]) -> Any:
    try:
        return parse(path.read_bytes())
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DentalAIError(f"{path} cannot be read ({type(error).__name__}: {error})") from error


#: Where an image has labels in several, the first counts.
LAYOUTS: dict[str, Callable[[Tree], Iterator[Pair]]] = {
    "nnunet": _nnunet,
    "segments": _segments,
    "labelme": partial(_beside, ".json", label_files.labelme),
    "masks": _masks,
    "coco": _coco,
    "yolo": _yolo,
    "voc": partial(_beside, ".xml", label_files.voc),
}
