"""The processes that train one model together under `torchrun`. Without it, a group of one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn

from dentalai.models.cuda import working_gpu


@dataclass(frozen=True)
class ProcessGroup:
    rank: int
    size: int
    device: torch.device

    @property
    def is_rank_zero(self) -> bool:
        """Rank zero alone validates, reports and writes."""
        return self.rank == 0

    def broadcast[T](self, value: T) -> T:
        """Rank zero's value."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def wrapped(self, module: nn.Module) -> nn.Module:
        """With its gradients averaged over the group."""
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True)


@contextmanager
def process_group() -> Iterator[ProcessGroup]:
    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if working_gpu() else torch.device("cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if size > 1:
        distributed.init_process_group("nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo")
    try:
        yield ProcessGroup(rank, size, device)
    finally:
        if size > 1:
            distributed.destroy_process_group()
