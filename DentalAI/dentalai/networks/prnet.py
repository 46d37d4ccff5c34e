"""PRNet, from "PRAD: Periapical Radiograph Analysis Dataset and Benchmark Model Development" (2025): an encoder of
plain and wavelet convolutions, channel fusion attention on the skips, and a U-Net decoder.

`attention`, `kernels` and `weighting` are the columns of its ablation table. With none of them it is a U-Net.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dentalai.networks.encoders import Encoder, sized_like, unit

_PRNET = {"attention": True, "kernels": [3, 5], "weighting": True}
_UNET = {"attention": False, "kernels": [], "weighting": False}
_PAPER = {"side": 256, "widths": [32, 64, 128, 256, 512], "depths": [1, 1, 2, 1], "levels": 2}
_LIGHT = {
    "side": 192,
    "encoder": "mobilenetv3_large_100.ra_in1k",
    "widths": [16, 32, 48, 64, 96],
    "depths": [0, 1, 1, 0],
    "levels": 2,
}
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {**_PAPER, **_PRNET},
    "light": {**_LIGHT, **_PRNET},
    "unet": {**_PAPER, **_UNET},
    "light-unet": {**_LIGHT, **_UNET},
}


class WaveletConvolution(nn.Module):
    """Finder et al., 2024: depthwise convolutions of each level of a Haar cascade, added to a plain depthwise one."""

    def __init__(self, width: int, kernel: int, levels: int) -> None:
        super().__init__()
        self.plain = nn.Conv2d(width, width, kernel, padding=kernel // 2, groups=width)
        self.bands = nn.ModuleList(
            nn.Conv2d(4 * width, 4 * width, kernel, padding=kernel // 2, groups=4 * width, bias=False)
            for _ in range(levels)
        )

    def forward(self, x: Tensor) -> Tensor:
        low, filtered = x, []
        for convolution in self.bands:
            bands = haar(low)
            low = bands[:, : x.shape[1]]
            filtered.append(convolution(bands))
        coarser: Tensor | float = 0.0
        for bands in reversed(filtered):
            low, *high = bands.chunk(4, 1)
            coarser = inverse_haar(low + coarser, *high)
        result: Tensor = self.plain(x) + coarser
        return result


def _haar_kernels(like: Tensor, width: int) -> Tensor:
    """The four orthonormal 2x2 kernels, for each channel."""
    signs = like.new_tensor([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]])
    return (signs / 2).view(4, 1, 2, 2).repeat(width, 1, 1, 1)


def haar(x: Tensor) -> Tensor:
    """The four bands at half the size, one after another along the channels."""
    width = x.shape[1]
    bands: Tensor = F.conv2d(x, _haar_kernels(x, width), stride=2, groups=width)
    return bands.reshape(len(x), width, 4, *bands.shape[2:]).transpose(1, 2).flatten(1, 2)


def inverse_haar(*bands: Tensor) -> Tensor:
    width, by_channel = bands[0].shape[1], torch.stack(bands, 2).flatten(1, 2)
    return F.conv_transpose2d(by_channel, _haar_kernels(by_channel, width), stride=2, groups=width)


class _Block(nn.Module):
    """The paper's MWCN block, equation 1."""

    def __init__(self, width: int, side: int, kernels: Sequence[int], levels: int, weighting: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.local = nn.ModuleList(nn.Conv2d(width, width, kernel, padding=kernel // 2) for kernel in kernels)
        self.wide = nn.ModuleList(WaveletConvolution(width, kernel, levels) for kernel in kernels)
        self.weights = nn.Parameter(torch.ones(len(kernels), 2, side, side)) if weighting else None
        self.feed = nn.Sequential(
            nn.Conv2d(width, 2 * width, 1), nn.LeakyReLU(inplace=True), nn.Conv2d(2 * width, width, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        for index, (local, wide) in enumerate(zip(self.local, self.wide, strict=True)):
            if self.weights is None:
                y = local(y) + wide(y)
            else:
                alpha, beta = sized_like(self.weights, y)[index]
                y = local(y) * alpha + wide(y) * beta
        result: Tensor = x + self.feed(y)
        return result


class _Attention(nn.Module):
    """Channel fusion attention, equations 2 and 3. Its random groups are drawn once and stored with the weights."""

    order_2: Tensor
    order_4: Tensor
    shuffle: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        for name, count in (("order_2", 4), ("order_4", 16), ("shuffle", 3)):
            self.register_buffer(name, torch.randperm(count * width))
        self.mix = nn.Linear(width, width)
        nn.init.zeros_(self.mix.weight)

    def forward(self, x: Tensor) -> Tensor:
        # The mean over all patches, for each channel and place within a patch.
        fours = x.permute(0, 2, 3, 1).unflatten(2, (-1, 4)).unflatten(1, (-1, 4)).mean(1).mean(2)
        twos = fours.unflatten(2, (2, 2)).unflatten(1, (2, 2)).mean((1, 3))
        scales = [twos.mean((1, 2))]
        for means, order in ((twos, self.order_2), (fours, self.order_4)):
            scales.append(means.flatten(1)[:, order].unflatten(1, (x.shape[1], -1)).sum(2))
        fused = torch.cat(scales, 1)[:, self.shuffle].unflatten(1, (-1, 3)).mean(2)
        gates: Tensor = self.mix(fused).sigmoid()
        return x * gates[..., None, None]


class Network(nn.Module):
    """The sides of an image must be multiples of 64.

    With an `encoder` from timm, which can be pretrained, the stem and each stage read its features in place of the
    level before, and the logits have half the image's size.
    """

    def __init__(
        self,
        *,
        outputs: int,
        side: int,
        widths: Sequence[int],
        depths: Sequence[int],
        levels: int,
        attention: bool,
        kernels: Sequence[int],
        weighting: bool,
        encoder: str = "",
    ) -> None:
        super().__init__()
        if encoder:
            self.encoder = Encoder(encoder, len(widths))
        first, *inputs = self.encoder.widths if encoder else (1, *widths[:-1])
        self.stem = unit(first, widths[0], 1 if encoder else 3)
        self.stages = nn.ModuleList()
        for level, (before, width, depth) in enumerate(zip(inputs, widths[1:], depths, strict=True)):
            own_side = side // 2**level // (4 if encoder else 1)
            entry = unit(before, width, 1 if encoder or (kernels and depth) else 3)
            inner: list[nn.Module]
            if kernels:
                inner = [_Block(width, own_side, kernels, levels, weighting) for _ in range(depth)]
            else:
                inner = [unit(width, width) for _ in range(2 * depth - 1)]
            self.stages.append(nn.Sequential(entry, *inner, nn.Identity() if encoder else nn.MaxPool2d(2)))
        self.skips = nn.ModuleList(_Attention(width) if attention else nn.Identity() for width in widths[:-1])
        self.ups = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairwise(widths))
        self.merges = nn.ModuleList(nn.Sequential(unit(2 * width, width), unit(width, width)) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, image: Tensor) -> Tensor:
        if hasattr(self, "encoder"):
            features = [stage(x) for stage, x in zip((self.stem, *self.stages), self.encoder(image), strict=True)]
        else:
            features = [self.stem(image.contiguous(memory_format=torch.channels_last))]
            for stage in self.stages:
                features.append(stage(features[-1]))
        x = features.pop()
        for level in reversed(range(len(features))):
            x = self.merges[level](torch.cat([self.skips[level](features[level]), self.ups[level](x)], 1))
        logits: Tensor = self.head(x)
        return logits
