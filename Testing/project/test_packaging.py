import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MODULES = ("DentalAI", "DentalCBCTDetect", "DentalPanoramic")


@pytest.mark.parametrize("module", MODULES)
def test_cmake_lists_exactly_the_modules_files(module):
    folder = ROOT / module
    text = (folder / "CMakeLists.txt").read_text().replace("${MODULE_NAME}", module)
    listed = {name for names in re.findall(r"set\(MODULE_PYTHON_\w+(.*?)\)", text, re.S) for name in names.split()}
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert listed == {path.relative_to(folder).as_posix() for path in files} - {"CMakeLists.txt"}
    assert f"add_subdirectory({module})" in (ROOT / "CMakeLists.txt").read_text()


@pytest.mark.parametrize("module", MODULES)
def test_dropping_the_folder_on_slicer_finds_the_module(module):
    (path,) = (ROOT / module).glob("*.py")
    tree = ast.parse(path.read_text(encoding="ascii"))
    bases = {
        node.name: [ast.unparse(base) for base in node.bases] for node in tree.body if isinstance(node, ast.ClassDef)
    }
    assert bases[path.stem] == ["ScriptedLoadableModule"]
    imports = [ast.unparse(node) for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    assert not any("dentalai" in line for line in imports)


def test_slicer_installs_the_versions_that_the_package_asks_for():
    from host.application import application

    application()
    from dentalai.scene.installation import CODECS, CPU_RUNTIME, EXPORT_EXTRAS, GPU_EXTRAS, TORCH, TRAINING_EXTRAS

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    without_markers = {requirement.partition(";")[0] for requirement in project["dependencies"]}
    assert {CPU_RUNTIME, *CODECS, *EXPORT_EXTRAS} <= without_markers
    assert ["dentalai[gpu]", *TRAINING_EXTRAS] == project["optional-dependencies"]["train"]
    assert {TORCH, *GPU_EXTRAS} == set(project["optional-dependencies"]["gpu"])


def test_a_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    with zipfile.ZipFile(built_wheel(tmp_path)) as archive:
        archive.extractall(tmp_path)
    code = "import dentalai.commands as c; print(c.__file__); raise SystemExit(c.main(['demo']))"
    output = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    assert output.startswith(str(tmp_path))
    assert_demo_ran(output, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_all_that_the_demo_needs(source, tmp_path, monkeypatch):
    """In a new environment, so that a dependency which only the tests bring along is missed."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "environment"], check=True)
    programs = tmp_path / "environment" / ("Scripts" if sys.platform == "win32" else "bin")
    package = built_wheel(tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([programs / "pip", "install", "--quiet", package], check=True)
    demo = subprocess.run([programs / "dentalai", "demo"], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert_demo_ran(demo.stdout, tmp_path)


def built_wheel(folder):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def assert_demo_ran(output, folder):
    assert re.search(r"Implant +46\n.*Missing +18, 28, 36\n", output, re.DOTALL)
    for name in ("demo", "demo-panoramic", "demo-periapical"):
        assert (folder / "out" / name / "overview.png").exists()
