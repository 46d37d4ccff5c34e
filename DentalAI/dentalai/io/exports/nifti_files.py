"""Label maps on the image's own voxels, with a key."""

import gzip
from itertools import count
from pathlib import Path

import numpy as np

from dentalai import teeth
from dentalai.findings.result import AnyResult
from dentalai.geometry import Box, Grid, axes_from, slabs
from dentalai.imaging.segments import kept_apart
from dentalai.io.csv import write_rows
from dentalai.io.exports import Exports
from dentalai.io.itk_files import write_image
from dentalai.periapical.classes import CLASSES
from dentalai.terminology import GROUPS, PANORAMIC
from dentalai.volume import Volume

_FIRST_OTHER, _FIRST_WITHOUT_VALUE = 101, 201
#: Where a NIfTI header has the number of columns, rows and slices.
_SIDES = slice(42, 48)
_SLAB_VOXELS = 32_000_000


def write(folder: Path, result: AnyResult, _: Exports) -> None:
    """What overlaps the teeth has maps of its own, and so has a scan's anatomy."""
    layers = _layers(result)
    others = [own for own in result.segments if own not in teeth.NUMBERS and any(own in ids for ids in layers)]
    numbers = {**teeth.NUMBERS, **{segment_id: value for value, segment_id in enumerate(others, _FIRST_OTHER)}}
    names = ["labels", "overlays", *(f"overlays-{number}" for number in range(2, len(layers)))]
    maps = {
        f"{name}.nii.gz": {own: numbers[own] for own in ids} for name, ids in zip(names, layers, strict=False) if ids
    }
    if result.is_scan and (anatomy := _anatomy(result)):
        maps["anatomy.nii.gz"] = anatomy
    grid, findings = _square(result.image.grid), result.findings
    for name, values in maps.items():
        _write_labels(folder / name, result, values, grid)
    rows = [(name, value, own, findings.name(own)) for name, values in maps.items() for own, value in values.items()]
    write_rows(folder / "labels.csv", ["File", "Value (FDI for teeth)", "ID", f"Name ({findings.notation})"], rows)


def _write_labels(path: Path, result: AnyResult, values: dict[str, int], grid: Grid) -> None:
    """A slab at a time, since a whole head's map takes half a gigabyte. ITK writes the header, for one voxel."""
    voxel = result.painted(grid.crop((slice(0, 1),) * 3), values)
    write_image(Volume(voxel, grid).to_itk(), path)
    header = bytearray(gzip.decompress(path.read_bytes())[: -voxel.nbytes])
    header[_SIDES] = np.array(grid.shape[::-1], np.int16).tobytes()
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        file.write(header)
        for slab in slabs(grid.whole, _SLAB_VOXELS):
            file.write(result.painted(grid.crop(slab), values).data)


def _anatomy(result: AnyResult) -> dict[str, int]:
    """ToothFairy's values where it has one: a pulp's is 100 more than its tooth's number."""
    values, free = {}, count(_FIRST_WITHOUT_VALUE)
    for finding in filter(None, (result.findings.get(own) for group in GROUPS[1:] for own in result.groups[group])):
        value = finding.definition.label_value
        if finding.concept == "pulp":
            value = value + finding.fdi if finding.fdi else 0
        values[finding.id] = value or next(free)
    return values


def _layers(result: AnyResult) -> list[list[str]]:
    if result.is_scan:
        return result.layers(GROUPS[0])
    single, masks = [tooth.id for tooth in result.findings.teeth if tooth.id in result.segments], result.shown_masks
    others = [own for own in result.segments if own not in single]
    if result.findings.modality == PANORAMIC:
        return [single, others] if single else [others]
    # The classes of an intraoral image come first. They exclude each other, and all else lies over them.
    classes = [own for own in others if own in CLASSES]
    rest = kept_apart((own for own in others if own not in classes), lambda a, b: masks[a].shared(masks[b]))
    return [own for own in (classes, single, *rest) if own]


def _square(grid: Grid) -> Grid:
    """NIfTI's readers cannot take the sheared grid of a tilted gantry."""
    directions = grid.steps / grid.spacing[:, None]
    if np.allclose(directions @ directions.T, np.eye(3), atol=1e-3):
        return grid
    axes = axes_from(np.cross(directions[2], directions[1]), directions[1])
    return Grid.covering(Box.bounding(grid.corners, axes), grid.spacing)
