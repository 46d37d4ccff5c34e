"""Installing what Slicer lacks, with the user's consent, and without changing a package that it has."""

import platform
import tempfile
from collections.abc import Sequence
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from subprocess import CalledProcessError

from dentalai.errors import DentalAIError

CPU_RUNTIME = "openvino>=2025.1"
CODECS = ("imagecodecs>=2025.3.30", "tifffile>=2025.3.30")
EXPORT_EXTRAS = ("jinja2>=3.1", "scikit-image>=0.24")
TORCH = "torch>=2.9"
GPU_EXTRAS = ("safetensors>=0.4", "timm>=1.0")
TRAINING_EXTRAS = (
    "filelock>=3.13",
    "monai>=1.5",
    "onnx>=1.18",
    "onnxscript>=0.5",
    "opencv-python>=4.10",
    "pycocotools>=2.0.8",
    "pyyaml>=6",
    "trimesh>=4.6",
    "ultralytics>=8.4",
)


def ensure_runtime() -> None:
    """All that Open, Detect and the exports need, so that no network is needed later."""
    # The last OpenVINO for Slicer's Intel build on a Mac asks for an older NumPy than Slicer has, and runs on either.
    _ensure([CPU_RUNTIME, *CODECS, *EXPORT_EXTRAS], skip=["numpy"] if _is_intel_mac() else None)


def ensure_training() -> None:
    _ensure_torch()
    _ensure([CPU_RUNTIME, *CODECS, *EXPORT_EXTRAS, *GPU_EXTRAS, *TRAINING_EXTRAS])


def can_train() -> bool:
    return bool(import_module("slicer.packaging").pip_check([TORCH, *GPU_EXTRAS, *TRAINING_EXTRAS]))


def has_gpu_support() -> bool:
    return bool(import_module("slicer.packaging").pip_check([TORCH, *GPU_EXTRAS]))


def install_gpu_support() -> None:
    _ensure_torch()
    _ensure(GPU_EXTRAS)


def _is_intel_mac() -> bool:
    """Also under Rosetta, where Slicer runs on Apple's own processors."""
    return platform.system() == "Darwin" and platform.machine() == "x86_64"


def _ensure_torch() -> None:
    if _is_intel_mac():
        raise DentalAIError(
            "training and evaluating need PyTorch 2.9, which does not exist for Slicer on a Mac; use the dentalai "
            "command outside Slicer, and import the model here"
        )
    if not find_spec("torch"):
        try:
            torch_installer = import_module("PyTorchUtils").PyTorchUtilsLogic()
        except ModuleNotFoundError:
            raise DentalAIError(
                "install the PyTorch extension from the Extensions Manager, restart, and try again"
            ) from None
        if torch_installer.installTorch(askConfirmation=True) is None:
            raise DentalAIError("PyTorch was not installed")
    if not import_module("slicer.packaging").pip_check(TORCH):
        raise DentalAIError(
            f"this needs {TORCH}, and Slicer has an older one; uninstall it in the PyTorch Utils module, restart, and "
            "try again"
        )


def _ensure(requirements: Sequence[str], skip: list[str] | None = None) -> None:
    packaging = import_module("slicer.packaging")
    if not (lacking := [requirement for requirement in requirements if not packaging.pip_check(requirement)]):
        return
    wanted = [requirement.split(">")[0] for requirement in lacking]
    installed = {package.name: package.version for package in metadata.distributions() if package.name}
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "constraints.txt")
        pins.write_text(
            "".join(f"{n}=={v}\n" for n, v in installed.items() if n.lower() not in wanted), encoding="utf-8"
        )
        try:
            packaging.pip_ensure(lacking, constraints=pins, skip_packages=skip, requester="DentalAI")
        except (CalledProcessError, RuntimeError) as error:
            raise DentalAIError(
                f"this needs {', '.join(wanted)} for Python, which was not installed ({error})"
            ) from error
