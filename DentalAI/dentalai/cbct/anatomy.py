"""The jaws, the maxillary sinuses and the mandibular canals of a scan."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dentalai.cbct import canals
from dentalai.cbct.intensity import Normalisation
from dentalai.findings import Finding
from dentalai.geometry import Array, Box, Grid
from dentalai.imaging.head_frame import HeadFrame
from dentalai.imaging.tubes import tube_map
from dentalai.models.decoding import cropped_map
from dentalai.models.runtime import Models
from dentalai.models.tiling import tiled
from dentalai.terminology import CANALS, SINUSES
from dentalai.volume import Volume

#: What is outlined of a whole head, in head coordinates. It holds the mandible of an open mouth, and the sinuses.
_WINDOW = Box(np.array([0.0, 17, 4]), np.eye(3), np.array([136.0, 124, 128]))
_USUAL_TILT_DEG = 12
#: A piece that is smaller than this share of a jaw's largest is something else, such as the hyoid or a stone.
_LEAST_SHARE = {"mandible": 0.15, "maxilla": 0.02}
_LEAST_SINUS_MM3 = 250.0


class Outlined(NamedTuple):
    items: list[Finding]
    #: Their probability maps, by ID.
    segments: dict[str, Volume]


def outline(scan: Volume, normalisation: Normalisation, frame: HeadFrame | None, models: Models) -> Outlined:
    """Each structure that is in view. Without a frame, the whole scan is read."""
    model = models["cbct-anatomy"]
    grid = Grid.covering(_in_view(scan.grid, frame), model.card.preprocessing["voxel_mm"], model.side_multiple)
    image = normalisation.view(scan, grid)
    logits = dict(zip(model.card.classes, tiled(model, image), strict=True))
    least = model.card.thresholds["least_size"]
    found = {jaw: cropped_map(logits[jaw], grid, least, share) for jaw, share in _LEAST_SHARE.items() if jaw in logits}
    if logits.keys() >= {*SINUSES}:
        found.update(_by_side(logits, SINUSES, grid, _LEAST_SINUS_MM3 / grid.voxel_mm3, least_share=0.3))
    segments = {concept: own for concept, own in found.items() if own}
    items = [Finding(id=concept, concept=concept) for concept in segments]
    if logits.keys() >= {*CANALS} and "mandible" in segments:
        for concept, rough in _by_side(logits, CANALS, grid, 20, least_share=0).items():
            if rough and (
                canal := canals.trace(concept, rough, scan, normalisation, segments["mandible"], models["cbct-canal"])
            ):
                canal.measure_course()
                items.append(canal)
                segments[concept] = tube_map(np.array(canal.points), canal.radii_mm)
    return Outlined(items, segments)


def _in_view(scan: Grid, frame: HeadFrame | None) -> Box:
    """A box that is turned with the head holds more voxels, so it is turned only if the head is far from level."""
    if frame is None:
        return Box.bounding(scan.corners)
    axes = frame.axes if np.diag(frame.axes).min() < np.cos(np.radians(_USUAL_TILT_DEG)) else np.eye(3)
    middles = frame.from_head(_WINDOW.center + np.vstack([_WINDOW.axes, -_WINDOW.axes]) * _WINDOW.size / 2) @ axes.T
    corners = scan.corners @ axes.T
    low, high = np.maximum(corners.min(0), middles.min(0)), np.minimum(corners.max(0), middles.max(0))
    return Box.bounding(np.array([low, high]) @ axes, axes)


def _by_side(
    logits: dict[str, Array], pair: tuple[str, str], grid: Grid, least: float, *, least_share: float
) -> dict[str, Volume | None]:
    """Each connected piece goes to one side as a whole, so that no structure is part left and part right."""
    right, left = (logits[concept] for concept in pair)
    if not (both := Volume(np.maximum(right, left), grid).cropped(-1, margin=3)):
        return {}
    region, either = grid.region(both.grid.corners), both.array.astype(np.float32)
    right, left = right[region], left[region]
    near = either > -4
    either[near] = np.logaddexp(right[near], left[near])
    pieces, count = ndimage.label(near)
    is_left = np.bincount(pieces[near], np.tanh(left[near] - right[near]) * (either[near] > 0), count + 1) > 0
    other_side = {pair[0]: is_left, pair[1]: ~is_left & (np.arange(count + 1) > 0)}
    return {
        concept: cropped_map(np.where(foreign[pieces], np.float32(-9), either), both.grid, least, least_share)
        for concept, foreign in other_side.items()
    }
