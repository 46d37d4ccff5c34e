"""Reading a DICOM volume. Slices are ordered by position alone, never by name or number."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Grid
from dentalai.imaging.validation import check_size
from dentalai.io.dicom_pixels import DicomFrames
from dentalai.io.discovery.dicom_headers import Header, Plane, discreetly
from dentalai.radiograph import invert
from dentalai.volume import Volume

_STATED = {"orientation": "orientation, so left and right are unknown", "spacing": "pixel spacing"}
_THREADS = min(os.cpu_count() or 1, 4)


class Stack(NamedTuple):
    """How the frames of some files make a volume."""

    #: For each slice, the index of its frame, counted through all the files.
    order: Array
    grid: Grid
    #: Whether the files leave open to which side of the first frame the others lie.
    is_direction_guessed: bool = False

    def reversed(self) -> "Stack":
        """With the other frames on the other side of the first."""
        origin = self.grid.points((1 - len(self.order), 0, 0))
        return Stack(self.order[::-1], Grid(self.grid.shape, origin, self.grid.steps), self.is_direction_guessed)


def read_volume(headers: Sequence[Header]) -> Volume:
    """Of files on a disk. Where they leave the frames' direction open, the anatomy settles it."""
    stack = arranged(headers)
    voxels = _voxels(headers, np.argsort(stack.order), stack.grid.shape)
    if stack.is_direction_guessed:
        from dentalai.io.frame_direction import runs_the_other_way  # only these files wait for the networks

        if runs_the_other_way(Volume(voxels, stack.grid)):
            return Volume(np.ascontiguousarray(voxels[::-1]), stack.reversed().grid)
    return Volume(voxels, stack.grid)


def read_middle(headers: Sequence[Header], stack: Stack) -> Volume:
    """The middle slice alone."""
    middle, starts = len(stack.order) // 2, np.cumsum([0, *(header.shape[0] for header in headers)])
    file = int(np.searchsorted(starts, stack.order[middle], "right")) - 1
    with discreetly():
        frames = DicomFrames(Path(str(headers[file].place)))
        plane = frames.modality_values(int(stack.order[middle] - starts[file]))
    if frames.is_inverse:
        invert(plane)
    region = (slice(middle, middle + 1), *(slice(0, side) for side in plane.shape))
    return Volume(plane[None], stack.grid.crop(region))


def arranged(headers: Sequence[Header], like: Grid | None = None) -> Stack:
    """A direction that the files leave open follows the slices' normal, unless the other one gives the grid `like`."""
    for header in headers:
        if not header.shape:
            raise DentalAIError(f"{header.place.name} is damaged or incomplete")
    shape = (sum(header.shape[0] for header in headers), *headers[0].shape[1:])
    check_size(shape)
    planes = [plane for header in headers for plane in _planes(header)]
    orientations, spacings = (np.array([getattr(plane, name) for plane in planes]) for name in _STATED)
    if not (spacings > 0).all():
        raise DentalAIError("its pixel spacing is 0")
    if np.ptp(orientations, axis=0).max() > 0.02 or np.ptp(spacings, axis=0).max() > 0.01 * spacings.min():
        raise DentalAIError("its slices differ in orientation or pixel spacing")
    along_row, along_column = orientations[0].reshape(2, 3)
    normal = np.cross(along_row, along_column)
    if not abs(np.linalg.norm(normal) - 1) <= 0.05:
        raise DentalAIError("its orientation is not two directions at a right angle, so left and right are unknown")

    is_guessed = len({plane.position for plane in planes}) == 1
    positions = _along_normal(headers, planes, normal) if is_guessed else _stated_positions(planes)
    order = _even_order(positions @ normal)
    # The grid is sheared if the gantry was tilted.
    step = (positions[order[-1]] - positions[order[0]]) / (len(order) - 1)
    steps = np.array([step, along_column * spacings[0, 0], along_row * spacings[0, 1]])
    stack = Stack(order, Grid(shape, positions[order[0]], steps), is_guessed)
    if is_guessed and like:
        return min(stack, stack.reversed(), key=lambda one: float(np.linalg.norm(one.grid.center - like.center)))
    return stack


