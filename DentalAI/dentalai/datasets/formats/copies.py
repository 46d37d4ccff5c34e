"""Telling from their names which images are augmented or cropped copies of one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dentalai.datasets.formats.tree import stem

_ROBOFLOW_ENDING = re.compile(r"(?:_(?:bmp|jpe?g|png|tiff?))*\.rf\.[0-9a-f]+.*", re.IGNORECASE)
_CHANGES = r"aug(?:mented)?|copy|crop(?:ped)?|cut|[hv]?flip(?:ped)?|mirror(?:ed)?|rot(?:ated?)?"
_COPY_ENDING = re.compile(rf"(?:[ _-]+(?:{_CHANGES})(?:[ _-]*\(?\d+\)?)?)+$", re.IGNORECASE)


def original_name(image: Path) -> str:
    """`a` for `a_jpg.rf.HASH.jpg`, `a_aug2.png`, `a - Copy.png` and `a.png`."""
    return _COPY_ENDING.sub("", _ROBOFLOW_ENDING.sub("", stem(image))) or stem(image)


def copies_among(images: Sequence[Path], root: Path) -> list[list[Path]]:
    """All the images, in groups that each show one.

    Two folders may use one name for different patients. So a name joins images across folders only if it was changed
    in one of them, or if the folders differ as `images` and `images_cut` do.
    """
    copied = {original_name(image) for image in images if original_name(image) != stem(image)}
    groups = defaultdict(list)
    for image in images:
        name, folders = original_name(image), image.parent.relative_to(root).parts
        groups[name, *(() if name in copied else (_COPY_ENDING.sub("", part) for part in folders))].append(image)
    return list(groups.values())
