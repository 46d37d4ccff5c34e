"""The training loop, which validates, stops early, and resumes from its last checkpoint."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dentalai.datasets.training_data import TrainingData
from dentalai.errors import DentalAIError
from dentalai.training import checkpoint, dataloader
from dentalai.training.distributed import ProcessGroup
from dentalai.training.losses import Batch
from dentalai.training.optimiser import optimisers_for, rate_factor
from dentalai.training.progress import Progress
from dentalai.training.recipe import Recipe
from dentalai.training.task_types import setup_of

_MOST_STEPS_BETWEEN, _MOST_SECONDS_BETWEEN = 50, 60


class _Objective(nn.Module):
    """A network with its loss, which may call any part of it."""

    def __init__(self, network: nn.Module, recipe: Recipe, device: torch.device) -> None:
        super().__init__()
        self.network, self._recipe, self._device, self._task = network, recipe, device, setup_of(recipe)
        self._layout = torch.channels_last_3d if self._task.network == "unet3d" else torch.channels_last
        self.half_type = None
        if device.type == "cuda":
            torch.backends.cudnn.benchmark = True
            self.half_type = (
                torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
            )
        elif recipe.bfloat16 and torch.cpu.get_capabilities().get("avx512_bf16"):
            self.half_type = torch.bfloat16
        network.to(device, memory_format=self._layout)  # type: ignore[call-overload]

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        batch = {name: values.to(self._device, non_blocking=True) for name, values in batch.items()}
        batch["image"] = batch["image"].contiguous(memory_format=self._layout)
        with torch.autocast(self._device.type, self.half_type, enabled=self.half_type is not None):
            return self._task.loss(self.network, batch, **self._recipe.loss)

    def learn(self, *, statistics: bool) -> None:
        """Give the outputs that the loss reads, and let batch normalisation follow the batches or not."""
        for module in self.train().modules():
            if isinstance(module, nn.BatchNorm2d | nn.BatchNorm3d):
                module.train(statistics)


class Trainer:
    """Trains `network` in place. With `fine_tunes`, its normalisation is kept, which a few cases would only upset."""

    def __init__(
        self,
        network: nn.Module,
        recipe: Recipe,
        group: ProcessGroup,
        path: Path,
        *,
        fingerprints: list[str],
        fine_tunes: bool,
        report: Callable[[Progress], None],
    ) -> None:
        self._network, self._recipe, self._group, self._path = network, recipe, group, path
        self._fingerprints, self._fine_tunes, self._report = fingerprints, fine_tunes, report
        self._objective = _Objective(network, recipe, group.device)
        self._optimisers = optimisers_for(network, recipe.optimiser, recipe.encoder_rate)
        self._scaler = torch.amp.GradScaler(enabled=self._objective.half_type == torch.float16)
        state = group.broadcast(checkpoint.load(path, asdict(recipe), fingerprints) if group.is_rank_zero else {})
        self.step: int = state.get("step", 0)
        self.history = [Progress(**entry) for entry in state.get("history", [])]
        #: The step, validation loss and weights of the best network so far.
        self.best: dict[str, Any] = state.get("best", {})
        if state:
            network.load_state_dict(state["network"])
            for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(saved)
        self._wrapped = group.wrapped(self._objective)
        for earlier in self.history:
            report(earlier)

    @property
    def has_stalled(self) -> bool:
        return bool(self.best) and self.step - self.best["step"] > self._recipe.patience * self._recipe.steps

    def advance(self, training_data: TrainingData, validation: Sequence[Batch], until: int, workers: int) -> None:
        """Up to the step `until`, unless the validation loss stalls."""
        if self.step >= until or self._group.broadcast(self.has_stalled):
            return
        recipe, group, first = self._recipe, self._group, self.step
        size, between = math.ceil(recipe.batch_size / group.size), np.clip(recipe.steps // 15, 1, _MOST_STEPS_BETWEEN)
        terms, waited, started, reported = defaultdict(list), 0.0, 0.0, time.monotonic()
        self._objective.learn(statistics=not self._fine_tunes)
        asked = None
        for batch in dataloader.batches(recipe, training_data, size, (first, group.rank), workers):
            now = time.monotonic()
            started, waited = started or now, waited + now - (asked or now)
            for name, term in self._learn(batch).items():
                terms[name].append(term.detach())
            due = self.step % between == 0 or self.step == until
            if group.is_rank_zero and (due or now - reported > _MOST_SECONDS_BETWEEN):
                loss = self._validate(validation) if due and validation else None
                took, reported = time.monotonic() - started, time.monotonic()
                progress = Progress(
                    step=self.step,
                    steps=recipe.steps,
                    losses={name: torch.stack(values).float().mean().item() for name, values in terms.items()},
                    validation=loss,
                    seconds_left=took / (self.step - first) * (recipe.steps - self.step),
                    waiting=waited / took,
                )
                terms.clear()
                self._save(progress)
                self._report(progress)
            if self.step == until or (due and group.broadcast(self.has_stalled)):
                return
            asked = time.monotonic()

    def finish(self) -> None:
        """Leave the best network on the CPU."""
        if self.best:
            self._network.load_state_dict(self.best["network"])
        self._network.cpu().eval()

    def _learn(self, batch: Batch) -> dict[str, Tensor]:
        recipe, scaler = self._recipe, self._scaler
        terms: dict[str, Tensor] = self._wrapped(batch)
        self._network.zero_grad()
        scaler.scale(torch.stack(list(terms.values())).sum()).backward()
        for optimiser in self._optimisers:
            scaler.unscale_(optimiser)
        if not nn.utils.clip_grad_norm_(self._network.parameters(), 5.0).isfinite() and not scaler.is_enabled():
            raise DentalAIError(f"training diverged at step {self.step}; try a lower learning rate")
        rate = recipe.learning_rate * rate_factor(recipe.schedule, self.step, recipe.steps)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("share", 1)
            scaler.step(optimiser)
        scaler.update()
        self.step += 1
        return terms

    def _validate(self, batches: Sequence[Batch]) -> float:
        self._objective.learn(statistics=False)
        with torch.no_grad():
            loss = float(np.mean([sum(map(float, self._objective(batch).values())) for batch in batches]))
        self._objective.learn(statistics=not self._fine_tunes)
        if loss < self.best.get("loss", math.inf):
            weights = {name: values.detach().cpu().clone() for name, values in self._network.state_dict().items()}
            self.best = {"step": self.step, "loss": loss, "network": weights}
        return loss

    def _save(self, progress: Progress) -> None:
        self.history.append(progress)
        state = {
            "recipe": asdict(self._recipe),
            "fingerprints": self._fingerprints,
            "step": self.step,
            "history": [asdict(entry) for entry in self.history],
            "best": self.best,
            "network": self._network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
        }
        checkpoint.save(self._path, state)
