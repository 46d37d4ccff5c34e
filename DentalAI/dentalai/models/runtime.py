"""Running models: through torch on a GPU that works, otherwise through OpenVINO on the CPU."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.geometry import Array
from dentalai.models import DEVICES, cuda
from dentalai.models.card import GRAPH_FILE, WEIGHTS_FILE, Card
from dentalai.models.compiled import compiled, core
from dentalai.models.store import model_folders
from dentalai.system.telemetry import import_openvino

Runner = Callable[[Array], tuple[Array, ...]]

_LARGE_INPUT = 500_000
_log = logging.getLogger(__name__)


class Model:
    """Calling it maps a batch of inputs to a batch of outputs."""

    def __init__(self, folder: Path, gpu: str | None, precision: str = "f32", threads: int = 0) -> None:
        self.folder, self.card, self.gpu, self.precision = folder, Card.read(folder), gpu, precision
        self._threads = threads
        self._runner: Runner | None = None
        self._loading = threading.Lock()

    @property
    def side_multiple(self) -> int:
        """Each side of a 3D U-Net's input must be a multiple of this many voxels."""
        return int(2 ** len(self.card.settings["widths"]))

    def __call__(self, batch: Array) -> Array:
        return self.outputs(batch)[0]

    def outputs(self, batch: Array) -> tuple[Array, ...]:
        """Every output, for a network that has several."""
        batch = np.ascontiguousarray(batch, np.float32)
        if self.gpu:
            try:
                self._runner = self._runner or torch_runner(self.folder, self.card, "cuda")
                return self._runner(batch)
            except (ImportError, RuntimeError) as error:  # running out of memory is a RuntimeError
                _log.warning("%s runs on the CPU, because the GPU failed: %s", self.card.name, error)
                self.gpu = self._runner = None
        return self.on_cpu()(batch)

    def warm_up(self) -> None:
        """Load it now. If it reads images of one size it also runs on a blank one, since a first run is the slowest."""
        if size := self.card.preprocessing.get("size"):
            self(np.zeros((1, 1, *size[::-1])))
        elif self.gpu:
            self._runner = self._runner or torch_runner(self.folder, self.card, "cuda")
        else:
            self.on_cpu()

    def on_cpu(self) -> Runner:
        with self._loading:
            self._runner = self._runner or cpu_runner(self.folder, self.card, self.precision, self._threads)
            return self._runner


class Models:
    """The model for each task, loaded when it is first used and then kept.

    `chosen` has the names or folders of models to use in place of the usual ones. `device` is `auto`, which takes a GPU
    that works, `cpu` or `cpu-bf16`. `threads` limits how many cores a model uses.

        analyse(scan, models=Models(["my-outlines"], device="cpu"))
    """

    def __init__(self, chosen: Iterable[Path | str] = (), device: str = "auto", threads: int = 0) -> None:
        if device not in DEVICES:
            raise DentalAIError(f"there is no device {device!r}; choose from {', '.join(DEVICES)}")
        gpu = cuda.working_gpu() if device == "auto" else None
        precision = "bf16" if device == "cpu-bf16" else "f32"
        if precision == "bf16" and not has_bfloat16():
            raise DentalAIError("this processor has no bfloat16 instructions")
        self._cpu = "CPU (bfloat16)" if precision == "bf16" else "CPU"
        self._models = {task: Model(own, gpu, precision, threads) for task, own in model_folders(chosen).items()}

    def __contains__(self, task: str) -> bool:
        return task in self._models

    def __getitem__(self, task: str) -> Model:
        if task not in self._models:
            raise DentalAIError(f"no model is installed for {task}")
        return self._models[task]

    def preload(self, tasks: Sequence[str]) -> None:
        """Compile them for the CPU in another thread, while the image is read. A failure shows when one is used."""

        def load() -> None:
            for model in (self[task] for task in tasks if not self[task].gpu and GRAPH_FILE in self[task].card.files):
                with suppress(DentalAIError, RuntimeError):
                    model.on_cpu()

        with suppress(ImportError):
            import_openvino()
            threading.Thread(target=load).start()

    def device(self, tasks: Iterable[str]) -> str:
        return " and ".join(sorted({f"GPU ({self[task].gpu})" if self[task].gpu else self._cpu for task in tasks}))

    def describe(self, tasks: Iterable[str]) -> list[dict[str, Any]]:
        return [
            {"name": card.name, "task": card.task, "trained_on": card.training["data"], "checksums": card.checksums}
            for card in (self[task].card for task in tasks)
        ]


def has_bfloat16() -> bool:
    return "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def cpu_runner(folder: Path, card: Card, precision: str = "f32", threads: int = 0) -> Runner:
    if GRAPH_FILE not in card.files:
        return torch_runner(folder, card, "cpu")
    # OpenVINO would pin its threads from the first core on, so that a batch's workers would all share that core.
    settings = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    model = compiled(folder, card, settings)

    def run(one: Array) -> tuple[Array, ...]:
        """A request of its own lets its outputs be kept without a copy."""
        outputs = tuple(model.create_infer_request().infer(one[None], share_inputs=True, share_outputs=True).values())
        if one.size > _LARGE_INPUT:  # OpenVINO would keep the hundreds of megabytes that it worked in
            with suppress(RuntimeError):  # another thread is using it
                model.release_memory()
        return outputs

    return lambda batch: run(batch[0]) if len(batch) == 1 else _joined(map(run, batch))


def torch_runner(folder: Path, card: Card, device: str) -> Runner:
    from safetensors.torch import load

    from dentalai import networks

    network = networks.build(card.network, card.settings)
    network.load_state_dict(load(card.checked_bytes(folder, WEIGHTS_FILE)))
    return network_runner(network, device)


def network_runner(network: Any, device: str) -> Runner:
    import torch

    network.to(device).eval()

    def run(batch: Array) -> tuple[Array, ...]:
        # TF32 keeps only ten bits of each factor, and would make the results differ from the CPU's.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            parts = [network(part) for part in torch.tensor(batch, dtype=torch.float32, device=device).split(32)]
            outputs = zip(*(part if isinstance(part, tuple) else (part,) for part in parts), strict=True)
            return tuple(torch.cat(output).cpu().numpy() for output in outputs)

    return run


def _joined(parts: Iterable[Sequence[Array]]) -> tuple[Array, ...]:
    return tuple(map(np.concatenate, zip(*parts, strict=True)))
