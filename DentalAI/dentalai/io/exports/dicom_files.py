"""A DICOM Segmentation on the source images' own pixels, and a Structured Report of the measurements."""

from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid

from dentalai import __version__, styles
from dentalai.errors import DentalAIError
from dentalai.geometry import Array
from dentalai.io import dicom
from dentalai.io.exports import Exports
from dentalai.io.exports.measurement_report import measurement_report
from dentalai.io.exports.sources import source_datasets, turn_as_stored
from dentalai.io.outcome import Outcome
from dentalai.io.scans import headers_of
from dentalai.radiograph import Radiograph

_MAY_BE_EMPTY = "PatientID PatientName PatientBirthDate PatientSex AccessionNumber StudyID StudyDate StudyTime"


def write(folder: Path, outcome: Outcome, exports: Exports) -> None:
    with source_datasets(outcome.image, exports) as (paths, datasets):
        for dataset in datasets:
            _complete(dataset, placed=outcome.is_scan)
        if outcome.is_scan:
            datasets, pixels = _on_slices(outcome, exports, paths, datasets)
        else:
            pixels = _on_radiograph(outcome, paths[0], datasets[0])
        segmentation = hd.seg.Segmentation(
            datasets,
            pixels,
            hd.seg.SegmentationTypeValues.BINARY,
            [_description(outcome, number, segment_id) for number, segment_id in enumerate(outcome.segments, 1)],
            manufacturer="DentalAI",
            manufacturer_model_name="DentalAI",
            software_versions=__version__,
            device_serial_number="0",
            series_description=f"DentalAI segments ({outcome.findings.notation} numbers), for research",
            **_identity(900),
        )
        if not outcome.is_scan:
            _place_on_radiograph(segmentation, paths[0], datasets[0])
        report = hd.sr.ComprehensiveSR(
            [*datasets, segmentation],
            measurement_report(outcome, segmentation)[0],
            manufacturer="DentalAI",
            series_description=f"DentalAI measurements ({outcome.findings.notation} numbers), for research",
            **_identity(901),
        )
        for name, made in (("segments.dcm", segmentation), ("measurements.dcm", report)):
            made.SpecificCharacterSet = "ISO_IR 192"
            made.save_as(folder / name)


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
    for name in ("SeriesInstanceUID", "StudyInstanceUID", *["FrameOfReferenceUID"] * placed):
        seed = [name, str(dataset.get("SeriesInstanceUID") or dataset.SOPInstanceUID)]
        setattr(dataset, name, dataset.get(name) or generate_uid(entropy_srcs=seed))
    if not placed:
        dataset.pop("FrameOfReferenceUID", None)


def _description(outcome: Outcome, number: int, segment_id: str) -> hd.seg.SegmentDescription:
    category, kind = (hd.sr.CodedConcept(value, scheme, meaning) for scheme, value, meaning in styles.codes(segment_id))
    return hd.seg.SegmentDescription(
        number,
        outcome.findings.name(segment_id).replace("\\", "/")[:64],
        category,
        kind,
        hd.seg.SegmentAlgorithmTypeValues.SEMIAUTOMATIC,
        hd.AlgorithmIdentificationSequence("DentalAI", codes.DCM.ArtificialIntelligence, __version__),
        tracking_uid=hd.UID(),
        tracking_id=segment_id,
        display_color=hd.color.CIELabColor.from_rgb(*styles.rgb(segment_id)),
    )


def _on_slices(
    outcome: Outcome, exports: Exports, paths: list[Path], datasets: list[Dataset]
) -> tuple[list[Dataset], Array]:
    """The source images that are referred to, and a label map with a frame for each of theirs."""
    order, grid = dicom.arranged(headers_of(paths))
    placed = grid.transformed(np.array(exports.moved_by or np.eye(4)))
    labels = outcome.painted(placed, {segment_id: number for number, segment_id in enumerate(outcome.segments, 1)})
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


def _on_radiograph(outcome: Outcome, path: Path, dataset: Dataset) -> Array:
    """(1, rows, columns, segments), as the file stores its pixels. The pixels themselves tell how they were turned."""
    if int(dataset.get("NumberOfFrames") or 1) > 1:
        raise DentalAIError("DICOM objects cannot be tied to a mounted set; open one of its images")
    assert isinstance(outcome.image, Radiograph)
    grid = outcome.image.turned(turn_as_stored(outcome.image, path)).grid
    return np.stack([outcome.painted(grid, {segment_id: 1}) for segment_id in outcome.segments], -1)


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
