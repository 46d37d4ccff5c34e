"""Reading the label files that are for one image. A radiograph's labels are shapes, and a scan's are segments."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from dentalai import teeth
from dentalai.datasets.cases import Annotation
from dentalai.datasets.formats.shapes import box, check_size, polygons
from dentalai.datasets.labels import UNERUPTED
from dentalai.errors import DentalAIError
from dentalai.findings.result import AnyImage
from dentalai.imaging.segments import Drawn
from dentalai.io.seg_nrrd import read_segments
from dentalai.terminology import CONCEPTS

#: Takes the image.
Reader = Callable[[AnyImage], Iterator[Annotation] | Iterator[Drawn]]


def labelme(path: Path, image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    content = json.loads(path.read_bytes())
    check_size(content.get("imageWidth"), content.get("imageHeight"), grid)
    for entry in content["shapes"]:
        if not isinstance(entry["label"], str | int):
            raise ValueError("one of its shapes has no label")
        kind, points = entry.get("shape_type") or "polygon", np.array(entry["points"], float)
        if kind not in ("polygon", "rectangle"):
            raise ValueError(f"{entry['label']} is a {kind}, not a polygon or a rectangle")
        mask = polygons([points], grid) if kind == "polygon" else box(np.r_[points.min(0), points.max(0)], grid)
        yield Annotation(
            str(entry["label"]), mask, bool((entry.get("flags") or {}).get("unerupted")), kind == "rectangle"
        )


def voc(path: Path, image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    root = ElementTree.parse(path)
    check_size(root.findtext("size/width"), root.findtext("size/height"), grid)
    for element in root.iterfind("object"):
        edges = [float(element.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
        yield Annotation(element.findtext("name", ""), box(edges, grid), boxed=True)


def yolo(path: Path, names: Sequence[str], image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    for index, *values in filter(None, map(str.split, path.read_text(encoding="utf-8-sig").splitlines())):
        # A bare index is never taken for a tooth's number.
        label = names[int(index)].strip() if int(index) in range(len(names)) else f"class {index}"
        points = np.array(values, float).reshape(-1, 2) * grid.shape[:0:-1]
        if len(points) == 2:
            yield Annotation(label, box(np.r_[points[0] - points[1] / 2, points[0] + points[1] / 2], grid), boxed=True)
        else:
            yield Annotation(label, polygons([points], grid))


def segments(path: Path, image: AnyImage) -> Iterator[Any]:
    grid = image.grid
    for drawn in read_segments(path).values():
        if not grid.region(drawn.grid.corners):
            raise ValueError(f"its segment {drawn.name} lies outside the image")
        name = "caries" if drawn.code == CONCEPTS["caries"].code.value else drawn.name  # a lesion is named by its place
        unerupted = name.endswith(UNERUPTED) and bool(teeth.parse(name := name.removesuffix(UNERUPTED)))
        yield (
            Annotation(name, drawn.on_pixels(grid), unerupted)
            if grid.shape[0] == 1
            else Drawn(name, drawn.inside, drawn.grid)
        )


def parsed(path: Path, parse: Callable[[bytes], Any]) -> Any:
    """For a file that several images need."""
    try:
        return parse(path.read_bytes())
    except (AttributeError, ElementTree.ParseError, LookupError, TypeError, ValueError) as error:
        raise DentalAIError(f"{path} cannot be read ({type(error).__name__}: {error})") from error
