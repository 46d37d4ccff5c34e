"""Telling whether two images are the same, even after one was resized or saved again. No picture can be made of one."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from dentalai.datasets.cases import Case, ScanCase
from dentalai.geometry import Array
from dentalai.imaging.resampling import resampled, whole

_SAME_BITS = 20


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
        differing = np.bitwise_count(self._words ^ np.frombuffer(bytes.fromhex(other), np.uint64)).sum(1)
        return np.flatnonzero(differing <= _SAME_BITS).tolist()
