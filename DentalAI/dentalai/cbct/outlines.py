"""A scan's segments, as the rules look at them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.findings import Finding, Tooth
from dentalai.geometry import Array
from dentalai.imaging.head_frame import HeadFrame
from dentalai.imaging.segments import Drawn, surface_points
from dentalai.volume import Volume

# Distances take long over the voxels of a fine scan, and gain nothing from voxels finer than this.
DISTANCE_VOXEL_MM = 0.45
#: A segment's probability map is kept as long as the segment is, since most edits leave most segments as they were.
_FIELDS: WeakKeyDictionary[Drawn, Volume] = WeakKeyDictionary()


class ScanOutlines:
    """The segments by ID. Reading them from a scene takes time, so it waits until a rule asks for one."""

    def __init__(
        self,
        frame: HeadFrame,
        read: Callable[[], Mapping[str, Drawn | Volume]],
        detected: Mapping[str, ToothMorphometry] | None = None,
    ) -> None:
        """`read` gives segments or probability maps. `detected` has the teeth whose shapes are worked out already."""
        self.frame, self._read, self._shapes = frame, read, dict(detected or {})
        self._surfaces: dict[str, Array] = {}

    @cached_property
    def _segments(self) -> Mapping[str, Drawn | Volume]:
        return self._read()

    def __contains__(self, segment_id: str) -> bool:
        return segment_id in self._shapes or segment_id in self._segments

    def drawn(self, segment_id: str) -> Drawn:
        own = self._segments[segment_id]
        return own if isinstance(own, Drawn) else Drawn("", own.array > 0.5, own.grid)

    def field(self, segment_id: str) -> Volume:
        """Its probability map."""
        if not isinstance(own := self._segments[segment_id], Drawn):
            return own
        if own not in _FIELDS:
            _FIELDS[own] = own.probability_map.shrunk(DISTANCE_VOXEL_MM)
        return _FIELDS[own]

    def holds(self, segment_id: str, points: Array) -> Array:
        """Whether each point, in head coordinates, is in the segment. There may be no such segment."""
        if segment_id not in self:
            return np.zeros(points.shape[:-1], bool)
        return np.asarray(self.field(segment_id).at(self.frame.from_head(points)) > 0.5)

    def surface(self, finding: Finding) -> Array:
        """Points on it in head coordinates, about a voxel apart."""
        if finding.id not in self._surfaces:
            self._surfaces[finding.id] = self.frame.to_head(surface_points(self.field(finding.id)))
        return self._surfaces[finding.id]

    def morphometry(self, tooth: Tooth, *, exact: bool = False) -> ToothMorphometry:
        """From every voxel of the segment, or else from as many as distances need."""
        if tooth.id in self._shapes:
            return self._shapes[tooth.id]
        drawn = self.drawn(tooth.id).thinned(0 if exact else DISTANCE_VOXEL_MM)
        points = self.frame.to_head(drawn.grid.points(np.argwhere(drawn.inside)))
        self._shapes[tooth.id] = ToothMorphometry(points, drawn.grid.voxel_mm3 ** (1 / 3), tooth.jaw)
        return self._shapes[tooth.id]


def closest_pair(a: Array, b: Array) -> Array:
    """The point of `a` and the point of `b` that are nearest to each other."""
    from scipy.spatial import KDTree

    # A rough answer from a few of the points tells which of the others need to be looked at.
    rough = np.linalg.norm(a[:: len(a) // 60 + 1, None] - b[:: len(b) // 300 + 1], axis=2).min()
    b = b[((b >= a.min(0) - rough) & (b <= a.max(0) + rough)).all(1)]
    distances, nearest = KDTree(b, balanced_tree=False).query(a, distance_upper_bound=rough + 1e-6)
    return np.array([a[distances.argmin()], b[nearest[distances.argmin()]]])
