"""A panoramic's restorations: what kind each is, and at which places of the chart it stands."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np

from dentalai import teeth
from dentalai.findings import RadiographFindings, Restoration
from dentalai.geometry import Array
from dentalai.imaging.masks import Mask
from dentalai.panoramic.caries import owner
from dentalai.radiographs.canonical_frame import CanonicalFrame, typical

# Lengths and areas are in units of the frame.
_LEAST_AREA = {"filling": 40, "bridge": 250, "implant": 150, "root_canal_filling": 22, "orthodontic_device": 260}
#: The gap between a root's outline and what it carries, and the area over which it must reach that.
_GAP, _CONTACT_AREA = 6, 30
#: What a root carries is no further from its middle than this. The other jaw's is, even when the teeth are closed.
_SAME_JAW = 46
_CROWN_REACH, _WHOLE_TOOTH, _WIDEST_CROWN = 5, 56, 48
#: A prosthesis that is taller than this is one of each jaw, which touch.
_TWO_CROWNS = 48
#: A filling belongs to each tooth that holds this share of it, or this area.
_ON_TOOTH, _LARGE_FILLING = 0.25, 70
#: A crown may overhang its root's place by this much without being a cantilever.
_OVERHANG = 5
#: An implant stands no further than this from the middle of its place.
_IMPLANT_REACH = 40
#: A tooth without a number may have any place that is this near.
_AT_PLACE = 25
#: The share of a tooth's width that its crown covers at the least.
_SPANNED = 0.7


def add_restorations(findings: RadiographFindings, masks: dict[str, Mask], found: Mapping[str, Mask]) -> None:
    """`masks` has the teeth, and gains the restorations. `found` has all that the models outlined of each class."""
    frame = CanonicalFrame(*np.array(findings.frame))
    pieces = {
        kind: [piece for piece in found[kind].pieces() if piece.area > least * frame.scale.prod()]
        for kind, least in _LEAST_AREA.items()
    }
    pieces["root_canal_filling"] = _by_tooth(found["root_canal_filling"], findings, masks, frame)
    if braces := pieces["orthodontic_device"]:
        pieces["orthodontic_device"] = [reduce(Mask.union, braces)]
    brackets = found["orthodontic_device"] if braces else Mask.of(np.zeros((1, 1)))
    fillings, prostheses = (
        [piece for piece in pieces[kind] if piece.shared(brackets) < 0.4 * piece.area] for kind in ("filling", "bridge")
    )
    pieces["filling"], pieces["bridge"] = _told_apart(fillings, prostheses, found["crown"], frame)
    pieces["crown"] = []
    # Crowns and bridges look alike, and only a pontic tells them apart.
    for prosthesis in list(pieces["bridge"]):
        trial = replace(findings, items=[])
        own = _added(trial, {"implant": pieces["implant"], "bridge": [prosthesis]})
        relate(trial, {**masks, **own})
        is_single = np.ptp(prosthesis.rectangle[::2]) < _WIDEST_CROWN * frame.scale[0]
        if not trial.restorations[-1].pontics and (trial.restorations[-1].teeth or is_single):
            pieces["bridge"].remove(prosthesis)
            pieces["crown"].append(prosthesis)
    masks.update(_added(findings, pieces))
    relate(findings, masks)
    # Jewellery and surgical plates are as bright as fillings.
    unnumbered = {tooth.id: masks[tooth.id] for tooth in findings.teeth if not tooth.fdi}
    for one in findings.restorations:
        if one.concept in ("filling", "crown") and not one.teeth and not owner(masks[one.id], unnumbered, frame):
            findings.items.remove(one)
            del masks[one.id]


def _told_apart(
    fillings: list[Mask], prostheses: list[Mask], crowns: Mask, frame: CanonicalFrame
) -> tuple[list[Mask], list[Mask]]:
    """The same, after each filling that is a crown, or is part of a prosthesis, has been moved to the prostheses."""
    kept = []
    for piece in fillings:
        is_crown = piece.shared(crowns) > 0.4 * piece.area and piece.area > 150 * frame.scale.prod()
        touched = [other for other in prostheses if piece.shared(other)]
        if is_crown or 2 * sum(map(piece.shared, touched)) > piece.area:
            prostheses = [*(other for other in prostheses if other not in touched), reduce(Mask.union, touched, piece)]
        elif (rest := reduce(Mask.without, touched, piece)).area > _LEAST_AREA["filling"] * frame.scale.prod():
            kept.append(rest)
    return kept, prostheses


def _added(findings: RadiographFindings, pieces: Mapping[str, list[Mask]]) -> dict[str, Mask]:
    masks = {}
    for kind, own in pieces.items():
        for number, piece in enumerate(sorted(own, key=lambda piece: piece.left), 1):
            masks[f"{kind}_{number}"] = piece
            findings.items.append(Restoration(id=f"{kind}_{number}", concept=kind))
    return masks


def _by_tooth(
    found: Mask, findings: RadiographFindings, masks: Mapping[str, Mask], frame: CanonicalFrame
) -> list[Mask]:
    """The root canal fillings, one for each tooth."""
    outlines, own = (
        {tooth.id: masks[tooth.id] for tooth in findings.teeth if tooth.erupted is not False},
        dict[str, Mask](),
    )
    for piece in found.pieces():
        if tooth_id := owner(piece, outlines, frame):
            own[tooth_id] = piece.union(own[tooth_id]) if tooth_id in own else piece
    return [mask for mask in own.values() if mask.area > _LEAST_AREA["root_canal_filling"] * frame.scale.prod()]


def relate(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """Give each restoration its places. An implant takes a free one, and may then carry a crown as a root does."""
    frame = CanonicalFrame(*np.array(findings.frame))
    standing = {t.fdi: masks[t.id] for t in findings.teeth if t.fdi and t.id in masks and t.erupted is not False}
    own = [one for one in findings.restorations if one.id in masks]
    implants = _place_implants([one for one in own if one.concept == "implant"], masks, standing, frame)
    roots = {**standing, **implants}
    for restoration in (one for one in own if one.concept != "implant"):
        mask = masks[restoration.id]
        if restoration.concept in ("crown", "bridge"):
            carrying = [fdi for fdi, root in roots.items() if _carries(fdi, root, mask, frame)]
            carrying = _in_one_jaw(carrying, mask, roots, frame)
            covered = [fdi for fdi in carrying if not _laps_over(mask, fdi, roots[fdi], frame)]
            restoration.teeth = covered or carrying[:1]
        elif restoration.concept == "orthodontic_device":
            least = 8 * frame.scale.prod()
            restoration.teeth = [fdi for fdi, tooth in standing.items() if tooth.shared(mask) > least]
        elif restoration.concept == "filling":
            restoration.teeth = [fdi for fdi, tooth in standing.items() if _is_filled_by(fdi, tooth, mask, frame)]
        else:
            restoration.teeth = []
        if not restoration.teeth and not _is_on_unnumbered(mask, findings, masks):
            nearest = owner(mask, roots, frame)
            restoration.teeth = [nearest] if nearest else []
        pontics = _pontics(restoration.teeth, mask, roots, frame) if restoration.concept == "bridge" else []
        restoration.pontics = [fdi for fdi in pontics if fdi not in beside_unnumbered(findings, masks)]


def beside_unnumbered(findings: RadiographFindings, masks: Mapping[str, Mask]) -> set[int]:
    """The places at which a tooth without a number stands."""
    frame = CanonicalFrame(*np.array(findings.frame))
    present = [tooth for tooth in findings.teeth if tooth.id in masks]
    numbered = {tooth.fdi: masks[tooth.id] for tooth in present if tooth.fdi}
    return {
        fdi
        for tooth in present
        if not tooth.fdi and not tooth.primary
        for fdi, x in places_along(tooth.jaw, numbered, frame).items()
        if abs(masks[tooth.id].rectangle[::2].mean() - x) < _AT_PLACE * frame.scale[0]
    }


def _is_on_unnumbered(mask: Mask, findings: RadiographFindings, masks: Mapping[str, Mask]) -> bool:
    return any(2 * mask.shared(masks[t.id]) > mask.area for t in findings.teeth if not t.fdi and t.id in masks)


def _carries(fdi: int, root: Mask, prosthesis: Mask, frame: CanonicalFrame) -> bool:
    step = round(_GAP * frame.scale[1]) * (1 if teeth.jaw_of(fdi) == "upper" else -1)
    if replace(root, top=root.top + step).shared(prosthesis) < _CONTACT_AREA * frame.scale.prod():
        return False
    x, y = prosthesis.sample(5000).T
    over = y[np.abs(x - _neck(fdi, root)[0]) < _CROWN_REACH * frame.scale[0]]
    return bool(len(over) and abs(np.median(over) - root.sample()[:, 1].mean()) < _SAME_JAW * frame.scale[1])


def _in_one_jaw(carrying: list[int], prosthesis: Mask, roots: Mapping[int, Mask], frame: CanonicalFrame) -> list[int]:
    """In a closed bite it touches the other jaw's teeth too, but it lies further from their middles."""
    jaws = [own for jaw in teeth.JAWS if (own := [fdi for fdi in carrying if teeth.jaw_of(fdi) == jaw])]
    if len(jaws) < 2 or np.median(prosthesis.block.sum(0)) > _TWO_CROWNS * frame.scale[1]:
        return carrying
    level = prosthesis.sample()[:, 1].mean()
    return min(jaws, key=lambda own: np.mean([abs(roots[fdi].sample()[:, 1].mean() - level) for fdi in own]))


