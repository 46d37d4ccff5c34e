"""The files of a data set, and which image a label file is for."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dentalai.io import PICTURE_SUFFIXES, VOLUME_SUFFIXES, is_own_output

SEGMENTS_SUFFIX = ".seg.nrrd"
#: What a folder's name says of the cases in it.
SPLITS = {
    "train": "train",
    "test": "test",
    "imagests": "test",
    "labelsts": "test",
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
}
_LABEL_FOLDERS = {"masks", "labelsTr", "labelsTs"}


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
            and not path.name.lower().endswith(SEGMENTS_SUFFIX)
            and not _LABEL_FOLDERS & set(path.relative_to(self.folder).parts)
            and not is_own_output(path)
        ]

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self.images:
            found[stem(path)].append(path)
        return found

    def ending(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.name.lower().endswith(suffix)]

    def split_of(self, path: Path) -> str:
        """`train`, `validation` or `test` if its folders say so."""
        folders = path.parent.parts[len(self.folder.parts) :]
        return next((SPLITS[part.lower()] for part in folders if part.lower() in SPLITS), "")

    def image_for(self, label_file: Path, name: str | None = None) -> Path | None:
        """The image of that name, or of the label file's, whose folders are most like the label file's.

        None if two folders are equally like it, since one of them would be another patient's.
        """
        split = self.split_of(label_file)
        named = self._by_stem.get(name or stem(label_file), [])
        images = [image for image in named if not split or self.split_of(image) in (split, "")]
        least = min((distance(image, label_file) for image in images), default=0)
        nearest = [image for image in images if distance(image, label_file) == least]
        return nearest[0] if len({image.parent for image in nearest}) == 1 else None


def distance(a: Path, b: Path) -> int:
    """How many folders' names only one of the files lies under."""
    return len(set(a.parent.parts) ^ set(b.parent.parts))


def stem(path: Path) -> str:
    double = next((suffix for suffix in (SEGMENTS_SUFFIX, ".nii.gz") if path.name.lower().endswith(suffix)), "")
    return path.name[: -len(double)] if double else path.stem
