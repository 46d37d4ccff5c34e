"""Networks, training and the two runtimes."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch

from dentalai import networks
from dentalai.cbct.analysis import analyse
from dentalai.commands import main
from dentalai.errors import DentalAIError
from dentalai.evaluation.cbct import against_labels
from dentalai.evaluation.panoramic import teeth_score
from dentalai.models import cuda, runtime, store
from dentalai.models.card import Card
from dentalai.models.store import BUNDLED, model_folders
from dentalai.recognition import analyse_radiograph
from dentalai.training.recipe import Recipe, bundled_recipes, read_recipe
from dentalai.training.task_types import setup_of

INPUTS = {
    "cbct-survey": (1, 1, 32, 48, 64),
    "cbct-orientation": (2, 1, 32, 32, 32),
    "cbct-outline": (1, 1, 24, 32, 40),
    "cbct-zones": (2, 1, 128, 128),
    "cbct-blocks": (2, 3, 160, 160),
    "cbct-anatomy": (1, 1, 32, 48, 32),
    "cbct-canal": (1, 1, 64, 48, 48),
    "radiograph-survey": (2, 1, 128, 224),
    "panoramic-caries": (1, 1, 320, 800),
    "intraoral": (2, 1, 320, 320),
    "intraoral-teeth": (2, 1, 256, 256),
}


def example(task):
    return np.random.default_rng(0).random(INPUTS[task], np.float32)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("task", INPUTS)
def test_torch_and_the_cpu_runtime_agree(task, device):
    if device == "cuda" and not cuda.working_gpu():
        pytest.skip("there is no GPU")
    folder = model_folders()[task]
    (expected,) = runtime.cpu_runner(folder, Card.read(folder))(example(task))
    (found,) = runtime.torch_runner(folder, Card.read(folder), device)(example(task))
    # The kernels are rounded to half precision, in one file before normalisation is folded in.
    tolerance = 2e-3 if device == "cpu" and task.startswith("cbct") else 2e-2
    np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max())


def test_a_model_on_one_thread_is_not_pinned_to_the_core_that_every_worker_would_take(monkeypatch):
    made, compiled = [], runtime.compiled
    monkeypatch.setattr(runtime, "compiled", lambda *arguments: made.append(compiled(*arguments)) or made[-1])
    runtime.Models(device="cpu", threads=1)["radiograph-survey"].warm_up()
    assert not made[0].get_property("ENABLE_CPU_PINNING")


def test_a_gpu_that_runs_out_of_memory_falls_back_to_the_cpu(monkeypatch, models):
    def exhausted(_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(cuda, "working_gpu", lambda: "Small GPU")
    monkeypatch.setattr(runtime, "torch_runner", lambda *_: exhausted)
    chosen, task = runtime.Models(), "cbct-zones"
    assert chosen.device([task]) == "GPU (Small GPU)"
    np.testing.assert_array_equal(chosen[task](example(task)), models[task](example(task)))
    assert chosen.device([task]) == "CPU"


def test_each_bundled_model_comes_from_its_recipe_and_together_they_are_small():
    for task, folder in model_folders().items():
        assert Recipe(**Card.read(folder).training["recipe"]) == read_recipe(task)
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 100e6


@pytest.mark.parametrize("name", bundled_recipes())
def test_every_recipe_names_a_network_that_runs(name):
    recipe = read_recipe(name)
    task = setup_of(recipe)
    network = networks.build(
        task.network, networks.settings_for(task.network, recipe.preset, {**recipe.network, **task.fixed_settings})
    )
    inputs = {**INPUTS, "cbct-structures": INPUTS["cbct-outline"]}
    image = np.ones(inputs[recipe.task] if recipe.task.startswith("cbct") else (1, 1, 128, 192), np.float32)
    outputs = runtime.network_runner(network, "cpu")(image)
    assert sum(max(out.shape[1:3]) for out in outputs) >= len(task.classes)
    assert all(np.isfinite(out).all() for out in outputs)


def test_a_mistyped_recipe_is_refused_by_name(tmp_path):
    (tmp_path / "mine.toml").write_text('task = "cbct-zones"\nstpes = 3\n')
    with pytest.raises(DentalAIError, match="stpes"):
        read_recipe(str(tmp_path / "mine.toml"))


@pytest.fixture
def mine(home, tmp_path):
    """A model's folder that is not in the store."""
    return shutil.copytree(BUNDLED / "cbct-zones", tmp_path / "my zones")


