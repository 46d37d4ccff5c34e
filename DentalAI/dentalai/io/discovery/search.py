"""The scans and radiographs in a folder, on a disc or in a ZIP."""

from __future__ import annotations

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import InitVar, dataclass
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

from dentalai.errors import DentalAIError, MultipleImagesError
from dentalai.imaging.validation import check_bytes
from dentalai.io import VOLUME_SUFFIXES
from dentalai.io.discovery.detached_data import data_among
from dentalai.io.discovery.dicom_headers import Header, Place, discreetly, read_header
from dentalai.io.discovery.dicom_series import sorted_out
from dentalai.io.discovery.file_types import DICOM, PICTURE, START_BYTES, UNMARKED, FileType, file_type
from dentalai.io.discovery.picture_stacks import stacks_among
from dentalai.io.discovery.zip_member import Member
from dentalai.io.pictures import STACK
from dentalai.system.atomic import scratch

ZIP_ERRORS = (EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True, kw_only=True)
class ImageSource:
    """One scan or radiograph. It is plain text, so that it passes to another process as JSON."""

    is_scan: bool
    is_dicom: bool = True
    #: Paths, or the members of `archive`.
    files: list[str]
    archive: str = ""
    #: What tells it from others. It holds nothing of the patient.
    description: str = ""
    #: Why it cannot be read, if that is known already.
    problem: str = ""
    #: Whether it is only a file that may be mistaken for an image, such as a PDF. Its `problem` says what it is.
    is_passed_over: bool = False
    #: A DICOM volume's headers, if the search has just read them from a disk. They are no part of its JSON.
    headers: InitVar[Sequence[Header]] = ()
    known_headers: ClassVar[Sequence[Header]] = ()

    def __post_init__(self, headers: Sequence[Header]) -> None:
        object.__setattr__(self, "known_headers", headers)

    @property
    def path(self) -> Path:
        """Of its first file."""
        return Path(self.archive, self.files[0].lstrip("/")) if self.archive else Path(self.files[0])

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
                paths = [folder / path for path in _harmless_paths(self.files)]
                for name_in_archive, path in zip(self.files, paths, strict=True):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(name_in_archive) as content, path.open("wb") as copy:
                        shutil.copyfileobj(content, copy)
                return paths
        except ZIP_ERRORS as error:
            raise DentalAIError(_zip_problem(error)) from error


def _harmless_paths(members: list[str]) -> list[Path]:
    """Those within the first one's folder keep their place there, since a detached header names its data by it."""
    names = list(map(PurePosixPath, members))
    home, paths = names[0].parent, []
    for index, name in enumerate(names):
        is_within = name.is_relative_to(home) and ".." not in name.relative_to(home).parts
        parts = ("0", *name.relative_to(home).parts) if is_within else (str(index), name.name)
        paths.append(Path(*(re.sub(r'[\\/:*?"<>|]|^[. ]+$', "_", part) for part in parts)))
    return paths


def type_of(place: Place) -> FileType:
    with place.open("rb") as file:
        return file_type(file.read(START_BYTES), place.name)


def type_of_input(path: Path) -> FileType:
    try:
        return type_of(path)
    except OSError as error:
        raise DentalAIError(f"it cannot be read ({error.strerror})") from error


def is_volume_file(name: str) -> bool:
    return name.lower().endswith(VOLUME_SUFFIXES)


def is_archive(path: Path) -> bool:
    """Documents and programs are ZIPs too, so one with another suffix does not count."""
    suffix = path.suffix.lower()
    return suffix in (".zip", "") and path.is_file() and (suffix == ".zip" or _starts_as_zip(path))


def _starts_as_zip(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"
    return False


def searched_folder(path: Path) -> Path | None:
    """The folder or ZIP that an input stands for, unless it is one image's file."""
    if path.is_dir() or is_archive(path):
        return path
    return path.parent if path.name.upper() == "DICOMDIR" else None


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
    archives = set(filter(is_archive, files))
    found += [one for archive in archives for one in _in_archive(archive)]
    return sorted([*found, *found_among(sorted({*files} - archives))], key=lambda one: one.path)


def found_among(places: Iterable[Place], archive: str = "") -> list[ImageSource]:
    def source(*own: Place, is_scan: bool = False, is_dicom: bool = False, **more: Any) -> ImageSource:
        return ImageSource(is_scan=is_scan, is_dicom=is_dicom, files=list(map(str, own)), archive=archive, **more)

    found, headers, types, places = [], [], {}, list(places)
    data: dict[Place, list[Place]] = {}
    with discreetly():
        for place in places:
            try:
                types[place] = own = type_of(place)
                if own == DICOM and (header := read_header(place)):
                    headers.append(header)
                elif own.suffix and not place.name.lower().endswith(".seg.nrrd"):
                    data[place] = [] if own.suffix.startswith(".nii") else data_among(place, places)
            except OSError as error:
                found.append(source(place, problem=f"it cannot be read ({error.strerror})"))
    found += [source(place, *own, is_scan=True) for place, own in data.items()]

    stacks = stacks_among(place for place, own in types.items() if own == PICTURE)
    found += [source(*stack, is_scan=True, problem=STACK) for stack in stacks]
    taken = {place for own in (*data.values(), *stacks) for place in own}
    for place, own in types.items():
        if place not in taken and (own.problem or own in (PICTURE, UNMARKED)):
            kind = {"is_scan": own.kind == "volume", "is_passed_over": own.kind == "other"}
            found.append(source(place, problem=own.problem, **kind))

    volumes, others = sorted_out(header for header in headers if header.place not in taken)
    for volume in volumes:
        files, known = (header.place for header in volume), () if archive else volume
        found.append(source(*files, is_scan=True, is_dicom=True, description=_described(volume), headers=known))
    found += [source(h.place, is_dicom=True, problem="" if h.shape else "it is damaged or incomplete") for h in others]
    return sorted(found, key=lambda one: one.path)


def first_problem(found: Iterable[ImageSource]) -> str:
    """For the end of a message: what is wrong with the file that the user most likely meant, if with any."""
    likeliest = sorted(found, key=lambda one: (not one.is_scan, one.is_passed_over))
    return next((f"; {one.path.name}: {one.problem}" for one in likeliest if one.problem), "")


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


def _in_archive(path: Path) -> list[ImageSource]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in sorted(archive.namelist()) if not name.endswith("/")]
            return found_among(
                (Member(archive, name) for name in names if not any(map(is_hidden, name.split("/")))), str(path)
            )
    except (OSError, *ZIP_ERRORS) as error:
        return [ImageSource(is_scan=True, is_dicom=False, files=[str(path)], problem=_zip_problem(error))]


def _zip_problem(error: Exception) -> str:
    if "encrypted" in str(error):
        return "the ZIP needs a password; unpack it first"
    if isinstance(error, NotImplementedError):
        return "the ZIP is packed by a method that Python lacks; unpack it first"
    return "the ZIP is damaged or incomplete"


def _described(volume: list[Header]) -> str:
    first = volume[0]
    size = f"{first.shape[2]} x {first.shape[1]} x {sum(sum(header.shape[:1]) for header in volume)} voxels"
    parts, spacing = [f"series {first.series_number}" if first.series_number else "", size], first.planes[0].spacing
    return ", ".join(filter(None, parts)) + (f" of {spacing[0]:g} mm" if spacing else "")
