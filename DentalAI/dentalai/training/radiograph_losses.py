"""The losses of the radiograph tasks, as named terms that are summed."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from dentalai.panoramic.channels import UNERUPTED
from dentalai.periapical.classes import ROOTWARD, TOOTH_MAPS, TYPE
from dentalai.radiographs import channels
from dentalai.training.losses import Batch, dice_loss

_LEAST_IN_BOX = 40
#: Taken from the log probability of a class that a label rules out.
_FORBIDDEN = 40


def teeth(network: Any, batch: Batch) -> dict[str, Tensor]:
    maps = network(batch["image"])
    count = max(int((batch["weight"] > 0).sum(1).max()), 1)
    weight, seeds, classes = (batch[name][:, :count] for name in ("weight", "seeds", "class"))
    weight = weight / weight.sum().clamp(min=1)

    heat, bell = maps.heat.float(), batch["heat"]
    misses = F.binary_cross_entropy_with_logits(heat, bell, reduction="none") * (heat.sigmoid() - bell).abs()
    logits = network.classes(maps, seeds.flatten(1)).float().unflatten(1, seeds.shape[1:])
    wrong = sum(
        F.cross_entropy(
            own.movedim(-1, 1),
            truth[..., None].expand(seeds.shape),
            ignore_index=-1,
            reduction="none",
            label_smoothing=0.01,
        ).mean(2)
        for own, truth in (
            (logits[..., :UNERUPTED], classes),
            (logits[..., UNERUPTED + 1 :], batch["primary"][:, :count]),
        )
    )
    unerupted = F.binary_cross_entropy_with_logits(
        logits[..., UNERUPTED].mean(2), batch["unerupted"][:, :count], reduction="none"
    )

    index, _, outlines = network.outlines(maps, seeds[..., 0])
    outlines, truth = outlines.flatten(2), batch["masks"][:, :count].flatten(2).gather(2, index) / 255
    inside, area = outlines.sigmoid(), truth.sum(2)
    dice = 1 - (2 * (inside * truth).sum(2) + 1) / ((inside**2).sum(2) + (truth**2).sum(2) + 1)
    entropy = F.binary_cross_entropy_with_logits(outlines, truth, reduction="none").sum(2) / (area + 100)
    areas, labelled = maps.areas.float(), batch["labels_area"][..., None, None]
    outlined = weight * batch["outlined"][:, :count]  # a box says nothing of the outline within it
    return {
        "heat": 2 * misses.sum() / bell.sum().clamp(min=1),
        "number": 0.7 * (weight * wrong).sum(),
        "unerupted": (weight * unerupted).sum(),
        "dice": 3 * (outlined * dice).sum(),
        "entropy": 2 * (outlined * entropy).sum(),
        "restorations": 15 * F.binary_cross_entropy_with_logits(areas, batch["areas"], labelled)
        + 0.3 * dice_loss(areas.sigmoid() * labelled, batch["areas"] * labelled),
    }


def image_type(network: Any, batch: Batch) -> dict[str, Tensor]:
    maps = network(batch["image"]).float()
    means, place = maps.mean((2, 3)), batch["place"]
    near = ((place.abs() * channels.PLACE_UNIT) < place.new_tensor((250, 110))[:, None, None]).all(1).float()
    radiograph = batch["view"] != channels.VIEWS.index("other")
    negative = F.binary_cross_entropy_with_logits(means[:, channels.NEGATIVE], batch["negative"], reduction="none")
    off = F.smooth_l1_loss(maps[:, channels.PLACE], place, beta=0.1, reduction="none").sum(1)
    return {
        "view": F.cross_entropy(means[:, channels.VIEW], batch["view"], label_smoothing=0.01),
        "negative": (negative * radiograph).mean(),
        "near": F.binary_cross_entropy_with_logits(maps[:, channels.NEAR_TEETH], near),
        "place": 2 * (off * near).sum() / near.sum().clamp(min=1),
    }


def caries(network: Any, batch: Batch, *, entropy: float = 1, dice: float = 0, small: float = 0) -> dict[str, Tensor]:
    """The paper's mean of each head's cross-entropy, and optionally the Dice loss of the heads together.

    The pixels of small lesions count `1 + small` times, and doubtful ones do not count.
    """
    logits, masks = network(batch["image"]).float(), batch["masks"]
    extra, known = small * batch["small"], batch["known"]
    weight = known * (1 + extra)
    terms = {"entropy": entropy * F.binary_cross_entropy_with_logits(logits, masks, known * (1 + extra * (masks > 0)))}
    if dice:
        found, truth = (values.sum(1, keepdim=True).clamp(max=1) for values in (logits.sigmoid(), masks))
        terms["dice"] = dice * (1 - (2 * (weight * found * truth).sum() + 1) / ((weight * (found + truth)).sum() + 1))
    return terms


def conditions(network: Any, batch: Batch) -> dict[str, Tensor]:
    """Cross-entropy and Dice by class. In a box, only the few pixels that are likeliest must have its class."""
    logits, masks, known = network(batch["image"]).float(), batch["masks"], batch["known"]
    found = logits.sigmoid() * known
    hits, sizes = (found * masks).sum((0, 2, 3)), (found + masks * known).sum((0, 2, 3))
    boxes = batch["boxes"].flatten(2) > 0.5
    likeliest = logits.flatten(2).where(boxes, -20).topk(_LEAST_IN_BOX).values.mean(2)
    return {
        "entropy": 20 * F.binary_cross_entropy_with_logits(logits, masks, known),
        "dice": (1 - (2 * hits + 20) / (sizes + 20)).mean(),
        "boxes": (F.softplus(-likeliest) * (boxes.sum(2) >= _LEAST_IN_BOX)).sum() / len(logits),
    }


def intraoral(network: Any, batch: Batch) -> dict[str, Tensor]:
    """Cross-entropy plus Dice. A pixel is right if it has any class that its label allows."""
    logits, bits = network(batch["image"]).float().movedim(1, -1), batch["allowed"]
    count, stride = logits.shape[-1], bits.shape[-1] // logits.shape[2]
    sets = ((torch.arange(2**count)[:, None] >> torch.arange(count)) & 1).to(logits)
    # A cell of the output stands for several pixels, and is scored against each.
    bits = F.pixel_unshuffle(bits[:, None], stride).movedim(1, 0).int()
    allowed, sure = F.embedding(bits, sets), F.embedding(bits, sets * (sets.sum(1, keepdim=True) == 1)).mean(0)
    probabilities = logits.softmax(-1)
    # In logarithms, a class that has become very unlikely still gets a gradient.
    entropy = -(logits.log_softmax(-1) - _FORBIDDEN * (1 - allowed)).logsumexp(-1).mean()
    known = sure + 1 - allowed.mean(0)
    hit, sizes = (probabilities * sure).flatten(0, 2).sum(0), (probabilities * known + sure).flatten(0, 2).sum(0)
    # The Dice loss of a class that the batch lacks would teach the network never to draw that class.
    is_present = sure.flatten(0, 2).sum(0) > 0
    return {"entropy": entropy, "dice": ((1 - (2 * hit + 1) / (sizes + 1)) * is_present)[1:].mean()}


def single_teeth(network: Any, batch: Batch) -> dict[str, Tensor]:
    """Of an intraoral image. Each output counts only where its label is known."""
    outputs, maps, known = network(batch["image"]).float(), batch["maps"].float(), batch["known"].float()
    logits, rootward, types = outputs[:, : len(TOOTH_MAPS)], batch["rootward"].float(), batch["type"].long()
    entropy = F.binary_cross_entropy_with_logits(logits, maps, known, reduction="none").sum((0, 2, 3))
    has_direction = rootward.abs().sum(1) > 0
    off = (outputs[:, ROOTWARD] - rootward).square().sum(1) * has_direction
    wrong = F.cross_entropy(outputs[:, TYPE], types, ignore_index=-1, reduction="sum", label_smoothing=0.02)
    return {
        **dict(zip(TOOTH_MAPS, 2 * entropy / known.sum((0, 2, 3)).clamp(min=1), strict=True)),
        "dice": dice_loss(logits[:, 0].sigmoid() * known[:, 0], maps[:, 0] * known[:, 0]),
        "rootward": 0.5 * off.sum() / has_direction.sum().clamp(min=1),
        "type": 0.3 * wrong / (types >= 0).sum().clamp(min=1),
    }
