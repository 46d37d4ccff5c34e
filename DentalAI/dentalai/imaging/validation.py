"""Which scans and radiographs can be analysed."""

import math
from collections.abc import Sequence

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.system.deferred import ndimage
from dentalai.volume import Volume

MAX_VOXELS = 2_000_000_000
MAX_UNPACKED_BYTES = 9_000_000_000
MAX_LITRES = 500
MAX_VOXEL_MM = 3.0
#: The models are made for voxels up to this size.
COARSE_VOXEL_MM = 1.25
MIN_EXTENT_MM = 10.0
MAX_PIXELS = 80_000_000
MIN_SIDE_PIXELS = 64


def check_pixels(shape: Sequence[int]) -> None:
    size = " x ".join(map(str, shape[::-1]))
    if math.prod(shape) > MAX_PIXELS:
        raise DentalAIError(f"it has {size} pixels, and the limit is {MAX_PIXELS:,}")
    if min(shape) < MIN_SIDE_PIXELS:
        raise DentalAIError(f"it has {size} pixels, which is too few to show teeth")


def check_size(shape: Sequence[int], voxel_bytes: int = 1) -> None:
    if math.prod(shape) > MAX_VOXELS:
        raise DentalAIError(f"it has {' x '.join(map(str, shape[::-1]))} voxels, and the limit is {MAX_VOXELS:,}")
    check_bytes(math.prod(shape) * voxel_bytes)


def check_bytes(count: int) -> None:
    if count > MAX_UNPACKED_BYTES:
        raise DentalAIError(f"it unpacks to {count:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}")


def checked(scan: Volume) -> Volume:
    """The scan, with any voxels that are not numbers, and any white padding, set to its lowest value."""
    if scan.array.ndim != 3 or min(scan.array.shape) < 2 or scan.array.dtype.kind not in "iuf":
        raise DentalAIError("it is not a 3D grey image")
    check_size(scan.array.shape)
    spacing = scan.grid.spacing
    voxel, extent = " x ".join(f"{mm:g}" for mm in spacing[::-1].round(5)), spacing * scan.array.shape
    if not spacing.max() <= MAX_VOXEL_MM:
        raise DentalAIError(f"its voxels of {voxel} mm are too coarse for teeth; the limit is {MAX_VOXEL_MM:g} mm")
    if extent.min() < MIN_EXTENT_MM or extent.prod() > MAX_LITRES * 1e6:
        size = " x ".join(f"{mm:.3g}" for mm in extent[::-1])
        raise DentalAIError(
            f"it measures {size} mm, which is not the size of a jaw scan; is its voxel size of {voxel} mm right?"
        )
    if scan.array.dtype.kind == "f" and not all(np.isfinite(plane).all() for plane in scan.array):
        finite = np.isfinite(scan.array)
        if not finite.any():
            raise DentalAIError("none of its voxels is a number")
        return Volume(np.where(finite, scan.array, scan.array.min(where=finite, initial=np.inf)), scan.grid)
    return _without_white_padding(scan)


def _without_white_padding(scan: Volume) -> Volume:
    """Some scanners fill what lies outside the field of view with the highest value. Metal may reach it too."""
    middle = scan.array[len(scan.array) // 2]
    white = middle.max()
    if (middle[np.ix_((0, -1), (0, -1))] != white).any() or middle.min() == white:
        return scan
    array, lowest = scan.array.copy(), scan.array.min()
    for plane in array:
        parts, _ = ndimage.label(np.pad(plane == white, 1, constant_values=True))
        plane[parts[1:-1, 1:-1] == parts[0, 0]] = lowest
    return Volume(array, scan.grid)
