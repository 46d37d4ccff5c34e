"""Slice zones: from each slice's class through the anti-noise switch of Du et al., and from the teeth found."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from dentalai.findings import ZONES, ScanFindings
from dentalai.geometry import Array
from dentalai.teeth import Jaw

#: A tooth's jaw, and its lowest and highest point above the bite.
Extent = tuple[Jaw, float, float]

SWITCH_RUN = 3


def switched(classes: Sequence[int]) -> list[int]:
    """Classes that change only where three equal ones follow each other, from the first of the three."""
    runs = [(label, len(list(run))) for label, run in groupby(classes)]
    state = next((label for label, length in runs if length >= SWITCH_RUN), 0)
    steady = []
    for label, length in runs:
        state = label if length >= SWITCH_RUN else state
        steady += [state] * length
    return steady


def zones_of(jaws_in_slice: Array, heights: Array, bite_height: float) -> list[str]:
    """Zones for slices that hold teeth of 0, 1 or 2 jaws. Any zone may be skipped."""
    overlap = jaws_in_slice == 2
    above = heights > (np.median(heights[overlap]) if overlap.any() else bite_height)
    return [ZONES[index] for index in np.where(above, 4 - jaws_in_slice, jaws_in_slice)]


def zones_between(extents: Sequence[Extent], heights: Array) -> list[str]:
    """Zones for slices at `heights` above the bite, from the heights at which the teeth end."""

    def holds(jaw: Jaw) -> Array:
        own = [(low, high) for other, low, high in extents if other == jaw]
        return (heights >= np.min(own)) & (heights <= np.max(own)) if own else np.zeros(len(heights), bool)

    lower, upper = holds("lower"), holds("upper")
    bite = (heights[lower].max() + heights[upper].min()) / 2 if lower.any() and upper.any() else 0.0
    return [ZONES[index] for index in np.select([lower & upper, lower, upper, heights > bite], [2, 1, 3, 4], 0)]


def assign(findings: ScanFindings, extents: Sequence[Extent]) -> None:
    """Give each slice its zone, and each tooth the zones that its boxes are in."""
    heights = np.array([entry.position for entry in findings.slices]) - findings.frame.origin[2]
    for entry, zone in zip(findings.slices, zones_between(extents, heights), strict=True):
        entry.zone = zone
    spanned = {(box.name, entry.zone) for entry in findings.slices for box in entry.boxes}
    for tooth in findings.teeth:
        tooth.zones = [zone for zone in ZONES[1:-1] if (tooth.id, zone) in spanned]
