"""A result's measurements as DICOM's template 1500, with a group for each segment."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import highdicom as hd
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from dentalai import styles, teeth
from dentalai.findings import Findings
from dentalai.io.outcome import Outcome
from dentalai.radiograph_findings import RadiographFindings

_MM, _MM2, _MM3 = codes.UCUM.Millimeter, codes.UCUM.SquareMillimeter, codes.UCUM.CubicMillimeter
_DEGREES, _PIXELS, _NO_UNITS = Code("deg", "UCUM", "degree"), Code("{pixels}", "UCUM", "pixels"), codes.UCUM.NoUnits
_RANKS = ("nearest", "second nearest", "third nearest", "fourth nearest")


class _Value(NamedTuple):
    name: Code
    size: float | None
    unit: Code
    #: The tooth that a distance is measured to.
    to: int | None = None


def measurement_report(outcome: Outcome, segmentation: hd.seg.Segmentation) -> hd.sr.MeasurementReport:
    device = hd.sr.DeviceObserverIdentifyingAttributes(hd.UID(), "DentalAI")
    values = {segment_id: _values(outcome, segment_id) for segment_id in outcome.segments}
    numbers = {segment_id: number for number, segment_id in enumerate(outcome.segments, 1)}
    # Slicer takes its table's columns from the first group, and fills them by position. So the fullest group is first,
    # and a measurement comes after all those that a segment must have in order to have it.
    order = sorted(values, key=lambda segment_id: -len(values[segment_id]))
    return hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=hd.sr.ObserverContext(codes.DCM.Device, device)),
        codes.LN.CTUnspecifiedBodyRegion
        if outcome.is_scan
        else Code("363680008", "SCT", "Radiographic imaging procedure"),
        [_group(segmentation, numbers[segment_id], segment_id, values[segment_id]) for segment_id in order],
    )


def _values(outcome: Outcome, segment_id: str) -> list[_Value]:
    findings, segment = outcome.findings, outcome.segments[segment_id]
    size = int((segment.array > 0.5).sum())
    if isinstance(findings, Findings):
        values = _of_scan(findings, segment_id, size * segment.grid.voxel_mm3)
    else:
        values = _of_radiograph(findings, segment_id, size)
    return [value for value in values if value.size is not None]


def _group(segmentation: hd.seg.Segmentation, number: int, segment_id: str, values: list[_Value]) -> Any:
    series = hd.sr.SourceSeriesForSegmentation(segmentation.ReferencedSeriesSequence[0].SeriesInstanceUID)
    scheme, value, meaning = styles.codes(segment_id)[1]
    return hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(segmentation.get_segment_description(number).tracking_uid, segment_id),
        referenced_segment=hd.sr.ReferencedSegment(
            segmentation.SOPClassUID, segmentation.SOPInstanceUID, number, source_series=series
        ),
        finding_type=Code(value, scheme, meaning),
        measurements=list(map(_measurement, values)),
    )


def _measurement(value: _Value) -> hd.sr.Measurement:
    assert value.size is not None
    sites = [hd.sr.FindingSite(Code(teeth.code(value.to)[0], "SCT", teeth.code(value.to)[1]))] if value.to else None
    return hd.sr.Measurement(value.name, round(value.size, 2), value.unit, finding_sites=sites)


def _own(value: str, meaning: str) -> Code:
    return Code(value, "99DENTALAI", meaning)


def _of_scan(findings: Findings, segment_id: str, volume_mm3: float) -> Iterator[_Value]:
    tooth = next((tooth for tooth in findings.teeth if tooth.id == segment_id), None)
    yield _Value(codes.SCT.Volume, tooth.volume_mm3 if tooth else volume_mm3, _MM3)
    if tooth:
        yield _Value(codes.SCT.Length, tooth.length_mm, _MM)
        yield _Value(_own("tilt", "Tilt against the head's vertical"), tooth.tilt_deg, _DEGREES)
    for canine in (canine for canine in findings.canines if tooth and canine.fdi == tooth.fdi):
        roots = sorted(canine.root_distances_mm.items(), key=lambda root: root[1])
        gaps = [
            _Value(_own(f"root-gap-{number}", f"Distance to the {rank} root"), mm, _MM, int(fdi))
            for number, (rank, (fdi, mm)) in enumerate(zip(_RANKS, roots, strict=False), 1)
        ]
        yield from gaps[:1]
        yield _Value(_own("buccal-offset", "Buccal offset from the arch"), canine.buccal_offset_mm, _MM)
        yield from gaps[1:]


def _of_radiograph(findings: RadiographFindings, segment_id: str, pixels: int) -> Iterator[_Value]:
    if findings.calibrated:
        yield _Value(codes.SCT.Area, findings.area_mm2(pixels), _MM2)
    else:
        yield _Value(codes.SCT.Area, pixels, _PIXELS)
    for canine in (canine for canine in findings.canines if segment_id == f"tooth_{canine.fdi}"):
        yield _Value(_own("gamma", "Gamma: long axis against the occlusal line"), canine.gamma_deg, _DEGREES)
        yield _Value(_own("alpha", "Alpha: long axis against the midline"), canine.alpha_deg, _DEGREES)
        distance = _own("d", "Cusp tip's distance from the occlusal line")
        yield _Value(distance, canine.d_mm, _MM) if findings.calibrated else _Value(distance, canine.d_px, _PIXELS)
        yield _Value(_own("sector", "Sector of Ericson and Kurol"), canine.sector, _NO_UNITS)
