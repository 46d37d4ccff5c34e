"""Turning any scanner's grey values into the networks' units, where soft tissue is 0 and dentin is 1."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dentalai.cbct.channels import INPUT_RANGE
from dentalai.geometry import Array, Grid
from dentalai.volume import Volume

_OUTSIDE = -1e30


@dataclass(frozen=True)
class Normalisation:
    soft: float
    dentin: float

    @classmethod
    def guess(cls, volume: Volume) -> Normalisation | None:
        """From the histogram alone, before any tooth is known. None if the scan has no contrast."""
        values = volume.array.ravel()[:: max(1, volume.array.size // 300_000) | 1].astype(np.float32)
        floor = values.min()
        values = values[values > floor]  # padding, which may lie far below air
        if len(values) < 100:
            return None
        air, bright = np.percentile(values, 2), np.percentile(values[values >= np.median(values)], 95)
        bright = max(bright, np.percentile(values[values >= min(values.mean(), values.max())], 95))
        body = values[values >= air + 0.15 * (bright - air)]
        soft, dentin = np.percentile(body, (40, 98.5))
        return cls(float(soft), float(dentin)) if dentin > soft else None

    def refined(self, on_teeth: Array, around_teeth: Array) -> Normalisation:
        """From values in these units on the teeth and near them."""
        around_teeth = around_teeth[around_teeth > INPUT_RANGE[0]]
        if not len(on_teeth) or not len(around_teeth):
            return self
        soft, dentin = np.percentile(around_teeth, 42), np.median(on_teeth)
        span = self.dentin - self.soft
        return (
            Normalisation(self.soft + span * float(soft), self.soft + span * float(dentin))
            if dentin > soft + 0.15
            else self
        )

    def view(self, volume: Volume, grid: Grid) -> Array:
        """The volume on `grid` in the networks' units; what it does not cover takes the lowest value."""
        return self._scaled(volume.resample(grid, outside=_OUTSIDE).array)

    def sampled(self, volume: Volume, indices: Array) -> Array:
        """The same at any places, whose indices in the volume stand along the first axis."""
        return self._scaled(ndimage.map_coordinates(volume.array, indices, np.float32, order=1, cval=_OUTSIDE))

    def _scaled(self, image: Array) -> Array:
        span = self.dentin - self.soft
        np.clip(image, self.soft + INPUT_RANGE[0] * span, self.soft + INPUT_RANGE[1] * span, out=image)
        image -= self.soft
        image /= span
        image[image < INPUT_RANGE[0] + 1e-3] = INPUT_RANGE[0]
        return image
