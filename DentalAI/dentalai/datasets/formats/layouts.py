"""The ways in which labelled images are laid out. Each pairs a folder's images with their label files."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import SimpleITK as sitk

from dentalai.datasets.formats import readers, results
from dentalai.datasets.formats.tree import SEGMENTS_SUFFIX, SPLITS, Tree, distance, stem
from dentalai.errors import DentalAIError
from dentalai.io import FINDINGS_FILE, SEGMENTS_FILE
from dentalai.io.itk_files import header_of

#: In the header of an image that was added from the scene.
KIND_KEY, PATIENT_KEY = "DentalAI_Kind", "DentalAI_Patient"


class Pair(NamedTuple):
    image: Path
    label_file: Path
    read: readers.Reader
    kind: str = ""
    patient: str = ""


def _beside(suffix: str, read: Callable[..., Any], tree: Tree) -> Iterator[Pair]:
    for path in tree.ending(suffix):
        if image := tree.image_for(path):
            yield Pair(image, path, partial(read, path))


def _segments(tree: Tree) -> Iterator[Pair]:
    """A result's segments go with the image that it was made from, and others with the image of their name or grid."""
    paths = tree.ending(SEGMENTS_SUFFIX)
    folders = [path.parent for path in paths if path.name == SEGMENTS_FILE and path.with_name(FINDINGS_FILE).exists()]
    for folder, own, kind in results.images_of(folders, tree.folder):
        yield Pair(own, folder / SEGMENTS_FILE, partial(results.read_labels, folder), kind)
    for path in (path for path in paths if path.name != SEGMENTS_FILE or path.parent not in folders):
        if image := tree.image_for(path) or _on_the_same_grid(path, tree):
            notes = header_notes(image) if image.suffix == ".nrrd" else {}
            read = partial(readers.segments, path)
            yield Pair(image, path, read, notes.get(KIND_KEY, ""), notes.get(PATIENT_KEY, ""))


def _on_the_same_grid(segments: Path, tree: Tree) -> Path | None:
    """The only image in their folder, if it has their size and place, as when Slicer saves `Segmentation.seg.nrrd`."""

    def geometry(path: Path) -> list[float]:
        reader = header_of(path)
        return [value for values in (reader.GetSize(), reader.GetSpacing(), reader.GetOrigin()) for value in values[:2]]

    beside = [image for image in tree.images if image.parent == segments.parent]
    with suppress(DentalAIError, RuntimeError):
        if len(beside) == 1 and np.allclose(geometry(beside[0]), geometry(segments), atol=1e-3):
            return beside[0]
    return None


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
    for image, named in files.items():
        paths = [path for path in named if distance(path, image) == min(distance(one, image) for one in named)]
        yield Pair(image, paths[0], partial(readers.masks, paths))


def _nnunet(tree: Tree) -> Iterator[Pair]:
    for description in (path for path in tree.files if path.name == "dataset.json"):
        labels = _parsed(description, lambda content: dict(json.loads(content)["labels"]))
        # The first version of nnU-Net gave the value first.
        names = dict((str(b), a) if isinstance(b, int) else (a, str(b)) for a, b in labels.items())
        for path in (path for path in tree.files if path.parents[1] == description.parent):
            image = tree.image_for(path, f"{stem(path)}_0000") or tree.image_for(path)
            if path.parent.name.startswith("labels") and image:
                yield Pair(image, path, partial(readers.label_map, path, names))


def coco_readers(path: Path) -> dict[str, readers.Reader]:
    """By the file name that it gives for each image. Any other JSON file has none."""

    def parse(content: bytes) -> dict[str, readers.Reader]:
        if not isinstance(data := json.loads(content), dict) or "annotations" not in data:
            return {}
        names, own = {category["id"]: str(category["name"]) for category in data["categories"]}, defaultdict(list)
        for annotation in data["annotations"]:
            own[annotation["image_id"]].append(annotation)
        return {
            entry["file_name"].replace("\\", "/"): partial(readers.coco, entry, own[entry["id"]], names)
            for entry in data["images"]
        }

    return dict(_parsed(path, parse))


def _coco(tree: Tree) -> Iterator[Pair]:
    for path in (path for path in tree.ending(".json") if not tree.image_for(path)):
        for name, read in coco_readers(path).items():
            named = path.parent / name
            # An image that is not there is reported when it is read.
            yield Pair(tree.image_for(named) or tree.folder / named.name, path, read)


def _yolo(tree: Tree) -> Iterator[Pair]:
    def from_lines(content: bytes) -> Sequence[str]:
        return content.decode("utf-8-sig").strip().splitlines()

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
    lists = {
        **{path: _parsed(path, from_lines) for path in tree.ending("classes.txt")},
        **{path: _parsed(path, from_yaml) for path in described},
    }
    for path, image in pairs:
        own = [one for one in lists if lists[one] and (_governs(one, path) or _governs(one, image))]
        nearest = min(own, key=lambda one: distance(one, path), default=None)
        yield Pair(image, path, partial(readers.yolo, path, lists[nearest] if nearest else []))


def _governs(class_list: Path, file: Path) -> bool:
    """A list holds for its own folder and those within. One in `train` also holds for the other splits."""
    folder = class_list.parent.resolve()
    return (folder.parent if folder.name.lower() in SPLITS else folder) in (file.parent.resolve() / file.name).parents


def _parsed(path: Path, parse: Callable[[bytes], Any]) -> Any:
    try:
        return parse(path.read_bytes())
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DentalAIError(f"{path} cannot be read ({type(error).__name__}: {error})") from error


#: Where an image has labels in several, the nearest file counts, and then the first layout.
LAYOUTS: dict[str, Callable[[Tree], Iterator[Pair]]] = {
    "nnunet": _nnunet,
    "segments": _segments,
    "labelme": partial(_beside, ".json", readers.labelme),
    "masks": _masks,
    "coco": _coco,
    "yolo": _yolo,
    "voc": partial(_beside, ".xml", readers.voc),
}
