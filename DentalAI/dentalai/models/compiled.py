"""Compiling a model's graph for this processor. What was compiled is kept, since loading it takes a third as long."""

import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from dentalai.models.card import GRAPH_FILE, Card, checksum
from dentalai.system.atomic import new_file
from dentalai.system.settings import home
from dentalai.system.telemetry import import_openvino

_MOST_KEPT = 40
_CRC_BYTES = 4


@cache
def core() -> Any:
    return import_openvino().Core()


def compiled(folder: Path, card: Card, settings: dict[str, Any]) -> Any:
    """`settings` are OpenVINO's. It works the same where nothing can be kept."""
    graph = card.checked_bytes(folder, GRAPH_FILE)
    depends_on = (
        card.checksums[GRAPH_FILE],
        import_openvino().__version__,
        core().get_property("CPU", "FULL_DEVICE_NAME"),
    )
    path = home() / "compiled" / checksum(repr((depends_on, settings)).encode())[:32]
    with suppress(OSError, RuntimeError):
        with path.open("rb") as file:
            blob, crc = file.read(max(path.stat().st_size - _CRC_BYTES, 0)), file.read()
        if crc == _crc(blob):
            return core().import_model(blob, "CPU", settings)
    model = core().compile_model(core().read_model(graph), "CPU", settings)
    with suppress(OSError, RuntimeError):
        blob = model.export_model().getvalue()
        with new_file(path) as file:
            file.write(blob + _crc(blob))
        for oldest in sorted(path.parent.iterdir(), key=lambda own: own.stat().st_mtime)[:-_MOST_KEPT]:
            oldest.unlink()
    return model


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CRC_BYTES)
