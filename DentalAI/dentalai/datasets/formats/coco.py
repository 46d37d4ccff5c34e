"""COCO files, and those of DENTEX, in which an annotation has a quadrant, a tooth and a diagnosis."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dentalai.datasets.cases import Annotation
from dentalai.datasets.formats.readers import Reader, parsed
from dentalai.datasets.formats.shapes import box, check_size, polygons
from dentalai.datasets.labels import UNTYPED
from dentalai.findings.result import AnyImage
from dentalai.geometry import Grid
from dentalai.imaging.masks import Mask

#: Each list of categories, by the key under which an annotation refers to it.
_LISTS = {f"category_id{end}": f"categories{end}" for end in ("", "_1", "_2", "_3")}
_Names = Mapping[str, Mapping[int, str]]


def coco_readers(path: Path) -> dict[str, Reader]:
    """By the file name that it gives for each image. Any other JSON file has none."""

    def parse(content: bytes) -> dict[str, Reader]:
        if not isinstance(data := json.loads(content), dict) or not {"annotations", "images"} <= set(data):
            return {}
        names = {key: {one["id"]: str(one["name"]) for one in data[own]} for key, own in _LISTS.items() if own in data}
        by_image = defaultdict(list)
        for annotation in data["annotations"]:
            by_image[annotation["image_id"]].append(annotation)
        return {
            entry["file_name"].replace("\\", "/"): partial(_read, entry, by_image[entry["id"]], names)
            for entry in data["images"]
        }

    return dict(parsed(path, parse))


def _read(entry: Mapping[str, Any], annotations: Sequence[Any], names: _Names, image: AnyImage) -> Iterator[Annotation]:
    check_size(entry.get("width"), entry.get("height"), image.grid)
    if "category_id_2" in names:
        yield from _dentex_teeth(annotations, names, image.grid)
        return
    for annotation in annotations:
        label = names["category_id"][annotation["category_id"]]
        yield Annotation(label, _mask(annotation, image.grid), boxed=not annotation.get("segmentation"))


def _dentex_teeth(annotations: Sequence[Any], names: _Names, grid: Grid) -> Iterator[Annotation]:
    """A tooth is listed once for each diagnosis. Its caries is a box, since the outline is the whole tooth's."""
    by_number = defaultdict(list)
    for annotation in annotations:
        quadrant, place = (names[key][annotation[key]] for key in ("category_id_1", "category_id_2"))
        by_number[quadrant + place].append(annotation)
    for number, own in by_number.items():
        if "category_id_3" not in names:
            yield from (Annotation(number, _mask(one, grid), boxed=not one.get("segmentation")) for one in own)
            continue
        diagnoses = " ".join(names["category_id_3"][one["category_id_3"]] for one in own).lower()
        mask = _mask(own[0], grid)
        yield Annotation(number, mask, "impacted" in diagnoses, not own[0].get("segmentation"), is_one_of_some=True)
        if "caries" in diagnoses:
            yield Annotation(UNTYPED, box(mask.rectangle, grid), boxed=True)


def _mask(annotation: Mapping[str, Any], grid: Grid) -> Mask:
    from pycocotools import mask as rle

    if isinstance(outline := annotation.get("segmentation"), dict):
        check_size(outline["size"][1], outline["size"][0], grid)
        runs = rle.frPyObjects(outline, *outline["size"]) if isinstance(outline["counts"], list) else outline
        return Mask.of(rle.decode(runs))
    if outline:
        return polygons([np.reshape(points, (-1, 2)) for points in outline], grid)
    x, y, width, height = annotation["bbox"]
    return box((x, y, x + width, y + height), grid)
