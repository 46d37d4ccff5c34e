"""The rules that every radiograph follows. They run after Detect, and again after every correction."""

from collections.abc import Callable, Mapping

from dentalai.findings import Mark, RadiographFindings, Restoration
from dentalai.imaging.masks import Mask

#: Derives measurements and attributes from the outlines, which it gets by ID.
Rule = Callable[[RadiographFindings, Mapping[str, Mask]], None]


def bound_teeth(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    for tooth in (tooth for tooth in findings.teeth if tooth.id in masks):
        tooth.rectangle = masks[tooth.id].rectangle.tolist()


def measure_areas(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    for finding in (one for one in findings.items if not isinstance(one, Mark | Restoration)):
        if mask := Mask.decoded(finding.mask) if finding.mask else masks.get(finding.id):
            finding.area_px, finding.area_mm2 = mask.area, findings.area_mm2(mask.area)
