"""The ways in which labelled images are laid out. Each pairs a folder's images with their label files."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import SimpleITK as sitk

from dentalai.datasets.formats import label_maps, readers, results, toothfairy
from dentalai.datasets.formats.coco import coco_readers
from dentalai.datasets.formats.cvat import cvat_readers
from dentalai.datasets.formats.label_studio import label_studio_readers
from dentalai.datasets.formats.readers import parsed
from dentalai.datasets.formats.tree import SEGMENTS_SUFFIX, SPLITS, Tree, distance, stem
from dentalai.errors import DentalAIError
from dentalai.io import FINDINGS_FILE, SEGMENTS_FILE
from dentalai.io.itk_files import header_of
from dentalai.volume import Volume

#: In the header of an image that was added from the scene.
KIND_KEY, PATIENT_KEY = "DentalAI_Kind", "DentalAI_Patient"


class Pair(NamedTuple):
    image: Path
    label_file: Path
    read: readers.Reader
    kind: str = ""
    patient: str = ""
    #: For a scan in a form that only its data set explains.
    read_scan: Callable[[Path], Volume] | None = None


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
    """Either one mask with a value for each class, or `masks/CLASS/NAME.png`."""
    files, lists = defaultdict(list), [path for path in tree.files if path.name in label_maps.CLASS_LISTS]
    for path, name in tree.masks.items():
        if image := tree.image_for(path) or tree.image_for(path, name):
            files[image].append(path)
    for image, named in files.items():
        nearest = min(distance(path, image)[0] for path in named)
        paths = sorted((path for path in named if distance(path, image)[0] == nearest), key=partial(_rank, image))
        if not label_maps.class_of(paths[0]):
            paths = [path for path in paths if _rank(image, path) == _rank(image, paths[0])]
        own = [one for one in lists if _governs(one, paths[0])]
        class_list = min(own, key=partial(distance, paths[0]), default=None)
        yield Pair(image, paths[0], partial(label_maps.masks, paths, class_list))


def _rank(image: Path, mask: Path) -> tuple[bool, tuple[int, int]]:
    """DC1000 and CVAT give each mask a second time, coloured by grade or by instance."""
    return bool(re.search("colou?r|object", mask.parent.name, re.IGNORECASE)), distance(mask, image)


def _toothfairy(tree: Tree) -> Iterator[Pair]:
    for path in (path for path in tree.files if path.name == toothfairy.CANALS_FILE):
        read = partial(toothfairy.read_canals, path)
        yield Pair(path.with_name(toothfairy.SCAN_FILE), path, read, read_scan=toothfairy.read_scan)


def _nnunet(tree: Tree) -> Iterator[Pair]:
    for description in (path for path in tree.files if path.name == "dataset.json"):
        labels = parsed(description, lambda content: dict(json.loads(content)["labels"]))
        # The first version of nnU-Net gave the value first.
        names = dict((str(b), a) if isinstance(b, int) else (a, str(b)) for a, b in labels.items())
        for path in (path for path in tree.files if path.parents[1] == description.parent):
            image = tree.image_for(path, f"{stem(path)}_0000") or tree.image_for(path)
            if path.parent.name.startswith("labels") and image:
                yield Pair(image, path, partial(label_maps.label_map, path, names))


def _listing(suffix: str, readers_in: Callable[[Path], dict[str, readers.Reader]], tree: Tree) -> Iterator[Pair]:
    """Of the files that hold the labels of many images."""
    for path in (path for path in tree.ending(suffix) if not tree.image_for(path)):
        for name, read in readers_in(path).items():
            named = path.parent / name
            # Label Studio puts eight characters before the name of an upload.
            image = tree.image_for(named) or tree.image_for(named, re.sub(r"^[0-9a-f]{8}-", "", stem(named)))
            # An image that is not there is reported when it is read.
            yield Pair(image or tree.folder / named.name, path, read)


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
        **{path: parsed(path, from_lines) for path in tree.ending(("classes.txt", "obj.names"))},
        **{path: parsed(path, from_yaml) for path in described},
    }
    for path, image in pairs:
        own = [one for one in lists if lists[one] and (_governs(one, path) or _governs(one, image))]
        nearest = min(own, key=lambda one: distance(one, path), default=None)
        yield Pair(image, path, partial(readers.yolo, path, lists[nearest] if nearest else []))


def _governs(class_list: Path, file: Path) -> bool:
    """A list holds for its own folder and those within. One in `train` also holds for the other splits."""
    folder = class_list.parent.resolve()
    return (folder.parent if folder.name.lower() in SPLITS else folder) in (file.parent.resolve() / file.name).parents


#: Where an image has labels in several, the nearest file counts, and then the first layout.
LAYOUTS: dict[str, Callable[[Tree], Iterator[Pair]]] = {
    "nnunet": _nnunet,
    "toothfairy": _toothfairy,
    "segments": _segments,
    "labelme": partial(_beside, ".json", readers.labelme),
    "masks": _masks,
    "coco": partial(_listing, ".json", coco_readers),
    "cvat": partial(_listing, ".xml", cvat_readers),
    "label-studio": partial(_listing, ".json", label_studio_readers),
    "yolo": _yolo,
    "voc": partial(_beside, ".xml", readers.voc),
}
