"""The radiograph papers' networks, and training and evaluating them on generated data."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from dentalai import networks
from dentalai.commands import main
from dentalai.datasets.aligned_panoramics import AlignedPanoramic
from dentalai.datasets.cases import Annotation, Case
from dentalai.datasets.labels import UNNUMBERED
from dentalai.datasets.samplers.canines import generated_canines
from dentalai.errors import DentalAIError
from dentalai.imaging.masks import Mask
from dentalai.imaging.resampling import mask_above
from dentalai.io.seg_nrrd import read_segments
from dentalai.models.runtime import Models
from dentalai.models.tasks import TASKS, tasks_of
from dentalai.networks.dcdnet import BACKBONES
from dentalai.networks.prnet import haar, inverse_haar
from dentalai.panoramic.analysis import analyse
from dentalai.periapical.classes import CLASSES
from dentalai.radiograph import Radiograph
from dentalai.training.recipe import read_recipe
from helpers.radiograph_files import write_labelme, write_masks
from helpers.training_runs import losses, trained


def built(name, preset, **settings):
    return networks.build(name, networks.settings_for(name, preset, settings)).eval()


@pytest.mark.parametrize("backbone", BACKBONES)
def test_dcdnet_has_three_separate_heads_on_each_backbone(backbone):
    network = built("dcdnet", "paper", outputs=3, backbone=backbone)
    logits = network(torch.rand(1, 1, 96, 128))
    assert logits.shape == (1, 3, 48, 64)
    (gradient,) = torch.autograd.grad(logits[:, 1].sum(), network.paths[0].weight)
    assert (gradient.unflatten(0, (3, 32)).abs().sum((1, 2, 3, 4)) > 0).tolist() == [False, True, False]


def test_dcdnet_on_efficientnet_reads_a_patch_as_it_learned_it_whatever_lies_far_away():
    torch.manual_seed(0)
    network, image = built("dcdnet", "light", outputs=3, backbone="efficientnet", patch=32), torch.randn(1, 1, 32, 1024)
    other = torch.cat([image[..., :800], image[..., 800:] + 3], -1)
    first, second = (network.encoder(one)[-1] for one in (image, other))
    assert torch.equal(first[..., :2], second[..., :2])
    assert not torch.equal(first, second)
    excitation, features = network.encoder.body.blocks[0][0].se, torch.randn(1, 32, 16, 16)
    torch.testing.assert_close(excitation(features), excitation.train()(features))


def test_the_haar_transform_is_undone_by_its_inverse():
    x = torch.rand(2, 3, 8, 12)
    torch.testing.assert_close(inverse_haar(*haar(x).chunk(4, 1)), x)
    torch.testing.assert_close(haar(x)[:, :3], 2 * torch.nn.functional.avg_pool2d(x, 2))


def test_each_row_of_prnets_ablation_table_is_another_network():
    rows = [
        (False, [], False),
        (True, [], False),
        (True, [3], False),
        (True, [5], False),
        (True, [3, 5], False),
        (True, [3, 5], True),
    ]
    sizes = set()
    for attention, kernels, weighting in rows:
        network = built("prnet", "paper", outputs=10, attention=attention, kernels=kernels, weighting=weighting)
        assert network(torch.rand(1, 1, 32, 64)).shape == (1, 10, 32, 64)
        sizes.add(sum(parameter.numel() for parameter in network.parameters()))
    assert len(sizes) == len(rows)


def test_prnets_random_groups_are_kept_with_its_weights():
    first, second, image = (
        built("prnet", "light", outputs=3),
        built("prnet", "light", outputs=3),
        torch.rand(1, 1, 64, 64),
    )
    for parameter in first.skips.parameters():
        torch.nn.init.normal_(parameter)
    second.load_state_dict(first.state_dict())
    assert torch.equal(first(image), second(image))


def test_a_mirrored_case_swaps_its_numbers_and_a_number_in_the_wrong_place_is_dropped(case):
    wrong = replace(case, shapes=[replace(s, label="36") if s.label == "46" else s for s in case.shapes])
    assert [shape.label for shape in AlignedPanoramic.of(wrong).shapes].count(UNNUMBERED) == 1
    mirrored = AlignedPanoramic.of(case).mirrored()
    assert mirrored.tooth(13).unerupted
    assert mirrored.tooth(13).mask.left < mirrored.frame.origin[0] < mirrored.tooth(26).mask.left


def test_a_pretrained_encoder_is_fetched_only_when_allowed(tmp_path, capsys):
    assert main(["train", "panoramic-teeth", "--data", str(tmp_path), "-o", str(tmp_path / "model")]) == 1
    assert "--download-encoder" in capsys.readouterr().err


def test_the_conditions_model_learns_from_outlines_and_from_boxes(case, tmp_path):
    crown, apex = case.shapes[3].mask, case.shapes[5].mask
    shapes = [*case.shapes, Annotation("crown", crown), Annotation("apical_periodontitis", apex, boxed=True)]
    write_labelme(tmp_path / "labelled", replace(case, shapes=shapes))
    recipe = replace(
        read_recipe("panoramic-conditions"), steps=45, batch_size=4, pretrained=False, data=[{"folder": "labelled"}]
    )
    card, news = trained(recipe, tmp_path / "model", data=tmp_path)
    assert np.mean(losses(news)[-4:]) < 0.7 * np.mean(losses(news)[:4])
    assert {"crown", "apical_periodontitis"} <= set(card.classes)


def test_the_tooth_model_learns_and_labels_unlabelled_images(case, tmp_path):
    write_labelme(tmp_path / "labelled", case)
    recipe = replace(
        read_recipe("panoramic-teeth"),
        steps=30,
        batch_size=1,
        pretrained=False,
        self_label_at=[15],
        network={"encoder": "mobilenetv3_small_050", "widths": [16] * 4},
        preprocessing={"window": [-278, -146, 278, 118], "size": [256, 128]},
        data=[{"folder": "labelled", "layout": layout} for layout in ("labelme", "unlabelled")],
    )
    card, news = trained(recipe, tmp_path / "model", data=tmp_path)
    assert np.mean(losses(news)[-4:]) < 0.9 * np.mean(losses(news)[:4])
    assert card.training["data"].startswith("2 real panoramic radiographs")


@pytest.mark.slow
def test_the_caries_model_learns_lesions_whose_types_are_derived(case, tmp_path, capsys):
    pixels, lesions = case.pixels.copy(), []
    for shape in (shape for shape in case.shapes if shape.label in ("16", "26", "46", "47")):
        x0, y0, _, y1 = shape.mask.rectangle
        lesions.append(
            Annotation("1", Mask(np.ones((12, 12), bool), y1 - 22 if shape.label < "3" else y0 + 10, x0 + 6))
        )
        pixels[lesions[-1].mask.slices] = 0
    write_masks(tmp_path / "panoramic-caries/train", Case("a", pixels, lesions), {"1": 1})
    recipe = read_recipe("panoramic-caries")
    preprocessing = {"units": [528, 208], "size": [528, 208], "patch": [48, 48], "generated": 0.1}
    recipe = replace(recipe, steps=150, batch_size=8, pretrained=False, preprocessing=preprocessing)
    recipe = replace(recipe, data=recipe.data[:1], learning_rate=0.01)
    trained(recipe, tmp_path / "model", data=tmp_path)
    arguments = [
        "--task",
        "panoramic-caries",
        "--data",
        str(tmp_path / "panoramic-caries/train"),
        "--model",
        str(tmp_path / "model"),
    ]
    assert main(["evaluate", "--json", *arguments, "--record"]) == 0
    assert json.loads(capsys.readouterr().out)["figures"]["lesion_sensitivity"]["value"] >= 0.75
    findings = analyse(Radiograph.of(pixels), models=Models([tmp_path / "model"])).findings
    assert "has not been measured" in findings.caries_sensitivity  # since it learned from that image
    assert "26 mesial, proximal" in [lesion.name for lesion in findings.caries]


@pytest.fixture(scope="module")
def canine_data(case, tmp_path_factory):
    folder = tmp_path_factory.mktemp("canines")
    for generated in generated_canines(np.random.default_rng(0), [AlignedPanoramic.of(case)], 2):
        write_labelme(folder / "train", generated)
    return folder


@pytest.mark.parametrize(
    "task",
    [
        pytest.param(t.id, marks=[] if "resorption" in t.id else [pytest.mark.slow])
        for t in tasks_of("marks", "panoramic")
    ],
)
def test_each_canine_recipe_trains_evaluates_and_is_run_by_detect(task, canine_data, tmp_path, capsys, monkeypatch):
    recipe = replace(
        read_recipe(f"{task}-paper"),
        preset="light",
        epochs=6,
        preprocessing={"size": [128, 64]},
        thresholds={"score": 0},
    )
    model = tmp_path / "model"
    trained(recipe, model, data=canine_data)
    assert (
        main(["evaluate", "--json", "--task", task, "--data", str(canine_data / "train"), "--model", str(model)]) == 0
    )
    assert any(name.startswith("recall") for name in json.loads(capsys.readouterr().out)["figures"])
    # So short a training finds boxes, but may outline nothing in them. Each mark gets its whole box.
    monkeypatch.setattr(
        "dentalai.panoramic.canine_models.mask_above",
        lambda logits, level, *rest: mask_above((logits != logits[0, 0]) - np.float32(0.5), level, *rest),
    )
    assert (
        main(["panoramic", str(canine_data / "train/generated-1.png"), "-o", str(tmp_path), "--model", str(model)]) == 0
    )
    findings = json.loads((tmp_path / "generated-1/findings.json").read_bytes())
    assert task in [entry["task"] for entry in findings["models"]]
    assert findings["marks"]
    assert {(mark["task"], mark["label"] in TASKS[task].classes) for mark in findings["marks"]} == {(task, True)}
    assert {mark["id"] for mark in findings["marks"]} <= set(read_segments(tmp_path / "generated-1/segments.seg.nrrd"))
    assert ("needs CBCT" in " ".join(findings["not_assessed"])) == (task != "canine-resorption")


def nine_classes(rng, name):
    """Discs on black, each with one of three brightnesses inside and one of three at its rim."""
    x, y = np.meshgrid(np.arange(96), np.arange(96))
    pixels, shapes = np.zeros((96, 96), np.uint8), []
    for index, place in enumerate(rng.permutation(9)):
        radius = np.hypot(x - 18 - 30 * (place % 3), y - 18 - 30 * (place // 3))
        pixels[radius < 13], pixels[radius < 8] = 70 + 90 * np.array(divmod(index, 3))
        shapes.append(Annotation(CLASSES[index], Mask.of(radius < 13)))
    return Case(name, pixels, shapes)


def test_the_prad_recipe_needs_its_label_mapping_and_then_learns_all_nine_classes(tmp_path, capsys):
    values, rng = {name: 9 - index for index, name in enumerate(CLASSES)}, np.random.default_rng(0)
    for number in range(12):
        write_masks(tmp_path / ("train" if number > 1 else "test"), nine_classes(rng, str(number)), values)
    recipe = read_recipe("intraoral-paper")
    network = {"widths": [16] * 3, "depths": [1, 1], "side": 48, "levels": 1}
    recipe = replace(
        recipe, epochs=100, batch_size=5, learning_rate=0.01, network=network, preprocessing={"size": [48, 48]}
    )
    with pytest.raises(DentalAIError, match="map it to one of"):
        trained(recipe, tmp_path / "model", data=tmp_path)
    recipe.data[0]["labels"] = {str(value): name for name, value in values.items()}
    trained(recipe, tmp_path / "model", data=tmp_path)
    assert (
        main(
            [
                "evaluate",
                "--json",
                "--task",
                "intraoral",
                "--data",
                str(tmp_path / "test"),
                "--model",
                str(tmp_path / "model"),
            ]
        )
        == 0
    )
    figures = json.loads(capsys.readouterr().out)["figures"]
    assert min(figures[f"{name}_dice"]["value"] for name in CLASSES) > 0.3
