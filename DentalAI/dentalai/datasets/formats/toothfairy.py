"""The first ToothFairy data set: a folder for each patient, with bare arrays of the scan and of both canals."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.findings.result import AnyImage
from dentalai.geometry import Array, Grid
from dentalai.imaging.segments import Drawn, cut_out
from dentalai.imaging.validation import check_size
from dentalai.volume import Volume

SCAN_FILE, CANALS_FILE = "data.npy", "gt_alpha.npy"
_VOXEL_MM = 0.3


def read_scan(path: Path) -> Volume:
    """Its axial slices state no directions, so it is placed by its canals, which run outwards, backwards and upwards.

    The result may be the patient's mirror image. It teaches the same, since `read_canals` names each side to match.
    """
    voxels, canals = _array(path), _array(path.with_name(CANALS_FILE))
    if canals.shape != voxels.shape:
        raise DentalAIError(f"{CANALS_FILE} beside it has another size")
    slices, rows, columns = np.nonzero(canals)
    outwards = np.abs(columns - _midline(columns))
    up, back = (np.sign(np.cov(outwards, along)[0, 1]) or 1 for along in (slices, rows))
    return Volume(np.array(voxels), Grid.around((0, 0, 0), voxels.shape, _VOXEL_MM, np.diag([1, back, up])))


def read_canals(path: Path, image: AnyImage) -> Iterator[Drawn]:
    sides = (_array(path) > 0).astype(np.uint8)
    sides[..., _midline(np.nonzero(sides)[2]) :] *= 2
    for value, voxels in cut_out(Volume(sides, image.grid)).items():
        yield Drawn("canal_left" if value == 2 else "canal_right", *voxels)


def _array(path: Path) -> Array:
    try:
        array: Array = np.load(path, mmap_mode="r")
    except (EOFError, OSError, ValueError) as error:
        raise DentalAIError(f"{path.name} is not an array of numbers, or is incomplete") from error
    if array.ndim != 3:
        raise DentalAIError(f"{path.name} is not a 3D array")
    check_size(array.shape, array.itemsize)
    return array


def _midline(columns: Array) -> int:
    """The middle of the widest gap between the labelled columns."""
    used = np.unique(columns)
    if len(used) < 2 or (gaps := np.diff(used)).max() * _VOXEL_MM < 3:
        raise DentalAIError(f"{CANALS_FILE} does not show two canals, so left and right are unknown")
    return int(used[gaps.argmax()] + gaps.max() // 2)
