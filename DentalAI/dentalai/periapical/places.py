"""Saying where something is on an intraoral image, whose teeth may have no numbers yet."""

import numpy as np

from dentalai.findings import Finding, Tooth
from dentalai.findings.kinds import ON_UNNUMBERED
from dentalai.periapical.films import across


def place_on(finding: Finding, tooth: Tooth | None) -> None:
    finding.fdi, finding.sources = tooth.fdi if tooth else None, [tooth.id] if tooth else []
    note_unnumbered(finding, [tooth] if tooth else [])


def note_unnumbered(finding: Finding, teeth: list[Tooth]) -> None:
    finding.attributes.pop(ON_UNNUMBERED, None)
    if labels := [tooth.label("FDI") for tooth in teeth if not tooth.fdi]:
        finding.attributes[ON_UNNUMBERED] = ", ".join(labels)


def side_name(tooth: Tooth, side: int) -> str:
    """Of the surface at its second contact for 1, and at its first for -1."""
    if tooth.mesial:
        return "mesial" if side == tooth.mesial else "distal"
    x, y = side * across(np.array(tooth.rootward))
    return "image " + (("left", "right")[int(x > 0)] if abs(x) > abs(y) else ("top", "bottom")[int(y > 0)])
