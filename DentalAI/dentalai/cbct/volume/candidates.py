"""A separated tooth before it is numbered: its shape, and what the survey makes of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from dentalai import teeth
from dentalai.cbct.localisation import Localisation, kind_shares, place_evidence
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.cbct.volume.instances import Instances
from dentalai.geometry import Array

#: In units of dentin.
_DENSEST_ROOT = 1.4
_WIDEST_CANAL_MM2 = 5.2


@dataclass(frozen=True, eq=False)
class Candidate(ToothMorphometry):
    voxels: Array
    #: The log probability of each place in its jaw's arch.
    evidence: Array
    #: `permanent`, `primary` or `artificial`.
    kind: str
    #: How sure the two networks are that it is a tooth at all.
    certainty: float
    cut_off: bool

    @classmethod
    def examine(cls, voxels: Array, instances: Instances, localisation: Localisation) -> Candidate:
        points = instances.grid.points(voxels)
        sample = points[:: len(points) // 600 + 1]
        cells = localisation.cells_of(sample)
        share, rows = localisation.tooth[cells], localisation.at(cells)
        evidence = np.average(place_evidence(rows), 0, share**2 + 1e-6)
        height_mm = localisation.frame.to_head(sample)[:, 2].mean()
        jaw = int((logsumexp(evidence, 1) + np.array([0.3, -0.3]) * height_mm).argmax())
        morphometry = ToothMorphometry(
            localisation.frame.to_head(points), float(instances.grid.spacing[0]), teeth.JAWS[jaw]
        )
        kinds = kind_shares(rows[share >= np.median(share)])
        kinds["artificial"] *= _metal_odds(morphometry, instances.image[tuple(voxels.T)])
        around = sample[:, None] + 1.3 * np.r_[localisation.frame.axes, -localisation.frame.axes]
        return cls(
            voxels=voxels,
            voxel_mm=morphometry.voxel_mm,
            points=morphometry.points,
            jaw=morphometry.jaw,
            evidence=evidence[jaw] - logsumexp(evidence[jaw]),
            kind=max(kinds, key=kinds.__getitem__),
            certainty=float(np.sqrt(instances.probability[tuple(voxels.T)].mean() * np.percentile(share, 70))),
            cut_off=bool((~localisation.shows(around.reshape(-1, 3))).mean() > 0.004),
        )


def _metal_odds(morphometry: ToothMorphometry, values: Array) -> float:
    """An implant is denser than any dentin through most of its root, and wider than a filled canal."""
    root = values[morphometry.along >= 0.6 * morphometry.along.max()]
    dense_mm2 = np.count_nonzero(root > _DENSEST_ROOT) * morphometry.voxel_mm**3 / (0.4 * morphometry.length_mm)
    return float(
        np.exp(np.clip(min(12 * (np.median(root) - _DENSEST_ROOT), 2 * (dense_mm2 - _WIDEST_CANAL_MM2)), -8, 8))
    )
