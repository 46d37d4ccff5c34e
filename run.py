"""Set up a private environment, then run the demo or the tests in it.

python3 run.py demo [options of `dentalai demo`]
python3 run.py test [options of pytest]
"""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
#: Each command's extras, and what it runs.
COMMANDS = {"demo": ("", ["dentalai", "demo"]), "test": ("[test]", ["pytest"])}
#: The tests run on Slicer's own libraries, which are built for the Python inside Slicer and for no newer one.
SLICER_PYTHON = "python3.12"


def interpreter(name: str) -> str:
    if name != "test" or sys.version_info[:2] == (3, 12):
        return sys.executable
    return shutil.which(SLICER_PYTHON) or sys.exit(f"The tests need {SLICER_PYTHON}, which is the Python of Slicer")


def environment(name: str, extras: str) -> Path:
    """The interpreter of `.venv-<name>`, which is brought up to date whenever `pyproject.toml` changes."""
    folder = ROOT / f".venv-{name}"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    wanted, stamp = (ROOT / "pyproject.toml").read_bytes(), folder / "installed.toml"
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing into {folder}", flush=True)
        subprocess.run([interpreter(name), "-m", "venv", folder], cwd=ROOT, check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"], cwd=ROOT, check=True)
        stamp.write_bytes(wanted)
    return python


def main(name: str = "", *options: str) -> int:
    if name not in COMMANDS:
        sys.exit(__doc__)
    if sys.version_info < (3, 12):  # noqa: UP036
        sys.exit("DentalAI needs Python 3.12 or newer")
    extras, command = COMMANDS[name]
    return subprocess.run([environment(name, extras), "-m", *command, *options], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
