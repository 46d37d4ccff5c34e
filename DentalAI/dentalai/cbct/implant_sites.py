"""The room for an implant at a missing tooth's place: the gap, and the height and width of the ridge."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.cbct import arch, charting
from dentalai.cbct.outlines import ScanOutlines, closest_pair
from dentalai.cbct.relations import beside
from dentalai.findings import Canal, Finding, Relation, ScanFindings, Tooth
from dentalai.geometry import Array, unit
from dentalai.terminology import JAW_BONES

WIDTH_DEPTHS_MM = (1, 3, 5)
#: A gap narrower than this has closed, and has no ridge of its own.
_CLOSED_MM = 3.0
_PIXEL_MM = 0.15
# The section across the arch, from the middle of the absent tooth: toward the cheek, and toward the apex.
_ACROSS, _DOWN = np.arange(-17, 17, _PIXEL_MM), np.arange(-10, 36, _PIXEL_MM)
#: The crest is sought this far from where the tooth would stand, and the canal or sinus this far from the section.
_CREST_REACH_MM, _SLAB_MM = 7.0, 2.5
#: A chord that is longer than this has run into the palate or the ramus.
_WIDEST_MM = 22.0


@dataclass(frozen=True, eq=False)
class _Section:
    """A jaw's bone across the arch. Its own points are (across, down) in mm."""

    origin: Array
    #: Toward the cheek and toward the apex, in head coordinates.
    axes: Array
    bone: Array

    def to_head(self, points: Array) -> Array:
        return np.asarray(self.origin + points @ self.axes)

    def is_bone(self, points: Array) -> Array:
        indices = (points[..., ::-1] - (_DOWN[0], _ACROSS[0])) / _PIXEL_MM
        return np.asarray(ndimage.map_coordinates(self.bone, np.moveaxis(indices, -1, 0), order=0))

    def chord(self, through: Array, direction: Array) -> Array | None:
        """The ends of the run of bone that is nearest to a point, along a line through it."""
        steps = np.arange(-_WIDEST_MM, _WIDEST_MM, _PIXEL_MM / 2)
        runs, count = ndimage.label(self.is_bone(through + steps[:, None] * direction))
        if not count or np.abs(steps[runs > 0]).min() > 3:
            return None
        own = steps[runs == runs[runs > 0][np.abs(steps[runs > 0]).argmin()]]
        return np.asarray(through + own[[0, -1], None] * direction)


def measure_sites(findings: ScanFindings, outlines: ScanOutlines) -> None:
    """Not for third molars, for children, or for a place that an implant or a primary tooth holds."""
    held = {fdi for one in findings.artificial if one.concept == "implant" for fdi in one.numbers}
    held |= {teeth.successor(tooth.fdi) for tooth in findings.teeth if tooth.fdi}
    places = [fdi for fdi in findings.missing if teeth.position(fdi) < 8 and fdi not in held]
    places = [] if findings.mixed_dentition else places
    findings.items = [one for one in findings.items if one.concept != "implant_site" or one.fdi in places]
    done = {one.fdi for one in findings.items if one.concept == "implant_site"}
    for fdi in (fdi for fdi in places if fdi not in done):
        concept = JAW_BONES[teeth.jaw_of(fdi)]
        if (jaw := next((one for one in findings.items if one.concept == concept), None)) and jaw.id in outlines:
            findings.items.append(_site(fdi, jaw, findings, outlines))


def _site(fdi: int, jaw: Finding, findings: ScanFindings, outlines: ScanOutlines) -> Relation:
    site = Relation(id=f"implant_site_{fdi}", concept="implant_site", fdi=fdi, sources=[jaw.id])

    def measure(quantity: str, ends: Array, doubt: str = "") -> None:
        line = outlines.frame.from_head(ends).tolist()
        site.measure(quantity, float(np.linalg.norm(ends[1] - ends[0])), "mm", line=line, doubt=doubt)

    neighbours = [tooth for tooth in _neighbours(fdi, findings) if tooth.id in outlines]
    site.sources += [tooth.id for tooth in neighbours]
    if len(neighbours) == 2:
        gap = closest_pair(*(outlines.surface(tooth) for tooth in neighbours))
        measure("gap", gap)
        if np.linalg.norm(gap[1] - gap[0]) < _CLOSED_MM:
            return site
    origin, buccal = charting.place_of(findings, fdi)
    section = _section(origin, np.array([buccal, arch.rootward(teeth.jaw_of(fdi))]), jaw, outlines)
    if (ridge := _ridge(section)) is None:
        return site
    crest, axis = ridge
    structure = beside(findings, fdi)
    site.sources += [structure.id] if structure else []
    deepest_mm = np.inf
    if floor := _floor(fdi, section, crest, axis, structure, findings, outlines):
        site.attributes["height_to"], end = floor
        doubt = (
            structure.doubt_at(outlines.frame.from_head(end))
            if isinstance(structure, Canal) and floor[0] == "canal"
            else ""
        )
        measure("bone_height", np.array([section.to_head(crest), end]), doubt)
        if floor[0] == "sinus":  # above its floor there is only its wall
            deepest_mm = np.linalg.norm(end - section.to_head(crest))
    for depth in (depth for depth in WIDTH_DEPTHS_MM if depth < deepest_mm):
        chord = section.chord(crest + depth * axis, np.array([axis[1], -axis[0]]))
        within = section.is_bone((crest + depth * axis)[None])[0] or depth == WIDTH_DEPTHS_MM[0]
        if (
            chord is not None
            and within
            and np.abs(chord[:, 0]).max() < _ACROSS[-1] - 1
            and np.linalg.norm(chord[1] - chord[0]) < _WIDEST_MM
        ):
            measure(f"ridge_width_{depth}", section.to_head(chord))
    return site


