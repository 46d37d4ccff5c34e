"""What follows from a scan's outlines and their numbers. It is worked out after Detect, and after every correction.

A correction takes away the measurements of the findings whose outlines it changed, and the findings that were derived
from those outlines. So a rule passes over what is still there, and a line that the user has moved stays.
"""

from collections.abc import Callable

import numpy as np

from dentalai import teeth
from dentalai.cbct import canals, charting
from dentalai.cbct.canines import assess_canines
from dentalai.cbct.impactions import assess_impactions
from dentalai.cbct.implant_sites import measure_sites
from dentalai.cbct.outlines import ScanOutlines
from dentalai.cbct.relations import relate_roots
from dentalai.findings import Canal, Restoration, ScanFindings
from dentalai.geometry import Box

#: An implant or pontic this near to where a missing tooth would stand has its place.
_PLACE_MM = 7.0


def measure_teeth(findings: ScanFindings, outlines: ScanOutlines) -> None:
    for tooth in (tooth for tooth in findings.teeth if tooth.length_mm is None and tooth.id in outlines):
        shape = outlines.morphometry(tooth, exact=True)
        tooth.length_mm, tooth.volume_mm3 = shape.length_mm, shape.volume_mm3
        tooth.tilt_deg, tooth.box = shape.tilt_deg if shape.has_axis else None, shape.box(findings.frame)


def measure_structures(findings: ScanFindings, outlines: ScanOutlines) -> None:
    """Restorations get only a box, and keep the one that they have. A canal's curve follows its edited segment."""
    for finding in (one for one in findings.items if not one.definition.describes_tooth):
        needs_volume = finding.volume_mm3 is None and not isinstance(finding, Restoration)
        if (needs_volume or not finding.box.size.any()) and finding.id in outlines:
            drawn = outlines.drawn(finding.id)
            finding.box = Box.bounding(drawn.grid.corners)
            if needs_volume:
                finding.volume_mm3 = float(np.count_nonzero(drawn.inside)) * drawn.grid.voxel_mm3
        if isinstance(finding, Canal) and finding.length_mm is None and finding.id in outlines:
            canals.retrace(finding, outlines.field(finding.id))
            finding.measure_course()


def place_restorations(findings: ScanFindings, _: ScanOutlines) -> None:
    """An implant or pontic takes the nearest place that has no tooth. Others belong to the tooth that holds them."""
    centers = charting.expected_centers(findings) if findings.artificial else {}
    free = {fdi: centers[fdi] for fdi in centers if not findings.tooth(fdi) and fdi not in findings.undetermined}
    for one in findings.restorations:
        one.teeth = []
        if one in findings.artificial:
            at = findings.frame.to_head(one.box.center)
            own = {
                fdi: float(np.linalg.norm((center - at)[:2]))
                for fdi, center in free.items()
                if (teeth.jaw_of(fdi) == "upper") == (at[2] > charting.bite_height(centers, fdi))
            }
            if own and own[fdi := min(own, key=own.__getitem__)] < _PLACE_MM:
                one.teeth = [fdi]
                del free[fdi]
        elif holders := [tooth for tooth in findings.teeth if tooth.box.contains(one.box.center)]:
            tooth = min(
                holders,
                key=lambda tooth: float(np.linalg.norm((tooth.box.center - one.box.center) @ tooth.box.axes[:2].T)),
            )
            one.teeth = tooth.numbers


RULES: tuple[Callable[[ScanFindings, ScanOutlines], None], ...] = (
    measure_teeth,
    measure_structures,
    place_restorations,
    assess_canines,
    assess_impactions,
    relate_roots,
    measure_sites,
)


def apply_rules(findings: ScanFindings, outlines: ScanOutlines) -> None:
    for rule in RULES:
        rule(findings, outlines)
