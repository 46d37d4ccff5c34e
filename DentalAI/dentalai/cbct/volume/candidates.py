"""A separated tooth before it is numbered: its shape, and what the survey makes of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from dentalai import teeth
from dentalai.cbct.localisation import Survey, kind_shares, place_evidence
from dentalai.cbct.morphometry import Form
from dentalai.cbct.volume.instances import Separation
from dentalai.geometry import Array

#: In units of dentin.
_DENSEST_ROOT = 1.4
_WIDEST_CANAL_MM2 = 5.2


@dataclass(frozen=True, eq=False)
class Body(Form):
    voxels: Array
    #: The log probability of each place in its jaw's arch.
    evidence: Array
    #: `permanent`, `primary` or `artificial`.
    kind: str
    #: How sure the two networks are that it is a tooth at all.
    certainty: float
    cut_off: bool

    @classmethod
    def examine(cls, voxels: Array, separation: Separation, survey: Survey) -> Body:
        points = separation.grid.points(voxels)
        sample = points[:: len(points) // 600 + 1]
        cells = survey.cells_of(sample)
        share, rows = survey.tooth[cells], survey.at(cells)
        evidence = np.average(place_evidence(rows), 0, share**2 + 1e-6)
        height_mm = survey.frame.to_head(sample)[:, 2].mean()
        jaw = int((logsumexp(evidence, 1) + np.array([0.3, -0.3]) * height_mm).argmax())
        form = Form(survey.frame.to_head(points), float(separation.grid.spacing[0]), teeth.JAWS[jaw])
        kinds = kind_shares(rows[share >= np.median(share)])
        kinds["artificial"] *= _metal_odds(form, separation.image[tuple(voxels.T)])
        around = sample[:, None] + 1.3 * np.r_[survey.frame.axes, -survey.frame.axes]
        return cls(
            voxels=voxels,
            voxel_mm=form.voxel_mm,
            points=form.points,
            jaw=form.jaw,
            evidence=evidence[jaw] - logsumexp(evidence[jaw]),
            kind=max(kinds, key=kinds.__getitem__),
            certainty=float(np.sqrt(separation.probability[tuple(voxels.T)].mean() * np.percentile(share, 70))),
            cut_off=bool((~survey.shows(around.reshape(-1, 3))).mean() > 0.004),
        )


def _metal_odds(form: Form, values: Array) -> float:
    """An implant is denser than any dentin through most of its root, and wider than a filled canal."""
    root = values[form.along >= 0.6 * form.along.max()]
    dense_mm2 = np.count_nonzero(root > _DENSEST_ROOT) * form.voxel_mm**3 / (0.4 * form.length_mm)
    return float(
        np.exp(np.clip(min(12 * (np.median(root) - _DENSEST_ROOT), 2 * (dense_mm2 - _WIDEST_CANAL_MM2)), -8, 8))
    )
