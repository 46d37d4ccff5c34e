"""Adding a corrected result to a data set."""

from pathlib import Path

from dentalai.datasets.added import added_cases
from dentalai.datasets.cases import Case, ScanCase
from dentalai.datasets.formats.layouts import KIND_KEY, PATIENT_KEY, header_notes
from dentalai.datasets.formats.results import labelled_outlines, labels_of
from dentalai.datasets.labels import style_of
from dentalai.errors import DentalAIError
from dentalai.findings import RadiographFindings, ScanFindings
from dentalai.findings.result import AnyResult, check_image
from dentalai.geometry import Grid
from dentalai.imaging.segments import Drawn, cut_out
from dentalai.io.itk_files import write_image
from dentalai.io.seg_nrrd import write_outlines, write_segmentation
from dentalai.models.card import checksum
from dentalai.radiograph import Radiograph
from dentalai.system.atomic import new_folder, set_aside
from dentalai.terminology import Style
from dentalai.volume import Volume

_PIXELS_KEY = "DentalAI_Pixels"


def add_case(folder: Path, result: AnyResult, image: Volume | Radiograph, same_patient_as: str | None = None) -> str:
    """Keep the pixels, their geometry and the outlines, and nothing else; return the case's name.

    An image that is there already keeps its name and its patient, and its earlier labels move to `.replaced`.
    """
    check_image(result.findings, image)
    if isinstance(result.findings, ScanFindings) and result.findings.method != "volume":
        raise DentalAIError("a training case needs outlines; detect with the 3D method")
    if isinstance(image, Radiograph):
        inverted = isinstance(result.findings, RadiographFindings) and result.findings.negative
        image = Volume((image.pixels.max() - image.pixels if inverted else image.pixels)[None], image.grid)
    if same_patient_as not in (None, *(names := added_cases(folder))):
        raise DentalAIError(f"{folder} has no case {same_patient_as}")
    pixels = checksum(image.array.tobytes())
    earlier = next((name for name in names if _header(folder, name, _PIXELS_KEY) == pixels), None)
    name = earlier or f"case-{max((int(name[5:]) for name in names), default=0) + 1:04}"
    relative = same_patient_as or earlier
    stored = image.to_itk()
    stored.SetMetaData(_PIXELS_KEY, pixels)
    stored.SetMetaData(KIND_KEY, result.findings.modality)
    stored.SetMetaData(PATIENT_KEY, _header(folder, relative, PATIENT_KEY) if relative else name)
    with new_folder(folder / name) as draft:
        write_image(stored, draft / f"{name}.nrrd")
        _write_result(draft / f"{name}.seg.nrrd", result, image)
        if earlier:
            set_aside(folder / name)
    return name


def write_labels(path: Path, case: Case | ScanCase, grid: Grid) -> None:
    """A labelled case's labels as a segmentation on its image's grid."""
    styles = {f"label_{number}": style_of(label) for number, label in enumerate(case.names)}
    if isinstance(case, Case):
        masks = {own: shape.mask for own, shape in zip(styles, case.shapes, strict=True)}
        write_outlines(path, masks, grid, styles.__getitem__)
    elif case.structures is not None:
        structures = {own: drawn.probability_map for own, drawn in zip(styles, case.structures, strict=True)}
        write_segmentation(path, structures, grid, styles.__getitem__)
    else:
        segments = {
            f"label_{value - 1}": Drawn("", *own).probability_map for value, own in cut_out(case.labels).items()
        }
        write_segmentation(path, segments, grid, styles.__getitem__)


def _header(folder: Path, name: str, key: str) -> str:
    return header_notes(folder / name / f"{name}.nrrd").get(key, "")


def _write_result(path: Path, result: AnyResult, image: Volume) -> None:
    """Each segment is named as its label."""
    if result.is_scan:
        labels = labels_of(result)
        write_segmentation(
            path, result.segments, image.grid, lambda own: Style(labels[own], result.findings.style(own).concept)
        )
    else:
        labelled = labelled_outlines(result)
        masks = {own: mask for own, (_, mask) in labelled.items()}
        write_outlines(path, masks, image.grid, lambda own: Style(labelled[own][0], result.findings.style(own).concept))
