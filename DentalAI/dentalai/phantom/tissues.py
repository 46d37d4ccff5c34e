"""A head's densities and exact labels on any grid. Soft tissue is 0 and dentin is 1."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from dentalai.geometry import Array, Grid
from dentalai.periapical.classes import WITH_CARIES

#: The value of each class in `Tissues.parts`.
PART = {name: np.uint8(value) for value, name in enumerate(WITH_CARIES, 1)}


@dataclass
class Tissues:
    grid: Grid
    density: Array
    #: One more than the index in `Dentition.teeth` of the tooth in each voxel, else 0.
    labels: Array
    #: The entry in `PART` of what each voxel holds, else 0.
    parts: Array
    air: float
    #: The share of each voxel that the jaws, canals, sinuses and pulp fill, by concept. One out of view is left out.
    shares: dict[str, Array] = field(default_factory=dict)
    #: The position, radius and density of each piece of metal, in view or not.
    metal: list[tuple[Array, float, float]] = field(default_factory=list)

    def share_of(self, concept: str) -> Array:
        if concept in self.shares:
            return self.shares[concept]
        return np.asarray(self.parts == PART.get(concept, 255), np.float32)


@dataclass(frozen=True)
class Look:
    """How one patient's tissues appear."""

    edge_mm: float
    cortex: float
    enamel: float
    enamel_mm: float
    pulp: float
    pulp_mm: float
    ligament_mm: float
    lamina: float
    metal: float

    @classmethod
    def random(cls, rng: np.random.Generator, grid: Grid) -> Look:
        return cls(
            edge_mm=max(float(grid.spacing.min()), 0.3),
            cortex=rng.uniform(0.8, 1.55),
            enamel=rng.uniform(1.35, 2.1),
            enamel_mm=rng.uniform(0.9, 1.6),
            pulp=rng.uniform(-0.05, 0.45),
            pulp_mm=rng.uniform(-0.12, 0.3),
            ligament_mm=rng.uniform(0.02, 0.28),
            lamina=rng.uniform(0.15, 1),
            metal=float(np.exp(rng.uniform(np.log(2.4), np.log(9)))),
        )
