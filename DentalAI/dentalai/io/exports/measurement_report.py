"""A result's measurements as DICOM's template 1500, with a group for each segment."""

from collections.abc import Sequence
from typing import Any

import highdicom as hd
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from dentalai import teeth, terminology
from dentalai.findings import Finding, Impaction, Measurement, RadiographFindings
from dentalai.findings.result import AnyResult
from dentalai.terminology import QUANTITIES

_UNITS = {
    "mm": codes.UCUM.Millimeter,
    "mm2": codes.UCUM.SquareMillimeter,
    "mm3": codes.UCUM.CubicMillimeter,
    "deg": Code("deg", "UCUM", "degree"),
    "%": Code("%", "UCUM", "percent"),
    "px": Code("{pixels}", "UCUM", "pixels"),
    "": codes.UCUM.NoUnits,
}
_RANKS = ("nearest", "second nearest", "third nearest", "fourth nearest")


def dicom_code(code: terminology.Code) -> Code:
    return Code(code.value, code.scheme, code.meaning)


def measurement_report(result: AnyResult, segmentations: Sequence[hd.seg.Segmentation]) -> hd.sr.MeasurementReport:
    device = hd.sr.DeviceObserverIdentifyingAttributes(hd.UID(), "DentalAI")
    segments = [(own, own.get_segment_description(number)) for own in segmentations for number in own.segment_numbers]
    values = {segment_id: _measurements(result, segment_id) for segment_id in result.segments}
    # Slicer takes its table's columns from the first group, and fills them by position. So the fullest group is first,
    # and a measurement comes after all those that a segment must have in order to have it.
    segments.sort(key=lambda pair: -len(values[str(pair[1].tracking_id)]))
    return hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=hd.sr.ObserverContext(codes.DCM.Device, device)),
        codes.LN.CTUnspecifiedBodyRegion
        if result.is_scan
        else Code("363680008", "SCT", "Radiographic imaging procedure"),
        [_group(own, segment, values[str(segment.tracking_id)]) for own, segment in segments],
    )


def _measurements(result: AnyResult, segment_id: str) -> list[hd.sr.Measurement]:
    """Its size, its finding's other measurements, and those of the findings that describe it as a tooth."""
    findings, whole = result.findings, Finding(id=segment_id, concept="other")
    count = int((result.segments[segment_id].array > 0.5).sum())
    if isinstance(findings, RadiographFindings):
        whole.area_px, whole.area_mm2 = count, findings.area_mm2(count)
    else:
        whole.volume_mm3 = count * result.segments[segment_id].grid.voxel_mm3
    fdi = teeth.NUMBERS.get(segment_id)
    descriptions = [one for one in findings.listed if fdi and one.fdi == fdi and one.definition.describes_tooth]
    # Slicer's table would show a third molar's angle under a canine's gamma.
    descriptions = [one for one in descriptions if not isinstance(one, Impaction)]
    for finding in filter(None, [findings.get(segment_id), *descriptions]):
        for one in finding.measurements:
            whole.measure(*one)
    reported = whole.reported
    ranked = [(_rank(one, reported), one) for one in reported]
    return [_measurement(one, rank) for rank, one in sorted(ranked, key=lambda pair: pair[0]) if rank < len(_RANKS)]


def _rank(measurement: Measurement, others: Sequence[Measurement]) -> int:
    """0 for the least of a quantity's distances to several teeth, and for any other measurement."""
    same = [one for one in others if one.quantity == measurement.quantity]
    return sorted(same, key=lambda one: one.value).index(measurement)


def _measurement(measurement: Measurement, rank: int) -> hd.sr.Measurement:
    name = (part.format(number=rank + 1, rank=_RANKS[rank]) for part in QUANTITIES[measurement.quantity].code)
    tooth = terminology.tooth_concept(measurement.to)
    return hd.sr.Measurement(
        dicom_code(terminology.Code(*name)),
        round(measurement.value, 2),
        _UNITS[measurement.unit],
        finding_sites=[hd.sr.FindingSite(dicom_code(tooth.code))] if measurement.to else None,
    )


def _group(
    segmentation: hd.seg.Segmentation, segment: hd.seg.SegmentDescription, measurements: list[hd.sr.Measurement]
) -> Any:
    series = hd.sr.SourceSeriesForSegmentation(segmentation.ReferencedSeriesSequence[0].SeriesInstanceUID)
    return hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(segment.tracking_uid, segment.tracking_id),
        referenced_segment=hd.sr.ReferencedSegment(
            segmentation.SOPClassUID, segmentation.SOPInstanceUID, segment.segment_number, source_series=series
        ),
        finding_type=segment.segmented_property_type,
        measurements=measurements,
    )