def _laps_over(prosthesis: Mask, fdi: int, tooth: Mask, frame: CanonicalFrame) -> bool:
    """Whether it only overlaps a neighbour, which is whole and much of whose width lies beside it."""
    left, _, right, _ = prosthesis.rectangle
    x = _coronal_points(fdi, tooth)[:, 0]
    return bool(len(tooth.block) > _WHOLE_TOOTH * frame.scale[1] and np.mean((x > left) & (x < right)) < _SPANNED)


def _is_filled_by(fdi: int, tooth: Mask, filling: Mask, frame: CanonicalFrame) -> bool:
    """Two fillings that touch may be outlined as one, and a large one is often left out of its tooth's outline."""
    if tooth.shared(filling) > min(_ON_TOOTH * filling.area, _LARGE_FILLING * frame.scale.prod()):
        return True
    return len(tooth.block) < _WHOLE_TOOTH * frame.scale[1] and _carries(fdi, tooth, filling, frame)


def _neck(fdi: int, root: Mask) -> Array:
    return np.asarray(_coronal_points(fdi, root).mean(0))


def _coronal_points(fdi: int, root: Mask) -> Array:
    """The third of a root, a tooth or an implant that is nearest to the bite."""
    points = root.sample()
    toward_bite = points[:, 1] * (1 if teeth.jaw_of(fdi) == "upper" else -1)
    return np.asarray(points[toward_bite >= np.quantile(toward_bite, 0.7)])