def test_a_model_is_imported_chosen_exported_and_removed(mine, tmp_path, capsys):
    assert main(["models", "import", str(mine), "--name", "Zähne"]) == 0
    assert runtime.Models()["cbct-zones"].card.name == "cbct-zones"
    assert main(["models", "use", "Zähne"]) == main(["models"]) == 0
    assert "Zähne: mini_vgg for cbct-zones (in use)" in capsys.readouterr().out
    assert runtime.Models()["cbct-zones"](example("cbct-zones")).shape == (2, 3)
    assert main(["models", "export", "Zähne", str(tmp_path / "shared.zip")]) == main(["models", "remove", "Zähne"]) == 0
    assert runtime.Models()["cbct-zones"].card.name == "cbct-zones"
    assert [store.import_model(tmp_path / "shared.zip") for _ in range(2)] == ["shared", "shared-2"]
    assert main(["models", "remove", "cbct-zones"]) == main(["models", "import", str(mine), "--name", "shared"]) == 1


def test_importing_writes_only_a_models_own_files_and_only_into_the_store(mine, home, tmp_path):
    Card.write(replace(Card.read(mine), name="../../outside"), mine)
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        for path in mine.iterdir():
            archive.write(path, f"../up/{path.name}")
        archive.writestr("../../sitecustomize.py", "raise SystemExit")
    before = set(tmp_path.rglob("*"))
    store.import_model(tmp_path / "model.zip")
    assert {p for p in set(tmp_path.rglob("*")) - before if p.is_file()} == {
        home / "models/model" / p.name for p in mine.iterdir()
    }
    with pytest.raises(DentalAIError, match="letters, digits"):
        store.import_model(mine, "../outside")


@pytest.mark.parametrize("file", ["card.json", "network.onnx", "weights.safetensors"])
def test_a_damaged_model_is_not_imported(file, mine, home):
    (mine / file).write_bytes(b"[1]")
    with pytest.raises(DentalAIError, match="my zones"):
        store.import_model(mine)
    assert list((home / "models").iterdir()) == []


@pytest.mark.parametrize(
    ("network", "settings"),
    [("yolo_seg", {"scale": "n/../../own"}), ("fpn", {"encoder": "local-dir:own", "widths": [8]}), ("os", {})],
)
def test_a_card_cannot_point_a_network_at_other_files(network, settings):
    with pytest.raises(DentalAIError, match=r"not usable|no network"):
        networks.build(network, {"outputs": 1, **settings})


@pytest.mark.slow
def test_bfloat16_changes_no_number_and_no_dice(phantom, panoramic, case, models):
    if not runtime.has_bfloat16():
        with pytest.raises(DentalAIError, match="no bfloat16"):
            runtime.Models(device="cpu-bf16")
        pytest.skip("this processor has no bfloat16 instructions")

    def scores(chosen):
        scan = against_labels(analyse(phantom.scan, models=chosen), phantom.labels)
        return scan, teeth_score(analyse_radiograph(panoramic.radiograph, models=chosen), case)

    for full, reduced in zip(scores(models), scores(runtime.Models(device="cpu-bf16")), strict=True):
        assert reduced.confusion == full.confusion
        assert np.divide(*reduced.ratios["dice"]) == pytest.approx(np.divide(*full.ratios["dice"]), abs=0.005)
