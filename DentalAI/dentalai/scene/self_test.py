"""The modules' self-tests: detect on a simulated image, and compare the nodes with the truth."""

import unittest
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from dentalai.models import store
from dentalai.models.card import Card
from dentalai.phantom.panoramics import demo_panoramic
from dentalai.phantom.scans import demo_phantom
from dentalai.scene import installation, nodes, training_jobs
from dentalai.scene.cbct.result import ScanSceneResult
from dentalai.scene.nodes import Node
from dentalai.scene.radiograph.result import RadiographSceneResult
from dentalai.scene.radiograph.workspace import radiograph_workspace
from dentalai.scene.samples import add_simulated
from dentalai.system import atomic
from dentalai.training.plan import Plan


def check_detection(case: unittest.TestCase, detect: Callable[[Node], ScanSceneResult]) -> None:
    phantom = demo_phantom()
    result = detect(add_simulated(phantom.scan, "CBCT"))
    case.assertEqual([tooth.fdi for tooth in result.findings.teeth], phantom.numbers)
    for fdi in phantom.numbers:
        center = phantom.labels.grid.points(np.argwhere(phantom.labels.array == fdi).mean(0))
        case.assertTrue(result.roi(fdi).IsPointInROIWorld(nodes.FLIP[:3, :3] @ center), f"the ROI of {fdi} misses it")
        case.assertIsNotNone(result.part("segmentation").GetSegmentation().GetSegment(f"tooth_{fdi}"))


def check_panoramic(case: unittest.TestCase, detect: Callable[[Node], RadiographSceneResult]) -> None:
    phantom = demo_panoramic()
    result = detect(add_simulated(phantom.radiograph, "panoramic"))
    case.assertEqual([tooth.fdi for tooth in result.findings.teeth], list(phantom.teeth))
    masks = result.masks()
    for fdi, mask in phantom.teeth.items():
        case.assertGreater(masks[f"tooth_{fdi}"].iou(mask), 0.5, f"the outline of {fdi} misses it")
    case.assertEqual([canine.status for canine in result.findings.canines], ["erupted", "impacted"])


def check_studio(case: unittest.TestCase, logic: Any) -> None:
    """It installs nothing for training, and leaves the user's models as they are."""
    for folder in store.model_folders().values():
        card = Card.read(folder)
        case.assertTrue(all(card.checked_bytes(folder, name) for name in card.files))
    installation.ensure_runtime()
    image = demo_panoramic().radiograph
    result = radiograph_workspace().start_detect(add_simulated(image, "panoramic"), None).wait()
    with atomic.scratch() as folder:
        case.assertEqual(logic.addToDataSet(result, folder / "cases"), "case-0001")
        (folder / "images").mkdir()
        Image.fromarray(image.pixels).save(folder / "images" / "simulated.png")
        case.assertEqual(str(logic.batch(folder / "images", folder / "out")), "1 analysed, 0 done before, 0 failed.")
        if installation.can_train():
            plan = Plan(
                recipe="panoramic-teeth",
                start="panoramic-teeth",
                cases=str(folder / "cases"),
                out=str(folder / "model"),
                steps=2,
                workers=0,
            )
            model = training_jobs.start_training(plan).wait()
            evaluation = logic.evaluate("panoramic-teeth", folder / "cases", model, out=str(folder / "evaluation"))
            case.assertEqual(evaluation.content["seen"], 1)
            case.assertGreater(evaluation.content["figures"]["fdi_f1"]["value"], 0.9)
