"""Each analysis on a GPU, beside the same one on the CPU of that computer."""

from functools import partial

from benchmarks import inputs
from benchmarks.timing import command, table, warm
from dentalai.cbct.analysis import analyse
from dentalai.io.radiographs import read_radiograph
from dentalai.io.scans import read_scan
from dentalai.models import cuda
from dentalai.models.runtime import Models
from dentalai.recognition import analyse_radiograph


def gpu(folder, options):
    if not cuda.working_gpu():
        print("\nThere is no GPU to time.")
        return
    scan = options.scan or inputs.write_scan(folder / "scan.nrrd", "10 cm at 0.3 mm")
    jobs = {"A scan": ("cbct", scan, partial(analyse, read_scan(scan)))}
    for name, (kind, path) in inputs.write_radiographs(folder).items():
        if name.endswith(("4.2 MP", "2.6 MP")):
            jobs[name] = kind, path, partial(analyse_radiograph, read_radiograph(path))
    columns = {}
    for device in ("cpu", "auto"):
        models, place = Models(device=device), "CPU" if device == "cpu" else "GPU"
        columns[f"Analysis, {place}"] = {
            name: f"{warm(partial(job, models=models), 3):.2f} s" for name, (*_, job) in jobs.items()
        }
        columns[f"Command, {place}"] = {
            name: f"{min(command(kind, path, '-o', folder, '--device', device)[0] for _ in range(2)):.1f} s"
            for name, (kind, path, _) in jobs.items()
        }
    table(cuda.working_gpu(), columns)
