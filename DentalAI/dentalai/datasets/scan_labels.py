"""Making a case of a scan and its labelled segments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.datasets.aligned_scans import centers_of, header_correction
from dentalai.datasets.cases import ScanCase
from dentalai.datasets.labels import PULP, UNNUMBERED
from dentalai.geometry import Array
from dentalai.imaging.segments import Drawn, label_map, lattice_around
from dentalai.periapical.classes import BACKGROUND
from dentalai.volume import Volume

# With fewer numbered teeth on either side, the labels are not trusted over the header.
_TEETH_A_SIDE = 3
_TOUCHING = np.ones((3, 3, 3), bool)


def teeth_case(name: str, scan: Volume, drawn: Sequence[Drawn]) -> ScanCase:
    """With one label map of the teeth, each with its pulp, and of what stands in for them."""
    instances = [instance for one in drawn if one.name not in (BACKGROUND, PULP) for instance in _separated(one)][:255]
    segments = [instance.probability_map for instance in instances]
    labels = label_map(segments, lattice_around(segments, scan.grid))
    pulps = None
    if pulp_maps := [one.probability_map for one in drawn if one.name == PULP]:
        pulps = Volume(label_map(pulp_maps[:255], labels.grid).array.clip(0, 1), labels.grid)
        _fill(labels.array, pulps.array)
    present = np.bincount(labels.array.ravel(), minlength=len(instances) + 1)[1:] > 0
    values = np.r_[0, np.cumsum(present)].astype(np.uint8)
    names = [instance.name for instance, kept in zip(instances, present, strict=True) if kept]
    return ScanCase(name, scan, Volume(values[labels.array], labels.grid), names, pulps=pulps)


def structures_case(name: str, scan: Volume, drawn: Sequence[Drawn], as_teeth: Sequence[Drawn]) -> ScanCase:
    """With segments that may overlap. `as_teeth` has the same ones with their numbers, which turn the scan upright."""
    numbered = teeth_case(name, scan, [one for one in as_teeth if one.name.isdecimal()])
    on_left = [teeth.is_left(fdi) for fdi in centers_of(numbered)]
    tell_pose = min(on_left.count(True), on_left.count(False)) >= _TEETH_A_SIDE
    correction = header_correction(numbered) if tell_pose else np.eye(4)
    structures = [one for one in drawn if one.name != BACKGROUND]
    if any(one.name == UNNUMBERED for one in structures):
        structures += [replace(one, name=UNNUMBERED) for one in structures if one.name == PULP]
    structures = [replace(one, grid=one.grid.transformed(correction)) for one in structures]
    scan = Volume(scan.array, scan.grid.transformed(correction))
    no_labels = label_map([], lattice_around([], scan.grid))
    return ScanCase(name, scan, no_labels, [one.name for one in structures], structures)


def _fill(labels: Array, pulps: Array) -> None:
    """Give each piece of pulp the label that it touches most."""
    pieces, _ = ndimage.label(pulps, _TOUCHING)
    for value, tight in enumerate(ndimage.find_objects(pieces), 1):
        region = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in tight)
        inside, around = pieces[region] == value, labels[region]
        touched = around[ndimage.binary_dilation(inside, _TOUCHING) & (around > 0)]
        if touched.size:
            around[inside & (around == 0)] = np.bincount(touched).argmax()


def _separated(drawn: Drawn) -> Iterator[Drawn]:
    """One label may stand for every implant in a scan."""
    if drawn.name not in ("implant", "bridge", "primary"):
        yield drawn
        return
    pieces, _ = ndimage.label(drawn.inside)
    for value, region in enumerate(ndimage.find_objects(pieces), 1):
        if (inside := pieces[region] == value).sum() * drawn.grid.voxel_mm3 > 10:
            yield Drawn(drawn.name, inside, drawn.grid.crop(region))
