"""Telling whether two images are the same, even after one was resized, mirrored or saved again.

No picture can be made of a hash.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import fft

from dentalai.datasets.cases import Case, ScanCase
from dentalai.geometry import Array
from dentalai.imaging.resampling import resampled, whole

_SAME_BITS = 20
# Mirroring an image reverses the signs of its odd components, and inverting it reverses them all.
_ODD_ROWS, _ODD_COLUMNS = np.indices((16, 16)) % 2 == 0
_CHANGES = np.array(
    [
        np.packbits((_ODD_ROWS & down) ^ (_ODD_COLUMNS & across) ^ inverse).view(np.uint64)
        for down, across, inverse in product((False, True), repeat=3)
    ]
)


def image_hash(case: Case | ScanCase) -> str:
    """The signs of 256 of the image's coarse cosine components, past those that all jaws share."""
    if isinstance(case, Case):
        plane = case.pixels
    else:
        plane = np.hstack([part.mean(0, dtype=np.float32) for part in np.array_split(case.scan.array, 2)])
    waves = fft.dctn(resampled(np.nan_to_num(plane), whole(plane), (64, 64)))[3:19, 3:19]
    return np.packbits(waves > 0).tobytes().hex()


class HashIndex:
    def __init__(self, hashes: Sequence[str]) -> None:
        self._words: Array = np.frombuffer(bytes.fromhex("".join(hashes)), np.uint64).reshape(-1, 4)

    def like(self, other: str) -> list[int]:
        """The places of those that are of the same image."""
        guises = _CHANGES ^ np.frombuffer(bytes.fromhex(other), np.uint64)
        differing = np.bitwise_count(self._words ^ guises[:, None]).sum(2).min(0)
        return np.flatnonzero(differing <= _SAME_BITS).tolist()
