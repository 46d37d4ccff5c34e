"""What there is to do in a batch, and where each result goes."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from dentalai.batch import TABLE_FILES, Batch
from dentalai.batch.receipts import Receipt, is_untouched, read_receipt
from dentalai.io.discovery.search import ImageSource
from dentalai.io.naming import distinct_names
from dentalai.models.card import Card
from dentalai.models.store import model_folders
from dentalai.models.tasks import task_named
from dentalai.terminology import CBCT

# The start of a file holds its UIDs, and the end of a ZIP its members' checksums.
_SAMPLED_BYTES = 65536


@dataclass(frozen=True, kw_only=True)
class WorkItem:
    found: ImageSource
    #: The input's path within the batch's folder, and the result's folder.
    key: str
    out: str
    #: As in a `Receipt`.
    stamp: str
    content: str
    #: The names of earlier results of the same image that stay where they are, because the user may have changed them.
    kept: Sequence[str] = ()

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "WorkItem":
        return cls(**{**content, "found": ImageSource(**content["found"])})

    @property
    def row(self) -> dict[str, Any] | None:
        """Its row of the summary, if it is finished."""
        receipt = read_receipt(Path(self.out))
        if receipt and _is_of(receipt, self.key, self.content) and receipt.stamp == self.stamp:
            return receipt.row
        return None

    @property
    def replaces(self) -> bool:
        """Whether its folder holds an earlier result of the same image, which nobody has changed."""
        receipt = read_receipt(Path(self.out))
        return receipt is not None and _is_of(receipt, self.key, self.content) and is_untouched(Path(self.out))


def work_items(batch: Batch, found: Sequence[ImageSource]) -> Iterator[WorkItem]:
    """An image keeps the folder that it had before, unless that was changed. No other folder that exists is taken."""
    root, out, earlier = Path(batch.folder), Path(batch.out), defaultdict(list)
    for folder in sorted(out.glob("[!.]*/")):
        if receipt := read_receipt(folder):
            earlier[receipt.key].append((folder, receipt))
    taken = {name.casefold() for name in (*TABLE_FILES, *os.listdir(out))}  # noqa: PTH208
    cards = [Card.read(folder) for folder in model_folders(batch.models).values()]
    for one, wanted in zip(found, distinct_names(_namesakes(found, root)), strict=True):
        key, stamp, content = Path(os.path.relpath(one.path, root)).as_posix(), _stamp(one, batch, cards), _content(one)
        own = {folder: receipt for folder, receipt in earlier[key] if _is_of(receipt, key, content)}
        finished = [folder for folder, receipt in own.items() if receipt.stamp == stamp]
        reusable = finished or list(filter(is_untouched, own))
        if reusable:
            name = reusable[0].name
        else:
            name = _free_name(wanted.lstrip(".") or "image", root.stem if earlier[key] and not own else "", taken)
            taken.add(name.casefold())
        kept = [] if finished else [folder.name for folder in own if folder not in reusable]
        yield WorkItem(found=one, key=key, out=str(out / name), stamp=stamp, content=content, kept=kept)


def _is_of(receipt: Receipt, key: str, content: str) -> bool:
    return receipt.key == key and receipt.content in ("", content)


def _free_name(wanted: str, archive: str, taken: set[str]) -> str:
    """If another archive's result has the name, it starts with this `archive`'s."""
    if archive and wanted.casefold() in taken:
        wanted = f"{archive.lstrip('.')}-{wanted}"
    return next(name for i in count(1) if (name := f"{wanted}-{i}" if i > 1 else wanted).casefold() not in taken)


def _namesakes(found: Sequence[ImageSource], root: Path) -> list[Path]:
    """What each is named after. For a DICOM volume that is the outermost folder or ZIP that holds no other."""
    scans = Counter(parent for one in found if one.is_scan for parent in one.path.parents)
    packed = Counter(one.archive for one in found)

    def namesake(one: ImageSource) -> Path:
        if one.archive and packed[one.archive] == 1:
            return Path(one.archive)
        if not (one.is_scan and one.is_dicom):
            return one.path
        alone = [parent for parent in one.path.parents if scans[parent] == 1 and root in parent.parents]
        return alone[-1] if alone else one.path if len(one.files) == 1 else one.path.parent

    return list(map(namesake, found))


def _stamp(one: ImageSource, batch: Batch, cards: Sequence[Card]) -> str:
    files: list[object] = []
    for name in [one.archive] if one.archive else one.files:
        with suppress(OSError):  # which fails it when it is read
            status = Path(name).stat()
            files.append((status.st_size, status.st_mtime_ns))
    models = [
        (card.checksums, card.thresholds) for card in cards if (CBCT in task_named(card.task).modalities) == one.is_scan
    ]
    settings = [batch.notation, batch.formats, batch.identify]
    if one.is_scan:
        settings.append(batch.method)
    return hashlib.sha256(json.dumps([files, models, settings]).encode()).hexdigest()


def _content(one: ImageSource) -> str:
    """A digest of the start, the middle and the end of its ZIP, or of its middle file."""
    digest = hashlib.sha256()
    with suppress(OSError), Path(one.archive or one.files[len(one.files) // 2]).open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        for start in (0, size // 2, max(size - _SAMPLED_BYTES, 0)):
            file.seek(start)
            digest.update(file.read(_SAMPLED_BYTES))
    return digest.hexdigest()
