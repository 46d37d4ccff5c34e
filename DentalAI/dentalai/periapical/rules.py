"""What follows from an intraoral image's outlines. It is worked out after Detect, and again after every correction."""

from collections.abc import Mapping

from dentalai.findings import RadiographFindings
from dentalai.imaging.masks import Mask
from dentalai.radiographs.rules import Rule, measure_areas

RULES: tuple[Rule, ...] = (measure_areas,)


def apply_rules(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    for rule in RULES:
        rule(findings, masks)
