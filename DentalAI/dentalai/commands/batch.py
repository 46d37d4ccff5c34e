"""`dentalai batch`."""

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from dentalai.batch import Batch
from dentalai.batch.run import run_batch
from dentalai.commands import complain, filled
from dentalai.system.settings import notation


def run(options: Namespace) -> int:
    options.notation = options.notation or notation()
    with tqdm(unit="image", disable=None) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        summary = run_batch(filled(Batch, options), progress)
    for name, cause in summary.failures:
        complain(f"{name}: {cause}")
    print(f"{Path(options.out, Path(summary.summary).name)}: {summary}", *summary.notes, sep="\n  ")
    return int(bool(summary.failures))
