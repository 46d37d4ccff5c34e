"""Times all that users call, beside its baselines in the same run, and prints the tables of docs/performance.md.

    python Testing/benchmark.py [SCAN] [--only PART...] [--passes 4]

The inputs are simulated for the run, with seeds that nothing else uses. SCAN adds a real one. It needs Linux.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import analyses, devices, learning, networks, targets

PARTS = {
    "targets": targets.targets,
    "scans": analyses.scans,
    "radiographs": analyses.radiographs,
    "networks": networks.runtimes,
    "gpu": devices.gpu,
    "training": learning.training,
    "evaluation": learning.evaluation,
    "imports": analyses.imports,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scan", type=Path, nargs="?")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--passes", type=int, default=4, help="of the stand-in's 48, whose time is scaled up")
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder), options)


if __name__ == "__main__":
    main()
