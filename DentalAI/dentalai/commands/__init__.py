"""The `dentalai` command. Each subcommand's module is imported only when it runs."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from dentalai.commands.options import parser
from dentalai.errors import DataSetError, DentalAIError
from dentalai.system.deferred import defer_numpy_tools

_TRAINING_PACKAGES = "cv2 filelock monai onnx onnxscript pycocotools safetensors timm torch trimesh ultralytics yaml"
_EXTRAS = {**dict.fromkeys(_TRAINING_PACKAGES.split(), "train"), "dask": "cluster", "distributed": "cluster"}


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        return int(import_module(f"{__name__}.{options.module or options.command}").run(options))
    except DataSetError as error:
        for line in str(error).splitlines():
            complain(line)
    except (DentalAIError, OSError) as error:
        complain(str(error))
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        complain(f"this needs {error.name}; install DentalAI with its '{_EXTRAS[error.name]}' extra")
    except KeyboardInterrupt:
        return 130
    return 1


def run() -> None:
    """The installed command. Being told to end, as by `timeout`, unwinds it, so that its temporary files go too."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    _leave_cores_to_networks()
    # Looking for garbage would take a tenth of a short run, most of it among the imports and at the end.
    gc.set_threshold(200_000)
    status = main()
    if "torch" not in sys.modules:  # its extensions complain of what is left uncollected
        gc.freeze()
    sys.exit(status)


def run_child() -> None:
    """The child process of the Slicer modules and of batches."""
    _leave_cores_to_networks()
    defer_numpy_tools()
    import_module(f"{__name__}.worker").main()


def _leave_cores_to_networks() -> None:
    """Before NumPy is imported. Its matrices are small here, and after each product its threads would spin idly."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """As the lines of a table. A very long cell does not widen its column."""
    widths = [max((len(cell) for cell in column if len(cell) <= 44), default=0) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def complain(message: str) -> None:
    print(f"dentalai: {' '.join(message.splitlines())}", file=sys.stderr)


def filled[T](kind: type[T], options: argparse.Namespace) -> T:
    """A dataclass whose fields are named as the options are."""
    values = {**vars(options), "labels": dict(getattr(options, "labels", ()))}
    return kind(**{name: values[name] for name in kind.__annotations__})
