"""A feature pyramid (Lin et al., 2017) with one map for each output, at the stride of its finest level."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from dentalai.networks.encoders import Encoder, Pyramid

PRESETS: dict[str, dict[str, Any]] = {
    "light": {"encoder": "mobilenetv3_small_100.lamb_in1k", "widths": [64, 48]},
    "fine": {"encoder": "mobilenetv3_small_100.lamb_in1k", "widths": [64, 48, 32, 24], "located": False},
    "patches": {"encoder": "mobilenetv2_100.ra_in1k", "widths": [56, 32, 16, 16], "located": False, "levels": 4},
    "wide": {"encoder": "mobilenetv3_large_100.ra_in1k", "widths": [96, 80, 56, 32, 24], "located": False},
    "baseline": {"encoder": "mobilenetv2_100.ra_in1k", "widths": [48, 48, 32, 16, 16], "located": False},
}


class Network(nn.Module):
    def __init__(
        self, *, outputs: int, encoder: str, widths: Sequence[int], located: bool = True, levels: int = 5
    ) -> None:
        super().__init__()
        self.encoder = Encoder(encoder, levels)
        self.pyramid = Pyramid(self.encoder.widths, widths, located=located)
        self.head = nn.Conv2d(widths[-1], outputs, 1)

    def forward(self, image: Tensor) -> Tensor:
        maps: Tensor = self.head(self.pyramid(self.encoder(image)))
        return maps
