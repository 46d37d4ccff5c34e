"""Tables as CSV that a spreadsheet opens as it should."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dentalai.system.atomic import new_file

#: Each column's cells, by its title.
Columns = dict[str, list[Any]]


def write_sheet(path: Path, columns: Columns) -> None:
    write_rows(path, list(columns), zip(*columns.values(), strict=True))


def write_rows(path: Path, titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with new_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
        sheet = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)  # also where a semicolon would part cells
        sheet.writerow(map(_inert, titles))
        sheet.writerows(map(_inert, row) for row in rows)
        text.detach()


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
