"""What an earlier run has done.

Each result's folder holds its own receipt, so that it is either finished and known to be, or not there.
"""

import json
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

RECEIPT_FILE = "batch.json"
_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True, kw_only=True)
class Receipt:
    #: The input's path within the batch's folder.
    key: str
    #: Changes when a file's size or time, a model or a setting does.
    stamp: str
    #: Tells this image from another under the same path.
    content: str = ""
    row: dict[str, Any]
    #: The checksum of each file that was written.
    files: dict[str, int] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        (folder / RECEIPT_FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")


def read_receipt(folder: Path) -> Receipt | None:
    with suppress(OSError, TypeError, ValueError):
        return Receipt(**json.loads((folder / RECEIPT_FILE).read_bytes()))
    return None


def checksums(folder: Path) -> dict[str, int]:
    """Of every file but the receipt and hidden ones, such as a file manager's."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.name != RECEIPT_FILE)
    return {path.relative_to(folder).as_posix(): checksum(path) for path in files}


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            total = zlib.crc32(block, total)
    return total


def is_untouched(folder: Path) -> bool:
    """Whether it holds only what a batch wrote, as it was written."""
    receipt = read_receipt(folder)
    return receipt is not None and checksums(folder).items() <= receipt.files.items()
