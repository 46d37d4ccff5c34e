"""Which files a volume node was read from. Paths often name the patient, so they are never saved with the scene.

A path may hold other files by now, so whatever uses one compares its pixels with the volume's.
"""

import uuid
from pathlib import Path
from typing import Any

import slicer

from dentalai.io import PICTURE_SUFFIXES, VOLUME_SUFFIXES
from dentalai.io.discovery.file_types import DICOM
from dentalai.io.discovery.search import type_of
from dentalai.scene.nodes import Node

# A volume has a random token under this name. Its node ID would not do, because Slicer gives that out again.
_TOKEN = "DentalAI.Source"
_opened: dict[str, Any] = {}


def remember(volume: Node, source: dict[str, Any] | None) -> None:
    volume.SetAttribute(_TOKEN, token := uuid.uuid4().hex)
    _opened[token] = source


def forget_all() -> None:
    _opened.clear()


def source_of(volume: Node) -> dict[str, Any] | str | None:
    """What DentalAI opened, or else one of the DICOM files that Slicer did."""
    if (token := volume.GetAttribute(_TOKEN)) in _opened:
        source: dict[str, Any] | None = _opened[token]
        return source
    file = file_of(volume)
    return str(file) if file and _is_dicom(file) else None


def _is_dicom(file: Path) -> bool:
    try:
        return type_of(file) == DICOM
    except OSError:  # of a file that is gone, only the name is left
        return not file.name.lower().endswith((*PICTURE_SUFFIXES, *VOLUME_SUFFIXES))


def is_from_dicom_module(volume: Node) -> bool:
    return bool(volume.GetAttribute("DICOM.instanceUIDs"))


def file_of(volume: Node) -> Path | None:
    """The first one that Slicer read it from, or last saved it in. It may no longer be there."""
    if is_from_dicom_module(volume):  # such a volume has no storage node until it is saved
        database = getattr(slicer, "dicomDatabase", None)
        name = database.fileForInstance(volume.GetAttribute("DICOM.instanceUIDs").split()[0]) if database else ""
    else:
        name = volume.GetStorageNode().GetFileName() if volume.GetStorageNode() else ""
    return Path(name) if name else None
