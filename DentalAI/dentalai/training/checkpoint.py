"""The file that a stopped run resumes from."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from dentalai.errors import DentalAIError
from dentalai.system.atomic import new_file

_MUST_MATCH = ("task", "preset", "architecture", "network", "preprocessing", "optimiser", "classes", "folds", "fold")


def save(path: Path, state: Mapping[str, Any]) -> None:
    try:
        with new_file(path) as file:
            torch.save(state, file)
    except (OSError, RuntimeError) as error:  # torch wraps the failure of a write
        kept = "The last one is kept" if path.exists() else "Nothing is lost but these steps"
        raise DentalAIError(f"a checkpoint could not be written; is the disk of {path} full? {kept}") from error


def load(path: Path, recipe: Mapping[str, Any], fingerprints: list[str]) -> dict[str, Any]:
    """Empty if there is none. One that is from other settings or cases is refused."""
    if not path.exists():
        return {}
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (EOFError, OSError, RuntimeError, pickle.UnpicklingError) as error:
        raise DentalAIError(f"{path} is damaged; delete it to start again") from error
    differences = [name for name in _MUST_MATCH if state["recipe"].get(name, recipe[name]) != recipe[name]]
    if state.get("fingerprints", fingerprints) != fingerprints:
        differences.append("set of cases")
    if differences:
        raise DentalAIError(f"{path} is from a run with another {differences[0]}; delete it or choose another name")
    return state
