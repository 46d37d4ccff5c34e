"""What follows from a scan's outlines and their numbers. It is worked out after Detect, and after every correction.

A correction takes away the measurements of the findings whose outlines it changed, so a rule that depends on one
outline alone can pass over those that still have theirs.
"""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from dentalai import teeth
from dentalai.cbct.canines import assess_canines
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.findings import Canine, Restoration, ScanFindings, Tooth
from dentalai.geometry import Box
from dentalai.imaging.head_frame import HeadFrame
from dentalai.imaging.segments import Drawn

# Distances between roots take long over the voxels of a fine scan, and gain nothing from voxels finer than this.
_DISTANCE_VOXEL_MM = 0.45


class ScanOutlines:
    """The segments by ID. Reading them from a scene takes time, so it waits until a rule asks for one."""

    def __init__(
        self,
        frame: HeadFrame,
        read: Callable[[], Mapping[str, Drawn]],
        detected: Mapping[str, ToothMorphometry] | None = None,
    ) -> None:
        """`detected` has the teeth whose shapes Detect has worked out already."""
        self._frame, self._read, self._detected = frame, read, detected or {}

    @cached_property
    def segments(self) -> Mapping[str, Drawn]:
        return self._read()

    def __contains__(self, segment_id: str) -> bool:
        return segment_id in self._detected or segment_id in self.segments

    def morphometry(self, tooth: Tooth, *, voxel_mm: float = 0.0) -> ToothMorphometry:
        """From voxels of up to that size, or else from the segment's own."""
        if tooth.id in self._detected:
            return self._detected[tooth.id]
        drawn = self.segments[tooth.id].thinned(voxel_mm)
        points = self._frame.to_head(drawn.grid.points(np.argwhere(drawn.inside)))
        return ToothMorphometry(points, drawn.grid.voxel_mm3 ** (1 / 3), tooth.jaw)


def measure_teeth(findings: ScanFindings, outlines: ScanOutlines) -> None:
    for tooth in (tooth for tooth in findings.teeth if tooth.length_mm is None and tooth.id in outlines):
        shape = outlines.morphometry(tooth)
        tooth.length_mm, tooth.volume_mm3, tooth.tilt_deg = shape.length_mm, shape.volume_mm3, shape.tilt_deg
        tooth.box = shape.box(findings.frame)


def measure_structures(findings: ScanFindings, outlines: ScanOutlines) -> None:
    """Implants and pontics get only a box, and keep the one that they have."""
    for finding in (one for one in findings.items if not one.definition.describes_tooth):
        needs_volume = finding.volume_mm3 is None and not isinstance(finding, Restoration)
        if (needs_volume or not finding.box.size.any()) and (drawn := outlines.segments.get(finding.id)):
            finding.box = Box.bounding(drawn.grid.corners)
            if needs_volume:
                finding.volume_mm3 = float(drawn.inside.sum()) * drawn.grid.voxel_mm3


def relate_canines(findings: ScanFindings, outlines: ScanOutlines) -> None:
    findings.items = [one for one in findings.items if not isinstance(one, Canine)]
    near = [tooth for tooth in findings.teeth if tooth.fdi in teeth.ARCH["upper"][3:-3]]  # from 15 to 25
    if any(tooth.erupted is False and tooth.fdi in (13, 23) for tooth in near):
        shapes = {t: outlines.morphometry(t, voxel_mm=_DISTANCE_VOXEL_MM) for t in near if t.id in outlines}
        findings.items += assess_canines(shapes, child=findings.mixed_dentition)


RULES: tuple[Callable[[ScanFindings, ScanOutlines], None], ...] = (measure_teeth, measure_structures, relate_canines)


def apply_rules(findings: ScanFindings, outlines: ScanOutlines) -> None:
    for rule in RULES:
        rule(findings, outlines)
