"""Each task's loss, as named terms that are summed."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dentalai.cbct import channels

Batch = dict[str, Tensor]
_SURELY_ABSENT = -20.0
#: A class that fills less of a batch than this is weighted no higher.
_RARE = 3e-4
# It is a prime, so that it falls on every column of a patch.
_VOXEL_STRIDE = 7


def dice_loss(probability: Tensor, truth: Tensor) -> Tensor:
    return 1 - (2 * (probability * truth).sum() + 1) / (probability.sum() + truth.sum() + 1)


def segmentation(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    """Each class on its own, since structures may overlap."""
    truth, logits = batch["truth"], network(batch["image"])
    if truth.ndim == 5:
        truth, logits = _thinned(truth), _thinned(logits)
    elif logits.shape != truth.shape:
        logits = F.interpolate(logits.float(), truth.shape[2:], mode="bilinear")
    truth, logits = truth / 255, logits.float()
    logits = _where_labelled(logits, batch["labelled"])
    return dict(zip(("entropy", "dice"), _by_class(logits, truth), strict=True))


def _thinned(volumes: Tensor) -> Tensor:
    """Every so many voxels, in a row. The loss of them all would take longer than the network, and teach no more."""
    return volumes.movedim(1, -1).flatten(1, -2)[:, ::_VOXEL_STRIDE].float().movedim(-1, 1).contiguous()


def _where_labelled(logits: Tensor, labelled: Tensor) -> Tensor:
    """A class that a sample's set does not label is left out."""
    return torch.where(labelled.reshape(*labelled.shape, *[1] * (logits.ndim - 2)), logits, _SURELY_ABSENT)


def _by_class(logits: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Cross-entropy that is weighted toward the small classes, which would else never be learned, and Dice.

    Dice has squares below the line. That form is least for the true share of a partly filled voxel.
    """
    probability, over = logits.sigmoid(), (0, *range(2, logits.ndim))
    entropy = F.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(over)
    dice = (2 * (probability * truth).sum(over) + 1) / ((probability**2 + truth**2).sum(over) + 1)
    return (entropy / (truth.mean(over) + _RARE).sqrt()).mean(), 1 - dice.mean()


def localisation(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    out = network(batch["image"]).float().movedim(1, -1)
    share, inside = batch["share"], batch["share"] > 0
    kind = out[..., channels.KIND]
    tooth = kind[..., 1:].logsumexp(-1) - kind[..., 0]
    cells, weight = out[inside], batch["weight"][inside]
    weight = weight / weight.sum().clamp(min=1e-6)
    pose = batch["pose"][inside.nonzero()[:, 0]]
    # A wrong header makes the jaw and side ambiguous until the head has been turned upright.
    upright = (pose[:, 2] > 0.5) & (pose[:, 4] > 0.5)
    true_kind, to_center = batch["kind"][inside], batch["to_center"].movedim(1, -1)[inside]

    def choice(logits: Tensor, truth: Tensor) -> Tensor:
        return F.cross_entropy(logits, truth, reduction="none")

    def yes_no(channel: int, name: str) -> Tensor:
        return F.binary_cross_entropy_with_logits(cells[:, channel], batch[name][inside], reduction="none") * upright

    def distance(estimate: Tensor, truth: Tensor) -> Tensor:
        return F.smooth_l1_loss(estimate, truth, beta=0.1, reduction="none").sum(-1)

    return {
        "tooth": 6 * F.binary_cross_entropy_with_logits(tooth, share) + dice_loss(tooth.sigmoid(), share),
        "kind": weight
        @ (choice(kind[inside][:, 1:], true_kind - 1) * (1 + 2 * (true_kind > 1))),  # the rare count more
        "type": weight @ (choice(cells[:, channels.TYPE], batch["type"][inside]) * (0.2 + 0.8 * upright)),
        "jaw": 0.5 * weight @ yes_no(channels.LOWER, "lower"),
        "side": 0.5 * weight @ yes_no(channels.LEFT, "left"),
        "center": weight @ distance(cells[:, channels.TO_CENTER], to_center),
        "pose": 0.6 * weight @ distance(cells[:, channels.UP.start : channels.BACK.stop], pose),
    }


def orientation(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    logits = network(batch["image"]).float().mean((2, 3, 4)).unflatten(1, (2, -1))
    return {name: F.cross_entropy(logits[:, i], batch["directions"][:, i]) for i, name in enumerate(("up", "back"))}


def outline(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    logits = _where_labelled(_thinned(network(batch["image"])), batch["labelled"])
    masks, weight = _thinned(batch["masks"]) / 255, _thinned(batch["weight"])
    own = len(channels.OUTLINE_CLASSES)
    terms = {
        "entropy": 3 * F.binary_cross_entropy_with_logits(logits[:, :own], masks[:, :own], weight),
        "dice": dice_loss(logits[:, :own].sigmoid(), masks[:, :own]),
    }
    if logits.shape[1] > own:
        terms["parts"] = 0.5 * torch.stack(_by_class(logits[:, own:], masks[:, own:])).sum()
    return terms


def zones(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    return {"entropy": F.cross_entropy(network(batch["image"]).float(), batch["class"])}


def region_detector(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    pixels = batch["image"].shape[-1]
    real = [boxes[boxes[:, 0] >= 0] for boxes in batch["boxes"]]
    targets = [{"labels": boxes[:, 0].long() + 1, "boxes": boxes[:, 1:] * pixels} for boxes in real]
    return {name.removeprefix("loss_"): term for name, term in network(batch["image"], targets).items()}


def detector(network: Any, batch: Batch) -> dict[str, Tensor]:
    real = batch["boxes"][..., 0] >= 0
    boxes = batch["boxes"][real]
    labels = {
        "batch_idx": real.nonzero()[:, 0].float(),
        "cls": boxes[:, :1],
        "bboxes": torch.cat([(boxes[:, 1:3] + boxes[:, 3:]) / 2, boxes[:, 3:] - boxes[:, 1:3]], 1),
    }
    names: tuple[str, ...] = ("box", "class", "edges")
    if "masks" in batch:
        labels["masks"], names = batch["masks"][real], ("box", "outline", "class", "edges")
    terms = network.criterion(network(batch["image"]), labels)[0] / len(real)
    return dict(zip(names, terms, strict=False))
