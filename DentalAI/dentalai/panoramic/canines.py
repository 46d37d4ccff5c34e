"""The upper canines' lines and measurements: gamma (Katsnelson), and alpha, d and the sector (Ericson and Kurol)."""

from collections.abc import Mapping

import numpy as np

from dentalai import teeth
from dentalai.findings import CanineReading, Line, RadiographFindings
from dentalai.geometry import Array, unit
from dentalai.imaging.masks import Mask
from dentalai.radiographs.canonical_frame import CanonicalFrame
from dentalai.radiographs.long_axis import long_axis

CANINES = (13, 23)
GAMMA_LIMIT_DEG = 65.0

_DOWN = np.array([0.0, 1.0])
#: The tooth types whose cusps the occlusal line may run through, the best first.
_CUSP_TEETH = (6, 7, 5, 4)


def mesial_direction(fdi: int) -> int:
    """The direction in x toward the midline."""
    return -1 if teeth.is_left(fdi) else 1


def axis_of(fdi: int, outline: Mask, spacing: Array) -> Array:
    """An upper tooth's tip and apex, in pixels. A tooth that lies flat has its crown toward the midline."""
    return np.asarray(
        np.array(long_axis(outline.sample(5000) * spacing, np.array([0.6 * mesial_direction(fdi), 1]))) / spacing
    )


def draw_lines(findings: RadiographFindings, crowned: Mapping[int, Mask], frame: CanonicalFrame) -> None:
    """Set the occlusal line and the midline. `crowned` has the outlines of the teeth whose own crowns show."""
    spacing = np.array(findings.spacing)
    pairs = sorted(
        ((right, left) for right in _CUSP_TEETH for left in _CUSP_TEETH if {10 + right, 20 + left} <= crowned.keys()),
        key=lambda pair: pair[0] != pair[1],
    )
    if pairs:
        numbers = (10 + pairs[0][0], 20 + pairs[0][1])
        occlusal = np.array([_mesial_cusp(fdi, crowned[fdi]) for fdi in numbers])
        findings.occlusal_line_from = "the cusps of {} and {}".format(*numbers)
    else:
        edges = [
            mask.rectangle[3]
            for fdi, mask in crowned.items()
            if teeth.jaw_of(fdi) == "upper" and teeth.position(fdi) < 8
        ]
        occlusal = frame.to_image(np.array([[-120, -6], [120, -6]]))
        occlusal[:, 1] = np.median(edges) if edges else occlusal[:, 1]
        findings.occlusal_line_from = "the image's horizontal, as one side has no upper molar or premolar"
    incisors = [axis_of(fdi, crowned[fdi], spacing)[0] for fdi in (11, 21) if {11, 21} <= crowned.keys()]
    tip, up = np.mean(incisors, 0) if incisors else frame.origin, _upward(crowned, spacing)
    length = frame.scale[1] * spacing[1]
    findings.occlusal_line = occlusal.tolist()
    findings.midline = (tip + np.outer((130, -25), up * length / spacing)).tolist()


def _upward(crowned: Mapping[int, Mask], spacing: Array) -> Array:
    """At right angles to the lines that join each back tooth to its partner. Incisors lean too often to tell it."""
    right = [fdi for fdi in crowned if not teeth.is_left(fdi) and teeth.position(fdi) in _CUSP_TEETH]
    across = [
        (crowned[teeth.mirrored(fdi)].sample().mean(0) - crowned[fdi].sample().mean(0)) * spacing
        for fdi in right
        if teeth.mirrored(fdi) in crowned
    ]
    slope = np.median([np.arctan2(down, along) for along, down in across]) if across else 0.0
    return np.array([np.sin(slope), -np.cos(slope)])


def _mesial_cusp(fdi: int, outline: Mask) -> Array:
    x, y = outline.points.T
    crown = y > np.quantile(y, 0.65)
    mesial = crown & ((x - x[crown].mean()) * mesial_direction(fdi) >= 0) if teeth.position(fdi) > 5 else crown
    lowest = mesial & (y >= y[mesial].max() - 0.03 * np.ptp(y))
    return np.array([x[lowest].mean(), y[lowest].max() + 0.5])


def sector_borders(fdi: int, outlines: Mapping[int, Mask], spacing: Array) -> list[Line]:
    """The distal tangent and the axis of the lateral incisor, then of the central."""
    borders = []
    for incisor in (fdi - 1, fdi - 2):
        if incisor not in outlines:
            return []
        axis = axis_of(incisor, outlines[incisor], spacing)
        distal = _normal(axis * spacing, np.array([-mesial_direction(fdi), 0]))
        reach = ((outlines[incisor].edge_points - axis[0]) * spacing @ distal).max()
        borders += [(axis + reach * distal / spacing).tolist(), axis.tolist()]
    return borders


def _normal(line: Array, toward: Array) -> Array:
    normal = unit(line[1] - line[0])[::-1] * (1, -1)
    return np.asarray(normal if normal @ toward >= 0 else -normal)


def measure(canine: CanineReading, findings: RadiographFindings) -> None:
    """Bring its figures up to date with its axis and the findings' lines."""
    spacing, mesial = np.array(findings.spacing), np.array([mesial_direction(canine.fdi), 0])
    (tip, apex), occlusal, midline = (
        np.array(line) * spacing for line in (canine.axis, findings.occlusal_line, findings.midline)
    )
    up, inward, root = _normal(occlusal, -_DOWN), _normal(midline, mesial), apex - tip
    distal = up[::-1] * (1, -1) * mesial_direction(canine.fdi)
    canine.gamma_deg = float(np.degrees(np.arctan2(root @ up, root @ distal)))
    canine.alpha_deg = float(
        np.degrees(np.arctan2(-root @ inward, root @ (inward[::-1] * (1, -1) * mesial_direction(canine.fdi))))
    )
    d = float((tip - occlusal[0]) @ up)
    canine.d_px, canine.d_mm = d / spacing[1], d if findings.calibrated else None
    borders = [np.array(line) * spacing for line in canine.borders]
    crossed = [number for number, line in enumerate(borders, 2) if (tip - line[0]) @ _normal(line, mesial) > 0]
    canine.sector = max(crossed, default=1) if borders else None
    if canine.status != "erupted":
        canine.position_indication = "buccal" if canine.gamma_deg > GAMMA_LIMIT_DEG else "palatal"
