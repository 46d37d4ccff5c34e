"""Training on an NVIDIA GPU. This skips without one."""

import numpy as np
import pytest
import torch

from dentalai.models import cuda
from dentalai.models.card import Card
from dentalai.training.recipe import bundled_recipes, read_recipe
from helpers.training_runs import losses, trained

pytestmark = pytest.mark.skipif(not cuda.working_gpu(), reason="there is no GPU")


@pytest.mark.parametrize("name", bundled_recipes())
def test_every_recipe_takes_a_few_steps_on_a_gpu(name, cases_for, tmp_path):
    task = read_recipe(name).task
    cases, labels = cases_for(task)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    _, news = trained(name, tmp_path / "model", cases=cases, labels=labels, steps=3, folds=0, encoder="none")
    assert torch.cuda.max_memory_allocated() > before
    assert len(losses(news)) == 3
    assert np.isfinite(losses(news)).all()
    assert Card.read(tmp_path / "model").task == task
