"""Who works through a batch: child processes on this computer, or on the workers of a Dask cluster.

Either way an image is analysed in a child process, so that a decoder that crashes or hangs costs only that image.
"""

import queue
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from typing import Any

from dentalai.batch import Batch
from dentalai.batch.items import WorkItem
from dentalai.errors import DentalAIError
from dentalai.system.cores import cores
from dentalai.worker.parent import Job, Worker

#: An order, with its row of the summary or the cause of its failure.
Done = tuple[WorkItem, dict[str, Any] | str]

_MOST_WORKERS = 4
_idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()


def locally(items: Sequence[WorkItem], batch: Batch) -> Generator[Done, None, None]:
    """A radiograph's analysis cannot keep several cores busy, and a scan's takes gigabytes."""
    if batch.workers:
        yield from _side_by_side(items, batch, batch.workers)
    else:
        yield from _side_by_side([item for item in items if item.found.is_scan], batch, 1)
        yield from _side_by_side([item for item in items if not item.found.is_scan], batch, min(cores(), _MOST_WORKERS))


def _side_by_side(items: Sequence[WorkItem], batch: Batch, workers: int) -> Generator[Done, None, None]:
    pool, stopped = ThreadPoolExecutor(workers), threading.Event()
    threads = max(cores() // min(workers, len(items)), 1) if min(workers, len(items)) > 1 else 0
    try:
        for future in as_completed([pool.submit(_in_child, item, batch, threads, stopped.is_set) for item in items]):
            yield future.result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        while not _idle.empty():
            _idle.get().stop()


def on_cluster(items: Sequence[WorkItem], batch: Batch) -> Generator[Done, None, None]:
    """Every worker must have DentalAI, and see the inputs, the results and any chosen model under the same paths."""
    import distributed

    with distributed.Client(batch.scheduler) as client:
        futures = {client.submit(_in_child, item, batch, pure=False): item for item in items}
        for future in distributed.as_completed(futures):
            item = futures.pop(future)
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield item, "every process that tried to analyse it crashed"


def _in_child(item: WorkItem, batch: Batch, threads: int = 0, is_stopped: Callable[[], bool] = lambda: False) -> Done:
    if item.found.problem:
        return item, item.found.problem
    try:
        worker = _idle.get_nowait()
    except queue.Empty:
        worker = Worker()
    request = {"action": "batch_item", "item": asdict(item), "settings": asdict(batch), "threads": threads}
    job: Job[dict[str, Any]] = Job(worker, request, lambda _, row: row)
    deadline = time.monotonic() + batch.timeout_s
    try:
        while (row := job.poll()) is None:
            if time.monotonic() > deadline or is_stopped():
                return item, f"it was not finished after {batch.timeout_s:g} s"
            time.sleep(0.01)
        return item, row
    except DentalAIError as error:
        return item, str(error)
    finally:
        job.cancel()
        _idle.put(worker)
