"""Taking in a scan's lines and curves after the user has moved them."""

import numpy as np

from dentalai.corrections import chart
from dentalai.errors import DentalAIError
from dentalai.findings import Canal, ScanFindings
from dentalai.geometry import Array, angle_deg
from dentalai.imaging.tubes import lengths_along, tube_map
from dentalai.volume import Volume

#: No canal is this long, and a tube along such a curve would take long to make.
_LONGEST_CANAL_MM = 300.0


def move_line(findings: ScanFindings, key: str, ends: Array) -> None:
    """The measurement becomes the line's length or, for an angle, its lean against the neighbour's axis."""
    finding, old = findings.lines[key]
    value = float(np.linalg.norm(ends[1] - ends[0]))
    if old.unit == "deg" and old.to and (neighbour := findings.tooth(old.to)):
        value = angle_deg(ends[1] - ends[0], neighbour.box.axes[2])
    to_canal = old.quantity == "canal_distance" or (
        finding.attributes.get("height_to") == "canal" and old.quantity == "bone_height"
    )
    canals = [canal for canal in findings.canals if to_canal and canal.id in finding.sources]
    doubt = canals[0].doubt_at(ends[1]) if canals else old.doubt
    finding.measure(old.quantity, value, old.unit, old.to, ends.tolist(), doubt)


def move_canal(findings: ScanFindings, canal: Canal, points: Array) -> Volume:
    """Lay the canal through other points, and return its new segment. The rules must then run again."""
    if len(points) < 2 or not lengths_along(points)[-1] < _LONGEST_CANAL_MM:
        raise DentalAIError(
            f"a canal's curve needs two points or more, and must be under {_LONGEST_CANAL_MM:.0f} mm long"
        )
    before = np.arange(len(points)) if len(points) == len(canal.points) else canal.nearest(points)
    canal.radii_mm, canal.seen = np.array(canal.radii_mm)[before].tolist(), np.array(canal.seen)[before].tolist()
    canal.points = points.tolist()
    chart.forget_measurements(findings, canal)
    canal.measure_course()
    return tube_map(points, canal.radii_mm)
