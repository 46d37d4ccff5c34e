"""Libraries that are slow to import, and that some work never needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _Deferred:
    """Stands for a module, and imports it when one of its names is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)


if TYPE_CHECKING:
    import pydicom
    import SimpleITK as sitk
else:
    pydicom, sitk = _Deferred("pydicom"), _Deferred("SimpleITK")

__all__ = ["pydicom", "sitk"]
