"""The slices method of Du et al.: zones, the main area, five blocks a jaw, and proportional division.

The division says where each number belongs. A number goes only to a tooth whose sections the detector saw there.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import log_softmax

from dentalai import teeth
from dentalai.cbct import arch, charting, zones
from dentalai.cbct.localisation import Localisation, kind_shares
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.cbct.slices import baseline, detections
from dentalai.cbct.slices.detections import Detections
from dentalai.cbct.slices.division import divide
from dentalai.cbct.slices.tracks import Track, follow
from dentalai.charting.numbering import ToothNumber, number_jaw
from dentalai.findings import ScanFindings, SliceBox
from dentalai.geometry import Array, rectangle_middles, rectangle_union
from dentalai.models.runtime import Model, Models
from dentalai.models.tasks import FINDING_TEETH
from dentalai.volume import Volume

TASKS = FINDING_TEETH["slices"]

_CLASSIFIED_HEIGHTS = np.arange(-42, 42.1, 0.5)
_WINDOW_RANGE_MM = (74.0, 90.0)
_KEY_INSET_MM = 3.0
_CROWN_ZONE_MM = 13.0
#: The classifier overlooks root tips, so the detector reads this far past its zones.
_BEYOND_ZONE_MM = 7.0
#: A tooth may go unseen for this far, as it does beside metal.
_REACH_MM = 3.5
#: A tooth is at least this tall, at the bite and away from it.
_LEAST_HEIGHT_MM, _LEAST_BURIED_HEIGHT_MM = 9.0, 6.0
#: The survey must see this share of tooth in or beside a section's cell.
_LEAST_SHARE = 0.2
#: A tooth that starts this much further from the bite than most has not erupted.
_UNERUPTED_MM = 6.0
#: Added on every side of a tooth's box, as in the paper, so that it holds the whole tooth.
_MARGIN_MM = 0.4
#: How far a tooth usually is from where the division puts it.
_DIVISION_ERROR_MM = 2.0

Span = tuple[float, float]
#: For each jaw, its five blocks at any height.
Blocks = dict[teeth.Jaw, Callable[[float], Array]]


def detect(
    scan: Volume, localisation: Localisation, models: Models, findings: ScanFindings, step: Callable[[str], None]
) -> tuple[dict[str, Volume], Mapping[str, ToothMorphometry]]:
    """Add the teeth with their boxes. This method gives neither outlines nor shapes."""
    step("Finding the zones")
    scan = scan.around(localisation.window, 0.5)
    classes = detections.classify(scan, localisation, models["cbct-zones"], _CLASSIFIED_HEIGHTS)
    found_zones = np.array(zones.zones_of(np.array(zones.switched(classes.tolist())), _CLASSIFIED_HEIGHTS, 0.0))
    spans: dict[teeth.Jaw, Span] = {}
    for jaw in teeth.JAWS:
        heights = _CLASSIFIED_HEIGHTS[np.isin(found_zones, (f"{jaw}_teeth", "overlap"))]
        if len(heights):
            spans[jaw] = (float(heights[0]), float(heights[-1]))

    step("Finding the blocks and teeth")
    model = models["cbct-blocks"]
    blocks: Blocks = {}
    if spans and model.card.network == baseline.NETWORK:
        window = detections.WINDOW_CENTER, _WINDOW_RANGE_MM[1]
        slices = detections.detect(scan, localisation, model, _heights(spans, model), *window)
        tracks, numbers = baseline.numbered_tracks(slices, model.card.thresholds["section"])
    else:
        (slices, tracks), numbers = _read_slices(scan, localisation, model, spans) if spans else ([], []), []
        step("Numbering the teeth")
        for jaw in teeth.JAWS:
            if own := [track for track in tracks if track.jaw == jaw]:
                blocks[jaw] = _blocks(slices, own)
                numbers += _number(own, blocks[jaw], model.card.fitted["proportions"])
    _report(findings, localisation, tracks, numbers, blocks)
    zones.assign(findings, [(track.jaw, *track.extent) for track in tracks])
    return {}, {}


def _read_slices(
    scan: Volume, localisation: Localisation, model: Model, spans: dict[teeth.Jaw, Span]
) -> tuple[list[Detections], list[Track]]:
    """The detections in the main area, and the teeth that they make, in the order of the upper then the lower arch."""
    keys = np.unique([z for low, high in spans.values() for z in (low + _KEY_INSET_MM, high - _KEY_INSET_MM)])
    wide = detections.detect(
        scan, localisation, model, keys, detections.WINDOW_CENTER, model.card.preprocessing["window_mm"]
    )
    areas, scores = zip(*(found.best("main_area") for found in wide), strict=True)
    area = np.average(areas, 0, np.square(scores) + 1e-9)
    center, window_mm = rectangle_middles(area), float(np.clip((area[2:] - area[:2]).max() + 10, *_WINDOW_RANGE_MM))

    threshold = model.card.thresholds["section"]
    if "slice_step_mm" in model.card.thresholds:
        slices = detections.detect(scan, localisation, model, _heights(spans, model), center, window_mm)
        tracks = [
            track
            for track in follow([_vetoed(found, localisation) for found in slices], threshold, _REACH_MM)
            if _is_tooth(track, localisation)
        ]
    else:  # as published: the key slices alone, whose boxes the rest of their zone shares
        slices, tracks = [], []
        for jaw, (low, high) in spans.items():
            own = detections.detect(scan, localisation, model, _crown_keys(jaw, spans), center, window_mm)
            slices += own
            for track in (track for track in follow(own, threshold, np.inf) if track.jaw == jaw):
                rectangles = [track.rectangles[0], track.rectangles[-1]]
                tracks.append(Track(jaw, [low, high], rectangles, [max(track.scores)] * 2))
    return slices, sorted(tracks, key=lambda track: (teeth.JAWS.index(track.jaw), arch.bearing(track.crown)))


def _heights(spans: dict[teeth.Jaw, Span], model: Model) -> Array:
    low, high = np.min(list(spans.values())), np.max(list(spans.values()))
    return np.asarray(np.arange(low - _BEYOND_ZONE_MM, high + _BEYOND_ZONE_MM, model.card.thresholds["slice_step_mm"]))


def _crown_keys(jaw: teeth.Jaw, spans: dict[teeth.Jaw, Span]) -> Array:
    """The key slices of the paper's crown zone, which lies past the overlap and short of the root tips."""
    sign = arch.rootward(jaw)[2]
    depths = {other: sign * np.array(span) for other, span in spans.items()}
    start = max([depths.pop(jaw).min(), *(opposite.max() for opposite in depths.values())])
    return np.asarray(np.sort(sign * (start + np.array([_KEY_INSET_MM, _CROWN_ZONE_MM - _KEY_INSET_MM]))))


