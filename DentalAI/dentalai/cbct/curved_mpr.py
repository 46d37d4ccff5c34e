"""Reformatting a scan along the fitted arch, as a panoramic view, and across it."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy import ndimage

from dentalai import teeth
from dentalai.cbct import arch, charting
from dentalai.cbct.intensity import Normalisation
from dentalai.findings import ScanFindings
from dentalai.geometry import Box, Grid
from dentalai.imaging.curved_mpr import HEIGHTS, PANORAMA_PIXEL_MM, CurvedMPR
from dentalai.system.cores import cores
from dentalai.volume import Volume

_DEPTHS = np.arange(-7, 7.1, 0.7)


def along_arch(scan: Volume, normalisation: Normalisation, findings: ScanFindings) -> CurvedMPR:
    """The findings get each tooth's column in it."""
    curve = arch.curve(charting.expected_centers(findings), PANORAMA_PIXEL_MM)
    normals = np.gradient(curve, axis=0)[:, ::-1] * (1, -1) / PANORAMA_PIXEL_MM
    plan = curve + _DEPTHS[:, None, None] * normals
    frame = findings.frame
    base = frame.from_head(np.dstack([plan, np.zeros(plan.shape[:2])]))
    box = Box.bounding(base.reshape(-1, 3), frame.axes, (0, 0, np.abs(HEIGHTS).max()))
    scan = scan.around(box, 0.4)
    columns = np.moveaxis(scan.grid.indices(base), -1, 0).astype(np.float32)
    up = (frame.axes[2] @ np.linalg.inv(scan.grid.steps)).astype(np.float32)
    indices = columns[:, :, None] + np.outer(up, HEIGHTS).astype(np.float32)[:, None, :, None]
    soft, span = normalisation.soft, normalisation.dentin - normalisation.soft
    sample = partial(ndimage.map_coordinates, scan.array, output=np.float32, order=1, cval=soft - span)
    with ThreadPoolExecutor(cores()) as pool:
        slab = np.array(list(pool.map(sample, indices.swapaxes(0, 1))))
    slab = ((slab - soft) / span).clip(-0.3, 2.2)
    image = 0.7 * slab.mean(0) + 0.3 * slab.max(0)
    panorama = CurvedMPR(np.interp(image, (-0.3, 0, 1.5), (0, 28, 255)).astype(np.uint8), frame, curve)
    places = panorama.project(np.array([tooth.box.center for tooth in findings.teeth]).reshape(-1, 3))[:, 0]
    findings.panorama_columns = {tooth.id: int(at) for tooth, at in zip(findings.teeth, places, strict=True)}
    return panorama


def section_across(findings: ScanFindings, fdi: int, along_mm: float = 0.0) -> Grid:
    """Upright, with the cheek on its right. It reaches from the bite to past the canal or the floor of the sinus."""
    middle, buccal = charting.place_of(findings, fdi, along_mm)
    if (tooth := findings.tooth(fdi)) and tooth.erupted is False:  # it may lie far from its place
        middle += findings.frame.to_head(tooth.box.center) - charting.place_of(findings, fdi)[0]
    else:
        middle += 7 * arch.rootward(teeth.jaw_of(fdi))
    axes = np.array([buccal, (0, 0, -1), np.cross(buccal, (0, 0, -1))]) @ findings.frame.axes
    return Grid.around(findings.frame.from_head(middle), (1, 250, 200), 0.2, axes)
