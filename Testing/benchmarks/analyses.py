"""Each analysis through the command, the console and the button."""

import statistics
import time
from functools import partial

from benchmarks import inputs, networks
from benchmarks.timing import command, process, seconds, table, warm
from dentalai.cbct.analysis import analyse
from dentalai.io.radiographs import read_radiograph
from dentalai.io.scans import read_scan
from dentalai.models.runtime import Models
from dentalai.panoramic import rules
from dentalai.recognition import analyse_radiograph
from host.application import application


def in_scene(module, path, choose=lambda panel: (), runs=3):
    """The times by interface, and how long a later click keeps the panel busy, in all and at a stretch."""
    app = application()
    widget = app.show(getattr(__import__(module), f"{module}Widget"))
    panel, logic, volume = widget.panel, widget.logic, widget.logic.open(path)
    panel.volume_choice.setCurrentNodeID(volume.GetID())
    arguments, blocks = choose(panel), []

    def click():
        blocks.append([seconds(panel.detect_button.click)])
        while panel.progress.is_busy:
            blocks[-1].append(seconds(app.qt_application.processEvents))
            time.sleep(0.002)

    times = {}
    for name, action in (("Console", partial(logic.detect, volume, *arguments)), ("Button", click)):
        logic.workspace.worker.stop()
        times[f"{name}, cold"] = seconds(action)
        times[f"{name}, warm"] = statistics.median(seconds(action) for _ in range(runs))
    widget.cleanup()
    panel.volume_choice.detach()
    __import__("slicer").mrmlScene.Clear()
    assert not app.errors
    busy = statistics.median(sum(block for block in own if block > 0.004) for own in blocks[1:])
    return times, busy, max(map(max, blocks))


def cells(times, peak, busy, longest, baseline):
    return {
        **{
            name: f"{took:.2f} s, {baseline / took:.{0 if baseline > 10 * took else 1}f}x"
            for name, took in times.items()
        },
        "Command's peak memory": f"{peak:.2f} GB",
        "Filling the scene, against the analysis": f"{busy:.2f} s, {busy / times['Analysis alone, warm']:.0%}",
        "Longest block of the panel": f"{longest:.2f} s",
    }


def scans(folder, options):
    models, baseline, columns = Models(device="cpu"), networks.stand_in(options.passes), {}
    for name in ["The real scan", *inputs.SCANS] if options.scan else inputs.SCANS:
        path = inputs.write_scan(folder / "scan.nrrd", name) if name in inputs.SCANS else options.scan
        for index, method in enumerate(("volume", "slices")[: 2 - bool(columns)]):
            line = ["cbct", path, "-o", folder, "--method", method, "--device", "cpu"]
            took, peak = command(*line)
            alone = warm(partial(analyse, read_scan(path), method=method, models=models), 1)

            def choose(panel, index=index, method=method):
                panel.method_choice.setCurrentIndex(index)
                return (method,)

            times, busy, longest = in_scene("DentalCBCTDetect", path, choose, runs=1)
            own = cells({"Command": took, **times, "Analysis alone, warm": alone}, peak, busy, longest, baseline)
            reading = process("from dentalai.io.scans import read_scan; read_scan(sys.argv[1])", path)
            own["A process that only reads it"] = "{:.2f} s, {:.2f} GB".format(*reading)
            own["Command with every export"] = "{:.1f} s, {:.2f} GB".format(*command(*line, "--export", "all"))
            columns[f"{name}, slices" if index else name] = own
    table(f"CBCT; x is times faster than the stand-in, which takes {baseline:.0f} s", columns)


def radiographs(folder, _):
    models, columns = Models(device="cpu"), {}
    dcdnet, yolo, prnet = map(networks.eager, ("DCDNet, ResNet-50", "YOLO11x-seg", "PRNet"))
    for name, (kind, path) in inputs.write_radiographs(folder).items():
        line, image = [kind, path, "-o", folder, "--device", "cpu"], read_radiograph(path)
        took, peak = command(*line)
        alone = warm(partial(analyse_radiograph, image, models=models))
        times, busy, longest = in_scene("DentalPanoramic", path)
        baseline = dcdnet + 4 * yolo if kind == "panoramic" else prnet
        columns[name] = cells({"Command": took, **times, "Analysis alone, warm": alone}, peak, busy, longest, baseline)
        columns[name]["Command with every export"] = "{:.1f} s, {:.2f} GB".format(*command(*line, "--export", "all"))
        if kind == "panoramic":
            columns[name]["Measuring the canines, of the analysis"] = f"{canines(image, models) / alone:.0%}"
    title = f"Radiographs; x is times faster than DCDNet ({dcdnet:.2f} s) and four YOLO11x-seg ({yolo:.2f} s each)"
    table(f"{title}, or than PRNet ({prnet:.2f} s)", columns)


def canines(image, models):
    """The tooth model finds impacted canines in the same passes, so only the measuring is extra."""
    result = analyse_radiograph(image, models=models)

    def assess():
        result.findings.occlusal_line = None
        rules.relate_canines(result.findings, result.masks)

    return warm(assess)


def imports(*_):
    print(f"\n`dentalai --help` takes {command('--help')[0]:.2f} s.")
