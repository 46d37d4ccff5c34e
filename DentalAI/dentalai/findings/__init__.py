"""What an analysis returns: one model of findings for scans and radiographs, and its form in `findings.json`."""

from dentalai.findings.chart import Findings
from dentalai.findings.finding import Finding, Line, Measurement, Reason, Verdict
from dentalai.findings.kinds import (
    BoneLevel,
    Canine,
    CanineReading,
    Lesion,
    Mark,
    Restoration,
    Tooth,
    pulp_id,
    tooth_ids,
)
from dentalai.findings.radiograph import RadiographFindings
from dentalai.findings.scan import METHODS, ZONES, ScanFindings, Slice, SliceBox
from dentalai.findings.surgical import Canal, Impaction, Relation

__all__ = [
    "METHODS",
    "ZONES",
    "BoneLevel",
    "Canal",
    "Canine",
    "CanineReading",
    "Finding",
    "Findings",
    "Impaction",
    "Lesion",
    "Line",
    "Mark",
    "Measurement",
    "RadiographFindings",
    "Reason",
    "Relation",
    "Restoration",
    "ScanFindings",
    "Slice",
    "SliceBox",
    "Tooth",
    "Verdict",
    "pulp_id",
    "tooth_ids",
]
