"""A DICOM Segmentation on the source images' own pixels, and a Structured Report of the measurements."""

from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import ExplicitVRLittleEndian, RLELossless, generate_uid

from dentalai import __version__
from dentalai.errors import DentalAIError
from dentalai.findings.result import AnyResult
from dentalai.geometry import Array
from dentalai.io import dicom
from dentalai.io.exports import Exports
from dentalai.io.exports.measurement_report import dicom_code, measurement_report
from dentalai.io.exports.sources import source_datasets, turn_as_stored
from dentalai.io.scans import headers_of
from dentalai.radiograph import Radiograph
from dentalai.terminology import GROUPS

_MAY_BE_EMPTY = "PatientID PatientName PatientBirthDate PatientSex AccessionNumber StudyID StudyDate StudyTime"
# Series numbers far above a scanner's own. Further layers follow the report.
_FIRST_SERIES, _REPORT_SERIES = 900, 901
# More programs read a binary segmentation, but it cannot be compressed in a way that Slicer reads. A label map can.
_MOST_BINARY_BYTES = 8_000_000


def write(folder: Path, result: AnyResult, exports: Exports) -> None:
    with source_datasets(result.image, exports) as (paths, datasets):
        for dataset in datasets:
            _complete(dataset, placed=result.is_scan)
        # A label map for each layer takes far less memory than a mask for each segment of a scan would.
        layers = (
            [ids for group in GROUPS for ids in result.layers(group) if ids]
            if result.is_scan
            else [list(result.segments)]
        )
        segmentations = [_segmentation(result, ids, exports, paths, datasets, i) for i, ids in enumerate(layers)]
        referred = {uid for own in segmentations for *_, uid in own.get_source_image_uids()}
        report = hd.sr.ComprehensiveSR(
            [*(dataset for dataset in datasets if dataset.SOPInstanceUID in referred), *segmentations],
            measurement_report(result, segmentations)[0],
            manufacturer="DentalAI",
            series_description=f"DentalAI measurements ({result.findings.notation} numbers), for research",
            **_identity(_REPORT_SERIES),
        )
        names = ["segments.dcm", *(f"segments-{number}.dcm" for number in range(2, len(layers) + 1))]
        for name, made in zip([*names, "measurements.dcm"], [*segmentations, report], strict=True):
            made.SpecificCharacterSet = "ISO_IR 192"
            made.save_as(folder / name)


def _segmentation(
    result: AnyResult, ids: list[str], exports: Exports, paths: list[Path], datasets: list[Dataset], layer: int
) -> hd.seg.Segmentation:
    if result.is_scan:
        datasets, pixels = _on_slices(result, ids, exports, paths, datasets)
    else:
        pixels = _on_radiograph(result, paths[0], datasets[0])
    is_large = result.is_scan and _binary_bytes(pixels) > _MOST_BINARY_BYTES
    segmentation = hd.seg.Segmentation(
        datasets,
        pixels,
        hd.seg.SegmentationTypeValues.LABELMAP if is_large else hd.seg.SegmentationTypeValues.BINARY,
        [_description(result, number, segment_id) for number, segment_id in enumerate(ids, 1)],
        manufacturer="DentalAI",
        manufacturer_model_name="DentalAI",
        software_versions=__version__,
        device_serial_number="0",
        transfer_syntax_uid=RLELossless if is_large else ExplicitVRLittleEndian,
        series_description=f"DentalAI segments ({result.findings.notation} numbers), for research",
        **_identity(_REPORT_SERIES + layer if layer else _FIRST_SERIES),
    )
    if not result.is_scan:
        _place_on_radiograph(segmentation, paths[0], datasets[0])
    return segmentation


def _binary_bytes(labels: Array) -> int:
    """A binary segmentation has a whole frame for each segment in each slice."""
    return sum(len(np.unique(plane[plane > 0])) for plane in labels) * int(labels[0].size) // 8


def _identity(series_number: int) -> dict[str, Any]:
    return {
        "series_instance_uid": hd.UID(),
        "series_number": series_number,
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
    }


def _complete(dataset: Dataset, *, placed: bool) -> None:
    """Anonymisers drop attributes that the standard, and so highdicom, requires."""
    for name in _MAY_BE_EMPTY.split():
        setattr(dataset, name, str(dataset.get(name) or ""))
    for name in ("SeriesInstanceUID", "StudyInstanceUID", "FrameOfReferenceUID"):
        seed = [name, str(dataset.get("SeriesInstanceUID") or dataset.SOPInstanceUID)]
        setattr(dataset, name, dataset.get(name) or generate_uid(entropy_srcs=seed))
    if not placed:
        dataset.pop("FrameOfReferenceUID", None)


