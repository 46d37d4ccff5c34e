"""Labelled real scans, made to stand in for simulated heads: upright, in the networks' grey units, with their sites."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.cbct import arch
from dentalai.cbct.channels import INPUT_RANGE
from dentalai.cbct.intensity import Normalisation
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.datasets.cases import ScanCase
from dentalai.geometry import Array, Box, Grid, axes_from
from dentalai.imaging.head_frame import HeadFrame
from dentalai.imaging.segments import cut_out
from dentalai.phantom.arches import Site, mean_sites
from dentalai.volume import Volume

_WINDOW_MM = np.array([112.0, 112.0, 96.0])
_STORED = 1000
# The header's axes count as much as teeth with this variance of position. They decide where one jaw cannot.
_HEADER_MM2 = 8.0
_KINDS = {"primary": "primary", "implant": "implant", "bridge": "pontic"}
_MEAN_CENTERS = arch.expected_centers({})


@dataclass(frozen=True, eq=False)
class LabelledTooth:
    site: Site
    kind: str

    @property
    def fdi(self) -> int:
        return self.site.fdi


@dataclass(frozen=True, eq=False)
class LabelledDentition:
    sites: dict[int, Site]
    teeth: list[LabelledTooth]
    opening_mm: float = 0.0


@dataclass(frozen=True, eq=False)
class AlignedScan:
    image: Volume
    #: The value i + 1 is `dentition.teeth[i]`.
    labels: Volume
    dentition: LabelledDentition
    #: What is labelled within the teeth, by concept: 1 inside, else 0.
    parts: dict[str, Volume] = field(default_factory=dict)

    @classmethod
    def of(cls, case: ScanCase, voxel_mm: float) -> AlignedScan:
        frame = _frame(case)
        grid = Grid.covering(Box(np.zeros(3), np.eye(3), _WINDOW_MM), voxel_mm)
        in_scan = Grid(grid.shape, frame.from_head(grid.origin), grid.steps @ frame.axes)
        labels = Volume(case.labels.resample(in_scan, nearest=True).array, grid)
        scan = case.scan.around(Box(frame.origin, frame.axes, _WINDOW_MM), voxel_mm)
        image = (_grey(scan, case.labels).view(scan, in_scan) * _STORED).astype(np.int16)
        parts = {"pulp": Volume(case.pulps.resample(in_scan, nearest=True).array, grid)} if case.pulps else {}
        return cls(Volume(image, grid), labels, _dentition(case, frame), parts)

    def seen(self, grid: Grid) -> tuple[Array, Array]:
        """The image and the labels on a grid in head space."""
        image = self.image.resample(grid, outside=INPUT_RANGE[0] * _STORED).array / _STORED
        return image, self.labels.resample(grid, nearest=True).array

    def parts_on(self, grid: Grid) -> dict[str, Array]:
        return {name: part.resample(grid).array for name, part in self.parts.items()}

    def mirrored(self) -> AlignedScan:
        """Each number becomes that of the opposite tooth."""
        flip = np.array([-1.0, 1, 1, 1])

        def across(site: Site) -> Site:
            return Site(teeth.mirrored(site.fdi), site.tip * flip[:3], site.axes * flip[:3], site.size, site.crown_mm)

        image, labels = (Volume(part.array, part.grid.transformed(np.diag(flip))) for part in (self.image, self.labels))
        sites = {site.fdi: site for site in map(across, self.dentition.sites.values())}
        present = [LabelledTooth(across(tooth.site), tooth.kind) for tooth in self.dentition.teeth]
        parts = {name: Volume(part.array, part.grid.transformed(np.diag(flip))) for name, part in self.parts.items()}
        return AlignedScan(image, labels, LabelledDentition(sites, present), parts)


def centers_of(case: ScanCase) -> dict[int, Array]:
    """Of the numbered teeth."""
    return {fdi: grid.center for fdi, (_, grid) in cut_out(case.numbers).items()}


def header_correction(case: ScanCase) -> Array:
    """The 4x4 exchange and reversal of axes that makes the header agree with the labels."""
    from scipy.optimize import linear_sum_assignment

    if case.structures is not None:  # it has no numbered teeth to tell the pose
        return np.eye(4)
    axes, matrix = _frame(case).axes, np.diag([0.0, 0, 0, 1])
    places = linear_sum_assignment(-np.abs(axes) - 0.4 * np.eye(3))
    matrix[places] = np.sign(axes[places])
    return matrix


def _frame(case: ScanCase) -> HeadFrame:
    """The pose that lays the average arches on the labelled teeth. It may be a mirror image."""
    centers = centers_of(case)
    found, expected = np.array(list(centers.values())), np.array([_MEAN_CENTERS[fdi] for fdi in centers])
    left, _, right = np.linalg.svd((expected - expected.mean(0)).T @ found + _HEADER_MM2 * len(found) * np.eye(3))
    axes = left @ right
    # A box's middle lies a little further up the root than the mean arch's centres do.
    rootward = np.mean([2 * arch.rootward(teeth.jaw_of(fdi)) for fdi in centers], 0)
    return HeadFrame(found.mean(0) - (expected.mean(0) + rootward) @ axes, axes)


def _grey(scan: Volume, labels: Volume) -> Normalisation:
    grid = Grid.covering(Box.bounding(labels.grid.corners, margin_mm=8), 1.0)
    image, on_teeth = scan.resample(grid, outside=np.nan).array, labels.resample(grid, nearest=True).array > 0
    around = ndimage.maximum_filter(on_teeth, 17) & ~on_teeth & (image > np.nanmin(image))
    soft = float(np.percentile(image[around], 42)) if around.any() else float(np.nanmin(image))
    return Normalisation(soft, max(float(np.nanmedian(image[on_teeth])), soft + 1e-3))


def _dentition(case: ScanCase, frame: HeadFrame) -> LabelledDentition:
    """An absent tooth gets the average site, moved as its neighbours are. What has no number takes the nearest."""
    known = {
        fdi: frame.to_head(center) - 2 * arch.rootward(teeth.jaw_of(fdi)) for fdi, center in centers_of(case).items()
    }
    centers = arch.expected_centers(known)
    sites = {
        fdi: Site(fdi, site.tip + centers[fdi] - _MEAN_CENTERS[fdi], site.axes, site.size, site.crown_mm)
        for fdi, site in mean_sites().items()
    }
    present = []
    for name, (inside, grid) in zip(case.names, cut_out(case.labels).values(), strict=True):
        points = frame.to_head(grid.points(np.argwhere(inside)))
        fdi = teeth.parse(name) or min(centers, key=lambda fdi: float(np.linalg.norm(centers[fdi] - points.mean(0))))
        form = ToothMorphometry(points, grid.voxel_mm3 ** (1 / 3), teeth.jaw_of(fdi))
        tip = form.center - form.axis * form.along.mean()
        site = Site(fdi, tip, axes_from(form.axis, sites[fdi].axes[1]), sites[fdi].size, sites[fdi].crown_mm)
        present.append(LabelledTooth(site, _KINDS.get(name, "permanent")))
        if teeth.parse(name) and form.tilt_deg < 45:  # a block does not follow a tooth that lies on its side
            sites[fdi] = site
    return LabelledDentition(sites, present)
