"""The child's side."""

import json
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dentalai.errors import DentalAIError, MultipleImagesError
from dentalai.worker import EVENTS_FILE


def serve(actions: Mapping[str, Callable[..., object]]) -> None:
    """Answer requests until the parent closes the pipe or ends. An action takes the request's folder first."""
    for line in sys.stdin:
        request = json.loads(line)
        if "folder" not in request:  # nobody waits for it, and whatever fails will fail again when somebody does
            with suppress(Exception):
                actions[request.pop("action")](**request)
            continue
        folder = Path(request.pop("folder"))
        tempfile.tempdir = str(folder)  # the parent removes it, also after it has killed this process
        tell(folder, pid=os.getpid())
        try:
            answer = actions[request.pop("action")](folder, **request)
        except MultipleImagesError as error:
            tell(folder, error=str(error), choices=error.choices)
        except (DentalAIError, MemoryError, OSError) as error:
            tell(folder, error=str(error) or "there is not enough memory")
        except Exception as error:
            tell(folder, error=f"{type(error).__name__}: {error}", trace=traceback.format_exc())
        else:
            tell(folder, answer=answer)


def tell(folder: Path, **event: Any) -> None:
    with (folder / EVENTS_FILE).open("a", encoding="utf-8") as events:
        events.write(json.dumps(event) + "\n")


def progress(folder: Path, share: float, text: str) -> None:
    tell(folder, share=share, text=text)
