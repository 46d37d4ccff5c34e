"""Whether torch can really use a GPU."""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec


@cache
def has_driver() -> bool:
    """Whether NVIDIA's driver is installed. This is quick, and importing torch is not."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def working_gpu() -> str | None:
    """The name of the GPU, if a convolution runs on it."""
    if not has_driver() or find_spec("torch") is None:
        return None
    try:
        import torch

        ones = torch.ones(1, 1, 2, 2, 2, device="cuda")
        return str(torch.cuda.get_device_name()) if torch.conv3d(ones, ones).item() == ones.numel() else None
    except (AssertionError, ImportError, OSError, RuntimeError):  # a CPU build of torch raises AssertionError
        return None
