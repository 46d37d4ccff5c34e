"""The baselines, which all have random weights."""

from functools import partial

import numpy as np
import torch

from benchmarks.timing import seconds, table, warm
from dentalai import networks
from dentalai.models import runtime
from dentalai.models.card import Card
from dentalai.models.export import write_model
from dentalai.models.store import BUNDLED
from dentalai.system.monai_library import DynUNet

#: Each paper's network: its module, outputs and input.
PAPERS = {
    "Mini-VGG": ("mini_vgg", 3, (1, 128, 128)),
    "YOLOv3": ("yolo", 8, (3, 416, 416)),
    "DCDNet, ResNet-50": ("dcdnet", 3, (1, 256, 512)),
    "YOLO11x-seg": ("yolo_seg", 3, (1, 640, 1280)),
    "PRNet": ("prnet", 10, (1, 256, 256)),
}


def stand_in(passes):
    """For DentalSegmentator's network: 48 passes through MONAI's DynUNet."""
    strides = [1, 2, 2, 2, 2, (2, 2, 1)]
    network = DynUNet(3, 1, 6, [3] * 6, strides, strides[1:], filters=[32, 64, 128, 256, 320, 320]).eval()
    with torch.inference_mode():
        return 48 * min(seconds(partial(network, torch.randn(1, 1, 128, 160, 112))) for _ in range(passes))


def built(title):
    name, outputs, shape = PAPERS[title]
    network = networks.build(name, networks.settings_for(name, "paper", {"outputs": outputs})).eval()
    return network, np.random.default_rng(0).random((1, *shape), np.float32)


def eager(title):
    network, example = built(title)
    with torch.inference_mode():
        return warm(partial(network, torch.from_numpy(example)), 3)


def runtimes(folder, _):
    columns = {"Eager torch": {}, "CPU runtime": {}, **({"With bfloat16": {}} if runtime.has_bfloat16() else {})}
    for title in PAPERS:
        network, example = built(title)
        card, baseline = write_model(folder / title, Card.read(BUNDLED / "cbct-zones"), network, example), eager(title)
        columns["Eager torch"][title] = f"{1000 * baseline:.0f} ms"
        for heading, precision in zip(list(columns)[1:], ("f32", "bf16"), strict=False):
            took = warm(partial(runtime.cpu_runner(folder / title, card, precision), example), 3)
            columns[heading][title] = f"{1000 * took:.0f} ms, {baseline / took:.1f}x"
    table("One pass of each paper's own network", columns)
