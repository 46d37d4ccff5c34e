"""The scans and radiographs in a folder, on a disc or in a ZIP."""

from __future__ import annotations

import os
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from dentalai.errors import DentalAIError, MultipleImagesError
from dentalai.imaging.validation import check_bytes
from dentalai.io import PICTURE_SUFFIXES, VOLUME_SUFFIXES
from dentalai.io.discovery.dicom_headers import Header, Place, discreetly, read_header, sorted_out
from dentalai.io.discovery.zip_member import Member
from dentalai.system.atomic import scratch

ZIP_ERRORS = (EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile, zlib.error)
UNOPENED_ARCHIVE = "it is an archive that DentalAI cannot open; unpack it first"
_UNREAD_ARCHIVES = (".7z", ".iso", ".rar", ".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True, kw_only=True)
class ImageSource:
    """One scan or radiograph. It is plain text, so that it passes to another process as JSON."""

    is_scan: bool
    #: Paths, or the members of `archive`.
    files: list[str]
    archive: str = ""
    #: What tells it from others. It holds nothing of the patient.
    description: str = ""
    #: Why it cannot be read, if that is known already.
    problem: str = ""

    @property
    def path(self) -> Path:
        """Of its first file."""
        return Path(self.archive, self.files[0].lstrip("/")) if self.archive else Path(self.files[0])

    @property
    def is_dicom(self) -> bool:
        return not is_volume_file(self.files[0]) and not self.files[0].lower().endswith(PICTURE_SUFFIXES)

    @contextmanager
    def on_disk(self) -> Iterator[list[Path]]:
        """From a ZIP, its own files alone are unpacked, and never to where their names say."""
        if self.problem:
            raise DentalAIError(self.problem)
        if not self.archive:
            yield [Path(name) for name in self.files]
            return
        with scratch() as folder:
            yield self._unpacked(folder)

    def _unpacked(self, folder: Path) -> list[Path]:
        try:
            with zipfile.ZipFile(self.archive) as archive:
                check_bytes(sum(archive.getinfo(name).file_size for name in self.files))
                parents = sorted({PurePosixPath(name).parent for name in self.files})
                paths = []
                for name in map(PurePosixPath, self.files):
                    plain = "".join("_" if letter in '\\:*?"<>|' else letter for letter in name.name)
                    paths.append(folder / str(parents.index(name.parent)) / plain)
                    paths[-1].parent.mkdir(exist_ok=True)
                for name_in_archive, path in zip(self.files, paths, strict=True):
                    with archive.open(name_in_archive) as content, path.open("wb") as copy:
                        shutil.copyfileobj(content, copy)
                return paths
        except ZIP_ERRORS as error:
            raise DentalAIError(_zip_problem(error)) from error


def is_volume_file(name: str) -> bool:
    return name.lower().endswith(VOLUME_SUFFIXES)


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def find_images(path: Path, *, leave_out: Collection[Path] = ()) -> list[ImageSource]:
    """In a ZIP, or in a folder at any depth and the ZIPs there. They are in order of path."""
    if is_archive(path):
        return _in_archive(path)
    files, found = [], []

    def unreadable(error: OSError) -> None:
        found.append(
            ImageSource(is_scan=False, files=[error.filename], problem=f"it cannot be read ({error.strerror})")
        )

    for folder, folders, names in os.walk(path, onerror=unreadable):
        folders[:] = [name for name in folders if not is_hidden(name) and Path(folder, name).resolve() not in leave_out]
        files += [file for name in names if not is_hidden(name) and (file := Path(folder, name)).is_file()]
    found += [one for file in files if is_archive(file) for one in _in_archive(file)]
    return sorted([*found, *found_among(sorted(files))], key=lambda one: one.path)


def found_among(places: Iterable[Place], archive: str = "") -> list[ImageSource]:
    def one(is_scan: bool, *own: Place, description: str = "", problem: str = "") -> ImageSource:
        files = list(map(str, own))
        return ImageSource(is_scan=is_scan, files=files, archive=archive, description=description, problem=problem)

    found, headers, places = [], [], list(places)
    with discreetly():
        for place in places:
            name = place.name.lower()
            try:
                if is_volume_file(name):
                    if not name.endswith(".seg.nrrd"):
                        found.append(one(True, place, *_data_beside(place, places)))
                elif name.endswith(_UNREAD_ARCHIVES) or (archive and name.endswith(".zip")):
                    found.append(one(False, place, problem=UNOPENED_ARCHIVE))
                elif header := read_header(place):
                    headers.append(header)
                elif name.endswith((*PICTURE_SUFFIXES, ".dcm")) and not _is_other_dicom(place):
                    found.append(one(False, place))
            except OSError as error:
                found.append(one(False, place, problem=f"it cannot be read ({error.strerror})"))
    volumes, others = sorted_out(headers)
    found += [one(True, *(header.place for header in volume), description=_described(volume)) for volume in volumes]
    found += [one(False, h.place, problem="" if h.shape else "it is damaged or incomplete") for h in others]
    return sorted(found, key=lambda one: one.path)


def chosen(found: list[ImageSource], number: int | None, what: str, root: Path) -> ImageSource:
    """The only one, or the one with that number, counted from 1."""
    if len(found) == 1 and number in (None, 1):
        return found[0]
    if number is not None and 1 <= number <= len(found):
        return found[number - 1]
    names = [os.path.relpath(one.path, root) for one in found]
    choices = [f"{n} ({one.description})" if one.description else n for n, one in zip(names, found, strict=True)]
    listed = "; ".join(f"{place}: {choice}" for place, choice in enumerate(choices[:20], 1))
    raise MultipleImagesError(
        f"it holds {len(found)} {what}{'s' if len(found) > 1 else ''}; choose one by its number. {listed}", choices
    )


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name == "__MACOSX"


def _is_other_dicom(place: Place) -> bool:
    with place.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def _data_beside(header: Place, places: list[Place]) -> list[Place]:
    """The file that holds the voxels of a detached header."""
    if not header.name.lower().endswith((".mhd", ".nhdr")):
        return []
    start = str(header).rpartition(".")[0]
    return [place for place in places if str(place).removeprefix(start).lower() in (".raw", ".raw.gz", ".zraw")]


def _in_archive(path: Path) -> list[ImageSource]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in sorted(archive.namelist()) if not name.endswith("/")]
            return found_among(
                (Member(archive, name) for name in names if not any(map(is_hidden, name.split("/")))), str(path)
            )
    except (OSError, *ZIP_ERRORS) as error:
        return [ImageSource(is_scan=True, files=[str(path)], problem=_zip_problem(error))]


def _zip_problem(error: Exception) -> str:
    if "encrypted" in str(error):
        return "the ZIP needs a password; unpack it first"
    if isinstance(error, NotImplementedError):
        return "the ZIP is packed by a method that Python lacks; unpack it first"
    return "the ZIP is damaged or incomplete"


def _described(volume: list[Header]) -> str:
    first = volume[0]
    size = f"{first.shape[2]} x {first.shape[1]} x {len(volume) * first.shape[0]} voxels"
    parts = [f"series {first.series_number}" if first.series_number else "", size]
    return ", ".join(filter(None, parts)) + (f" of {first.spacing[0]:g} mm" if first.spacing else "")
