"""The detector of Du et al. (see `mini_vgg`): YOLOv3 as ultralytics builds it, or a far smaller YOLO."""

import copy
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from torch import Tensor, nn

from dentalai.system.telemetry import import_ultralytics

PRESETS: dict[str, dict[str, Any]] = {"paper": {"layout": "yolov3"}, "light": {"layout": "light"}}

# Stride 4 resolves root tips; stride 16 sees whole blocks.
_LIGHT = {
    "reg_max": 8,
    "backbone": [
        [-1, 1, "Conv", [16, 3, 2]],
        [-1, 1, "Conv", [32, 3, 2]],
        [-1, 1, "Bottleneck", [32]],
        [-1, 1, "Conv", [48, 3, 2]],
        [-1, 1, "Bottleneck", [48]],
        [-1, 1, "Conv", [64, 3, 2]],
        [-1, 2, "Bottleneck", [64]],
        [-1, 1, "SPPF", [64, 5]],
        [-1, 1, "Bottleneck", [64]],
    ],
    "head": [
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 4], 1, "Concat", [1]],
        [-1, 1, "Conv", [32, 1, 1]],
        [-1, 1, "Bottleneck", [32]],
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 2], 1, "Concat", [1]],
        [-1, 1, "Conv", [24, 1, 1]],
        [[15, 8], 1, "Detect", ["nc"]],
    ],
}


class Network(nn.Module):
    """Out of training, gives (batch, 4 + classes, anchors): box centre and size in pixels, then scores."""

    def __init__(self, *, outputs: int, layout: str) -> None:
        super().__init__()
        tasks = import_ultralytics("nn.tasks")
        config = {"light": {**copy.deepcopy(_LIGHT), "nc": outputs}, "yolov3": "yolov3.yaml"}[layout]
        self.detector = tasks.DetectionModel(config, ch=3, nc=outputs, verbose=False)
        self.detector.args = SimpleNamespace(box=7.5, cls=1.5, dfl=1.5)

    def forward(self, x: Tensor) -> Any:
        result = self.detector(x)
        return result if self.training else result[0]

    @cached_property
    def criterion(self) -> Any:
        """Ultralytics' loss, for the device that the network is on when it is first asked for."""
        criterion = self.detector.init_criterion()
        # By default a small box is learned by anchors far outside it, which makes root tips twice their size.
        criterion.assigner.stride_val = int(self.detector.stride.min()) + 1
        return criterion
