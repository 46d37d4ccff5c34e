"""What a model learns from."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.phantom.anatomy import Anatomy


@dataclass(frozen=True)
class DiskCache[T](Sequence[T]):
    """A list whose items wait in files of their own, so that memory does not grow with it."""

    paths: list[Path]

    @classmethod
    def of(cls, items: Iterable[T], scratch: Path) -> DiskCache[T]:
        folder, paths = Path(tempfile.mkdtemp(dir=scratch)), list[Path]()
        for item in items:
            paths.append(folder / str(len(paths)))
            with paths[-1].open("wb") as file:
                pickle.dump(item, file, protocol=5)
        return cls(paths)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: Any) -> Any:
        with self.paths[index].open("rb") as file:
            return pickle.load(file)


@dataclass(frozen=True)
class DataSet:
    #: Radiographs, or the subjects of scans. Simulated scans are made as they are needed, so their set has none.
    cases: Sequence[Any]
    #: `cbct`, `panoramic` or `intraoral`.
    kind: str
    #: How often it is drawn from, relative to the other sets.
    share: float = 1.0
    #: The classes that it labels wherever they occur, if not all.
    covers: tuple[str, ...] = ()
    #: Whether the model reads its images whole, and not in the standard frame.
    whole: bool = False
    #: The size of a pixel, if its images are crops of single teeth.
    pixel_mm: float = 0


@dataclass(frozen=True)
class TrainingData:
    anatomy: Anatomy = field(default_factory=Anatomy)
    sets: list[DataSet] = field(default_factory=list)
    #: Every label that the sets use.
    labels: frozenset[str] = frozenset()
    #: A private folder for what is prepared.
    scratch: Path = Path()
    _prepared: dict[str, Any] = field(default_factory=dict, init=False)

    def prepared[T](self, name: str, convert: Callable[[Any, DataSet], T | None]) -> list[tuple[Sequence[T], DataSet]]:
        """Each set's cases as `convert` makes them, which happens once. A set that yields nothing is left out."""
        if name not in self._prepared:
            made = ((filter(None, (convert(case, part) for case in part.cases)), part) for part in self.sets)
            self._prepared[name] = [(kept, part) for items, part in made if (kept := DiskCache.of(items, self.scratch))]
        return list(self._prepared[name])


def required[T](items: Sequence[T], what: str) -> Sequence[T]:
    if not items:
        raise DentalAIError(f"the data holds no {what}")
    return items


def one_of[T](rng: np.random.Generator, items: Sequence[T]) -> T:
    return items[int(rng.integers(len(items)))]


def weighted_draws[T](
    rng: np.random.Generator, groups: Sequence[tuple[Sequence[T], DataSet]]
) -> Iterator[tuple[T, DataSet]]:
    """Without end, a set by its share and then one of its items."""
    shares = np.array([part.share for _, part in groups])
    while True:
        items, part = groups[rng.choice(len(groups), p=shares / shares.sum())]
        yield one_of(rng, items), part
