"""Running a batch, and summing it up."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from dentalai.batch import (
    FAILURES_FILE,
    PASSED_OVER_FILE,
    SUMMARY_FILE,
    TABLE_FILES,
    TITLES,
    Batch,
    BatchSummary,
    executors,
)
from dentalai.batch.items import work_items
from dentalai.batch.leftovers import passed_over
from dentalai.batch.tables import write_table
from dentalai.errors import DentalAIError
from dentalai.io import is_own_output
from dentalai.io.discovery.search import find_images, first_problem, is_archive
from dentalai.io.exports import Exports
from dentalai.models.store import BUNDLED, model_folders
from dentalai.system.atomic import clear_drafts
from dentalai.teeth import notation_named


def run_batch(batch: Batch, progress: Callable[[int, int], None] = lambda done, total: None) -> BatchSummary:
    """Analyse every scan and radiograph under `batch.folder`, and write a result for each and a summary to `batch.out`.

    `progress` gets how many are done, and of how many. The tables are also written when it is interrupted. The next
    run passes over what is done, and tries the failures again.

        print(run_batch(Batch(folder="images", out="results", formats=["csv"])))
    """
    root, out = Path(batch.folder).resolve(), Path(batch.out).resolve()
    if not root.is_dir() and not is_archive(root):
        raise DentalAIError(f"{batch.folder} is neither a folder nor a ZIP")
    if root == out:
        raise DentalAIError("the results need a folder other than that of the images")
    Exports(batch.formats)
    # Fixed now, so that neither another machine's settings nor a later choice changes them.
    models = [str(own.resolve()) if own.parent != BUNDLED else own.name for own in model_folders(batch.models).values()]
    batch = replace(batch, folder=str(root), out=str(out), models=models, notation=notation_named(batch.notation))
    sources = [one for one in find_images(root, leave_out=[out]) if not is_own_output(one.path)]
    if not (found := [one for one in sources if not one.is_passed_over]):
        raise DentalAIError(f"{batch.folder} holds no scan and no radiograph{first_problem(sources)}")
    out.mkdir(parents=True, exist_ok=True)
    items, leftovers = list(work_items(batch, found)), passed_over(root, sources, [out])
    rows = {item.key: {**row, "Result": Path(item.out).name} for item in items if (row := item.row)}
    waiting, skipped, failures = [item for item in items if item.key not in rows], len(rows), {}
    progress(skipped, len(items))
    try:
        with closing((executors.on_cluster if batch.scheduler else executors.locally)(waiting, batch)) as work:
            for item, outcome in work:
                if isinstance(outcome, str):
                    failures[item.key] = outcome
                else:
                    rows[item.key] = {"Result": Path(item.out).name, **outcome}
                progress(len(rows) + len(failures), len(items))
    finally:
        titles = [*TITLES, *sorted({title for row in rows.values() for title in row} - {*TITLES})]
        table = [[o.key, *(rows[o.key].get(title, "") for title in titles[1:])] for o in items if o.key in rows]
        failed = [list(failure) for failure in sorted(failures.items())]
        written = [
            write_table(out / SUMMARY_FILE, titles, table),
            write_table(out / FAILURES_FILE, ("Input", "Cause"), failed),
            write_table(out / PASSED_OVER_FILE, ("File", "Reason"), leftovers),
        ]
        clear_drafts(out)
    notes = [
        f"{name} may hold your corrections, so it stays as it is; the new result is {rows[item.key]['Result']}."
        for item in items
        for name in item.kept
        if item.key in rows
    ]
    notes += [
        f"{name} was made or changed by someone else, so it stays as it is; the table is {path.name}."
        for name, path in zip(TABLE_FILES, written, strict=True)
        if path.name != name
    ]
    if leftovers:
        notes.append(f"Files that are not a scan or a radiograph: {len(leftovers)}, listed in {written[2].name}.")
    return BatchSummary(len(rows) - skipped, skipped, table, failed, leftovers, str(written[0]), notes)
