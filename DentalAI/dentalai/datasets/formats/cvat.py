"""The XML file that CVAT exports as "CVAT for images"."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from dentalai import teeth
from dentalai.datasets.cases import Annotation
from dentalai.datasets.formats.readers import Reader, parsed
from dentalai.datasets.formats.shapes import check_size, ellipse, polygons, turned_box
from dentalai.datasets.labels import UNNUMBERED
from dentalai.errors import DentalAIError
from dentalai.findings.result import AnyImage
from dentalai.geometry import Grid
from dentalai.imaging.masks import Mask


def cvat_readers(path: Path) -> dict[str, Reader]:
    """By the file name that it gives for each image. Any other XML file has none."""
    root = parsed(path, lambda content: ElementTree.fromstring(content) if b"<annotations" in content else None)
    if root is None:
        return {}
    if root.find("track") is not None:
        raise DentalAIError(f"{path} is CVAT's format for video; export the task as CVAT for images, or as COCO")
    return {element.get("name", ""): partial(_read, element) for element in root.iterfind("image")}


def _read(element: ElementTree.Element, image: AnyImage) -> Iterator[Annotation]:
    check_size(element.get("width"), element.get("height"), image.grid)
    for shape in (shape for shape in element if shape.tag != "tag"):
        label = shape.attrib["label"]
        attributes = {one.get("name", "").lower(): one.text or "" for one in shape.iterfind("attribute")}
        if label.lower() == UNNUMBERED and "fdi" in attributes and teeth.parse(attributes["fdi"]):
            label = attributes["fdi"]
        yield Annotation(label, _mask(shape, image.grid), attributes.get("unerupted") == "true", shape.tag == "box")


def _mask(shape: ElementTree.Element, grid: Grid) -> Mask:
    def numbers(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    degrees = float(shape.get("rotation", 0))
    if shape.tag == "polygon":
        return polygons([np.array([point.split(",") for point in shape.attrib["points"].split(";")], float)], grid)
    if shape.tag == "box":
        edges = numbers("xtl", "ytl", "xbr", "ybr")
        return turned_box(edges, degrees, np.reshape(edges, (2, 2)).mean(0), grid)
    if shape.tag == "ellipse":
        return ellipse(numbers("cx", "cy"), numbers("rx", "ry"), degrees, grid)
    if shape.tag != "mask":
        raise ValueError(f"{shape.attrib['label']} is a {shape.tag}, not a polygon, a box, an ellipse or a mask")
    left, top, width, height = map(int, numbers("left", "top", "width", "height"))
    runs = np.array(shape.attrib["rle"].split(","), int)
    if (
        min(left, top) < 0
        or top + height > grid.shape[1]
        or left + width > grid.shape[2]
        or runs.sum() != width * height
    ):
        raise ValueError("one of its masks does not fit the image")
    return Mask.of(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width), top, left)
