"""Whole folders of scans and radiographs."""

from dataclasses import dataclass, field
from typing import Any

TABLE_FILES = SUMMARY_FILE, FAILURES_FILE, PASSED_OVER_FILE = "summary.csv", "failures.csv", "passed-over.csv"
TITLES = (
    "Input",
    "Result",
    "Kind",
    "Notation",
    "Teeth",
    "Missing",
    "To review",
    "Canines",
    "Suspected caries",
    "Warnings",
)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """What a user asks for. Paths are text, so that it passes to another process as JSON."""

    folder: str
    out: str
    method: str = "volume"
    models: list[str] = field(default_factory=list)
    device: str = "auto"
    notation: str = "FDI"
    formats: list[str] = field(default_factory=list)
    identify: bool = False
    #: How many images are analysed at once on this computer, or else the address of a Dask scheduler. By default
    #: that is one scan, or a radiograph for each core.
    workers: int | None = None
    scheduler: str | None = None
    #: After this long, an image counts as failed.
    timeout_s: float = 900


@dataclass(frozen=True)
class BatchSummary:
    analysed: int
    skipped: int
    #: The rows of the summary, under `TITLES`.
    rows: list[list[Any]]
    #: Each input that failed, with the cause.
    failures: list[list[str]]
    #: Each file that is no part of any image, with the reason.
    passed_over: list[list[str]]
    #: The path of the summary, and sentences on what was left where it is.
    summary: str
    notes: list[str]

    def __str__(self) -> str:
        return f"{self.analysed} analysed, {self.skipped} done before, {len(self.failures)} failed."
