"""The speeds that the project aims for, each beside its baseline."""

import statistics
import time
from functools import partial

import numpy as np
from PIL import Image

from benchmarks import analyses, inputs, networks
from benchmarks.timing import command, process, seconds, warm
from dentalai.io.radiographs import read_radiograph
from dentalai.models.runtime import Models
from dentalai.recognition import analyse_radiograph
from host.application import application

BARE_IMPORTS = "sys.modules['openvino_telemetry'] = None; import numpy, PIL.Image, openvino"
#: A user takes about this long to choose an image after opening a module.
CHOOSING_S = 5
BATCH_IMAGES = 60


def targets(folder, options):
    files = [path for _, path in inputs.write_radiographs(folder).values()]
    scan = options.scan or inputs.write_scan(folder / "scan.nrrd", "10 cm at 0.3 mm")
    print("\n| Work | Measured | Baseline | Result | Target |\n|---|---|---|---|---|")
    for measure in (
        partial(scan_command, scan, folder, options.passes),
        partial(whole_head, folder),
        partial(periapical_command, files[3], folder),
        partial(large_panoramic, files[2]),
        partial(first_detect, "DentalPanoramic", "panoramic", files[1]),
        partial(first_detect, "DentalCBCTDetect", "scan", scan),
        partial(batch, files[1], files[3], folder),
        partial(edits, scan, files[1], files[4]),
    ):
        for name, cells in measure().items():
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def median_time(action, runs=3):
    """The first run of a new installation also compiles the models, and is left out."""
    action()
    return statistics.median(action()[0] for _ in range(runs))


def scan_command(scan, folder, passes):
    took, baseline = median_time(partial(command, "cbct", scan, "-o", folder)), networks.stand_in(passes)
    cells = f"{took:.2f} s", f"The stand-in, {baseline:.0f} s", f"{baseline / took:.0f} times faster", "150"
    return {"A scan with all anatomy and measurements, by the command": cells}


def whole_head(folder):
    path = inputs.write_scan(folder / "head.nrrd", "Head at 0.25 mm")
    took, peak = command("cbct", path, "-o", folder, "--export", "all")
    path.unlink()
    return {"A whole head at 0.25 mm, with every export": (f"{took:.1f} s", "", f"{peak:.2f} GB", "Under 2")}


def periapical_command(path, folder):
    took = median_time(partial(command, "periapical", path, "-o", folder), 5)
    baseline = median_time(partial(process, BARE_IMPORTS), 5)
    cells = f"{took:.2f} s", f"Importing NumPy, Pillow and OpenVINO, {baseline:.2f} s"
    return {"A periapical, by the command": (*cells, f"{took / baseline:.1f} times as long", "At most 3")}


def large_panoramic(path):
    took = analyses.in_scene("DentalPanoramic", path, runs=5)[0]["Button, warm"]
    baseline = networks.eager("DCDNet, ResNet-50") + 4 * networks.eager("YOLO11x-seg")
    cells = f"{took:.2f} s", f"DCDNet and four YOLO11x-seg, {baseline:.1f} s", f"{baseline / took:.0f} times faster"
    return {"A panoramic of 12 megapixels, by the button": (*cells, "40")}


def opened(module):
    return application().show(getattr(__import__(module), f"{module}Widget"))


def closed(widget):
    widget.cleanup()
    widget.panel.volume_choice.detach()
    __import__("slicer").mrmlScene.Clear()


def first_detect(module, what, path, runs=3):
    """The image is in the scene already, and the child process is not running yet."""
    widget, pairs = opened(module), []
    volume = widget.logic.open(path)
    for _ in range(runs):
        widget.logic.workspace.worker.stop()
        widget.enter()
        time.sleep(CHOOSING_S)
        pairs.append([seconds(partial(widget.logic.detect, volume)) for _ in range(2)])
    closed(widget)
    first, second = sorted(pairs, key=lambda pair: pair[0] / pair[1])[runs // 2]
    cells = f"{first:.2f} s", f"The second, {second:.2f} s", f"{first / second:.2f} times as long", "At most 1.2"
    return {f"The first Detect on a {what}": cells}


def batch(panoramic, periapical, folder):
    models, alone = Models(device="cpu"), 0
    for path in (panoramic, periapical):
        alone += BATCH_IMAGES / 2 * warm(partial(analyse_radiograph, read_radiograph(path), models=models))
        for number in range(BATCH_IMAGES // 2):
            (patient := folder / "batch" / f"patient-{number}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.roll(Image.open(path), number, 1)).save(patient / path.name, compress_level=1)
    took, _ = command("batch", folder / "batch", "-o", folder / "results")
    cells = f"{took:.1f} s", f"Their analyses alone, {alone:.1f} s", f"{took / alone:.2f} times as long", "At most 1"
    return {f"A batch of {BATCH_IMAGES} radiographs": cells}


def edits(scan, panoramic, periapical):
    """The time for which each keeps the panel from answering."""
    from dentalai.scene.markups import points_of, set_points

    def drag(result, role):
        points = points_of(result.part(role))
        points[-1] += 0.5
        set_points(result.part(role), points)
        result.part(role).InvokeEvent(result.part(role).PointEndInteractionEvent)

    def renumber(result):
        first, second = result.findings.teeth[:2]
        result.renumber(first.id, second.fdi or 47)

    def timed(action):
        first, *later = (seconds(action) for _ in range(4))
        return f"The first time, {first:.3f} s", "", f"{statistics.median(later):.3f} s", "Under 0.1"

    rows = {}
    for module, path, name in (
        ("DentalCBCTDetect", scan, "a scan"),
        ("DentalPanoramic", panoramic, "a panoramic"),
        ("DentalPanoramic", periapical, "a periapical"),
    ):
        widget = opened(module)
        result = widget.logic.detect(path)
        if role := next(filter(result.part, result.findings.lines), None):
            rows[f"Dragging a line on {name}"] = timed(partial(drag, result, role))
        for canal in getattr(result.findings, "canals", [])[:1]:
            rows["Dragging a point of a canal"] = timed(partial(drag, result, canal.id))
        rows[f"Renumbering a tooth of {name}"] = timed(partial(renumber, result))
        closed(widget)
    return rows
