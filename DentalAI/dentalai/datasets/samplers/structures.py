"""Samples for a segmentation of any structures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from dentalai.cbct.canal_sections import section_axes
from dentalai.cbct.channels import INPUT_RANGE
from dentalai.cbct.structures import network_input
from dentalai.datasets.augmentation.cbct import Sample, as_bytes, echoed, simulated_view, tilt
from dentalai.datasets.augmentation.intensity import random_intensity
from dentalai.datasets.cases import Case, ScanCase
from dentalai.datasets.training_data import DataSet, TrainingData, one_of, required, weighted_draws
from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Box, Grid
from dentalai.imaging.resampling import standardised
from dentalai.phantom.head import Head, random_head
from dentalai.terminology import CANALS, CBCT, CONCEPTS, opposite
from dentalai.volume import Volume

# As in nnU-Net, some patches are centred on a structure, or a small one would hardly be seen.
_ON_STRUCTURE = 0.5
# The standard deviations of a scan's turn about each axis, and of a radiograph's, and of the logarithm of the zoom.
_TURN_DEG, _TILT_DEG, _ZOOM = (12.0, 8.0, 9.0), 4.0, 0.07


@dataclass(frozen=True)
class StructureScan:
    """A labelled scan at the model's resolution."""

    image: Volume
    #: The share of each voxel that a segment fills, from 0 to 255, with the segment's label.
    segments: list[tuple[str, Volume]]

    @classmethod
    def of(cls, case: ScanCase, voxel_mm: float) -> "StructureScan":
        if not (image := network_input(case.scan, voxel_mm)):
            raise DentalAIError(f"{case.name} is blank")
        segments = []
        for drawn in case.structures or ():
            grid = Grid.covering(Box.bounding(drawn.grid.corners, margin_mm=voxel_mm), voxel_mm)
            share = drawn.probability_map.shrunk(voxel_mm).resample(grid).array
            segments.append((drawn.name, Volume((255 * share).round().astype(np.uint8), grid)))
        return cls(Volume(image.array.astype(np.float32), image.grid), segments)


def _labelled(part: DataSet, classes: Sequence[str]) -> Array:
    """Which of the classes a set labels. The loss leaves the others out."""
    return np.array([not part.covers or name in part.covers for name in classes])


def _draws(rng: np.random.Generator, data: TrainingData) -> Iterator[tuple[Case | StructureScan, DataSet]]:
    return weighted_draws(rng, required([(part.cases, part) for part in data.sets if part.cases], "labelled image"))


def scan_samples(
    rng: np.random.Generator,
    data: TrainingData,
    *,
    classes: Sequence[str],
    voxel_mm: float,
    patch: Sequence[int],
    echoes: int = 1,
) -> Iterator[Sample]:
    def new() -> Iterator[Sample]:
        for scan, part in scans_or_heads(rng, data, uses=8):
            axes = Rotation.from_euler("xyz", rng.normal(0, _TURN_DEG), degrees=True).as_matrix()
            center = _place_in_head(rng, scan) if isinstance(scan, Head) else _place_in_scan(rng, scan, classes)
            center += rng.uniform(-0.3, 0.3, 3) * voxel_mm * min(patch)
            grid = Grid.around(center, patch, voxel_mm * np.exp(rng.normal(0, _ZOOM)), axes)
            image, truth = view_of(rng, scan, grid, classes, cut_share=0.35)
            yield {"image": image[None], "truth": as_bytes(truth), "labelled": _labelled(part, classes)}

    # A class of the user's own may be a left or right one under any name, so only known classes are mirrored.
    opposites = [opposite(name) for name in classes]
    order = [classes.index(name) for name in opposites if name in classes and name in CONCEPTS]

    def mirrored(sample: Sample) -> Sample:
        image, truth = sample["image"][..., ::-1], sample["truth"][order, ..., ::-1]
        return {"image": image, "truth": truth, "labelled": sample["labelled"][order]}

    return echoed(rng, new(), echoes, mirrored if len(order) == len(classes) else dict)


def canal_samples(
    rng: np.random.Generator, data: TrainingData, *, voxel_mm: float, patch: Sequence[int], echoes: int = 1
) -> Iterator[Sample]:
    """Patches that lie along a canal as the analysis cuts them, though only roughly on it."""

    def new() -> Iterator[Sample]:
        for scan, _ in scans_or_heads(rng, data, uses=24):
            if not (courses := _canal_courses(scan)):
                continue
            side, points = one_of(rng, courses)
            # The mental foramen is a small part of the canal, and the hardest.
            chosen = points[points[:, 1].argmin() if rng.random() < 0.2 else rng.integers(len(points))]
            near = points[np.linalg.norm(points - chosen, axis=1) < 0.45 * voxel_mm * patch[0]]
            along = np.linalg.eigh(np.cov(near.T))[1][:, -1]
            along *= np.sign(along @ (0, 1, 1))
            axes = tilt(rng, (7, 7, 10)) @ section_axes(along, left=side == "canal_left", head_left=np.eye(3)[0])
            center = near.mean(0) + rng.normal(0, (1.5, 1.5, 5)) @ axes
            grid = Grid.around(center, patch, voxel_mm * np.exp(rng.normal(0, _ZOOM)), axes)
            image, truth = view_of(rng, scan, grid, [side], cut_share=0.1)
            yield {"image": image[None], "truth": as_bytes(truth), "labelled": np.array([True])}

    return echoed(rng, new(), echoes, dict)


