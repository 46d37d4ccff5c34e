"""Batches of samples, made ahead of time in other processes."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import SimpleITK as sitk
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.training_data import TrainingData
from dentalai.models.tasks import task_named
from dentalai.system.cores import cores
from dentalai.terminology import CBCT
from dentalai.training.distributed import ProcessGroup
from dentalai.training.losses import Batch
from dentalai.training.recipe import Recipe
from dentalai.training.task_types import setup_of

_MOST_WORKERS = 16


@dataclass
class _SampleStream(IterableDataset[Sample]):
    recipe: Recipe
    training_data: TrainingData
    seeds: tuple[int, ...]

    def __iter__(self) -> Iterator[Sample]:
        if worker := get_worker_info():
            cv2.setNumThreads(1)
            sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
        rng = np.random.default_rng([self.recipe.seed, *self.seeds, worker.id if worker else 0])
        return setup_of(self.recipe).samples(rng, self.training_data, **self.recipe.preprocessing)


def batches(
    recipe: Recipe, training_data: TrainingData, size: int, seeds: tuple[int, ...], workers: int = 0
) -> Iterator[Batch]:
    stream = _SampleStream(recipe, training_data, seeds)
    if not workers:
        return iter(DataLoader(stream, size))
    if CBCT not in task_named(recipe.task).modalities:
        next(iter(stream))  # so that the cases are prepared once, and not by each worker
    # A forked process would inherit the locks of the runtimes' threads.
    return iter(DataLoader(stream, size, num_workers=workers, prefetch_factor=4, multiprocessing_context="spawn"))


def default_workers(group: ProcessGroup) -> int:
    return min(_MOST_WORKERS, cores() - 1 if group.device.type == "cuda" else (cores() + 2) // 4)
