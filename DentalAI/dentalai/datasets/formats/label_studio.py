"""The files that Label Studio exports as JSON and as JSON-MIN. Their coordinates are percentages of the image."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from dentalai.datasets.cases import Annotation
from dentalai.datasets.formats.readers import Reader, parsed
from dentalai.datasets.formats.shapes import check_size, ellipse, polygons, turned_box
from dentalai.findings.result import AnyImage
from dentalai.io import PICTURE_SUFFIXES


def label_studio_readers(path: Path) -> dict[str, Reader]:
    """By the file name of each image that has been annotated. Any other JSON file has none."""

    def parse(content: bytes) -> dict[str, Reader]:
        tasks = json.loads(content) if content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"[") else []
        named = ((_file_name(task), _regions(task)) for task in tasks if isinstance(task, dict))
        return {name: partial(_read, regions) for name, regions in named if name and regions is not None}

    return dict(parsed(path, parse))


def _file_name(task: Mapping[str, Any]) -> str:
    """From an address such as `/data/upload/1/a.jpg` or `/data/local-files/?d=images/a.jpg`."""
    values = task["data"] if isinstance(task.get("data"), dict) else task
    paths = [unquote(text.split("?d=")[-1].split("?")[0]) for text in values.values() if isinstance(text, str)]
    return next((path.replace("\\", "/").lstrip("/") for path in paths if path.lower().endswith(PICTURE_SUFFIXES)), "")


def _regions(task: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Those of its last annotation, or None if it has none. Predictions are no labels."""
    if "annotation_id" in task:
        lists = (own for own in task.values() if isinstance(own, list))
        return [region for own in lists for region in own if isinstance(region, dict) and "original_width" in region]
    annotations = task["annotations"] if "data" in task and "annotations" in task else []
    if not (done := [one["result"] for one in annotations if not one.get("was_cancelled")]):
        return None
    # A region's shape and its label may be two results with one ID.
    regions: dict[object, dict[str, Any]] = {}
    for index, result in enumerate(done[-1]):
        regions.setdefault(result.get("id", index), {}).update({**result, **result.get("value", {})})
    return [region for region in regions.values() if "original_width" in region]


def _read(regions: Sequence[Mapping[str, Any]], image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    percent = np.array(grid.shape[:0:-1]) / 100
    for region in regions:
        check_size(region["original_width"], region["original_height"], grid)
        if not (labels := [label for key, own in region.items() if key.endswith("labels") for label in own]):
            raise ValueError("one of its shapes has no label")
        if "points" in region:
            mask = polygons([np.array(region["points"], float) * percent], grid)
        elif "radiusX" in region:
            center, radii = percent * (region["x"], region["y"]), percent * (region["radiusX"], region["radiusY"])
            mask = ellipse(center, radii, region.get("rotation", 0), grid)
        elif "height" in region:
            corner, size = percent * (region["x"], region["y"]), percent * (region["width"], region["height"])
            mask = turned_box([*corner, *(corner + size)], region.get("rotation", 0), corner, grid)
        else:
            raise ValueError(f"{labels[0]} is a brush stroke or a point; export the project as COCO, or draw polygons")
        yield from (Annotation(str(label), mask, boxed="height" in region) for label in labels)