def places_along(jaw: teeth.Jaw, standing: Mapping[int, Mask], frame: CanonicalFrame) -> dict[int, float]:
    """The image's x at each place of a jaw. A gap's places are spread between the teeth that bound it."""
    row = teeth.ARCH[jaw]
    usual = frame.to_image(np.array([typical(fdi)[:2] for fdi in row]))[:, 0]
    found = {
        row.index(teeth.successor(fdi)): _neck(fdi, own)[0] for fdi, own in standing.items() if teeth.jaw_of(fdi) == jaw
    }
    known = sorted(found)
    shifts = np.interp(range(len(row)), known, [found[index] - usual[index] for index in known]) if known else 0
    return dict(zip(row, (usual + shifts).tolist(), strict=True))


def _place_implants(
    implants: list[Restoration], masks: Mapping[str, Mask], standing: Mapping[int, Mask], frame: CanonicalFrame
) -> dict[int, Mask]:
    if not implants:
        return {}
    from scipy.optimize import linear_sum_assignment

    taken = {*map(teeth.successor, standing)}
    free = {fdi: x for jaw in teeth.JAWS for fdi, x in places_along(jaw, standing, frame).items() if fdi not in taken}

    def distance(mask: Mask, fdi: int) -> float:
        other = teeth.BOTH_ARCHES[(teeth.BOTH_ARCHES.index(fdi) + 16) % 32]
        own_jaw, other_jaw = (abs(frame.from_image(mask.points.mean(0))[1] - typical(n)[1]) for n in (fdi, other))
        across = abs(_neck(fdi, mask)[0] - free[fdi]) / frame.scale[0]
        return float(across + 15 * (teeth.position(fdi) == 8) + 1000 * (own_jaw > other_jaw))

    distances = np.array([[distance(masks[one.id], fdi) for fdi in free] for one in implants]).reshape(
        len(implants), -1
    )
    placed = {}
    for implant in implants:
        implant.teeth = []
    for row, column in zip(*linear_sum_assignment(distances.clip(max=2 * _IMPLANT_REACH) ** 2), strict=True):
        if distances[row, column] < _IMPLANT_REACH:
            implants[row].teeth = [list(free)[column]]
            placed[list(free)[column]] = masks[implants[row].id]
    return placed


def _pontics(abutments: list[int], bridge: Mask, roots: Mapping[int, Mask], frame: CanonicalFrame) -> list[int]:
    """The free places that it covers, between its abutments or next to them. A gap that has closed has none."""
    pontics, reach = [], _OVERHANG * frame.scale[0]
    for jaw in teeth.JAWS:
        row = teeth.ARCH[jaw]
        if not (own := sorted(row.index(fdi) for fdi in abutments if fdi in row)):
            continue
        places, usual = places_along(jaw, roots, frame), np.array([typical(fdi)[0] for fdi in row])
        widths = np.gradient(usual) * frame.scale[0]
        for before, after in pairwise([own[0] - 4, *own, own[-1] + 4]):
            free = [index for index in range(max(before + 1, 0), min(after, len(row))) if row[index] not in roots]
            start = places[row[before]] + widths[before] / 2 if before in own else bridge.rectangle[0] + reach
            end = places[row[after]] - widths[after] / 2 if after in own else bridge.rectangle[2] - reach
            count = round((end - start) / widths[free].mean()) if free else 0
            nearest_first = free if before in own else free[::-1]
            pontics += [row[index] for index in nearest_first[: max(count, 0)]]
    return sorted(pontics)
