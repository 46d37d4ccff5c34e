"""One image of a picture, with its teeth: their rows, their own axes, and how large a pixel is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dentalai.findings import RadiographFindings, Tooth
from dentalai.geometry import Array, rectangle_middles, unit
from dentalai.imaging.masks import Mask

#: The usual width of a crown, and of a sensor.
_WIDTHS_MM = {
    **{"incisor": 6.8, "canine": 7.3, "premolar": 7.2, "molar": 10.6},
    **{"primary incisor": 5.2, "primary canine": 6.4, "primary molar": 8.6},
}
_SENSOR_MM = 34.0


@dataclass(frozen=True, eq=False)
class Film:
    findings: RadiographFindings
    rectangle: Array

    @classmethod
    def all_of(cls, findings: RadiographFindings) -> list[Film]:
        return [cls(findings, np.array(rectangle)) for rectangle in findings.images]

    @classmethod
    def around(cls, findings: RadiographFindings, rectangle: Array) -> Film:
        """The one that holds the rectangle's middle, or else the nearest."""
        return cls(findings, np.array(findings.images[_index_of(findings, rectangle)]))

    def holds(self, rectangle: Array) -> bool:
        return np.array_equal(self.findings.images[_index_of(self.findings, rectangle)], self.rectangle)

    @cached_property
    def teeth(self) -> list[Tooth]:
        return [tooth for tooth in self.findings.teeth if tooth.contacts and self.holds(np.array(tooth.rectangle))]

    @cached_property
    def pixel_mm(self) -> Array:
        """A pixel's width and height. Without calibration they are judged by the teeth, and are only for thresholds."""
        shape = np.array(self.findings.spacing)
        if self.findings.calibrated:
            return shape
        sizes = [
            _WIDTHS_MM[tooth.type] / np.linalg.norm(np.diff(tooth.contacts, axis=0) * shape)
            for tooth in self.teeth
            if tooth.type and not any(map(self.is_at_edge, np.array(tooth.contacts)))
        ]
        usual = _SENSOR_MM / ((self.rectangle[2:] - self.rectangle[:2]) * shape).max()
        return np.asarray(shape * np.clip(np.median(sizes or usual), 0.4 * usual, 1.6 * usual))

    def area_mm2(self, pixels: int) -> float:
        return float(pixels * self.pixel_mm.prod())

    def is_at_edge(self, point: Array) -> bool:
        margin = 0.015 * (self.rectangle[2:] - self.rectangle[:2]).max()
        return bool((point < self.rectangle[:2] + margin).any() or (point > self.rectangle[2:] - margin).any())

    @cached_property
    def rows(self) -> list[Row]:
        """One for each jaw, the larger first."""
        if not self.teeth:
            return []
        directions = np.array([tooth.rootward for tooth in self.teeth])
        sides = directions @ np.linalg.eigh(directions.T @ directions)[1][:, -1] > 0
        groups = [[tooth for tooth, own in zip(self.teeth, sides, strict=True) if own == side] for side in (0, 1)]
        return sorted((Row.of(group) for group in groups if group), key=lambda row: -len(row.teeth))

    def in_tooth(self, tooth: Tooth, points: Array) -> Array:
        """Points in millimetres from the middle of its crown: toward its second contact, and toward its roots."""
        return np.asarray((points - np.mean(tooth.contacts, 0)) * self.pixel_mm @ self._axes(tooth).T)

    def from_tooth(self, tooth: Tooth, points: Array) -> Array:
        return np.asarray(points @ self._axes(tooth) / self.pixel_mm + np.mean(tooth.contacts, 0))

    def _axes(self, tooth: Tooth) -> Array:
        rootward = unit(self.pixel_mm * tooth.rootward)
        return np.array([across(rootward), rootward])

    def owner(self, mask: Mask, masks: Mapping[str, Mask], reach_mm: float) -> Tooth | None:
        """The tooth that holds most of the outline, or else the nearest within that reach."""
        own = [tooth for tooth in self.teeth if tooth.id in masks]
        if own and mask.shared(masks[(most := max(own, key=lambda tooth: mask.shared(masks[tooth.id]))).id]):
            return most
        gaps = {tooth: self.gap_mm(mask, masks[tooth.id]) for tooth in own}
        return min((tooth for tooth in own if gaps[tooth] < reach_mm), key=gaps.__getitem__, default=None)

    def gap_mm(self, a: Mask, b: Mask) -> float:
        near, far = (mask.sample(count) * self.pixel_mm for mask, count in ((a, 150), (b, 1500)))
        return float(np.sqrt(((near[:, None] - far) ** 2).sum(2).min()))


@dataclass(frozen=True, eq=False)
class Row:
    #: In the order of `across(rootward)`, which for each runs from its first contact to its second.
    teeth: list[Tooth]
    rootward: Array

    @classmethod
    def of(cls, teeth: list[Tooth]) -> Row:
        rootward = unit(np.mean([tooth.rootward for tooth in teeth], 0))
        return cls(sorted(teeth, key=lambda tooth: float(np.mean(tooth.contacts, 0) @ across(rootward))), rootward)


def across(rootward: Array) -> Array:
    """To the image's right where the roots point down."""
    return np.array([rootward[1], -rootward[0]])


def _index_of(findings: RadiographFindings, rectangle: Array) -> int:
    films, middle = np.array(findings.images), rectangle_middles(rectangle)
    return int(np.maximum(films[:, :2] - middle, middle - films[:, 2:]).max(1).argmin())
