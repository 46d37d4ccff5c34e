"""What the desktop application does otherwise than the test host."""

import ast
import subprocess
import sys
import types
from pathlib import Path

import pytest

from host.application import ROOT, application

PACKAGE = ROOT / "DentalAI/dentalai"
IN_SLICER = [*ROOT.glob("Dental*/*.py"), *(PACKAGE / "ui").rglob("*.py"), *(PACKAGE / "scene").rglob("*.py")]


def pythonqt_faults(source):
    """What works under PyQt and not under PythonQt. The host itself catches a property that is called."""
    for node in ast.walk(ast.parse(source)):
        imported = ast.unparse(node) if isinstance(node, ast.Import | ast.ImportFrom) else ""
        if any(word in imported for word in ("threading", "concurrent", "PyQt", "PySide")):
            yield "threads starve, and PyQt is absent"
        if isinstance(node, ast.Attribute) and ast.unparse(node) in ("qt.QProcess", "qt.QThread", "qt.pyqtSignal"):
            yield "its signals or its name differ"
        if not isinstance(node, ast.Call):
            continue
        called = ast.unparse(node.func)
        if called.startswith(("qt.", "ctk.")) and node.keywords:
            yield "keyword arguments are refused"
        if called.endswith(".connect") and not ast.unparse(node.args[0]).startswith(
            ("widgets.guarded(", "guarded(", "lambda *_:")
        ):
            yield "a signal passes other arguments, and a string can be mistyped"
        if called.endswith((".setData", ".setItemData")) or (called.endswith(".addItem") and len(node.args) > 1):
            yield "item data comes back as another type"


@pytest.mark.parametrize("path", IN_SLICER, ids=lambda path: path.name)
def test_the_panels_keep_to_what_pythonqt_can_do(path):
    assert list(pythonqt_faults(path.read_text(encoding="utf-8"))) == []


@pytest.mark.parametrize(
    "line",
    [
        'b.connect("clicked()", f)',
        "b.clicked.connect(f)",
        'qt.QLabel(text="a")',
        "c.addItem('a', [1])",
        "import threading",
        "qt.QProcess()",
    ],
)
def test_the_check_knows_each_difference(line):
    assert list(pythonqt_faults(line))


def test_the_panels_load_no_runtime_and_nothing_that_slicer_lacks():
    code = """
import sys
from host.application import application
app = application()
for name in ("DentalAI", "DentalCBCTDetect", "DentalPanoramic"):
    app.show(getattr(__import__(name), name + "Widget"))
lacking = {"cv2", "imagecodecs", "jinja2", "openvino", "skimage", "tifffile", "torch", "ultralytics", "yaml"}
print(app.errors, sorted(lacking & set(sys.modules)))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=ROOT / "Testing", capture_output=True, text=True, check=False
    )
    assert done.stdout == "[] []\n", done.stderr


def test_the_samples_are_registered_once_slicer_has_started(monkeypatch):
    application()
    import slicer

    import DentalAI

    sources, slots = [], []

    def register(uris=None, fileNames=None, **own):
        uris, fileNames = ([value] if isinstance(value, str) else value for value in (uris, fileNames))
        assert len(uris) == len(fileNames)  # as Slicer's SampleDataSource does
        sources.append(types.SimpleNamespace(**own))

    logic = types.SimpleNamespace(registerCustomSampleDataSource=register)
    monkeypatch.setitem(sys.modules, "SampleData", types.SimpleNamespace(SampleDataLogic=logic))
    started = types.SimpleNamespace(connect=slots.append)
    monkeypatch.setattr(slicer, "app", types.SimpleNamespace(startupCompleted=started), raising=False)
    DentalAI.DentalAI(types.SimpleNamespace())
    monkeypatch.delattr(slicer, "app")
    slots[0]()
    assert [Path(source.thumbnailFileName).exists() for source in sources] == [True] * 3
    assert sources[2].customDownloader(sources[2]).GetName() == "Simulated periapical"
    slicer.mrmlScene.Clear()
