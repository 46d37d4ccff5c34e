"""Tracing a mandibular canal as one path, and telling the stretches that were seen from those that were bridged."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from dentalai.cbct.canal_sections import Straightened
from dentalai.cbct.centre_lines import centre_line, radii_along
from dentalai.cbct.channels import INPUT_RANGE
from dentalai.cbct.intensity import Normalisation
from dentalai.cbct.mental_foramen import NO_TISSUE, to_mental_foramen
from dentalai.findings import Canal
from dentalai.geometry import Array, axes_from, unit
from dentalai.imaging.tubes import evenly, lengths_along, tangents
from dentalai.models.runtime import Model
from dentalai.volume import Volume

#: The distance between the points of the curve that the user gets.
_STEP_MM = 2.0
_RADII_MM = (0.9, 2.4)
#: A stretch is seen where the network is this sure, and the scan shows bone this much denser than the canal (in
#: units of dentin) in this share of the directions around it.
_SURE, _WALL_CONTRAST, _WALL_SHARE = 0.7, 0.1, 0.6
_SHORTEST_STRETCH_MM = 3
_SHORTEST_TRUSTED_MM = 9
_LONGEST_OVERRUN_MM = 12
_MOST_PASSES = 2


def trace(
    concept: str, rough: Volume, scan: Volume, normalisation: Normalisation, mandible: Volume, model: Model
) -> Canal | None:
    """`rough` is the canal as the network of the jaws sees it, on a grid that is about level with the head.

    None if that is too little to follow.
    """
    if (path := centre_line(rough)) is None:
        return None
    voxel_mm, (_, *sides) = model.card.preprocessing["voxel_mm"], model.card.preprocessing["patch"]
    left, head_left, path = concept == "canal_left", unit(rough.grid.steps[2]), _from_the_front(path)
    for _ in range(_MOST_PASSES):
        stack = Straightened.along(path, voxel_mm, tuple(sides), model.side_multiple, left=left, head_left=head_left)
        image = normalisation.sampled(scan, stack.indices_in(scan.grid))
        field = Volume(expit(model(image[None, None])[0, 0]) * (image > INPUT_RANGE[0]), stack.grid)
        if (line := centre_line(field)) is None:
            return None
        straight = line if line[0, 2] > line[-1, 2] else line[::-1]
        path = stack.to_patient(straight[::-1])
        if field.array[[0, -1]].max() < 0.5:  # the canal ends within these sections
            break

    def in_mandible(points: Array) -> Array:
        return mandible.at(stack.to_patient(points.reshape(-1, 3))).reshape(points.shape[:-1])

    straight = _bridged(straight, field.at(straight) > _SURE)
    to_foramen = to_mental_foramen(straight, field, Volume(image, stack.grid), in_mandible)
    straight = straight if to_foramen is None else to_foramen
    path, sure = stack.to_patient(straight), field.at(straight) > _SURE
    radii = _steady(radii_along(field, straight), sure)
    seen = ndimage.median_filter(
        sure & _has_wall(scan, normalisation, path, radii), 2 * _SHORTEST_STRETCH_MM - 1, mode="nearest"
    )

    def back_end(start: int) -> str:
        last = path[start : start + 4][::-1]
        if _leaves_the_view(last, scan, normalisation):
            return Canal.OUT_OF_VIEW
        return "mandibular foramen" if mandible.at(_beyond(last)).min() < 0.5 else Canal.LOST

    # What is only guessed behind the foramen is the marrow of the ramus.
    start = int(seen.argmax())
    if start > min(_LONGEST_OVERRUN_MM, len(path) // 2) or back_end(start) != "mandibular foramen":
        start = 0
    canal = Canal(id=concept, concept=concept, score=float(field.at(straight[start:]).mean()))
    set_course(canal, path[start:], radii[start:], seen[start:])
    canal.back_end, canal.front_end = back_end(start), "mental foramen"
    if to_foramen is None:
        canal.front_end = Canal.OUT_OF_VIEW if _leaves_the_view(path[-4:], scan, normalisation) else Canal.LOST
    return canal


def retrace(canal: Canal, segment: Volume) -> None:
    """Lay the curve through a segment that the user has edited."""
    if (path := centre_line(segment)) is not None:
        path = _from_the_front(path)[::-1]
        seen = np.array(canal.seen)[canal.nearest(path)]
        set_course(canal, path, radii_along(segment, path).clip(*_RADII_MM), seen)


def set_course(canal: Canal, path: Array, radii_mm: Array, seen: Array) -> None:
    points = evenly(path, _STEP_MM)
    along = lengths_along(path)
    at = np.linspace(0, along[-1], len(points))
    canal.points, canal.radii_mm = points.tolist(), np.interp(at, along, radii_mm).tolist()
    canal.seen = (np.interp(at, along, seen.astype(float)) > 0.5).tolist()


def _from_the_front(path: Array) -> Array:
    """The mental foramen is the lower and more forward end."""
    return path if (path[-1] - path[0]) @ (0, 1, 1) > 0 else path[::-1]


def _bridged(straight: Array, sure: Array) -> Array:
    """Where the canal is lost, the path keeps its course. A short piece between two such stretches may be marrow."""
    trusted = ndimage.binary_opening(sure, np.ones(_SHORTEST_TRUSTED_MM, bool))
    if not trusted.any():
        return straight
    known = np.flatnonzero(trusted)
    between = np.arange(known[0], known[-1] + 1)
    bridged = straight.copy()
    bridged[between] = np.column_stack([np.interp(between, known, values) for values in straight[known].T])
    return evenly(bridged, 1.0)


def _steady(radii: Array, sure: Array) -> Array:
    """A canal does not narrow where the network is unsure of it."""
    if sure.any():
        radii = np.interp(np.arange(len(radii)), np.flatnonzero(sure), radii[sure])
    return np.asarray(ndimage.gaussian_filter1d(radii, 2, mode="nearest").clip(*_RADII_MM))


def _has_wall(scan: Volume, normalisation: Normalisation, path: Array, radii: Array) -> Array:
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    across = np.array([axes_from(along, (0, 0, 1))[:2] for along in tangents(path)])
    rays = np.column_stack([np.cos(angles), np.sin(angles)]) @ across
    distances = np.column_stack([0.4 * radii, radii + 0.1, radii + 0.45, radii + 0.8])
    points = path[:, None, None] + rays[:, :, None] * distances[:, None, :, None]
    values = normalisation.sampled(scan, np.moveaxis(scan.grid.indices(points), -1, 0))
    values = ndimage.uniform_filter1d(values, 3, axis=0)
    contrast = values[..., 1:].max(2) - values[..., 0].mean(1, keepdims=True)
    return np.asarray((contrast > _WALL_CONTRAST).mean(1) >= _WALL_SHARE)


def _beyond(last: Array) -> Array:
    """Points ahead of a path's end and around it, from its last few."""
    ahead = np.outer(np.arange(0, 4.1, 0.5), tangents(last)[-1])
    return np.asarray(last[-1] + np.vstack([ahead, 3 * np.eye(3), -3 * np.eye(3)]))


def _leaves_the_view(last: Array, scan: Volume, normalisation: Normalisation) -> bool:
    return bool(normalisation.sampled(scan, scan.grid.indices(_beyond(last)).T).min() < NO_TISSUE)
