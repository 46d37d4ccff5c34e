"""The real parts that phantoms may be made of, all in head space."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from dentalai import teeth
from dentalai.phantom.dentition import generated_shape
from dentalai.phantom.midface import Midface
from dentalai.phantom.shapes import Shape
from dentalai.volume import Volume


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The depths of the skull, and of the spine with the hyoid."""

    cranium: Volume
    neck: Volume


@dataclass
class Anatomy:
    """Where it has no real part, a phantom's is generated."""

    #: By jaw and type.
    shapes: dict[tuple[teeth.Jaw, int], list[Shape]] = field(default_factory=lambda: defaultdict(list))
    #: Depths, fitted to the average teeth.
    mandibles: list[Volume] = field(default_factory=list)
    midfaces: list[Midface] = field(default_factory=list)
    surroundings: list[Surroundings] = field(default_factory=list)
    #: How often a real part is used where there is one.
    share: float = 0.5

    def shape_for(self, rng: np.random.Generator, fdi: int) -> Shape:
        choices = self.shapes.get((teeth.jaw_of(fdi), min(teeth.position(fdi), 7)))
        if choices and rng.random() < self.share:
            return choices[rng.integers(len(choices))]
        return generated_shape(rng, fdi)
