"""Each table as a CSV file."""

from pathlib import Path

from dentalai.io.csv import write_sheet
from dentalai.io.exports import Exports
from dentalai.io.outcome import Outcome
from dentalai.io.tables import tables


def write(folder: Path, outcome: Outcome, _: Exports) -> None:
    for role, columns in tables(outcome.findings).items():
        write_sheet(folder / f"{role}.csv", columns)
