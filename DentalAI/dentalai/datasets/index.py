"""The cases in a folder, each of which is read only when it is needed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import SimpleITK as sitk

from dentalai.datasets.cases import Case, ScanCase
from dentalai.datasets.formats.coco import coco_readers
from dentalai.datasets.formats.copies import copies_among, original_name
from dentalai.datasets.formats.layouts import LAYOUTS, Pair
from dentalai.datasets.formats.patients import comparable, read_patients
from dentalai.datasets.formats.tree import Tree, distance, stem
from dentalai.datasets.labels import label_for, structure_label
from dentalai.datasets.scan_labels import structures_case, teeth_case
from dentalai.errors import DentalAIError
from dentalai.imaging.validation import checked
from dentalai.io.discovery.search import is_volume_file
from dentalai.io.itk_files import header_of
from dentalai.io.radiographs import read_radiograph
from dentalai.io.scans import read_scan
from dentalai.models.tasks import task_named
from dentalai.periapical.classes import BACKGROUND
from dentalai.radiograph import Radiograph
from dentalai.volume import Volume


@dataclass(frozen=True)
class Entry:
    name: str
    image: Path
    #: `cbct`, `panoramic` or `intraoral`.
    kind: str
    patient: str
    #: `train`, `validation` or `test` if its folders say so.
    split: str
    #: None if it has no labels.
    pair: Pair | None
    renames: Mapping[str, str]
    #: Whether it is read for a segmentation of structures, whose labels may have any name.
    of_structures: bool = False

    @property
    def label_file(self) -> Path:
        return self.pair.label_file if self.pair else self.image

    def load(self) -> Case | ScanCase:
        """A failure names the file."""
        read = (self.pair and self.pair.read_scan) or read_scan
        try:
            image = checked(read(self.image)) if self.kind == "cbct" else _radiograph(self.image)
        except (DentalAIError, RuntimeError) as error:
            raise DentalAIError(f"{self.image}: {error}") from error
        try:
            found: list[Any] = list(self.pair.read(image)) if self.pair else []
        except KeyError as error:
            raise DentalAIError(f"{self.label_file}: it lacks {error}") from error
        except (AttributeError, DentalAIError, OSError, ParseError, RuntimeError, TypeError, ValueError) as error:
            raise DentalAIError(f"{self.label_file}: {str(error).strip().splitlines()[-1]}") from error
        if isinstance(image, Volume):
            as_teeth = [replace(one, name=label_for(one.name, self.kind, self.renames)) for one in found]
            if not self.of_structures:
                return teeth_case(self.name, image, as_teeth)
            drawn = [replace(one, name=self._label(one.name)) for one in found]
            return structures_case(self.name, image, drawn, as_teeth)
        shapes = [replace(shape, label=self._label(shape.label)) for shape in found if shape.mask.area]
        return Case(self.name, image.pixels, [shape for shape in shapes if shape.label != BACKGROUND])

    def _label(self, text: str) -> str:
        if self.of_structures:
            return structure_label(self.renames.get(text, text))
        return label_for(text, self.kind, self.renames)


def for_task(entries: Sequence[Entry], task: str) -> list[Entry]:
    return [replace(entry, of_structures=task_named(task).reads_structures) for entry in entries]


def find_entries(
    folder: Path, kind: str, layout: str = "auto", renames: Mapping[str, str] | None = None
) -> list[Entry]:
    """In order of path. An image is taken to be of `kind`, unless it was added from the scene as another."""
    if layout not in (choices := ("auto", "added", "unlabelled", *LAYOUTS)):
        raise DentalAIError(f"there is no layout {layout!r}; choose from {', '.join(choices)}")
    if not folder.is_dir():
        raise DentalAIError(f"there is no folder {folder}")
    tree, pairs = Tree(folder), dict[Path, Pair]()
    found = [pair for name, find in LAYOUTS.items() if layout in ("auto", "added", name) for pair in find(tree)]
    # A label file whose own image is missing must not take the image of the same name from another's.
    for pair in sorted(found, key=lambda pair: distance(pair.image, pair.label_file)):
        pairs.setdefault(pair.image, pair)
    images = sorted({*tree.images, *pairs})
    stems, names = Counter(map(stem, images)), {}
    for image in images:
        name = stem(image) if stems[stem(image)] == 1 else image.relative_to(folder).as_posix()
        names[image] = name.removesuffix("_0000") if image.parent.name.startswith("imagesT") else name
    entries = []
    for image, patient in _patients(folder, names, pairs).items():
        own = pairs.get(image)
        if ((own and own.kind) or (layout != "added" and kind)) == kind:
            entries.append(Entry(names[image], image, kind, patient, tree.split_of(image), own, renames or {}))
    return entries


def _patients(folder: Path, names: Mapping[Path, str], pairs: Mapping[Path, Pair]) -> dict[Path, str]:
    """Each image's. A copy has its original's, unless it is given its own."""
    table, stated = read_patients(folder / "patients.csv"), {}
    unknown = set(table)
    for image, name in names.items():
        listed = [comparable(text) for text in (name, image.name, original_name(image))]
        stated[image] = next(filter(None, map(table.get, listed)), pairs[image].patient if image in pairs else "")
        unknown -= set(listed)
    if unknown:  # such a case would count as a patient of its own, and could land on both sides of a split
        raise DentalAIError(f"{folder / 'patients.csv'} names the case {min(unknown)!r}, and there is no such image")
    patients = {}
    for copies in copies_among(list(names), folder):
        shared = next(filter(None, map(stated.get, copies)), f"case {names[copies[0]]}")
        patients.update({image: stated[image] or shared for image in copies})
    return {image: patients[image] for image in names}


def annotated(entries: Sequence[Entry], path: Path) -> list[Entry]:
    """Those that a COCO file lists, with its labels added to their own."""
    if not path.is_file():
        raise DentalAIError(f"there is no file {path}")
    readers = {stem(Path(name)): read for name, read in coco_readers(path).items()}

    def read_both(entry: Entry, image: Volume | Radiograph) -> Iterator[Any]:
        yield from entry.pair.read(image) if entry.pair else ()
        yield from readers[stem(entry.image)](image)

    listed = [entry for entry in entries if stem(entry.image) in readers]
    return [replace(entry, pair=Pair(entry.image, path, partial(read_both, entry))) for entry in listed]


def _radiograph(path: Path) -> Radiograph:
    if not is_volume_file(path.name):
        return read_radiograph(path)
    image = header_of(path).Execute()
    volume = Volume.from_itk(image if image.GetDimension() == 3 else sitk.JoinSeries(image))
    if volume.grid.shape[0] > 1:
        raise DentalAIError("it is a scan, and this task is for radiographs")
    return replace(Radiograph.of(volume.array[0]), grid=volume.grid)
