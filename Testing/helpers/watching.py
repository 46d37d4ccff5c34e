"""Running the command in a process of its own, with every use of the network recorded and refused."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# As sitecustomize, it is also in every process that the command starts.
WATCH = """
import os, sys
def watch(event, details):
    local = event == "socket.connect" and isinstance(details[1], (bytes, str))  # torch passes batches through these
    outward = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "urllib.Request")
    if event in outward and not local:
        with open(os.environ["NETWORK_LOG"], "a") as log:
            print(event, details, file=log)
        raise OSError("no network")
sys.addaudithook(watch)
"""
COMMAND = """
import sys
from dentalai.commands import main
try:
    sys.exit(main(sys.argv[1:]))
finally:
    print([name for name in ("openvino", "openvino_telemetry", "torch", "ultralytics") if sys.modules.get(name)])
"""


def run_watched(*arguments):
    """Returns the heavy packages that it loaded."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sitecustomize.py").write_text(WATCH)
        Path(folder, "log").touch()
        environment = {**os.environ, "PYTHONPATH": folder, "NETWORK_LOG": str(Path(folder, "log"))}
        line = [sys.executable, "-c", COMMAND, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, check=False, env=environment)
        assert Path(folder, "log").read_text() == ""
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]