def _vetoed(found: Detections, localisation: Localisation) -> Detections:
    """Without the sections where the survey sees no tooth: in one slice, a canal or a socket looks like a root."""
    middles = rectangle_middles(found.rectangles)
    points = localisation.frame.from_head(np.column_stack([middles, np.full(len(middles), found.height)]))
    scores = found.scores.copy()
    scores[localisation.near_tooth[localisation.cells_of(points)] < _LEAST_SHARE, -2:] = 0
    return Detections(found.height, found.rectangles, scores)


def _is_tooth(track: Track, localisation: Localisation) -> bool:
    """Short stacks of sections near the bite are cut-off cusps or crowns without a root."""
    depths = track.depths
    if np.ptp(depths) < (_LEAST_HEIGHT_MM if depths.min() < 5 else _LEAST_BURIED_HEIGHT_MM):
        return False
    cells = localisation.cells_of(localisation.frame.from_head(np.column_stack([track.middles, track.heights])))
    is_natural = localisation.tooth[cells].max() > 0.6 and kind_shares(localisation.at(cells))["artificial"] < 0.8
    least_score = np.interp(np.ptp(depths), (9, 14), (0.7, 0.5))  # an island of dense bone is short
    return bool(is_natural and np.percentile(track.scores, 70) > least_score)


def _blocks(slices: list[Detections], tracks: list[Track]) -> Callable[[float], Array]:
    """A jaw's five blocks at any height, smoothed over the slices that show its teeth."""
    heights = np.array([found.height for found in slices])
    seen = np.array([sum(t.heights[0] <= z <= t.heights[-1] for t in tracks) for z in heights])
    own_side = np.where(heights * arch.rootward(tracks[0].jaw)[2] > 1, 1, 1e-3)
    best = [[found.best(block) for block in teeth.BLOCKS] for found in slices]
    rectangles = np.array([[rectangle for rectangle, _ in row] for row in best])
    weights = np.array([[score for _, score in row] for row in best]) ** 2 * (seen * own_side)[:, None] + 1e-12

    def at(height: float) -> Array:
        near = weights / (1 + ((heights - height) / 3) ** 4)[:, None]
        return np.asarray((rectangles * near[..., None]).sum(0) / near.sum(0)[:, None])

    return at


