"""The two child processes: one for what a user waits for, and one for what runs for long beside it."""

import shutil
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dentalai.errors import DentalAIError
from dentalai.worker.parent import Job, Worker


class WorkerSlot:
    """A worker that does one job at a time."""

    def __init__(self, busy: str) -> None:
        self.worker = Worker(shutil.which("PythonSlicer") or sys.executable)
        self._busy = busy
        self._job: Job[Any] | None = None

    def start(
        self,
        request: dict[str, Any],
        finish: Callable[[Path, Any], Any] = lambda _, answer: answer,
        prepare: Callable[[Path], Iterable[None]] = lambda _: (),
    ) -> Job[Any]:
        if self._job and self._job.is_running:
            raise DentalAIError(f"{self._busy}; wait for it, or cancel it")
        self._job = Job(self.worker, request, finish, prepare)
        return self._job

    def warm_up(self, *analyses: str) -> None:
        """Let the child get ready for them while the user chooses an image. It installs nothing."""
        if find_spec("openvino") and not (self._job and self._job.is_running):
            self.worker.send({"action": "warm_up", "analyses": analyses})

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()


@cache
def quick() -> WorkerSlot:
    return WorkerSlot("another image is being read or analysed")


@cache
def lengthy() -> WorkerSlot:
    return WorkerSlot("a training, an evaluation or a batch is running")
