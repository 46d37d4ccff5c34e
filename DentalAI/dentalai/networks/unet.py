"""U-Net (Ronneberger et al., 2015) as MONAI builds it, the caries paper's baseline."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from dentalai.system.monai_library import BasicUNet

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"widths": [64, 128, 256, 512, 1024, 64]},
    "light": {"widths": [8, 16, 32, 64, 96, 8]},
}


class Network(nn.Module):
    """Gives logits at half the image's size, as DCDNet does."""

    def __init__(self, *, outputs: int, widths: list[int]) -> None:
        super().__init__()
        self.body = BasicUNet(2, 1, outputs, widths, act="relu", norm="batch", bias=False)
        nn.init.constant_(self.body.final_conv.bias, -4.0)

    def forward(self, image: Tensor) -> Tensor:
        return F.avg_pool2d(self.body(image), 2)
