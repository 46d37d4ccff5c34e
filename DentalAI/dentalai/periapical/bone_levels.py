"""The bone level at each proximal surface: from the enamel's edge, or a crown's margin, to the alveolar crest."""

from collections.abc import Mapping
from itertools import count

import numpy as np

from dentalai.findings import BoneLevel, RadiographFindings, Tooth
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.periapical.classes import ANATOMICAL_CROWN
from dentalai.periapical.films import Film
from dentalai.periapical.places import note_unnumbered, side_name
from dentalai.terminology import APICAL_LESION

#: A surface is followed in steps of this length.
_STEP_MM = 0.1
#: The crown and the bone are looked for this far inside and outside the surface.
_INSIDE_MM, _OUTSIDE_MM = 0.4, (0.3, 0.6)
#: This far beside a crest there is still bone, or the next tooth.
_WIDE_MM = 1.2
#: So much of the crown, of the root and of the bone must show.
_LEAST_RUN_MM = 0.8
#: From this length on, a level's line has a clear direction.
_DEEP_MM = 4.0
_SHORTEST_ROOT_MM, _WIDEST_MM = 8.0, 20.0


def find_bone_levels(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """Add those that are absent, and give all their values. A surface that is hidden or out of view gets none."""
    known = {(one.sources[0], one.side) for one in findings.bone_levels}
    free_ids = (f"bone_level_{number}" for number in count(1) if not findings.get(f"bone_level_{number}"))
    for film in Film.all_of(findings) if {"bone", ANATOMICAL_CROWN} <= masks.keys() else ():
        for tooth in (tooth for tooth in film.teeth if tooth.id in masks):
            for side in (side for side in (-1, 1) if (tooth.id, side) not in known):
                if level := bone_level(film, tooth, side, masks):
                    level.id = next(free_ids)
                    findings.items.append(level)
    for level in findings.bone_levels:
        if isinstance(tooth := findings.get(level.sources[0]), Tooth):  # type: ignore[assignment]
            level.fdi, level.site = tooth.fdi, side_name(tooth, level.side)
            note_unnumbered(level, [tooth])
            measure(level, findings)


def measure(level: BoneLevel, findings: RadiographFindings) -> None:
    """From its line. A share needs no calibration."""
    edge, crest = np.array(level.line)
    shape, level.measurements = np.array(findings.spacing), []
    length = float(np.linalg.norm((crest - edge) * shape))
    level.measure("bone_level", float(np.linalg.norm(crest - edge)), "px")
    level.measure("bone_level", length if findings.calibrated else None, "mm")
    if level.apex:
        level.measure("root_share", min(100 * length / float(np.linalg.norm((level.apex - edge) * shape)), 100), "%")


def bone_level(film: Film, tooth: Tooth, side: int, masks: Mapping[str, Mask]) -> BoneLevel | None:
    """At the surface by its second contact for 1, and by its first for -1."""
    surface, run = _surface(film, tooth, side, masks[tooth.id]), round(_LEAST_RUN_MM / _STEP_MM)

    def lie_in(name: str, outward_mm: float) -> Array:
        points = film.from_tooth(tooth, surface + np.array([side * outward_mm, 0]))
        return masks[name].holds(points) if name in masks else np.zeros(len(points), bool)

    in_crown = lie_in(ANATOMICAL_CROWN, -_INSIDE_MM)
    edge = int(np.cumsum(2 * in_crown - 1).argmax()) + 1
    if in_crown[:edge].sum() < run or len(surface) - edge < 2 * run:
        return None
    by_bone = np.any([lie_in(name, mm) for name in ("bone", APICAL_LESION) for mm in _OUTSIDE_MM], 0)
    hidden = np.any([lie_in(other.id, _OUTSIDE_MM[0]) for other in film.teeth], 0) & ~by_bone
    starts = np.flatnonzero(np.convolve(by_bone, np.ones(run), "valid") == run)
    if not len(starts := starts[starts > edge - 3 * run]):
        return None
    crest = max(int(starts[0]), edge + 1)
    neck = (surface[min(edge + run // 2, crest), 0], surface[edge, 1])  # on the root, under a crown that may overhang
    ends = film.from_tooth(tooth, np.array([neck, surface[crest]]))
    if np.abs(np.diff(surface[edge + run // 2 : crest + run, 0])).max(initial=0) > _LEAST_RUN_MM:
        return None  # the root ends, or the image's edge cuts it
    # Where a neighbour lies over the crest, the first bone that shows is not the crest.
    is_hidden = hidden[max(crest - run, edge) : crest].mean() > 0.7 or hidden[edge:crest].mean() > 0.5
    if is_hidden or any(map(film.is_at_edge, ends)):
        return None
    # Beside the blank margin of a turned picture, a root has only a sliver of bone.
    beside = np.any([lie_in(name, _WIDE_MM) for name in ("bone", APICAL_LESION, *(t.id for t in film.teeth))], 0)
    if not beside[crest : crest + 2 * run].any():
        return None
    if _runs_along_margin(film, tooth, side, surface[[edge, crest]], masks["bone"]):
        return None
    apex = _apex(film, tooth, surface, edge, masks)
    return BoneLevel(id="", line=ends.tolist(), apex=apex, side=side, sources=[tooth.id, "bone", ANATOMICAL_CROWN])


def _runs_along_margin(film: Film, tooth: Tooth, side: int, line: Array, bone: Mask) -> bool:
    """A root that a cone cut or a margin cuts lengthwise looks bare, but the image has no bone beyond that line."""
    (across, depth), (sideways, length) = line[0], line[1] - line[0]
    if length < _DEEP_MM:
        return False
    points = film.in_tooth(tooth, bone.within(film.rectangle).sample())
    beyond = side * (points[:, 0] - across - (points[:, 1] - depth) * sideways / length)
    return not (beyond > _WIDE_MM).any()


def _surface(film: Film, tooth: Tooth, side: int, mask: Mask) -> Array:
    """Its outermost point on that side at each depth, down to the end of the root on that side."""
    outline = film.in_tooth(tooth, mask.edge_points)
    steps = ((outline[:, 1] - outline[:, 1].min()) / _STEP_MM).astype(int)
    outermost = np.full(steps.max() + 1, -np.inf)
    np.maximum.at(outermost, steps, side * outline[:, 0])
    # A step that is finer than a pixel may hold only points of the far side.
    reach = int(np.ceil(film.pixel_mm.max() / _STEP_MM))
    outermost = np.lib.stride_tricks.sliding_window_view(np.pad(outermost, reach, "edge"), 2 * reach + 1).max(1)
    outermost = outermost.clip(-_WIDEST_MM)  # an outline may be in pieces
    depths = outline[:, 1].min() + (np.arange(len(outermost)) + 0.5) * _STEP_MM
    jumps = np.flatnonzero((np.diff(outermost) < -2) & (depths[1:] > 8))  # from a shorter root's end to the other root
    return np.column_stack([side * outermost, depths])[: jumps[0] + 1 if len(jumps) else None]


def _apex(film: Film, tooth: Tooth, surface: Array, edge: int, masks: Mapping[str, Mask]) -> list[float]:
    """Empty unless there is bone beyond it. A primary tooth's root is being resorbed, and is no measure."""
    apex, beyond = film.from_tooth(tooth, surface[-1] + np.array([(0, 0), (0, 1.0)]))
    is_in_bone = any(masks[name].holds(beyond[None])[0] for name in ("bone", APICAL_LESION) if name in masks)
    is_whole = surface[-1, 1] - surface[edge, 1] > _SHORTEST_ROOT_MM and not tooth.primary
    return apex.tolist() if is_in_bone and is_whole and not film.is_at_edge(beyond) else []
