"""A batch's tables. A file of the same name that the user made or changed stays as it is."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from dentalai.batch.receipts import checksum
from dentalai.io.csv import write_rows
from dentalai.system.atomic import new_file

# The checksum of each table as it was written, by its name.
_RECORD_FILE = ".tables.json"


def write_table(path: Path, titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> Path:
    """Under that name, or else as `summary-2.csv` and so on. Returns the path."""
    record: dict[str, int] = {}
    with suppress(OSError, TypeError, ValueError):
        record = dict(json.loads(path.with_name(_RECORD_FILE).read_bytes()))
    candidates = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    path = next(one for one in candidates if not one.exists() or _is_ours(one, titles, record))
    write_rows(path, titles, rows)
    with new_file(path.with_name(_RECORD_FILE)) as file:
        file.write(json.dumps({**record, path.name: checksum(path)}).encode())
    return path


def _is_ours(path: Path, titles: Sequence[str], record: dict[str, int]) -> bool:
    """Without a record, its first line tells: a spreadsheet that saves it again drops the quotes."""
    if not path.is_file():
        return False
    if path.name in record:
        return checksum(path) == record[path.name]
    heading = ",".join(f'"{title}"' for title in titles)
    return path.read_bytes().startswith(f"{heading}\r\n".encode("utf-8-sig"))
