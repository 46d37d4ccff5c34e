"""The files of a data set, and which image a label file is for."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dentalai.io import PICTURE_SUFFIXES, VOLUME_SUFFIXES, is_own_output

SEGMENTS_SUFFIX = ".seg.nrrd"
#: What a folder's name says of the cases in it.
SPLITS = {
    **dict.fromkeys(("train", "org_train_dataset"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "imagests", "labelsts", "org_test_dataset"), "test"),
}
#: Whatever lies in these is no image.
_ONLY_LABELS = {"masks", "labelsTr", "labelsTs"}
_LABEL_WORD = r"masks?|labels?|gt|ground.?truths?|annotations?|seg|segmentation(?:s|class|object)?|colou?rs"
_LABEL_FOLDER = re.compile(rf"(?<![a-z])(?:{_LABEL_WORD})(?![a-z])", re.IGNORECASE)
_IMAGE_FOLDER = re.compile(r"(?<![a-z])(?:images?|imgs?|xrays?)(?![a-z])", re.IGNORECASE)
_MASK_ENDING = re.compile(rf"[ _.-](?:{_LABEL_WORD})$", re.IGNORECASE)


@dataclass(frozen=True)
class Tree:
    folder: Path

    @cached_property
    def files(self) -> list[Path]:
        paths = (path for path in sorted(self.folder.rglob("*")) if path.is_file())
        return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(self.folder).parts)]

    @cached_property
    def _rasters(self) -> list[Path]:
        """The images, and the masks and label maps."""
        return [
            path
            for path in self.ending((*PICTURE_SUFFIXES, *VOLUME_SUFFIXES, ".dcm"))
            if not path.name.lower().endswith(SEGMENTS_SUFFIX) and not is_own_output(path)
        ]

    @cached_property
    def masks(self) -> dict[Path, str]:
        """Each mask or label map, with the name of the image that it is for.

        Its folder or its name says that it is one. Outside `masks`, there must also be an image of that name.
        """
        annotated = {path.with_suffix("") for path in self.ending((".json", ".txt", ".xml"))}
        likely = {path: name for path in self._rasters if (name := self._masked_name(path))}
        names = {stem(path) for path in self._rasters if path not in likely}
        return {
            path: name
            for path, name in likely.items()
            if "masks" in self._folders(path) or (name in names and path.with_suffix("") not in annotated)
        }

    def _masked_name(self, path: Path) -> str:
        outer, inner = ("", "", *self._folders(path))[-2:]
        is_in_labels = not _IMAGE_FOLDER.search(inner) and (is_label_folder(inner) or _LABEL_FOLDER.fullmatch(outer))
        name = _MASK_ENDING.sub("", stem(path))
        return name if is_in_labels or name != stem(path) else ""

    @cached_property
    def images(self) -> list[Path]:
        return [path for path in self._rasters if path not in self.masks and not _ONLY_LABELS & {*self._folders(path)}]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self.images:
            found[stem(path)].append(path)
        return found

    def _folders(self, path: Path) -> tuple[str, ...]:
        return path.parent.parts[len(self.folder.parts) :]

    def ending(self, suffix: str | tuple[str, ...]) -> list[Path]:
        return [path for path in self.files if path.name.lower().endswith(suffix)]

    def split_of(self, path: Path) -> str:
        """`train`, `validation` or `test` if its folders say so."""
        return next((SPLITS[part.lower()] for part in self._folders(path) if part.lower() in SPLITS), "")

    def image_for(self, label_file: Path, name: str | None = None) -> Path | None:
        """The image of that name, or of the label file's, whose folders are most like the label file's.

        None if two folders are equally like it, since one of them would be another patient's.
        """
        split = self.split_of(label_file)
        named = self._by_stem.get(name or stem(label_file), [])
        images = [image for image in named if not split or self.split_of(image) in (split, "")]
        least = min((distance(image, label_file) for image in images), default=None)
        nearest = [image for image in images if distance(image, label_file) == least]
        return nearest[0] if len({image.parent for image in nearest}) == 1 else None


def is_label_folder(name: str) -> bool:
    return bool(_LABEL_FOLDER.search(name))


def distance(a: Path, b: Path) -> tuple[int, int]:
    """How many folders' names only one of the files lies under; and the same if `labels_cut` counts as `images_cut`."""

    def roles_aside(path: Path) -> set[str]:
        return {_IMAGE_FOLDER.sub("", _LABEL_FOLDER.sub("", part)) for part in path.parent.parts} - {""}

    return len(set(a.parent.parts) ^ set(b.parent.parts)), len(roles_aside(a) ^ roles_aside(b))


def stem(path: Path) -> str:
    double = next((suffix for suffix in (SEGMENTS_SUFFIX, ".nii.gz") if path.name.lower().endswith(suffix)), "")
    return path.name[: -len(double)] if double else path.stem
