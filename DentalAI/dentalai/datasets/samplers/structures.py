"""Samples for a segmentation of any structures. They are never mirrored, since a class may be a left or right one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from dentalai.cbct.channels import INPUT_RANGE
from dentalai.cbct.structures import network_input
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.augmentation.intensity import random_intensity
from dentalai.datasets.cases import Case, ScanCase
from dentalai.datasets.training_data import DataSet, TrainingData, one_of, required, weighted_draws
from dentalai.errors import DentalAIError
from dentalai.geometry import Array, Box, Grid
from dentalai.imaging.resampling import standardised
from dentalai.volume import Volume

# As in nnU-Net, some patches are centred on a structure, or a small one would hardly be seen.
_ON_STRUCTURE = 0.5
# The standard deviations of a scan's turn about each axis, and of a radiograph's, and of the logarithm of the zoom.
_TURN_DEG, _TILT_DEG, _ZOOM = 8.0, 4.0, 0.08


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
    rng: np.random.Generator, data: TrainingData, *, classes: Sequence[str], voxel_mm: float, patch: Sequence[int]
) -> Iterator[Sample]:
    for scan, part in _draws(rng, data):
        assert isinstance(scan, StructureScan)
        segments = [(name, own) for name, own in scan.segments if name in classes and own.array.any()]
        for _ in range(4):  # reading a scan takes longer than cutting a patch
            center = scan.image.grid.points(rng.uniform(0, scan.image.grid.shape))
            if segments and rng.random() < _ON_STRUCTURE:
                _, segment = one_of(rng, segments)
                inside = np.argwhere(segment.array)
                center = segment.grid.points(inside[rng.integers(len(inside))])
                center += rng.uniform(-0.3, 0.3, 3) * voxel_mm * min(patch)
            axes = Rotation.from_euler("xyz", rng.normal(0, _TURN_DEG, 3), degrees=True).as_matrix()
            grid = Grid.around(center, patch, voxel_mm * np.exp(rng.normal(0, _ZOOM)), axes)
            truth = np.zeros((len(classes), *patch), np.float32)
            for name, segment in segments:
                truth[classes.index(name)] += segment.resample(grid).array / 255
            image = scan.image.resample(grid, outside=INPUT_RANGE[0]).array
            varied = image * np.exp(rng.normal(0, 0.15)) + rng.normal(0, 0.1)
            varied += rng.uniform(0, 0.1) * rng.standard_normal(image.shape, np.float32)
            image = np.where(image > INPUT_RANGE[0], varied.clip(*INPUT_RANGE), image).astype(np.float32)
            yield {"image": image[None], "truth": truth.clip(0, 1), "labelled": _labelled(part, classes)}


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
            "truth": np.array(truth),
            "labelled": _labelled(part, classes),
        }
