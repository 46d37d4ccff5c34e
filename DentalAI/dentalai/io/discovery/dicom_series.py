"""Sorting DICOM files into volumes and radiographs."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import PurePath

from dentalai.io.discovery.dicom_headers import Header
from dentalai.radiographs.mounts import MOST_IMAGES
from dentalai.system.deferred import pydicom

#: Fewer images than this are scouts or radiographs.
_LEAST_SLICES = 8
_RADIOGRAPHIC = ("CR", "DX", "IO", "PX", "RG")
# The direction cosines of one volume's slices differ by less than this.
_SAME_COSINE = 0.02


def sorted_out(headers: Iterable[Header]) -> tuple[list[list[Header]], list[Header]]:
    """The files of each volume, and the radiographs and damaged files. Scouts and stray slices are left out."""
    images = [header for header in headers if not header.is_scout]
    damaged = [header for header in images if not header.shape]
    volumes, others = [], []
    for group in _groups([header for header in images if header.shape]):
        if _is_volume(group):
            volumes.append(_without_repeats(group))
        elif not _are_stray_slices(group):
            others += group
    beside = defaultdict(list)
    for volume in volumes:
        for folder in {_folder(header) for header in volume if header.shape[0] == 1}:
            beside[folder].append(volume)
    for header in damaged:  # a damaged slice counts to each volume beside it
        for files in (header.modality == "CT" and beside[_folder(header)]) or [others]:
            files.append(header)
    return volumes, others


def _groups(images: Sequence[Header]) -> list[list[Header]]:
    """The images that may make one volume."""
    multi_frame = [header for header in images if header.shape[0] > 1]
    single = [header for header in images if header.shape[0] == 1]
    groups = _by(multi_frame, lambda header: header.concatenation or header.place)
    loose = []
    for series in _by(single, _series):
        if len(series) >= _LEAST_SLICES:
            groups += _alike(series)
        else:
            loose += series
    # Some anonymisers drop the series, or give each slice its own. An archive then also gives each its own folder.
    by_folder = _by(loose, _folder)
    alone = [own[0] for own in by_folder if len(own) == 1]
    for near in [*(own for own in by_folder if len(own) > 1), *_by(alone, lambda header: _folder(header).parent)]:
        for group in (group for own in _by(near, lambda header: header.patient) for group in _alike(own)):
            groups += [group] if len(_places(group)) >= _LEAST_SLICES else _by(group, _series)
    return [copy for group in groups for copy in _copies(group)]


def _by(headers: Iterable[Header], key: Callable[[Header], Hashable]) -> list[list[Header]]:
    groups = defaultdict(list)
    for header in headers:
        groups[key(header)].append(header)
    return list(groups.values())


def _series(header: Header) -> Hashable:
    return header.series or header.place


def _folder(header: Header) -> PurePath:
    return PurePath(header.place.parent)


def _places(group: Sequence[Header]) -> set[Hashable]:
    """The different places that its frames state."""
    return {(plane.position, header.slice_location) for header in group for plane in header.planes}


def _alike(headers: Sequence[Header]) -> list[list[Header]]:
    """In groups of one size and one orientation."""
    groups: list[list[Header]] = []

    def fits(header: Header, group: Sequence[Header]) -> bool:
        own, other = header.planes[0].orientation, group[0].planes[0].orientation
        is_parallel = len(own) == len(other) and all(abs(a - b) < _SAME_COSINE for a, b in zip(own, other, strict=True))
        return is_parallel and (header.shape, header.is_colour) == (group[0].shape, group[0].is_colour)

    for header in headers:
        if (group := next((group for group in groups if fits(header, group)), None)) is None:
            groups.append(group := [])
        group.append(header)
    return groups


def _copies(group: list[Header]) -> list[list[Header]]:
    """A series may be spread over several folders, or lie whole in each of them."""
    folders = _by(group, _folder)
    repeats = sum(len(_places(own)) for own in folders) - len(_places(group))
    return folders if repeats >= _LEAST_SLICES else [group]


def _is_volume(group: Sequence[Header]) -> bool:
    """Some scanners call their slices radiographs, and a set of intraoral images may be one series of any modality."""
    count, first = sum(header.shape[0] for header in group), group[0]
    if count < _LEAST_SLICES or first.is_colour:
        return False
    if len(_places(group)) > 1 or first.shape[0] > MOST_IMAGES:
        return True
    states_slices = first.modality == "CT" or bool(first.slice_step and first.planes[0].orientation)
    return first.modality not in _RADIOGRAPHIC and (states_slices or count > MOST_IMAGES)


def _are_stray_slices(group: Sequence[Header]) -> bool:
    """Some devices store a panoramic as a CT image. Unlike a slice, it is not square and has no neighbours."""
    first = group[0]
    is_slice = first.shape[1] == first.shape[2] or len(_places(group)) > 1
    return first.modality == "CT" and bool(first.planes[0].position) and is_slice


def _without_repeats(volume: Sequence[Header]) -> list[Header]:
    """A file that was copied, or sent twice, has the place and the pixels of another."""
    kept = []
    for same_place in _by(volume, lambda header: (header.planes[0].position, header.slice_location)):
        is_placed = same_place[0].planes[0].position or same_place[0].slice_location
        kept += [own[0] for own in _by(same_place, _pixel_digest)] if is_placed and same_place[1:] else same_place
    return kept


def _pixel_digest(header: Header) -> Hashable:
    try:
        with header.place.open("rb") as file:
            return hashlib.sha256(pydicom.dcmread(file, force=True).PixelData).digest()
    except Exception:  # pydicom raises many kinds for a damaged file, which is like no other
        return header.place
