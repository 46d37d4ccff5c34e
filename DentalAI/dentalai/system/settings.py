"""The user's own folder, which holds their models and settings."""

import json
import os
from pathlib import Path
from typing import Any

from dentalai import teeth
from dentalai.errors import DentalAIError
from dentalai.system.atomic import new_file


def home() -> Path:
    return Path(os.environ.get("DENTALAI_HOME") or Path.home() / ".dentalai")


def change_settings(**values: Any) -> None:
    content = json.dumps({**settings(), **values}, indent=1)
    with new_file(_settings_file()) as file:
        file.write(content.encode())


def notation() -> str:
    """The one in which the user reads tooth numbers."""
    try:
        return teeth.notation_named(str(settings().get("notation") or "FDI"))
    except DentalAIError as error:
        raise DentalAIError(f"{_settings_file()}: {error}") from error


def chosen_models() -> dict[str, str]:
    """The name of the model that the user chose for each task, if any."""
    chosen = settings().get("models") or {}
    if not isinstance(chosen, dict) or not all(isinstance(name, str) for name in chosen.values()):
        example = '{"panoramic-teeth": "my-model"}'
        raise DentalAIError(f"{_settings_file()}: models must give a name for each task, as in {example}")
    return chosen


def _settings_file() -> Path:
    return home() / "settings.json"


def settings() -> dict[str, Any]:
    path = _settings_file()
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (TypeError, ValueError) as error:
        raise DentalAIError(f"{path} is damaged; delete it to go back to the defaults") from error
