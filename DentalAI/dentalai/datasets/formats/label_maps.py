"""Masks and label maps, in which a pixel's or a voxel's value is its class."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from dentalai.datasets.cases import Annotation
from dentalai.datasets.formats.shapes import check_size, sides
from dentalai.datasets.formats.tree import SPLITS, is_label_folder
from dentalai.findings.result import AnyImage
from dentalai.geometry import Array, Grid
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn, cut_out
from dentalai.io.discovery.search import is_volume_file
from dentalai.io.volume_files import read_label_map
from dentalai.volume import Volume

#: Roboflow's and CVAT's lists of what the values or colours of their masks mean.
CLASS_LISTS = ("_classes.csv", "labelmap.txt")
_COLOUR_DIGITS = (1 << 16, 1 << 8, 1)
# What a header's rounding, or a label map's coarser voxels, may add to its extent.
_SLACK_MM = 1.0


def class_of(path: Path) -> str:
    """The class that a mask's folder is named after, as in `masks/CLASS/a.png`, if it is."""
    folder = path.parent
    is_class = is_label_folder(folder.parent.name) and not is_label_folder(folder.name)
    return folder.name if is_class and folder.name.lower() not in SPLITS else ""


def masks(paths: Sequence[Path], class_list: Path | None, image: AnyImage) -> Iterator[Any]:
    """Without a list of classes, a value is its own label."""
    by_colour = class_list is not None and class_list.suffix == ".txt"
    names = _listed_classes(class_list, by_colour) if class_list else None
    for path in paths:
        values = _values(path, image.grid, by_colour)
        if name := class_of(path):
            yield from _by_value(Volume((values.array > 0).astype(np.uint8), values.grid), {"1": name})
        else:
            yield from _by_value(values, names)


def label_map(path: Path, names: Mapping[str, str], image: AnyImage) -> Iterator[Any]:
    """nnU-Net's."""
    return _by_value(_values(path, image.grid), names)


def _listed_classes(path: Path, by_colour: bool) -> dict[str, str]:
    lines = [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    if by_colour:
        rows = [line.rsplit(":", 3) for line in lines if not line.startswith("#")]
        return {str(np.array(row[1].split(","), int) @ _COLOUR_DIGITS): row[0] for row in rows}
    return {value.strip(): name for value, name in csv.reader(lines[1:], skipinitialspace=True)}


def _by_value(values: Volume, names: Mapping[str, str] | None) -> Iterator[Any]:
    """A value that `names` lacks is never taken for a tooth's number."""

    def name_of(value: int) -> str:
        return str(value) if names is None else names.get(str(value), f"value {value}")

    if len(values.array) > 1:
        yield from (Drawn(name_of(value), *voxels) for value, voxels in cut_out(values).items())
        return
    plane = values.array[0]
    yield from (Annotation(name_of(value), Mask.of(plane == value)) for value in np.unique(plane[plane > 0]).tolist())


def _values(path: Path, grid: Grid, by_colour: bool = False) -> Volume:
    if grid.shape[0] > 1:
        return _placed(read_label_map(path), grid)
    if is_volume_file(path.name):
        raise ValueError("it is a volume, and a radiograph's mask must be a picture or a .seg.nrrd")
    with Image.open(path) as image:
        check_size(image.width, image.height, grid)
        if by_colour:
            return Volume((np.asarray(image.convert("RGB")) @ _COLOUR_DIGITS)[None], grid)
        return Volume(np.asarray(image.convert("L") if image.mode in ("1", "LA", "RGB", "RGBA") else image)[None], grid)


def _placed(labels: Volume, scan: Grid) -> Volume:
    """By its own header. One that was saved as a bare array lies on its image's voxels."""
    own, values = (
        labels.grid,
        labels.array.round().astype(np.uint16) if labels.array.dtype.kind == "f" else labels.array,
    )
    if not own.origin.any() and np.array_equal(np.abs(own.steps), np.eye(3)[::-1]) and not _fills(own, scan):
        if own.shape != scan.shape:
            raise ValueError(f"it has {sides(own.shape)} voxels, and its image has {sides(scan.shape)}")
        return Volume(values, scan)
    if not _holds(scan, own.corners) and not _holds(own, scan.corners):
        raise ValueError("its header places it partly outside its image, so one of the two headers is wrong")
    return Volume(values, own)


def _fills(own: Grid, scan: Grid) -> bool:
    return _holds(scan, own.corners) and _holds(own, scan.corners)


def _holds(grid: Grid, points: Array) -> bool:
    beyond = np.abs(grid.indices(points) - (np.array(grid.shape) - 1) / 2) - np.array(grid.shape) / 2
    return bool((beyond * grid.spacing <= _SLACK_MM).all())
