"""Reading each kind of label file. A radiograph's labels are shapes, and a scan's are segments."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from dentalai import teeth
from dentalai.datasets.cases import Annotation
from dentalai.datasets.labels import UNERUPTED
from dentalai.findings.result import AnyImage
from dentalai.geometry import Array, Grid
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn, cut_out
from dentalai.io.itk_files import header_of
from dentalai.io.seg_nrrd import read_segments
from dentalai.terminology import CONCEPTS
from dentalai.volume import Volume

#: Takes the image.
Reader = Callable[[AnyImage], Iterator[Annotation] | Iterator[Drawn]]


def labelme(path: Path, image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    content = json.loads(path.read_bytes())
    _check_size(content.get("imageWidth"), content.get("imageHeight"), grid)
    for entry in content["shapes"]:
        if not isinstance(entry["label"], str | int):
            raise ValueError("one of its shapes has no label")
        kind, points = entry.get("shape_type") or "polygon", np.array(entry["points"], float)
        if kind not in ("polygon", "rectangle"):
            raise ValueError(f"{entry['label']} is a {kind}, not a polygon or a rectangle")
        mask = _polygons([points], grid) if kind == "polygon" else _box(np.r_[points.min(0), points.max(0)], grid)
        yield Annotation(
            str(entry["label"]), mask, bool((entry.get("flags") or {}).get("unerupted")), kind == "rectangle"
        )


def voc(path: Path, image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    root = ElementTree.parse(path)
    _check_size(root.findtext("size/width"), root.findtext("size/height"), grid)
    for element in root.iterfind("object"):
        edges = [float(element.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
        yield Annotation(element.findtext("name", ""), _box(edges, grid), boxed=True)


def yolo(path: Path, names: Sequence[str], image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    for index, *values in filter(None, map(str.split, path.read_text(encoding="utf-8-sig").splitlines())):
        # A bare index is never taken for a tooth's number.
        label = names[int(index)].strip() if int(index) in range(len(names)) else f"class {index}"
        points = np.array(values, float).reshape(-1, 2) * grid.shape[:0:-1]
        if len(points) == 2:
            yield Annotation(label, _box(np.r_[points[0] - points[1] / 2, points[0] + points[1] / 2], grid), boxed=True)
        else:
            yield Annotation(label, _polygons([points], grid))


def coco(
    entry: Mapping[str, Any], annotations: Sequence[Any], names: Mapping[int, str], image: AnyImage
) -> Iterator[Annotation]:
    from pycocotools import mask as rle

    grid = image.grid
    _check_size(entry.get("width"), entry.get("height"), grid)
    for annotation in annotations:
        label, outline = names[annotation["category_id"]], annotation.get("segmentation")
        if isinstance(outline, dict):
            _check_size(outline["size"][1], outline["size"][0], grid)
            runs = rle.frPyObjects(outline, *outline["size"]) if isinstance(outline["counts"], list) else outline
            yield Annotation(label, Mask.of(rle.decode(runs)))
        elif outline:
            yield Annotation(label, _polygons([np.reshape(points, (-1, 2)) for points in outline], grid))
        else:
            x, y, width, height = annotation["bbox"]
            yield Annotation(label, _box((x, y, x + width, y + height), grid), boxed=True)


def masks(paths: Sequence[Path], image: AnyImage) -> Iterator[Annotation]:
    grid = image.grid
    for path in paths:
        values = _mask_values(path, grid)
        if path.parent.name in ("masks", "train", "val", "test"):
            yield from _by_value(values, {})
        else:
            yield Annotation(path.parent.name, Mask.of(values > 0))


def label_map(path: Path, names: Mapping[str, str], image: AnyImage) -> Iterator[Any]:
    """nnU-Net's. A value that its description does not name is never taken for a tooth's number."""
    grid = image.grid
    names = {**{str(value): f"value {value}" for value in range(256)}, **names}
    if grid.shape[0] == 1:
        yield from _by_value(_mask_values(path, grid), names)
        return
    values = sitk.GetArrayFromImage(sitk.Cast(header_of(path).Execute(), sitk.sitkUInt16))
    if values.shape != grid.shape:
        raise ValueError(f"it has {_sides(values.shape)} voxels, and its image has {_sides(grid.shape)}")
    for value, voxels in cut_out(Volume(values, grid)).items():
        yield Drawn(names.get(str(value), f"value {value}"), *voxels)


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


def _mask_values(path: Path, grid: Grid) -> Array:
    with Image.open(path) as image:
        _check_size(image.width, image.height, grid)
        return np.asarray(image.convert("L") if image.mode in ("1", "LA", "RGB", "RGBA") else image)


def _by_value(values: Array, names: Mapping[str, str]) -> Iterator[Annotation]:
    for value in np.unique(values[values > 0]).tolist():
        yield Annotation(names.get(str(value), str(value)), Mask.of(values == value))


def _check_size(width: Any, height: Any, grid: Grid) -> None:
    stated = (int(float(height or 0)), int(float(width or 0)))
    if all(stated) and stated != grid.shape[1:]:
        raise ValueError(f"it is for {_sides(stated)} pixels, and its image has {_sides(grid.shape[1:])}")


def _sides(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape[::-1]))


def _check_points(points: Array, grid: Grid) -> None:
    """Or else its shape would silently be lost."""
    if not np.isfinite(points).all():
        raise ValueError("one of its shapes has a point that is not a number")
    if (points.max(0) < 0).any() or (points.min(0) >= grid.shape[:0:-1]).any():
        raise ValueError("one of its shapes lies outside the image")


def _polygons(rings: Sequence[Array], grid: Grid) -> Mask:
    _check_points(np.vstack(rings).astype(float), grid)
    low, high = (f(np.vstack(rings), 0).clip(0, grid.shape[:0:-1]).astype(int) for f in (np.min, np.max))
    canvas = Image.new("1", tuple(np.minimum(high + 2, grid.shape[:0:-1]) - low))
    for ring in rings:
        ImageDraw.Draw(canvas).polygon((ring - low).ravel().tolist(), fill=1, outline=1)  # as LabelMe does
    return Mask.of(np.asarray(canvas), int(low[1]), int(low[0]))


def _box(edges: ArrayLike, grid: Grid) -> Mask:
    corners = np.sort(np.array(edges, float).reshape(2, 2), axis=0)
    _check_points(corners, grid)
    x0, y0, x1, y1 = corners.ravel().round().clip(0, np.tile(grid.shape[:0:-1], 2)).astype(int).tolist()
    return Mask.of(np.ones((max(y1 - y0, 0), max(x1 - x0, 0)), bool), y0, x0)
