"""Outlining structures in a scan with the installed models of the type `segmentation`."""

from dentalai.cbct.intensity import Normalisation
from dentalai.findings import Finding, ScanFindings
from dentalai.geometry import Box, Grid
from dentalai.models.decoding import at_threshold, cropped_map
from dentalai.models.runtime import Model
from dentalai.models.tiling import tiled
from dentalai.volume import Volume


def network_input(scan: Volume, voxel_mm: float, multiple: int = 1) -> Volume | None:
    """The whole scan along the patient's axes, in the networks' units. None if it has no contrast."""
    small = scan.shrunk(voxel_mm)
    if not (normalisation := Normalisation.guess(small)):
        return None
    grid = Grid.covering(Box.bounding(scan.grid.corners), voxel_mm, multiple)
    return Volume(normalisation.view(small, grid), grid)


def add_structures(findings: ScanFindings, scan: Volume, model: Model) -> dict[str, Volume]:
    """Add a finding for each of the model's classes that is there, and return their probability maps by ID."""
    segments: dict[str, Volume] = {}
    if not (image := network_input(scan, model.card.preprocessing["voxel_mm"], model.side_multiple)):
        return segments
    for concept, logits in zip(model.card.classes, tiled(model, image.array), strict=True):
        if found := cropped_map(at_threshold(logits, model.card), image.grid, model.card.thresholds["least_size"]):
            segments[concept] = found
            findings.items = [
                *(one for one in findings.items if one.id != concept),
                Finding(id=concept, concept=concept),
            ]
    return segments
