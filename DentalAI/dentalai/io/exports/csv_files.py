"""Each table as a CSV file."""

from pathlib import Path

from dentalai.findings.result import AnyResult
from dentalai.io.csv import write_sheet
from dentalai.io.exports import Exports
from dentalai.io.tables import tables


def write(folder: Path, result: AnyResult, _: Exports) -> None:
    for role, columns in tables(result.findings).items():
        write_sheet(folder / f"{role}.csv", columns)