def _number(
    tracks: list[Track], blocks: Callable[[float], Array], proportions: dict[str, list[float]]
) -> list[ToothNumber]:
    jaw = tracks[0].jaw
    shares = np.array([proportions[str(fdi)] for fdi in teeth.ARCH[jaw]])
    block_of_place = [teeth.block_index(fdi) for fdi in teeth.ARCH[jaw]]
    starts = np.array([track.depths.min() for track in tracks])
    unerupted = starts > np.percentile(starts, 30) + _UNERUPTED_MM
    evidence = []
    for track in tracks:
        places = np.array([divide(blocks(height)[block_of_place], shares) for height in track.heights])
        misses = rectangle_middles(places) - track.middles[:, None]
        miss_mm = np.linalg.norm(np.median(misses, axis=0), axis=1)
        evidence.append(-4 * np.log1p((miss_mm / _DIVISION_ERROR_MM) ** 2 / 7))  # Student's t, for the odd stray tooth
    # An unerupted tooth is rarely in its place, and in the front of the mouth it is most often a canine.
    is_canine = np.array(teeth.ARCH[jaw]) % 10 == 3
    scores = log_softmax(np.where(unerupted[:, None], np.array(evidence) / 2 + 2 * is_canine, evidence), axis=1)
    return number_jaw(jaw, scores, np.array([track.crown for track in tracks]), unerupted)


def _report(
    findings: ScanFindings,
    localisation: Localisation,
    tracks: list[Track],
    numbers: list[ToothNumber],
    blocks: Blocks,
) -> None:
    frame = localisation.frame
    shift, grow = np.tile(frame.origin[:2], 2), _MARGIN_MM * np.array([-1, -1, 1, 1])
    spans = {track: frame.origin[2] + np.array(track.extent) for track in tracks}
    boxes = [frame.box(rectangle_union(np.array(track.rectangles)) + grow + shift, *spans[track]) for track in tracks]
    ends = [box.center + np.outer((-1, 1), (box.size[2] / 2 + 0.6) * frame.axes[2]) for box in boxes]
    is_unnumbered = charting.add_teeth(
        findings,
        localisation,
        numbers,
        [track.jaw for track in tracks],
        boxes,
        [float(np.median(track.scores)) for track in tracks],
        [not localisation.shows(own).all() for own in ends],
        child=charting.looks_like_a_child(localisation),
    )
    if is_unnumbered:
        blocks = {}  # their names tell left from right
    _add_blocks(findings, spans, blocks)
    _add_slice_boxes(findings, spans, blocks)


def _add_blocks(findings: ScanFindings, spans: dict[Track, Array], blocks: Blocks) -> None:
    frame = findings.frame
    shift = np.tile(frame.origin[:2], 2)
    for jaw, at in blocks.items():
        own = np.array([span for track, span in spans.items() if track.jaw == jaw])
        low, high = own.min(), own.max()
        heights = np.linspace(low, high, 8) - frame.origin[2]
        for block, rectangles in zip(teeth.BLOCKS, np.stack([at(height) for height in heights], 1), strict=True):
            findings.blocks[f"{jaw}_{block}"] = frame.box(rectangle_union(rectangles) + shift, low, high)


def _add_slice_boxes(findings: ScanFindings, spans: dict[Track, Array], blocks: Blocks) -> None:
    """`spans` are in the order of the teeth."""
    shift = np.tile(findings.frame.origin[:2], 2)
    for entry in findings.slices:
        height = entry.position - findings.frame.origin[2]
        here = [
            (t, tooth)
            for t, tooth in zip(spans, findings.teeth, strict=True)
            if spans[t][0] <= entry.position <= spans[t][1]
        ]
        named = {
            f"{jaw}_{block}": rectangle + shift
            for jaw in blocks
            if any(track.jaw == jaw for track, _ in here)
            for block, rectangle in zip(teeth.BLOCKS, blocks[jaw](height), strict=True)
        }
        if named:
            area = rectangle_union(np.array(list(named.values())))
            entry.boxes.append(SliceBox(kind="main_area", name="main_area", rectangle=area.tolist()))
        entry.boxes += [SliceBox(kind="block", name=name, rectangle=r.tolist()) for name, r in named.items()]
        for track, tooth in here:
            rectangle = (track.rectangle_at(height) + shift).tolist()
            entry.boxes.append(SliceBox(kind="tooth", name=tooth.id, fdi=tooth.fdi, rectangle=rectangle))
