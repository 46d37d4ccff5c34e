"""Where an unerupted upper canine lies: against the arch, and against each neighbouring root."""

from collections.abc import Mapping

import numpy as np

from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.findings import Canine, Tooth
from dentalai.geometry import Array, unit

#: A crown whose centre is closer than this to the arch of roots is mid-alveolar.
MID_ALVEOLAR_MM = 2.0


def assess_canines(morphometries: Mapping[Tooth, ToothMorphometry], *, child: bool) -> list[Canine]:
    numbered = {tooth.fdi: morphometry for tooth, morphometry in morphometries.items() if tooth.fdi}
    unerupted = [tooth.fdi for tooth in morphometries if tooth.erupted is False]
    return [_assess(fdi, numbered, child=child) for fdi in (13, 23) if fdi in unerupted]


def _assess(fdi: int, numbered: Mapping[int, ToothMorphometry], *, child: bool) -> Canine:
    canine = numbered[fdi]
    neighbours = {other: numbered[other] for other in (fdi - 2, fdi - 1, fdi + 1, fdi + 2) if other in numbered}
    offset = _buccal_offset(canine.crown, list(neighbours.values()), left=fdi == 23)
    found = Canine(fdi=fdi)
    found.status, found.buccal_offset_mm = "unerupted" if child else "impacted", offset
    found.root_distances_mm = {str(other): _gap_mm(canine, neighbour) for other, neighbour in neighbours.items()}
    if offset is not None:
        found.position = "mid-alveolar" if abs(offset) <= MID_ALVEOLAR_MM else "buccal" if offset > 0 else "palatal"
    return found


def _buccal_offset(crown: Array, neighbours: list[ToothMorphometry], *, left: bool) -> float | None:
    """The signed distance from the line that joins the neighbours' roots, front to back, at the crown's height."""
    if len(neighbours) < 2:
        return None
    roots = []
    for candidate in neighbours:
        heights = np.abs(candidate.points[:, 2] - crown[2])
        roots.append(candidate.points[heights < heights.min() + 1.5, :2].mean(0))
    starts, steps = np.array(roots[:-1]), np.diff(roots, axis=0)
    shares = (((crown[:2] - starts) * steps).sum(1) / (steps**2).sum(1)).clip(0, 1)
    nearest = np.linalg.norm(starts + shares[:, None] * steps - crown[:2], axis=1).argmin()
    outward = unit([steps[nearest, 1], -steps[nearest, 0]]) * (1 if left else -1)
    return float((crown[:2] - starts[nearest]) @ outward)


def _gap_mm(canine: ToothMorphometry, neighbour: ToothMorphometry) -> float:
    from scipy.spatial import KDTree

    root = neighbour.points[neighbour.along > 0.38 * neighbour.along.max()]
    return max(0.0, float(KDTree(canine.points).query(root)[0].min()) - canine.voxel_mm)
