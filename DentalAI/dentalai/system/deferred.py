"""Libraries that are slow to import, and that some work never needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _Deferred:
    """Stands for a module, and imports it when one of its names is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)


def defer_numpy_tools() -> None:
    """SciPy's import touches every name of NumPy, and so would load its Fortran compiler and its test helpers."""
    for name in ("f2py", "testing"):
        vars(import_module("numpy")).setdefault(name, _Deferred(f"numpy.{name}"))


if TYPE_CHECKING:
    import pydicom
    import SimpleITK as sitk
    from scipy import ndimage
else:
    ndimage, pydicom, sitk = map(_Deferred, ("scipy.ndimage", "pydicom", "SimpleITK"))

__all__ = ["defer_numpy_tools", "ndimage", "pydicom", "sitk"]
