"""The parent's side. Nothing here blocks or needs a thread, because Python threads starve in Slicer."""

from __future__ import annotations

import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from dentalai.errors import DentalAIError, MultipleImagesError
from dentalai.system import atomic
from dentalai.worker import EVENTS_FILE

#: Work that pauses often, so that a panel can draw in between. It yields True while it only waits.
type Steps[T] = Generator[bool | None, None, T]

_START = "import sys; sys.path.insert(0, sys.argv[1]); from dentalai.commands import run_child; run_child()"
_TURN_S = 0.05
_log = logging.getLogger(__name__)


class Worker:
    """A child process that starts when it is first needed, and keeps its models loaded."""

    def __init__(self, interpreter: str = sys.executable) -> None:
        self.interpreter = interpreter
        #: The interpreter's own process ID, which differs from `_process.pid` if a launcher started it.
        self.pid: int | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._output: IO[bytes] | None = None

    def send(self, request: dict[str, Any]) -> None:
        if not self.is_running:
            self.stop()
            self._output = tempfile.TemporaryFile()  # noqa: SIM115
            self._process = subprocess.Popen(
                [self.interpreter, "-P", "-c", _START, str(Path(__file__).parents[2])],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                bufsize=0,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):  # the job reports a child that has ended
            self._process.stdin.write(json.dumps(request).encode() + b"\n")

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def last_words(self) -> str:
        """Why the child ended."""
        if not self._process or not self._output:
            return "it was stopped"
        self._output.seek(0)
        lines = self._output.read().decode(errors="replace").strip().splitlines()
        return f"exit code {self._process.returncode}{': ' + lines[-1] if lines else ''}"

    def stop(self) -> None:
        if self.pid and self.is_running:
            with suppress(OSError):
                os.kill(self.pid, signal.SIGTERM)
        if self._process and self._process.stdin and self._output:
            self._process.kill()
            self._process.stdin.close()
            self._process.wait()
            self._output.close()
        self.pid = self._process = self._output = None


class Job[T]:
    """One request. `prepare` fills its folder, and `finish` makes the result from the folder and the child's answer.

    Either may work in `Steps`.
    """

    def __init__(
        self,
        worker: Worker,
        request: dict[str, Any],
        finish: Callable[[Path, Any], T | Steps[T]],
        prepare: Callable[[Path], Iterable[None]] = lambda _: (),
    ) -> None:
        self.share, self.text, self.is_running = 0.05, "Starting", True
        #: Called with each event that the child tells, and after it was stopped by `cancel`.
        self.on_event: Callable[[dict[str, Any]], None] = lambda _: None
        self.on_cancel: Callable[[], None] = lambda: None
        self._worker, self._child_works = worker, False
        self._steps = self._run(request, finish, prepare)
        try:
            next(self._steps)
        except BaseException:
            self.is_running = False
            raise

    def poll(self) -> T | None:
        """The result, or None while there is more to do. A failure is raised."""
        if not self.is_running:
            raise DentalAIError("the job was cancelled")
        deadline = time.monotonic() + _TURN_S
        try:
            while not next(self._steps) and time.monotonic() < deadline:
                pass
        except StopIteration as stop:
            self.is_running = False
            result: T = stop.value
            return result
        except BaseException:
            self.cancel()
            raise
        return None

    @property
    def is_waiting(self) -> bool:
        return self._child_works

    def wait(self) -> T:
        try:
            while (result := self.poll()) is None:
                time.sleep(0.005 * self.is_waiting)
            return result
        finally:
            self.cancel()

    def cancel(self) -> None:
        if self.is_running:
            self.is_running = False
            self._steps.close()

    def _run(
        self, request: dict[str, Any], finish: Callable[[Path, Any], Any], prepare: Callable[[Path], Iterable[None]]
    ) -> Steps[T]:
        with atomic.scratch() as folder:
            (folder / EVENTS_FILE).touch()
            yield from prepare(folder)
            try:
                self._worker.send({**request, "folder": str(folder)})
                self._child_works = True
                yield True
                state = yield from self._listen(folder)
            finally:
                if self._child_works:
                    self._child_works = False
                    self._worker.stop()
                    self.on_cancel()
            if "answer" not in state:
                raise self._failure(state)
            made = finish(folder, state["answer"])
            result: T = (yield from made) if isinstance(made, Generator) else made
            return result

    def _listen(self, folder: Path) -> Steps[dict[str, Any]]:
        """Until the child answers or ends. Returns all that it told."""
        state: dict[str, Any] = {}
        with (folder / EVENTS_FILE).open("rb") as events:
            unfinished = b""
            while True:
                alive = self._worker.is_running
                *lines, unfinished = (unfinished + events.read()).split(b"\n")
                for event in map(json.loads, lines):
                    state.update(event)
                    self._worker.pid = state["pid"]
                    self.on_event(event)
                self.share, self.text = state.get("share", self.share), state.get("text", self.text)
                if not alive or state.keys() & {"answer", "error"}:
                    self._child_works = False
                    return state
                yield True

    def _failure(self, state: dict[str, Any]) -> DentalAIError:
        if "trace" in state:
            _log.error(state["trace"])
        if "choices" in state:
            return MultipleImagesError(state["error"], state["choices"])
        return DentalAIError(state.get("error") or f"the analysis process ended ({self._worker.last_words()})")
