"""A scan in, findings out, by either method."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from dentalai.cbct import charting
from dentalai.cbct.curved_mpr import along_arch
from dentalai.cbct.localisation import localise
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.cbct.rules import ScanOutlines, apply_rules
from dentalai.cbct.slices import method as by_slices
from dentalai.cbct.structures import add_structures
from dentalai.cbct.volume import method as by_volume
from dentalai.errors import DentalAIError
from dentalai.findings import METHODS, ZONES, ScanFindings, Slice
from dentalai.findings.result import Result, ScanResult
from dentalai.geometry import Grid
from dentalai.imaging import validation
from dentalai.imaging.head_frame import HeadFrame
from dentalai.imaging.segments import Drawn
from dentalai.imaging.signature import Signature
from dentalai.models.runtime import Models
from dentalai.models.tasks import tasks_of
from dentalai.terminology import CBCT
from dentalai.volume import Volume

#: Takes the share of the work that is done, and what is being done now.
Progress = Callable[[float, str], None]

BY_METHOD = {"volume": by_volume, "slices": by_slices}

_NOT_ASSESSED = {
    "volume": ["Caries, root resorption and bone lesions: no installed model assesses them on CBCT."],
    "slices": [
        "Outlines, measurements, implants and impacted canines: the volume method assesses them.",
        "Caries, root resorption and bone lesions: no installed model assesses them on CBCT.",
    ],
}


def analyse(
    scan: Volume, *, method: str = "volume", models: Models | None = None, progress: Progress | None = None
) -> ScanResult:
    """Find, number and outline the teeth of a CBCT scan.

    `method` is `volume`, which outlines and measures each tooth, or `slices`, which gives boxes slice by slice. Pass
    the same `models` again to keep them loaded. `progress` gets the share that is done, and a few words.

        result = analyse(read_scan("patient-7"))
        print(result.findings.missing)
    """
    if method not in METHODS:
        raise DentalAIError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    image, scan = scan, validation.checked(scan)
    models, module = models or Models(), BY_METHOD[method]
    shares = iter((0.2, 0.4, 0.6, 0.7, 0.8))

    def step(text: str) -> None:
        if progress:
            progress(next(shares), text)

    step("Finding the jaws")
    localisation = localise(scan, models)
    findings = ScanFindings(method=method, not_assessed=list(_NOT_ASSESSED[method]))
    findings.signature, segments, panorama = Signature.of(scan.array, scan.grid), {}, None
    shapes: Mapping[str, ToothMorphometry] = {}
    if localisation:
        findings.frame, findings.slices = localisation.frame, _empty_slices(scan.grid, localisation.frame)
        segments, shapes = module.detect(scan, localisation, models, findings, step)
        if findings.teeth and not localisation.contradicts_header:
            step("Drawing the panoramic view")
            panorama = along_arch(scan, localisation.normalisation, findings)
    tasks = list(module.TASKS)
    if method == "volume" and not (localisation and localisation.contradicts_header):
        for task in (task.id for task in tasks_of("segmentation", CBCT) if task.id in models):
            segments.update(add_structures(findings, scan, models[task]))
            tasks.append(task)
    apply_rules(findings, ScanOutlines(findings.frame, partial(_binary, segments), shapes))
    charting.conclude(findings, localisation)
    if scan.grid.spacing.max() > validation.COARSE_VOXEL_MM:
        findings.warnings.append(
            f"Voxels of {scan.grid.spacing.max():.1f} mm are coarser than the models are made for."
        )
    findings.teeth.sort(key=lambda tooth: tooth.fdi or 99)
    findings.models, findings.device = models.describe(tasks), models.device(tasks)
    return Result(findings, image, segments, panorama)


def _binary(segments: Mapping[str, Volume]) -> dict[str, Drawn]:
    return {segment_id: Drawn("", own.array > 0.5, own.grid) for segment_id, own in segments.items()}


def _empty_slices(grid: Grid, frame: HeadFrame) -> list[Slice]:
    """One for each of the scan's own slices, along the axis nearest to the head's vertical, from the lowest up."""
    axis = int(np.abs(grid.steps @ frame.axes[2] / grid.spacing).argmax())
    rise = float(grid.steps[axis] @ frame.axes[2])
    heights = (np.arange(grid.shape[axis]) - grid.indices(frame.origin)[axis]) * rise
    return [Slice(position=float(z + frame.origin[2]), zone=ZONES[0]) for z in np.sort(heights)]
