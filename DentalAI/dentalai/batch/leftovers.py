"""The files of a batch's folder that are no part of any image."""

import os
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dentalai.io import is_own_output
from dentalai.io.discovery.search import ZIP_ERRORS, ImageSource, is_archive, is_hidden

_NO_IMAGE = "it is no part of a scan or a radiograph that DentalAI reads"


def passed_over(root: Path, found: Sequence[ImageSource], leave_out: Collection[Path]) -> list[list[str]]:
    """Each one's path within `root`, and the reason. A hidden or linked folder is listed once."""
    images = [one for one in found if not one.is_passed_over]
    used = {Path(one.archive, name.lstrip("/")) if one.archive else Path(name) for one in images for name in one.files}
    named = {one.path: one.problem for one in found if one.is_passed_over}
    files = _in_archive(root) if is_archive(root) else _in_folder(root, leave_out, used)
    left = [(path, named.get(path, why)) for path, why in files if path not in used]
    return sorted([Path(os.path.relpath(path, root)).as_posix(), why] for path, why in left)


def _in_folder(root: Path, leave_out: Collection[Path], used: Collection[Path]) -> Iterator[tuple[Path, str]]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if Path(folder, name).resolve() not in leave_out]
        for path in (Path(folder, name) for name in (*folders, *names)):
            if is_hidden(path.name):
                yield path, "it is hidden"
            elif path.is_symlink() and not path.is_file():
                yield path, "it is a link to a folder, or to nothing, and is not followed"
            elif is_archive(path) and path not in used:
                yield from _in_archive(path)
            elif not path.is_dir():
                yield path, "DentalAI wrote it" if is_own_output(path) else _NO_IMAGE
        folders[:] = [name for name in folders if not is_hidden(name)]


def _in_archive(path: Path) -> Iterator[tuple[Path, str]]:
    with suppress(OSError, *ZIP_ERRORS), zipfile.ZipFile(path) as archive:  # one that cannot be read is a failure
        for name in (name for name in archive.namelist() if not name.endswith("/")):
            yield path / name.lstrip("/"), "it is hidden" if any(map(is_hidden, name.split("/"))) else _NO_IMAGE
