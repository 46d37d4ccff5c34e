"""How near the roots and implants come to the mandibular canal and to the sinus."""

import numpy as np

from dentalai import teeth
from dentalai.cbct.outlines import ScanOutlines, closest_pair
from dentalai.findings import Canal, Finding, Relation, ScanFindings, Tooth
from dentalai.geometry import Array, unit

#: Further than this, the nearest part of the canal or sinus says nothing about the tooth.
_FURTHEST_MM = 20.0
CUT_OFF = "the tooth is partly outside the scan"


def beside(findings: ScanFindings, fdi: int) -> Finding | None:
    """The canal under a lower tooth's place, or the sinus over an upper one's."""
    structure = "canal" if teeth.jaw_of(fdi) == "lower" else "sinus"
    concept = f"{structure}_{'left' if teeth.is_left(fdi) else 'right'}"
    return next((one for one in findings.items if one.concept == concept), None)


def relate_roots(findings: ScanFindings, outlines: ScanOutlines) -> None:
    """For each premolar and molar, and each implant in the place of one."""
    done = {one.fdi for one in findings.items if one.concept in ("canal_relation", "sinus_relation")}
    for body in [*findings.teeth, *(one for one in findings.artificial if one.concept == "implant")]:
        fdi = next(iter(body.numbers), None)
        if not fdi or fdi in done or teeth.is_anterior(fdi) or teeth.is_primary(fdi):
            continue
        if (structure := beside(findings, fdi)) and body.id in outlines and structure.id in outlines:
            findings.items += _relation(fdi, body, structure, outlines)


def _relation(fdi: int, body: Finding, structure: Finding, outlines: ScanOutlines) -> list[Relation]:
    surface = outlines.surface(body)
    if not len(surface) or not len(outlines.surface(structure)):
        return []
    ends = closest_pair(surface, outlines.surface(structure))
    if (distance := float(np.linalg.norm(ends[1] - ends[0]))) > _FURTHEST_MM:
        return []
    name = "canal" if teeth.jaw_of(fdi) == "lower" else "sinus"
    relation = Relation(
        id=f"{name}_relation_{fdi}", concept=f"{name}_relation", fdi=fdi, sources=[body.id, structure.id]
    )
    line = outlines.frame.from_head(ends)
    doubt = structure.doubt_at(line[1]) if isinstance(structure, Canal) else ""
    doubt = doubt or (CUT_OFF if isinstance(body, Tooth) and body.cut_off else "")
    if outlines.holds(structure.id, surface).any():
        distance, line[1] = 0.0, line[0]
    relation.measure(f"{name}_distance", distance, "mm", line=line.tolist(), doubt=doubt)
    if name == "canal":
        relation.attributes["course"] = _course(surface, outlines.surface(structure), ends[1], left=teeth.is_left(fdi))
    return [relation]


def _course(tooth: Array, canal: Array, nearest: Array, *, left: bool) -> str:
    """Where the canal runs, in the section across it in which it comes nearest to the tooth."""
    near = canal[np.linalg.norm(canal - nearest, axis=1) < 6]
    along = unit(np.linalg.eigh(np.cov(near.T))[1][:, -1] * (1, 1, 0)) if len(near) > 3 else np.array([0, 1.0, 0])
    buccal = np.array([along[1], -along[0], 0]) * np.sign(along[1]) * (1 if left else -1)
    center = near[np.abs((near - nearest) @ along) < 1].mean(0)
    offsets = tooth[np.abs((tooth - center) @ along) < 5] - center
    # It is beside the roots only where they reach down to the level of its middle.
    level = offsets[np.abs(offsets[:, 2]) < 0.5] @ buccal
    if not len(level):
        return "above" if len(offsets) and offsets[:, 2].max() < 0 else "below"
    if level.min() < -0.5 and level.max() > 0.5:
        return "between the roots"
    return "buccal" if level.mean() < 0 else "lingual"
