"""Analysing a radiograph as the kind that it is."""

from dentalai.errors import DentalAIError, WrongImageError
from dentalai.findings.radiograph import KINDS
from dentalai.findings.result import RadiographResult
from dentalai.models.runtime import Models
from dentalai.panoramic import analysis as panoramic
from dentalai.periapical import analysis as periapical
from dentalai.radiograph import Radiograph
from dentalai.radiographs.classifier import PreparedRadiograph


def analyse_radiograph(
    radiograph: Radiograph, *, kind: str | None = None, models: Models | None = None
) -> RadiographResult:
    """Analyse a panoramic, a periapical, a bitewing or a mounted set, as what it is recognised to be.

    `kind`, which is `panoramic` or `intraoral`, overrules the recognition. Pass the same `models` again to keep them
    loaded.

        result = analyse_radiograph(read_radiograph("panoramic.png"))
        print([lesion.name for lesion in result.findings.caries])
    """
    if kind not in (None, *KINDS):
        raise DentalAIError(f"there is no kind {kind!r}; choose from {', '.join(KINDS)}")
    prepared, anyway = PreparedRadiograph(radiograph, models), kind is not None
    if kind != "panoramic":
        try:
            return periapical.analyse_prepared(prepared, anyway=anyway)
        except WrongImageError:
            if prepared.classification.view == "intraoral":
                raise
    return panoramic.analyse_prepared(prepared, anyway=anyway)
