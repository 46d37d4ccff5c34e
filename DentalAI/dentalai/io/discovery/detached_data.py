"""The files that hold the voxels of a detached NRRD or MetaImage header."""

import os
import re
from collections.abc import Iterable

from dentalai.io.discovery.dicom_headers import Place

_HEADER_BYTES = 1 << 20
_DATA_FIELD = re.compile(r"^(?:data ?file: |ElementDataFile *= *)(.*?)\s*$", re.MULTILINE)


def data_names(header: Place) -> list[str]:
    """As the header gives them, from its own folder. Empty if the voxels follow it in the same file."""
    with header.open("rb") as file:
        text = file.read(_HEADER_BYTES).decode(errors="replace").replace("\r", "").split("\n\n")[0]
    if not (field := _DATA_FIELD.search(text)) or field[1].upper() == "LOCAL":
        return []
    if field[1].split()[:1] == ["LIST"]:
        return text[field.end() :].strip().splitlines()
    if pattern := re.fullmatch(r"([^%]*%\d{0,2}d[^%]*?) (\d{1,5}) (\d{1,5}) ([1-9]\d*)(?: \d)?", field[1]):
        first, last, step = map(int, pattern.groups()[1:])
        return [pattern[1] % number for number in range(first, last + 1, step)]
    return [field[1]]


def data_among(header: Place, places: Iterable[Place]) -> list[Place]:
    wanted = {os.path.normpath(os.path.join(header.parent, name)) for name in data_names(header)}  # noqa: PTH118
    return [place for place in places if os.path.normpath(str(place)) in wanted] if wanted else []