def scans_or_heads(
    rng: np.random.Generator, data: TrainingData, uses: int
) -> Iterator[tuple[StructureScan | Head, DataSet]]:
    """Each several times, since reading or making one takes longer than cutting a patch."""
    sets = data.sets or [DataSet([], CBCT)]
    pool: list[tuple[StructureScan | Head, DataSet]] = []
    for scan, part in weighted_draws(rng, [(part.cases or [None], part) for part in sets]):
        pool = [*pool[-3:], (scan or random_head(rng, anatomy=data.anatomy), part)]
        for index in rng.integers(len(pool), size=uses if len(pool) == 4 else 1):
            yield pool[index]


def view_of(
    rng: np.random.Generator, scan: StructureScan | Head, grid: Grid, classes: Sequence[str], *, cut_share: float
) -> tuple[Array, list[Array]]:
    """The image on the grid, and the share of each voxel that each class fills."""
    if isinstance(scan, Head):
        image, tissues = simulated_view(rng, scan, grid, grey_spread=0.18, cut_share=cut_share)
        return image, [tissues.share_of(name) for name in classes]
    truth = np.zeros((len(classes), *grid.shape), np.float32)
    for name, segment in scan.segments:
        # A label map has one label for each voxel, so its mandible lacks the canals that run inside it.
        for own in {name, "mandible" if name in CANALS else name} & {*classes}:
            truth[classes.index(own)] += segment.resample(grid).array / 255
    image = scan.image.resample(grid, outside=INPUT_RANGE[0]).array
    varied = image * np.exp(rng.normal(0, 0.15)) + rng.normal(0, 0.1)
    varied += rng.uniform(0, 0.1) * rng.standard_normal(image.shape, np.float32)
    return np.where(image > INPUT_RANGE[0], varied.clip(*INPUT_RANGE), image).astype(np.float32), list(truth.clip(0, 1))


def _place_in_scan(rng: np.random.Generator, scan: StructureScan, classes: Sequence[str]) -> Array:
    segments = [own for name, own in scan.segments if name in classes and own.array.any()]
    if segments and rng.random() < _ON_STRUCTURE:
        segment = one_of(rng, segments)
        return segment.grid.points(one_of(rng, np.argwhere(segment.array)))  # type: ignore[arg-type]
    return scan.image.grid.points(rng.uniform(0, scan.image.grid.shape))


def _place_in_head(rng: np.random.Generator, head: Head) -> Array:
    """Near a canal, in the mid-face, near a tooth, at the top of the spine, or anywhere."""
    path = one_of(rng, list(head.mandible.canals.values())).path
    places = [
        path[rng.integers(len(path))],
        rng.uniform((-32, -5, 18), (32, 30, 45)),
        one_of(rng, list(head.dentition.sites.values())).at(12),
        rng.normal((0, 60, 5), (18, 8, 20)),
        rng.uniform((-55, -25, -55), (55, 75, 70)),
    ]
    return np.array(places[rng.choice(5, p=[0.33, 0.3, 0.14, 0.1, 0.13])])


def _canal_courses(scan: StructureScan | Head) -> list[tuple[str, Array]]:
    """Points along each canal."""
    if isinstance(scan, Head):
        return [(name, canal.path) for name, canal in scan.mandible.canals.items()]
    labelled = [(name, np.argwhere(own.array > 127), own.grid) for name, own in scan.segments if name in CANALS]
    return [(name, grid.points(inside[::10])) for name, inside, grid in labelled if len(inside) > 200]


def radiograph_samples(
    rng: np.random.Generator, data: TrainingData, *, classes: Sequence[str], size: Sequence[int]
) -> Iterator[Sample]:
    for case, part in _draws(rng, data):
        assert isinstance(case, Case)
        own_size = np.array(case.pixels.shape[::-1])
        warp = cv2.getRotationMatrix2D((own_size / 2).tolist(), rng.normal(0, _TILT_DEG), np.exp(rng.normal(0, _ZOOM)))
        warp[:, 2] += rng.normal(0, 0.04, 2) * own_size
        warp *= (size / own_size)[:, None]
        planes = np.zeros((len(classes), *case.pixels.shape), np.float32)
        for shape in (shape for shape in case.shapes if shape.label in classes):
            planes[classes.index(shape.label)][shape.mask.slices][shape.mask.block] = 1
        image = cv2.warpAffine(case.pixels / np.float32(255), warp, size, borderMode=cv2.BORDER_REPLICATE)
        truth = [cv2.warpAffine(plane, warp, size, borderMode=cv2.BORDER_REPLICATE) for plane in planes]
        yield {
            "image": standardised(random_intensity(rng, image)).astype(np.float32)[None],
            "truth": as_bytes(truth),
            "labelled": _labelled(part, classes),
        }
