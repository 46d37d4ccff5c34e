"""Analysing a radiograph as the kind that it is."""

from dentalai.errors import DentalAIError, RefusedImage
from dentalai.models.runtime import Models
from dentalai.panoramic import analysis as panoramic
from dentalai.periapical import analysis as periapical
from dentalai.radiograph import Radiograph
from dentalai.radiograph_findings import KINDS
from dentalai.radiograph_result import RadiographResult
from dentalai.radiographs.classifier import FirstLook


def analyse_radiograph(
    radiograph: Radiograph, *, kind: str | None = None, models: Models | None = None
) -> RadiographResult:
    """As a panoramic or as intraoral images. `kind` overrules what it is recognised as."""
    if kind not in (None, *KINDS):
        raise DentalAIError(f"there is no kind {kind!r}; choose from {', '.join(KINDS)}")
    look, anyway = FirstLook(radiograph, models), kind is not None
    if kind != "panoramic":
        try:
            return periapical.analyse_look(look, anyway=anyway)
        except RefusedImage:
            if look.survey.view == "intraoral":
                raise
    return panoramic.analyse_look(look, anyway=anyway)
