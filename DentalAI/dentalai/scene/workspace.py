"""The results of one kind in the scene, the one that is shown, and the job that makes the next."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import slicer

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.io.exports import FORMATS, Exports
from dentalai.scene import installation, nodes, sources, workers
from dentalai.scene.nodes import Node
from dentalai.scene.result import ResultNode
from dentalai.system.atomic import clear_drafts
from dentalai.system.settings import change_settings
from dentalai.worker.parent import Job, Steps


class Workspace[R: ResultNode]:
    _all: ClassVar[list["Workspace[Any]"]] = []

    def __init__(self, kind: type[R]) -> None:
        self.worker = workers.quick().worker
        self.shown: R | None = None
        #: What the last analysis ran on.
        self.device = ""
        #: Called when a result is added, removed, shown or changed.
        self.listeners: list[Callable[[], None]] = []
        self._kind = kind
        self._all.append(self)
        self._results: dict[Node, R] = {}
        scene = slicer.mrmlScene
        scene.AddObserver(scene.StartCloseEvent, lambda *_: self._scene_closes())
        scene.AddObserver(scene.EndImportEvent, lambda *_: self._scene_changed())
        scene.AddObserver(scene.EndCloseEvent, lambda *_: self._scene_changed())
        scene.AddObserver(scene.NodeRemovedEvent, lambda *_: self._node_removed())
        self._scene_changed()

    @property
    def results(self) -> list[R]:
        """Oldest first."""
        return list(self._results.values())

    def show(self, result: R | None) -> None:
        """Show one result and hide the others, those of other kinds too."""
        for workspace in (workspace for workspace in self._all if result and workspace is not self and workspace.shown):
            workspace.show(None)
        for other in self.results:
            other.set_visible(other is result)
        self.shown = result
        self._notify()

    def set_notation(self, notation: str) -> None:
        """For every result in the scene, and from now on."""
        notation = teeth.notation_named(notation)
        for result in (result for workspace in self._all for result in workspace.results):
            result.set_notation(notation)
        change_settings(notation=notation)
        for workspace in self._all:
            workspace._notify()

    def start_export(
        self,
        result: R,
        folder: Path | str,
        formats: Sequence[str] = tuple(FORMATS),
        *,
        identify: bool = False,
        source: Path | str | None = None,
    ) -> Job[list[str]]:
        """Gives the new folder within `folder`, and then a sentence on each format that was left out."""
        Exports(formats)
        installation.ensure_runtime()
        name = result.volume.GetName() if result.volume else ""
        request = {
            "action": "export",
            "out": str(
                Path(folder, re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", name).strip(". ")[:80] or "result").absolute()
            ),
            "formats": list(formats),
            "name": name,
            "identify": identify,
            "source": str(Path(source).absolute()) if source else result.volume and sources.source_of(result.volume),
        }
        job = workers.quick().start({**request, **result.export_settings()}, prepare=result.snapshot)
        job.on_cancel = lambda: clear_drafts(Path(folder))
        return job

    def export(self, result: R, folder: Path | str, **options: Any) -> Path:
        made, *remarks = self.start_export(result, folder, **options).wait()
        for remark in remarks:
            print(remark)
        return Path(made)

    def _registering(self, volume: Node, adding: Steps[R]) -> Steps[R]:
        result = self._register((yield from nodes.all_or_nothing(_while_present(volume, adding))))
        self.device = result.findings.device
        self.show(result)
        return result

    def _register(self, result: R) -> R:
        self._results[result.node] = result
        result.watch()
        result.listeners.append(self._notify)
        return result

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()

    def _scene_closes(self) -> None:
        workers.quick().cancel()
        sources.forget_all()
        for result in self.results:
            self._forget(result)

    def _scene_changed(self) -> None:
        for node in self._kind.nodes_in_scene():
            if node not in self._results:
                self._register(self._kind(node))
        if self.shown is None and self._results:
            self.shown = ([r for r in self.results if r.is_visible] or self.results)[-1]
            self._restored(self.shown)
        self._notify()

    def _restored(self, result: R) -> None:
        """Called with the result that is shown after a scene was loaded."""

    def _node_removed(self) -> None:
        for result in [result for result in self.results if not slicer.mrmlScene.IsNodePresent(result.node)]:
            self._forget(result)

    def _forget(self, result: R) -> None:
        result.release()
        del self._results[result.node]
        if result is self.shown:
            self.shown = None
        self._notify()


def _while_present[R: ResultNode](volume: Node, steps: Steps[R]) -> Steps[R]:
    """The user may delete the volume between any two steps."""
    while slicer.mrmlScene.IsNodePresent(volume):
        try:
            yield next(steps)
        except StopIteration as stop:
            result: R = stop.value
            return result
    raise DentalAIError("the volume was removed from the scene")
