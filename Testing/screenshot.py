"""Draws the manual's pictures: each panel and its views after Detect on the demo's simulated images.

python Testing/screenshot.py cbct|radiographs|studio|samples
"""

import contextlib
import os
import sys
import tempfile

import numpy as np
from PIL import Image, ImageOps

from host.application import ROOT, application


def panel_picture(app, widget, path, height=900):
    widget.parent.resize(460, height)
    for _ in range(5):  # each nested layout settles in its own pass
        app.qt_application.processEvents()
    widget.parent.grab().save(str(path))
    picture = Image.new("RGB", (1460, height))
    picture.paste(Image.open(path))
    return picture


def radiographs(app):
    from DentalPanoramic import DentalPanoramicWidget

    from dentalai.scene.samples import add_sample
    from host.pictures import slice_picture

    widget = app.show(DentalPanoramicWidget)
    for name in ("panoramic", "periapical"):
        volume = add_sample(name)
        widget.panel.volume_choice.setCurrentNodeID(volume.GetID())
        app.views["Red"].ResizeSliceNode(1000, 1120)
        widget.logic.detect(volume)
        if name == "panoramic":
            widget.panel.results.findings.list.setCurrentRow(1)
            app.views["Red"].GetSliceNode().SetFieldOfView(175, 175 * 1.12, 1)
        path = ROOT / f"Resources/Screenshots/{name}.png"
        picture = panel_picture(app, widget, path, 1120)
        picture.paste(slice_picture(app, "Red"), (460, 0))
        picture.save(path, optimize=True)
    widget.cleanup()


def cbct(app):
    from DentalCBCTDetect import DentalCBCTDetectWidget

    from dentalai.scene.samples import add_sample
    from host.pictures import slice_picture, three_d_picture

    widget = app.show(DentalCBCTDetectWidget)
    add_sample("CBCT")
    panel = widget.panel
    panel.detect_button.click()
    app.wait_until(lambda: not panel.progress.is_busy)
    panel.results.findings.list.setCurrentRow(1)
    panel.results.panorama.click()
    path = ROOT / "Resources/Screenshots/cbct.png"
    picture = panel_picture(app, widget, path, 1060)
    center = widget.logic.workspace.shown.findings.frame.origin * (-1, -1, 1)
    views = [
        slice_picture(app, "Red"),
        three_d_picture(app, center),
        slice_picture(app, "Green"),
        slice_picture(app, "Yellow"),
    ]
    for index, view in enumerate(views):
        picture.paste(view, (460 + index % 2 * 500, 80 + index // 2 * 450))
    picture.save(path, optimize=True)
    widget.cleanup()


def studio(app):
    from DentalPanoramic import DentalPanoramicLogic

    from DentalAI import DentalAIWidget
    from dentalai.datasets.cases import Case
    from dentalai.phantom.panoramics import demo_panoramic
    from dentalai.radiograph import Radiograph
    from dentalai.scene.samples import add_simulated
    from helpers.radiograph_files import patients

    panel = (widget := app.show(DentalAIWidget)).panel

    def click(button):
        button.click()
        app.wait_until(lambda: not panel.progress.is_busy, 600)

    panel.data.folder.line.setText("cases")
    for case in patients(Case("", demo_panoramic().radiograph.pixels), 8):
        DentalPanoramicLogic().detect(add_simulated(Radiograph.of(case.pixels, 0.25), "panoramic")).renumber(37, 36)
        click(panel.data.add_button)
    panel.training.name.setText("our clinic")
    panel.training.steps.setValue(30)
    click(panel.training.train_button)
    click(panel.evaluation.evaluate_button)
    path = ROOT / "Resources/Screenshots/studio.png"
    panel_picture(app, widget, path, 1180).crop((0, 0, 460, 1180)).quantize(64).save(path, optimize=True)
    widget.cleanup()


def samples(_):
    from dentalai.phantom.intraorals import demo_periapical
    from dentalai.phantom.panoramics import demo_panoramic
    from dentalai.phantom.scans import demo_phantom

    planes = {
        "CBCT": demo_phantom().scan.array[112],
        "panoramic": demo_panoramic().radiograph.pixels,
        "periapical": demo_periapical().radiograph.pixels,
    }
    for kind, plane in planes.items():
        grey = np.interp(plane, np.percentile(plane, (25 if kind == "CBCT" else 0, 99.8)), (0, 255)).astype(np.uint8)
        ImageOps.fit(Image.fromarray(grey), (180, 140)).save(
            ROOT / f"DentalAI/Resources/Icons/DentalAISample-{kind}.png"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["DENTALAI_HOME"] = folder
        {"cbct": cbct, "radiographs": radiographs, "studio": studio, "samples": samples}[sys.argv[1]](application())
