"""Giving memory back to the system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """The C library of Linux keeps what each thread has freed for that thread, so the stages of a job would add up."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
