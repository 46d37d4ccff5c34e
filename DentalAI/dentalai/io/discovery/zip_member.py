"""A file in a ZIP, with what a path has for reading."""

import posixpath
import zipfile
from dataclasses import dataclass
from typing import IO


@dataclass(frozen=True)
class Member:
    """`zipfile.Path` never returns, in some versions of Python, for an archive in which a name starts with `//`."""

    archive: zipfile.ZipFile
    at: str

    def __str__(self) -> str:
        return self.at

    @property
    def name(self) -> str:
        return posixpath.basename(self.at)

    @property
    def parent(self) -> str:
        return posixpath.dirname(self.at)

    def open(self, _mode: str) -> IO[bytes]:
        return self.archive.open(self.at)
