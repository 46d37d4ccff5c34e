"""Tooth detection, numbering and segmentation for dental images.

    import dentalai

    scan = dentalai.read_scan("patient-7")
    dentalai.write_result(dentalai.analyse(scan), scan, "results/patient-7")

A name is imported when it is first used, so that reading an image does not wait for what training needs.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

DISCLAIMER = "For research only. DentalAI is not a medical device."

_MODULES = {
    "Batch": "batch",
    "DentalAIError": "errors",
    "Exports": "io.exports",
    "Finding": "findings",
    "Measurement": "findings",
    "Models": "models.runtime",
    "Plan": "training.plan",
    "Radiograph": "radiograph",
    "Result": "findings.result",
    "Trial": "evaluation.trial",
    "Volume": "volume",
    "analyse": "cbct.analysis",
    "analyse_radiograph": "recognition",
    "evaluate": "evaluation.evaluate",
    "read_radiograph": "io.radiographs",
    "read_scan": "io.scans",
    "run_batch": "batch.run",
    "simulate": "phantom.scans",
    "train": "training.train",
    "write_result": "io.results",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_MODULES])
