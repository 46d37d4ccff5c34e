"""Which teeth are held back, and how they lean against their neighbours."""

import numpy as np

from dentalai import teeth
from dentalai.cbct.outlines import ScanOutlines
from dentalai.findings import Relation, ScanFindings, Tooth
from dentalai.geometry import angle_deg
from dentalai.terminology import JAW_BONES

#: A tooth that is shorter than this has no root yet, and is not due to erupt.
_FORMED_MM = 14.0
#: A third molar whose crown shows may still be held back if it leans this far from its neighbour.
_LEANING_DEG = 25.0
#: It is held back if bone or another tooth lies in the way of this share of its crown.
_OBSTRUCTED = 0.25


def assess_impactions(findings: ScanFindings, outlines: ScanOutlines) -> None:
    done = {one.fdi for one in findings.items if one.concept == "impaction"}
    for tooth in (tooth for tooth in findings.teeth if tooth.erupted is not None and tooth.fdi not in done):
        neighbour = _neighbour(tooth, findings)
        if tooth.impacted is None and tooth.id in outlines:
            tooth.impacted = _is_impacted(tooth, neighbour, findings, outlines)
        if tooth.impacted and tooth.fdi and neighbour and tooth.tilt_deg is not None:
            own = Relation(
                id=f"impaction_{tooth.fdi}", concept="impaction", fdi=tooth.fdi, sources=[tooth.id, neighbour.id]
            )
            axis = tooth.box.center + np.outer((-0.5, 0.5), tooth.box.size[2] * tooth.box.axes[2])
            angle = angle_deg(tooth.box.axes[2], neighbour.box.axes[2])
            own.measure("angle", angle, "deg", to=neighbour.fdi, line=axis.tolist())
            findings.items.append(own)


def _neighbour(tooth: Tooth, findings: ScanFindings) -> Tooth | None:
    """The erupted tooth in front of it, or else the one behind."""
    numbers = [fdi for fdi in (tooth.fdi - 1, tooth.fdi + 1) if fdi in teeth.PERMANENT] if tooth.fdi else []
    standing = (other for other in map(findings.tooth, numbers) if other and other.erupted)
    return next((other for other in standing if other.tilt_deg is not None), None)


def _is_impacted(tooth: Tooth, neighbour: Tooth | None, findings: ScanFindings, outlines: ScanOutlines) -> bool:
    if tooth.erupted:
        third_molar = tooth.fdi is not None and teeth.position(tooth.fdi) == 8 and tooth.tilt_deg is not None
        if not (third_molar and neighbour and angle_deg(tooth.box.axes[2], neighbour.box.axes[2]) > _LEANING_DEG):
            return False
    elif findings.mixed_dentition:
        return False
    elif tooth.fdi in (13, 23):
        return True
    shape = outlines.morphometry(tooth)
    if shape.length_mm < _FORMED_MM and not tooth.cut_off:
        return False
    crown = shape.points[shape.along < 2.5][::4]
    ahead = crown - np.arange(1, 5.1)[:, None, None] * shape.axis
    near = [
        other
        for other in findings.teeth
        if other.jaw == tooth.jaw and other is not tooth and np.linalg.norm(other.box.center - tooth.box.center) < 20
    ]
    obstacles = [JAW_BONES[tooth.jaw], *(other.id for other in near)]
    return bool(np.any([outlines.holds(one, ahead).any(0) for one in obstacles], axis=0).mean() > _OBSTRUCTED)
