"""Writing a folder or a file whole or not at all, and leaving nothing behind.

Unfinished work lies in a draft, whose writer holds a lock. A draft without a held lock was left by a process that was
killed, and the next writer in that folder removes it.
"""

import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

#: How the name of an unfinished folder or file starts, and that of a temporary folder.
DRAFT, _SCRATCH = ".partial-", "dentalai-scratch-"
_DRAFT_NAME = re.compile(f"({re.escape(DRAFT)}|{_SCRATCH})[0-9a-f]{{8}}x?")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the name `path` only if the block succeeds."""
    with _draft_in(path.parent) as draft:
        draft.mkdir()
        yield draft
        draft.rename(path)


def write_folder(path: Path, fill: Callable[[Path], object]) -> Path:
    """Make a folder with what `fill` writes into it. It takes the first free name from `path` on, which is returned."""
    with _draft_in(path.parent) as draft:
        draft.mkdir()
        fill(draft)
        return _move_to_free_name(draft, path)


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield an open file that replaces `path` only if the block succeeds and the disk has taken it."""
    with _draft_in(path.parent) as draft:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def scratch() -> Iterator[Path]:
    """Yield a private temporary folder."""
    with _draft_in(Path(tempfile.gettempdir()), _SCRATCH) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def set_aside(folder: Path) -> None:
    """Move a folder that is about to be replaced into `.replaced` beside it."""
    (kept := folder.with_name(".replaced")).mkdir(exist_ok=True)
    _move_to_free_name(folder, kept / folder.name)


def free_name(folder: Path) -> Path:
    """`folder` or, if that exists, the first of `folder-2`, `folder-3` and so on that does not."""
    candidates = (folder.with_name(f"{folder.name}-{n}") if n > 1 else folder for n in count(1))
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def clear_drafts(folder: Path) -> None:
    """Remove those that killed processes have left."""
    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
    for draft in (folder / name for name in names if _DRAFT_NAME.fullmatch(name)):
        with suppress(OSError):
            _take_lock_away(draft)
            # It is renamed first, so that a writer on a disk without locks cannot finish one that is half deleted.
            _remove(draft.rename(folder / f"{draft.name.removesuffix('x')}x"))


def _move_to_free_name(source: Path, wanted: Path) -> Path:
    while True:
        target = free_name(wanted)
        try:
            return source.rename(target)
        except OSError:
            if not target.exists():  # or else another process has just taken that name
                raise


@contextmanager
def _draft_in(folder: Path, prefix: str = DRAFT) -> Iterator[Path]:
    """Yield a free path, and at the end remove whatever is still there."""
    folder.mkdir(parents=True, exist_ok=True)
    clear_drafts(folder)
    draft = folder / f"{prefix}{uuid.uuid4().hex[:8]}"
    try:
        with _lock_of(draft).open("xb") as lock:
            with suppress(OSError):  # some network drives have no locks
                _hold(lock)
            try:
                yield draft
            finally:
                _remove(draft)
    finally:
        _lock_of(draft).unlink(missing_ok=True)


def _lock_of(draft: Path) -> Path:
    return draft.with_name(f"{draft.name}.lock")


def _hold(lock: IO[bytes]) -> None:
    """Raises an OSError if another process holds it. On Windows, an open file cannot be deleted, which suffices."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _take_lock_away(draft: Path) -> None:
    """Raises an OSError if the draft's writer is alive."""
    with suppress(FileNotFoundError):
        with _lock_of(draft).open("r+b") as lock:
            _hold(lock)
        _lock_of(draft).unlink()


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)
