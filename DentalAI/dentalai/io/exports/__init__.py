"""Results for other software. Each format's module is imported only when it is written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from dentalai.errors import DentalAIError
from dentalai.system.memory import release_freed_memory

if TYPE_CHECKING:
    from dentalai.findings.result import AnyResult
    from dentalai.io.discovery.search import ImageSource

#: What each is called in a panel, by its name.
FORMATS = {
    "report": "Report",
    "csv": "CSV",
    "dicom": "DICOM SEG and SR",
    "stl": "STL",
    "nifti": "NIfTI",
    "markups": "Markups",
}


@dataclass(frozen=True)
class Exports:
    """The files that `write_result` adds for other software, such as `Exports(["report", "stl"])`."""

    formats: Sequence[str] = tuple(FORMATS)
    #: The files that the image was read from.
    source: ImageSource | None = None
    #: The 4x4 matrix that had moved the scan from where those files put it, if any.
    moved_by: Sequence[Sequence[float]] | None = None
    #: What the report calls the image, and whether it also names the patient.
    name: str = ""
    identify: bool = False

    def __post_init__(self) -> None:
        for name in (name for name in self.formats if name not in FORMATS):
            raise DentalAIError(f"there is no format {name!r}; choose from {', '.join(FORMATS)}")

    @property
    def source_problem(self) -> str:
        """Why there are no DICOM files to tie the result to, if there are none."""
        if self.source is None or not self.source.is_dicom:
            return "no DICOM source is known for the image"
        if not Path(self.source.archive or self.source.files[0]).exists():
            return "the DICOM files that the image was read from are no longer there"
        return ""

    def left_out(self, result: AnyResult) -> dict[str, str]:
        """Why each format that this result cannot have is not written."""
        from dentalai.findings import Canal  # not above, or `dentalai --help` would wait for SciPy

        reasons = {"dicom": self.source_problem}
        if not result.findings.teeth and not result.findings.of_kind(Canal):
            reasons["markups"] = "it has no teeth to mark"
        if not result.is_scan:
            reasons["stl"] = "a radiograph has no surfaces"
        for name in ("dicom", "nifti", "stl") if not result.segments else ():
            reasons[name] = reasons.get(name) or "it has no outlines"
        return {name: reasons[name] for name in self.formats if reasons.get(name)}

    def remarks(self, result: AnyResult) -> list[str]:
        remarks = [f"No {FORMATS[name]}: {reason}." for name, reason in self.left_out(result).items()]
        if self.identify and "report" in self.formats and self.source_problem:
            remarks.append(f"The report does not name the patient: {self.source_problem}.")
        return remarks

    def write(self, folder: Path, result: AnyResult) -> None:
        for name in sorted({*self.formats} - {*self.left_out(result)}):
            release_freed_memory()
            import_module(f"{__name__}.{name}_files").write(folder, result, self)
