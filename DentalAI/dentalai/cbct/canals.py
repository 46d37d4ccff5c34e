"""Tracing a mandibular canal as one path, and telling the stretches that were seen from those that were bridged."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from dentalai.cbct.canal_sections import Straightened
from dentalai.cbct.centre_lines import centre_line, radii_along
from dentalai.cbct.channels import INPUT_RANGE
from dentalai.cbct.intensity import Normalisation
from dentalai.findings import Canal
from dentalai.geometry import Array, axes_from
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
#: The mental foramen is sought in this much of the sections' front, where the mandible's probability falls below this.
_FRONT_MM, _AT_SURFACE = 32.0, 0.75


def trace(
    concept: str, rough: Volume, scan: Volume, normalisation: Normalisation, mandible: Volume, model: Model
) -> Canal | None:
    """`rough` is the canal as the network of the jaws sees it. None if that is too little to follow."""
    if (path := centre_line(rough)) is None:
        return None
    voxel_mm, (_, *sides) = model.card.preprocessing["voxel_mm"], model.card.preprocessing["patch"]
    stack = Straightened.along(
        _from_the_front(path), voxel_mm, tuple(sides), model.side_multiple, left=concept == "canal_left"
    )
    image = normalisation.sampled(scan, stack.indices_in(scan.grid))
    probability = expit(model(image[None, None])[0, 0]) * (image > INPUT_RANGE[0])
    field = Volume(probability, stack.grid)

    def is_mental_foramen(points: Array) -> Array:
        """The incisive canal goes on from the fork, and may look like the main one. This is the branch that leaves."""
        in_front = (points[:, 2] < _FRONT_MM) & (points[:, 0] > 0)
        in_front[in_front] = mandible.at(stack.to_patient(points[in_front])) < _AT_SURFACE
        return np.asarray(in_front & (points[:, 2] < 0.5 * points[:, 2].max()))

    if (straight := centre_line(field, is_mental_foramen)) is None:
        return None
    straight = straight if straight[0, 2] > straight[-1, 2] else straight[::-1]
    path, sure = stack.to_patient(straight), field.at(straight) > _SURE
    radii = _steady(radii_along(field, straight), sure)
    seen = ndimage.median_filter(
        sure & _has_wall(scan, normalisation, path, radii), 2 * _SHORTEST_STRETCH_MM - 1, mode="nearest"
    )
    canal = Canal(id=concept, concept=concept, score=float(field.at(straight).mean()))
    set_course(canal, path, radii, seen)
    canal.back_end = _end(path[:4][::-1], scan, normalisation, mandible, "mandibular foramen")
    canal.front_end = _end(path[-4:], scan, normalisation, mandible, "mental foramen")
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


def _end(last: Array, scan: Volume, normalisation: Normalisation, mandible: Volume, foramen: str) -> str:
    """What the path ends in, from its last few points."""
    ahead = last[-1] + np.outer(np.arange(0, 4.1, 0.5), tangents(last)[-1])
    around = last[-1] + 3.0 * np.r_[np.eye(3), -np.eye(3)]
    values = normalisation.sampled(scan, scan.grid.indices(np.vstack([ahead, around])).T)
    if values.min() < -0.3:  # there is no air beside a canal
        return Canal.OUT_OF_VIEW
    return foramen if mandible.at(np.vstack([ahead, around])).min() < 0.5 else Canal.LOST
