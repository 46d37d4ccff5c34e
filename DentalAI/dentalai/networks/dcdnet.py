"""DCDNet, from Dayi et al., "A Novel Deep Learning-Based Approach for Segmentation of Different Type Caries Lesions on
Panoramic Radiographs" (Diagnostics, 2023): an encoder, a decoder that keeps every level, and a head for each type.
"""

from typing import Any

import torch
from torch import Tensor, nn

from dentalai.networks.encoders import Encoder, sized_like, unit

BACKBONES = {
    "mobilenet": "mobilenetv2_100.ra_in1k",
    "inception": "inception_v3.tv_in1k",
    "efficientnet": "efficientnet_b0.ra_in1k",
    "resnet": "resnet50.a1_in1k",
    "resnet18": "resnet18.a1_in1k",
    "vgg": "vgg16.tv_in1k",
}
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"backbone": "resnet", "levels": 5, "widths": [256] * 5, "kept": 128, "head": 32, "kernel": 3},
    "light": {
        "backbone": "resnet18",
        "levels": 4,
        "widths": [64, 48, 32, 16],
        "kept": 16,
        "head": 8,
        "kernel": 1,
    },
}


class Network(nn.Module):
    """Gives each type's logits at half the image's size. `widths` run from the coarsest level to the finest."""

    def __init__(
        self,
        *,
        outputs: int,
        backbone: str,
        levels: int,
        widths: list[int],
        kept: int,
        head: int,
        kernel: int,
        patch: int = 0,
    ) -> None:
        super().__init__()
        if backbone not in BACKBONES:
            raise ValueError(f"there is no backbone {backbone!r}; choose from {', '.join(BACKBONES)}")
        self.encoder = Encoder(BACKBONES[backbone], levels, patch)
        # The paper's table 2: L1, L3, L8, L13 and L18; L2, L5, L10 and L15; L6, L11, L16 and L21; L23 to L28.
        self.lateral = nn.ModuleList(
            nn.Conv2d(a, b, kernel, padding=kernel // 2) for a, b in zip(self.encoder.widths[::-1], widths, strict=True)
        )
        joined = [widths[0], *(2 * width for width in widths[1:])]
        self.up = nn.ModuleList(nn.ConvTranspose2d(a, b, 4, 2, 1) for a, b in zip(joined, widths[1:], strict=False))
        self.keep = nn.ModuleList(unit(width, kept) for width in joined[1:])
        # One wide convolution is the three separate ones side by side; the groups keep their outputs apart.
        self.paths = unit(kept * (levels - 1), head * outputs)
        self.head = nn.Conv2d(head * outputs, outputs, 1, groups=outputs)
        nn.init.constant_(self.head.bias, -5.0)  # type: ignore[arg-type]

    def forward(self, image: Tensor) -> Tensor:
        x, *skips = (lateral(f) for lateral, f in zip(self.lateral, self.encoder(image)[::-1], strict=True))
        half = image[:, :, ::2, ::2]  # Inception's maps are a few cells short
        kept = []
        for skip, up, keep in zip(skips, self.up, self.keep, strict=True):
            x = torch.cat([sized_like(up(x), skip), skip], 1)
            kept.append(sized_like(keep(x), half, "nearest"))
        logits: Tensor = self.head(self.paths(torch.cat(kept, 1)))
        return logits