def _neighbours(fdi: int, findings: ScanFindings) -> list[Tooth]:
    """The erupted teeth that bound its gap, if the gap is of three places at most."""
    row = teeth.ARCH[teeth.jaw_of(fdi)]
    standing = {row.index(t.fdi): t for t in findings.teeth if t.fdi in row and t.erupted is not False}
    before, after = [i for i in standing if i < row.index(fdi)], [i for i in standing if i > row.index(fdi)]
    if not before or not after or min(after) - max(before) > 4:
        return []
    between = row[max(before) + 1 : min(after)]
    held = {number for one in findings.artificial if one.concept == "implant" for number in one.numbers}
    return (
        [standing[max(before)], standing[min(after)]]
        if all(n in findings.missing and n not in held for n in between)
        else []
    )


def _section(origin: Array, axes: Array, jaw: Finding, outlines: ScanOutlines) -> _Section:
    points = np.dstack(np.meshgrid(_ACROSS, _DOWN))
    pieces, count = ndimage.label(ndimage.binary_fill_holes(outlines.holds(jaw.id, origin + points @ axes)))
    near = np.bincount(pieces[:, np.abs(_ACROSS) < _CREST_REACH_MM].ravel(), minlength=count + 1)
    near[0] = 0
    return _Section(origin, axes, (pieces == near.argmax()) & (pieces > 0))


def _ridge(section: _Section) -> tuple[Array, Array] | None:
    """The crest, and the direction in which the ridge goes down from it."""
    central = section.bone & (np.abs(_ACROSS) < _CREST_REACH_MM)
    if not central.any() or central[0].any():
        return None
    top = int(central.any(1).argmax())
    _, columns = np.nonzero(central[top : top + round(1 / _PIXEL_MM)])
    column = int(columns[np.abs(columns - np.median(columns)).argmin()])
    crest = np.array([_ACROSS[column], _DOWN[central[:, column].argmax()]])
    chords = [section.chord(crest + np.array([0, depth]), np.array([1.0, 0])) for depth in (1.5, 3, 4.5, 6)]
    middles = np.array([own.mean(0) for own in chords if own is not None and np.ptp(own[:, 0]) < 0.8 * _WIDEST_MM])
    lean = np.polyfit(middles[:, 1], middles[:, 0], 1)[0] if len(middles) > 2 else 0
    return crest, unit([np.clip(lean, -0.6, 0.6), 1])


def _floor(
    fdi: int,
    section: _Section,
    crest: Array,
    axis: Array,
    structure: Finding | None,
    findings: ScanFindings,
    outlines: ScanOutlines,
) -> tuple[str, Array] | None:
    """What ends the usable bone, and the point where it does. Where a canal may run unseen, nothing is said."""
    start, lower = section.to_head(crest), teeth.jaw_of(fdi) == "lower"
    if structure and structure.id in outlines:
        surface = outlines.surface(structure)
        offsets = surface - start
        near = surface[np.abs(offsets @ np.cross(*section.axes)) < _SLAB_MM]
        # A canal counts wherever it lies in the section, and a sinus only over the ridge.
        near = near if lower else near[np.abs((near - start) @ section.axes[0]) < 4]
        if len(near):
            return "canal" if lower else "sinus", near[np.linalg.norm(near - start, axis=1).argmin()]
    before_foramen = isinstance(structure, Canal) and structure.mental_foramen is not None and teeth.position(fdi) <= 5
    if not (teeth.is_anterior(fdi) or before_foramen) or (chord := section.chord(crest + axis, axis)) is None:
        return None
    end = section.to_head(chord[1])
    in_view = findings.signature and findings.signature.grid.holds(outlines.frame.from_head(end + 2 * section.axes[1]))
    return ("far cortex", end) if in_view and chord[1, 1] < _DOWN[-1] - 1 else None