def reader_for(path: Path) -> sitk.ImageFileReader:
    """Slicer's own reader, which tells where Slicer places an image."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileName(str(path))
    return reader


def _planes(header: Header) -> Sequence[Plane]:
    """One for each frame."""
    name, count = header.place.name, header.shape[0]
    if len(header.planes) not in (1, count):
        raise DentalAIError(f"{name} has {count} frames, and describes {len(header.planes)}")
    for attribute, meaning in _STATED.items():
        if not all(getattr(plane, attribute) for plane in header.planes):
            raise DentalAIError(f"{name} does not state its {meaning}")
    return header.planes * (count // len(header.planes))


def _stated_positions(planes: Sequence[Plane]) -> Array:
    if not all(plane.position for plane in planes):
        raise DentalAIError("some of its slices do not state their position")
    return np.array([plane.position for plane in planes])


def _along_normal(headers: Sequence[Header], planes: Sequence[Plane], normal: Array) -> Array:
    """The positions of slices that all state the same one, or none."""
    first = headers[0]
    if len(headers) == 1:
        if not first.slice_step:
            raise DentalAIError(f"{first.place.name} does not state the spacing of its frames")
        heights = abs(first.slice_step) * np.arange(len(planes))
    elif len({header.slice_location for header in headers} - {()}) > 1 and len(planes) == len(headers):
        if not all(header.slice_location for header in headers):
            raise DentalAIError("some of its slices do not state their position")
        heights = np.ravel([header.slice_location for header in headers])
    else:
        raise DentalAIError("its slices do not each state a position of their own, so their order is unknown")
    if np.abs(normal).argmax() == 0:  # a head looks the same in a mirror
        raise DentalAIError("its slices are sagittal and state no positions, so left and right are unknown")
    return np.asarray((planes[0].position or 0) + np.outer(heights - heights.min(), normal))


def _even_order(heights: Array) -> Array:
    order = np.argsort(heights)
    heights = heights[order]
    gaps = np.diff(heights)
    if gaps.min() < 1e-3:
        raise DentalAIError(f"two of its slices are both at {heights[gaps.argmin()]:.2f} mm, and they differ")
    usual = np.median(gaps)
    if gaps.max() > 1.6 * usual or np.abs(heights - np.linspace(heights[0], heights[-1], len(heights))).max() > usual:
        worst = np.abs(gaps - usual).argmax()
        raise DentalAIError(
            f"slices are missing or unevenly spaced: those at {heights[worst]:.2f} and {heights[worst + 1]:.2f} mm "
            f"are neighbours, but most are {usual:.2f} mm apart"
        )
    return order


def _voxels(headers: Sequence[Header], places: Array, shape: Sequence[int]) -> Array:
    """`places` has the slice that each frame becomes."""
    voxels, is_inverse = np.empty(0), False
    with discreetly(), ThreadPoolExecutor(_THREADS) as pool:
        for place, (plane, is_inverse) in zip(places, _decoded(headers, pool), strict=True):  # noqa: B007
            if not voxels.size:
                voxels = np.empty(shape, plane.dtype)
            elif not np.can_cast(plane.dtype, voxels.dtype):  # slices may be rescaled differently
                voxels = voxels.astype(np.result_type(plane, voxels))
            voxels[place] = plane
    if is_inverse:
        invert(voxels)
    return voxels


def _decoded(headers: Sequence[Header], pool: Executor) -> Iterator[tuple[Array, bool]]:
    """Each frame's values, and whether they are inverse. The threads share out the files, or else each one's frames."""
    first = DicomFrames(Path(str(headers[0].place)))

    def only_frame(header: Header) -> tuple[Array, bool]:
        if header.coding and header.coding == headers[0].coding:
            return first.modality_values_of(Path(str(header.place)), header.pixels_at), first.is_inverse
        frames = DicomFrames(Path(str(header.place)))
        return frames.modality_values(0), frames.is_inverse

    if all(header.shape[0] == 1 for header in headers):
        yield from pool.map(only_frame, headers)
        return
    for header in headers:
        frames = first if header is headers[0] else DicomFrames(Path(str(header.place)))
        for plane in pool.map(frames.modality_values, range(header.shape[0])):
            yield plane, frames.is_inverse
