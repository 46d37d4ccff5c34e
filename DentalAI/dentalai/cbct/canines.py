"""Where an unerupted upper canine lies: against the arch, and against each neighbouring root, which it may resorb."""

import numpy as np

from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.cbct.outlines import ScanOutlines, closest_pair
from dentalai.findings import Canine, ScanFindings, Tooth, pulp_id
from dentalai.geometry import Array, unit

#: A crown whose centre is closer than this to the arch of roots is mid-alveolar.
MID_ALVEOLAR_MM = 2.0
#: Two rounded teeth can only touch. Where more of a root than this lies this near to the canine, it has been hollowed.
_CONTACT_MM2, _CONTACT_MM = 9.0, 0.8
_PULP_MM = 0.9


def assess_canines(findings: ScanFindings, outlines: ScanOutlines) -> None:
    done = {canine.fdi for canine in findings.canines}
    for fdi in sorted({13, 23} - done):
        if (canine := findings.tooth(fdi)) and canine.erupted is False and canine.id in outlines:
            near = map(findings.tooth, (fdi - 2, fdi - 1, fdi + 1, fdi + 2))
            found = _assess(fdi, canine, [tooth for tooth in near if tooth and tooth.id in outlines], outlines)
            found.status = "unerupted" if findings.mixed_dentition else "impacted"
            findings.items.append(found)


def _assess(fdi: int, canine: Tooth, neighbours: list[Tooth], outlines: ScanOutlines) -> Canine:
    found = Canine(fdi=fdi, sources=[tooth.id for tooth in (canine, *neighbours)])
    shapes, surface = [outlines.morphometry(tooth) for tooth in neighbours], outlines.surface(canine)
    offset = found.buccal_offset_mm = _buccal_offset(outlines.morphometry(canine).crown, shapes, left=fdi == 23)
    if offset is not None:
        found.position = "mid-alveolar" if abs(offset) <= MID_ALVEOLAR_MM else "buccal" if offset > 0 else "palatal"
    for tooth, shape in zip(neighbours, shapes, strict=True):
        root = outlines.surface(tooth)
        root = root[(root - shape.points[shape.along.argmin()]) @ shape.axis > 0.38 * shape.along.max()]
        if len(root) and len(surface):
            ends = closest_pair(surface, root)
            gap, line = float(np.linalg.norm(ends[1] - ends[0])), outlines.frame.from_head(ends).tolist()
            found.measure("root_distance", gap, "mm", tooth.fdi, line)
            grade = _resorption(surface, root, tooth, outlines) if gap < _CONTACT_MM else 0
            found.measure("root_resorption", grade, "", tooth.fdi)
    return found


def _resorption(canine: Array, root: Array, tooth: Tooth, outlines: ScanOutlines) -> int:
    """0 for none, 1 into dentin, and 2 to the pulp."""
    from scipy.spatial import KDTree

    tree = KDTree(canine)
    # A surface has about one and a half points for each face of a voxel that its area would cover.
    area = outlines.field(tooth.id).grid.voxel_mm3 ** (2 / 3) / 1.5
    if (tree.query(root, distance_upper_bound=_CONTACT_MM)[0] < _CONTACT_MM).sum() * area < _CONTACT_MM2:
        return 0
    if pulp_id(tooth.id) not in outlines:
        return 1
    pulp = outlines.drawn(pulp_id(tooth.id))
    return (
        2 if tree.query(outlines.frame.to_head(pulp.grid.points(np.argwhere(pulp.inside))))[0].min() < _PULP_MM else 1
    )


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
