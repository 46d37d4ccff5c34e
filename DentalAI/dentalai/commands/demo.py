"""`dentalai demo`."""

from argparse import Namespace

from dentalai.cbct.analysis import analyse
from dentalai.commands.analyse import deliver
from dentalai.models.runtime import Models
from dentalai.phantom.intraorals import demo_periapical
from dentalai.phantom.panoramics import demo_panoramic
from dentalai.phantom.scans import demo_phantom
from dentalai.recognition import analyse_radiograph


def run(options: Namespace) -> int:
    models = Models(options.models, options.device)
    print("Simulating a scan: 18, 28 and 36 (FDI) are absent, 46 is an implant, and 23 is impacted.", flush=True)
    scan = demo_phantom().scan
    deliver(analyse(scan, method=options.method, models=models), None, "demo", options)
    print("Simulating a panoramic, in which 18, 28 and 36 are absent and 23 is impacted, and a periapical.", flush=True)
    for name, phantom in (("demo-panoramic", demo_panoramic()), ("demo-periapical", demo_periapical())):
        deliver(analyse_radiograph(phantom.radiograph, models=models), None, name, options)
    return 0