def _description(result: AnyResult, number: int, segment_id: str) -> hd.seg.SegmentDescription:
    style = result.findings.style(segment_id)
    return hd.seg.SegmentDescription(
        number,
        style.name.replace("\\", "/")[:64],
        dicom_code(style.category_code),
        dicom_code(style.concept.code),
        hd.seg.SegmentAlgorithmTypeValues.SEMIAUTOMATIC,
        hd.AlgorithmIdentificationSequence("DentalAI", codes.DCM.ArtificialIntelligence, __version__),
        tracking_uid=hd.UID(),
        tracking_id=segment_id,
        display_color=hd.color.CIELabColor.from_rgb(*style.rgb),
    )


def _on_slices(
    result: AnyResult, ids: list[str], exports: Exports, paths: list[Path], datasets: list[Dataset]
) -> tuple[list[Dataset], Array]:
    """The source images that are referred to, and a label map with a frame for each of theirs."""
    moved_by = np.array(exports.moved_by or np.eye(4))
    order, grid, _ = dicom.arranged(headers_of(paths), like=result.image.grid.transformed(np.linalg.inv(moved_by)))
    placed = grid.transformed(moved_by)
    labels = result.painted(placed, {segment_id: number for number, segment_id in enumerate(ids, 1)})
    for dataset in datasets:
        dataset.SliceThickness = dataset.get("SliceThickness") or f"{grid.spacing[0]:.6g}"
    if len(datasets) > 1:
        first, *_, last = np.flatnonzero(labels.any((1, 2))).repeat(2)
        return [datasets[index] for index in order[first : last + 1]], labels[first : last + 1]
    places = np.argsort(order)
    _place_frames(datasets[0], grid.points(np.outer(places, (1, 0, 0))), grid.steps)
    return datasets, labels[places]


def _place_frames(dataset: Dataset, positions: Array, steps: Array) -> None:
    """Wherever the file had its geometry, highdicom gets it as functional groups."""
    spacing, shared = np.linalg.norm(steps, axis=1), Dataset()
    shared.PlaneOrientationSequence = hd.PlaneOrientationSequence(
        "PATIENT", (steps / spacing[:, None])[:0:-1].ravel().tolist()
    )
    shared.PixelMeasuresSequence = hd.PixelMeasuresSequence(spacing[1:].tolist(), float(spacing[0]))
    dataset.SharedFunctionalGroupsSequence = [shared]
    dataset.PerFrameFunctionalGroupsSequence = [Dataset() for _ in positions]
    for frame, position in zip(dataset.PerFrameFunctionalGroupsSequence, positions, strict=True):
        frame.PlanePositionSequence = hd.PlanePositionSequence("PATIENT", position.tolist())


def _on_radiograph(result: AnyResult, path: Path, dataset: Dataset) -> Array:
    """(1, rows, columns, segments), as the file stores its pixels. The pixels themselves tell how they were turned."""
    if int(dataset.get("NumberOfFrames") or 1) > 1:
        raise DentalAIError("DICOM objects cannot be tied to a mounted set; open one of its images")
    assert isinstance(result.image, Radiograph)
    grid = result.image.turned(turn_as_stored(result.image, path)).grid
    return np.stack([result.painted(grid, {segment_id: 1}) for segment_id in result.segments], -1)


def _place_on_radiograph(segmentation: Dataset, path: Path, source: Dataset) -> None:
    """Slicer loads no segmentation without a plane. This is the one in which it loads the radiograph itself."""
    reader = dicom.reader_for(path)
    reader.ReadImageInformation()
    width, height, thickness = reader.GetSpacing()
    cosines = np.reshape(reader.GetDirection(), (3, 3)).T[:2].ravel().tolist()
    shared = segmentation.SharedFunctionalGroupsSequence[0]
    shared.PlaneOrientationSequence = hd.PlaneOrientationSequence("PATIENT", cosines)
    shared.PixelMeasuresSequence = hd.PixelMeasuresSequence((height, width), thickness, thickness)
    for frame in segmentation.PerFrameFunctionalGroupsSequence:
        frame.PlanePositionSequence = hd.PlanePositionSequence("PATIENT", reader.GetOrigin())
    segmentation.PatientOrientation = source.get("PatientOrientation", "")
