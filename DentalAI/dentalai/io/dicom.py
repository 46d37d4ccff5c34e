"""Reading a DICOM volume. Slices are ordered by position alone, never by name or number."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk

from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Grid
from dentalai.imaging.validation import check_size
from dentalai.io.discovery.dicom_headers import Header, discreetly
from dentalai.volume import Volume, array_of

_STATED = {
    "position": (3, "position"),
    "orientation": (6, "orientation, so left and right are unknown"),
    "spacing": (2, "pixel spacing"),
}


def read_volume(headers: Sequence[Header]) -> Volume:
    """Of files on a disk."""
    order, grid = arranged(headers)
    paths = [Path(str(header.place)) for header in headers]
    if len(paths) == 1:
        frames = _pixels(paths[0])
        return Volume(frames if (np.diff(order) > 0).all() else frames[order], grid)
    voxels = np.empty(grid.shape, _pixels(paths[0]).dtype)
    with ThreadPoolExecutor(4) as pool:
        for k, plane in enumerate(pool.map(_pixels, [paths[index] for index in order])):
            if not np.can_cast(plane.dtype, voxels.dtype):  # slices may be rescaled differently
                voxels = voxels.astype(np.result_type(plane, voxels))
            voxels[k] = plane[0]
    return Volume(voxels, grid)


def read_middle(headers: Sequence[Header]) -> Volume:
    """The middle slice of a series, or all of a single file."""
    if len(headers) == 1:
        return read_volume(headers)
    order, grid = arranged(headers)
    middle = len(order) // 2
    region = (slice(middle, middle + 1), *(slice(0, side) for side in grid.shape[1:]))
    return Volume(_pixels(Path(str(headers[order[middle]].place))), grid.crop(region))


def arranged(headers: Sequence[Header]) -> tuple[Array, Grid]:
    """The order of the slices or frames, and their grid."""
    for header in (header for header in headers if not header.shape):
        raise DentalAIError(f"{header.place.name} is damaged or incomplete")
    shape = (len(headers) * headers[0].shape[0], *headers[0].shape[1:])
    check_size(shape)
    planes = headers if len(headers) > 1 else _frames(headers[0])
    for name, (count, meaning) in _STATED.items():
        for plane in (plane for plane in planes if len(getattr(plane, name)) != count):
            raise DentalAIError(f"{plane.place.name} does not state its {meaning}")
    positions, orientations, spacings = (np.array([getattr(plane, name) for plane in planes]) for name in _STATED)
    if not (spacings > 0).all():
        raise DentalAIError("its pixel spacing is 0")
    if np.ptp(orientations, axis=0).max() > 0.02 or np.ptp(spacings, axis=0).max() > 0.01 * spacings.min():
        raise DentalAIError("its slices differ in orientation or pixel spacing")
    if abs(np.linalg.norm(np.cross(*orientations[0].reshape(2, 3))) - 1) > 0.05:
        raise DentalAIError("its orientation is not two directions at a right angle, so left and right are unknown")
    return _arrange(shape, positions, orientations[0], spacings[0])


def reader_for(path: Path) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileName(str(path))
    return reader


def _pixels(path: Path) -> Array:
    try:
        return array_of(reader_for(path).Execute())
    except RuntimeError as error:
        raise DentalAIError(f"{path.name} is damaged or incomplete") from error


def _frames(header: Header) -> list[Header]:
    """Each frame's own geometry, or else the one that they share, or else the file's."""
    with discreetly():
        dataset = pydicom.dcmread(str(header.place), stop_before_pixels=True, force=True)
        shared = (dataset.get("SharedFunctionalGroupsSequence") or [{}])[0]
        own = dataset.get("PerFrameFunctionalGroupsSequence") or [{}] * header.shape[0]
        if len(own) != header.shape[0]:
            raise DentalAIError(f"{header.place.name} has {header.shape[0]} frames, and describes {len(own)}")

        def stated(frame: Any, sequence: str, name: str) -> tuple[float, ...]:
            holders = [*(item for group in (frame, shared) for item in group.get(sequence) or []), dataset]
            values = next((one.get(name) for one in holders if one.get(name) is not None), ())
            return tuple(np.array(values, float).ravel().tolist())

        frames = [
            header._replace(
                position=stated(frame, "PlanePositionSequence", "ImagePositionPatient"),
                orientation=stated(frame, "PlaneOrientationSequence", "ImageOrientationPatient"),
                spacing=stated(frame, "PixelMeasuresSequence", "PixelSpacing"),
            )
            for frame in own
        ]
        first = frames[0]
        if len({frame.position for frame in frames}) > 1 or (len(first.position), len(first.orientation)) != (3, 6):
            return frames
        steps = [stated(own[0], "PixelMeasuresSequence", name) for name in ("SpacingBetweenSlices", "SliceThickness")]
    if not (step := next((values[0] for values in steps if any(values)), 0)):
        raise DentalAIError(f"{header.place.name} does not state the spacing of its frames")
    normal = step * np.cross(first.orientation[:3], first.orientation[3:])
    return [frame._replace(position=tuple(first.position + k * normal)) for k, frame in enumerate(frames)]


def _arrange(shape: tuple[int, ...], positions: Array, orientation: Array, spacing: Array) -> tuple[Array, Grid]:
    """The grid is sheared if the gantry was tilted."""
    along_row, along_column = orientation.reshape(2, 3)
    heights = positions @ np.cross(along_row, along_column)
    order = np.argsort(heights)
    heights = heights[order]
    gaps = np.diff(heights)
    if gaps.min() < 1e-3:
        raise DentalAIError(f"two of its slices are both at {heights[gaps.argmin()]:.2f} mm")
    usual = np.median(gaps)
    if gaps.max() > 1.6 * usual or np.abs(heights - np.linspace(heights[0], heights[-1], len(heights))).max() > usual:
        worst = np.abs(gaps - usual).argmax()
        raise DentalAIError(
            f"slices are missing or unevenly spaced: those at {heights[worst]:.2f} and {heights[worst + 1]:.2f} mm "
            f"are neighbours, but most are {usual:.2f} mm apart"
        )
    step = (positions[order[-1]] - positions[order[0]]) / len(gaps)
    return order, Grid(shape, positions[order[0]], np.array([step, along_column * spacing[0], along_row * spacing[1]]))
