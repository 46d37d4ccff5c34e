"""A model's card: all that is needed to run it, and to know what it is worth."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dentalai.errors import DentalAIError
from dentalai.system.atomic import new_file

FORMAT = 1
CARD_FILE = "card.json"
WEIGHTS_FILE = "weights.safetensors"
GRAPH_FILE = "network.onnx"


@dataclass(frozen=True, kw_only=True)
class Card:
    format: int = FORMAT
    name: str
    task: str
    network: str
    settings: dict[str, Any]
    preprocessing: dict[str, Any]
    classes: list[str]
    thresholds: dict[str, Any]
    #: Values that were fitted to the labels apart from the network.
    fitted: dict[str, Any]
    training: dict[str, Any]
    terms: str
    #: Measurements of the analysis that this model is part of, each with what it was measured on.
    figures: list[dict[str, Any]] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Card:
        try:
            content = json.loads((folder / CARD_FILE).read_bytes())
            if content["format"] != FORMAT:
                raise ValueError(f"it has format {content['format']}, and this version reads format {FORMAT}")
            return cls(**content)
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise DentalAIError(f"{folder} has no usable model card: {error}") from error

    def write(self, folder: Path) -> None:
        with new_file(folder / CARD_FILE) as file:
            file.write(json.dumps(asdict(self), indent=1).encode() + b"\n")

    @property
    def files(self) -> list[str]:
        """Beside the card. A network without a graph runs through torch."""
        return [WEIGHTS_FILE, GRAPH_FILE] if GRAPH_FILE in self.checksums else [WEIGHTS_FILE]

    @property
    def credits(self) -> list[str]:
        """Whose data it learned from, and the model that it started from did."""
        recipe = self.training["recipe"]
        own = [
            f"{title} from: {entry['source']} ({entry.get('terms')})"
            for title, entries in (("Anatomy", recipe["anatomy"]), ("Images", recipe.get("data", [])))
            for entry in entries
            if "source" in entry
        ]
        return list(dict.fromkeys([*own, *self.training.get("credits", [])]))

    def describe(self) -> list[str]:
        """The card as lines of text."""
        lines = [f"{self.name}: {self.network} for {self.task}", f"Trained on: {self.training['data']}"]
        lines += [*self.credits, f"Terms: {self.terms}"]
        for measured in self.figures:
            values = [
                f"{name} {figure['value']:.3f}"
                + (f" ({figure['low']:.3f} to {figure['high']:.3f})" if "low" in figure else "")
                for name, figure in measured["figures"].items()
            ]
            what = "Measured" if measured["method"] == self.task else f"The {measured['method']} method"
            lines.append(f"{what} on {measured['on']}: {'; '.join(values)}. {measured['note']}")
        return lines

    def checked_bytes(self, folder: Path, name: str) -> bytes:
        """The content of one of the model's files, if it is the one that the card describes."""
        content = (folder / name).read_bytes() if (folder / name).is_file() else b""
        if checksum(content) != self.checksums.get(name):
            raise DentalAIError(f"{folder / name} is missing or damaged: its checksum differs from the card's")
        return content


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
