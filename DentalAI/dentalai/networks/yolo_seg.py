"""YOLO11-seg as ultralytics builds it, the network of the four models for impacted canines."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any

from torch import Tensor, nn

from dentalai.system.telemetry import import_ultralytics

PRESETS: dict[str, dict[str, Any]] = {"paper": {"scale": "x"}, "light": {"scale": "n"}}


class Network(nn.Module):
    """Out of training, gives (batch, 4 + classes + 32, anchors) and the 32 prototypes at a quarter of the size."""

    def __init__(self, *, outputs: int, scale: str) -> None:
        super().__init__()
        if scale not in tuple("nsmlx"):  # it becomes part of a path, to a file that ultralytics evaluates
            raise ValueError(f"scale must be n, s, m, l or x, not {scale!r}")
        tasks = import_ultralytics("nn.tasks")
        self.detector = tasks.SegmentationModel(f"yolo11{scale}-seg.yaml", ch=1, nc=outputs, verbose=False)
        self.detector.args = SimpleNamespace(box=7.5, cls=0.5, dfl=1.5, overlap_mask=False)

    def forward(self, x: Tensor) -> Any:
        result = self.detector(x)
        return result if self.training else result[0]

    @cached_property
    def criterion(self) -> Any:
        """Ultralytics' loss, for the device that the network is on when it is first asked for."""
        return self.detector.init_criterion()
