"""What a result's folder is called."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dentalai.io import VOLUME_SUFFIXES

_LONGEST = 120


def input_name(path: Path) -> str:
    """A folder's own name, or a file's without its extension. A DICOM file that is named by its UID has none."""
    path = path.resolve() if path.name in ("", "..") else path
    if path.is_dir():
        return path.name or "scan"
    suffix = next(
        (s for s in VOLUME_SUFFIXES if path.name.lower().endswith(s)), path.suffix * path.suffix[1:].isalpha()
    )
    return path.name[: len(path.name) - len(suffix)] or "scan"


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Where names clash, each starts with the folders that tell them apart: `p1-pan` and `p2-pan`."""
    names, clashing = [input_name(path) for path in paths], defaultdict(list)
    for index, name in enumerate(names):
        clashing[name.casefold()].append(index)
    for indices in clashing.values():
        folders = [paths[index].absolute().parent.parts[1:] for index in indices]
        depth = 0
        while len({parts[::-1][:depth] for parts in folders}) < len(set(folders)):
            depth += 1
        for index, parts in zip(indices, folders, strict=True):
            names[index] = "-".join([*parts[max(len(parts) - depth, 0) :], names[index]])[:_LONGEST]
    return names
