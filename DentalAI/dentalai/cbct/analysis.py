"""A scan in, findings out, by either method."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dentalai.cbct import anatomy, charting, toothless
from dentalai.cbct.curved_mpr import along_arch
from dentalai.cbct.intensity import Normalisation
from dentalai.cbct.localisation import localise
from dentalai.cbct.morphometry import ToothMorphometry
from dentalai.cbct.outlines import ScanOutlines
from dentalai.cbct.rules import apply_rules
from dentalai.cbct.slices import method as by_slices
from dentalai.cbct.structures import add_structures
from dentalai.cbct.volume import method as by_volume
from dentalai.errors import DentalAIError
from dentalai.findings import METHODS, ZONES, ScanFindings, Slice
from dentalai.findings.result import Result, ScanResult
from dentalai.geometry import Grid
from dentalai.imaging import validation
from dentalai.imaging.head_frame import HeadFrame
from dentalai.imaging.signature import Signature
from dentalai.models.runtime import Models
from dentalai.models.tasks import USED_BY, tasks_of
from dentalai.system.memory import release_freed_memory
from dentalai.terminology import CBCT
from dentalai.volume import Volume

#: Takes the share of the work that is done, and what is being done now.
Progress = Callable[[float, str], None]

BY_METHOD = {"volume": by_volume, "slices": by_slices}

_NO_DISEASE = "Caries, apical lesions, cysts and other disease of the bone and sinuses."
_NOT_ASSESSED = {
    "volume": [_NO_DISEASE, "Root resorption, except beside an unerupted upper canine."],
    "slices": [
        "Outlines, the jaws, canals and sinuses, measurements, restorations and impacted teeth: the volume method "
        "assesses them.",
        _NO_DISEASE,
    ],
}
#: The finest voxels that any network reads.
_FINEST_MM = 0.4
#: Beside a scan that is larger, the networks take turns, to save memory.
_LARGE_SCAN_BYTES = 700_000_000


def analyse(
    scan: Volume, *, method: str = "volume", models: Models | None = None, progress: Progress | None = None
) -> ScanResult:
    """Find, number and outline the teeth of a CBCT scan, with its jaws, canals and sinuses.

    `method` is `volume`, which outlines and measures each tooth, or `slices`, which gives boxes slice by slice. Pass
    the same `models` again to keep them loaded. `progress` gets the share that is done, and a few words.

        result = analyse(read_scan("patient-7"))
        print(result.findings.missing)
    """
    if method not in METHODS:
        raise DentalAIError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    image, scan = scan, validation.checked(scan)
    models, module = models or Models(), BY_METHOD[method]
    shares = iter((0.15, 0.3, 0.5, 0.6, 0.8, 0.85))

    def step(text: str) -> None:
        if progress:
            progress(next(shares), text)

    step("Finding the teeth")
    findings = ScanFindings(method=method, not_assessed=list(_NOT_ASSESSED[method]))
    findings.signature = Signature.of(scan.array, scan.grid)
    grid, scan = scan.grid, scan.shrunk(_FINEST_MM)
    localisation, tasks = localise(scan, models), list(USED_BY[method])
    normalisation = localisation.normalisation if localisation else Normalisation.guess(scan.shrunk(1.0))
    if localisation and localisation.contradicts_header:  # nothing may then be called left or right
        normalisation = None
    segments: dict[str, Volume] = {}
    shapes: Mapping[str, ToothMorphometry] = {}
    jaws = panorama = None
    with ThreadPoolExecutor(1) as pool:  # the jaws are outlined while the teeth are, so that no core waits
        if localisation:
            findings.frame, findings.slices = localisation.frame, _empty_slices(grid, localisation.frame)
            if method == "volume" and normalisation:
                jaws = pool.submit(anatomy.outline, scan, normalisation, localisation.frame, models)
                if image.array.nbytes > _LARGE_SCAN_BYTES:
                    jaws.result()
                    release_freed_memory()
            segments, shapes = module.detect(scan, localisation, models, findings, step)
        charting.conclude(findings, localisation)
        if normalisation and findings.teeth:
            step("Drawing the panoramic view")
            panorama = along_arch(scan, normalisation, findings)
        if method == "volume":
            step("Outlining the jaws and canals")
    if method == "volume" and normalisation:
        if jaws and (findings.teeth or findings.artificial):
            findings.items += jaws.result().items
            segments.update(jaws.result().segments)
        else:
            segments.update(toothless.add_anatomy(findings, scan, normalisation, models))
        for task in (task.id for task in tasks_of("segmentation", CBCT) if task.id in models and task.id not in tasks):
            segments.update(add_structures(findings, scan, models[task]))
            tasks.append(task)
    if normalisation and findings.missing and not panorama:
        panorama = along_arch(scan, normalisation, findings)
    apply_rules(findings, ScanOutlines(findings.frame, lambda: segments, shapes))
    if grid.spacing.max() > validation.COARSE_VOXEL_MM:
        findings.warnings.append(f"Voxels of {grid.spacing.max():.1f} mm are coarser than the models are made for.")
    findings.teeth.sort(key=lambda tooth: tooth.fdi or 99)
    findings.models, findings.device = models.describe(tasks), models.device(tasks)
    if image.array.nbytes > _LARGE_SCAN_BYTES:
        release_freed_memory()
    return Result(findings, image, segments, panorama)


def _empty_slices(grid: Grid, frame: HeadFrame) -> list[Slice]:
    """One for each of the scan's own slices, along the axis nearest to the head's vertical, from the lowest up."""
    axis = int(np.abs(grid.steps @ frame.axes[2] / grid.spacing).argmax())
    rise = float(grid.steps[axis] @ frame.axes[2])
    heights = (np.arange(grid.shape[axis]) - grid.indices(frame.origin)[axis]) * rise
    return [Slice(position=float(z + frame.origin[2]), zone=ZONES[0]) for z in np.sort(heights)]
