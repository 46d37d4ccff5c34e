"""The axes of the patient's head within a scan."""

from dataclasses import dataclass, field

import numpy as np

from dentalai.geometry import Array, Box


@dataclass(frozen=True, eq=False)
class HeadFrame:
    """The head's own axes (left, back, up, one a row) and the middle of its bite.

    Levelled coordinates are LPS after turning the head upright about that point: the same as LPS if it is not tilted.
    """

    origin: Array = field(default_factory=lambda: np.zeros(3))
    axes: Array = field(default_factory=lambda: np.eye(3))

    def to_head(self, points: Array) -> Array:
        return np.asarray((points - self.origin) @ self.axes.T)

    def from_head(self, points: Array) -> Array:
        return np.asarray(points @ self.axes + self.origin)

    def to_levelled(self, points: Array) -> Array:
        return np.asarray(self.to_head(points) + self.origin)

    def from_levelled(self, points: Array) -> Array:
        return self.from_head(points - self.origin)

    def box(self, rectangle: Array | list[float], low_z: float, high_z: float) -> Box:
        """The box in LPS of a rectangle and a range of heights in levelled coordinates."""
        low, high = np.r_[rectangle[:2], low_z], np.r_[rectangle[2:], high_z]
        return Box(self.from_levelled((low + high) / 2), self.axes, high - low)
