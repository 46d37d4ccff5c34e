"""A recipe: the TOML file that says how a model is made."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dentalai.errors import DentalAIError
from dentalai.terminology import MODALITIES

FOLDER = Path(__file__).with_name("recipes")
#: The labels that were made for the bundled recipes' images.
ANNOTATIONS = FOLDER / "annotations"


@dataclass(frozen=True, kw_only=True)
class Source:
    """One set of images."""

    #: Under the data folder; without one, the folder of the user's cases. The layout `simulated` makes phantoms.
    folder: str = ""
    layout: str = "auto"
    count: int = 0
    #: How many cases with impacted canines to make from its cases, and add to them.
    generate: int = 0
    kind: str = "panoramic"
    share: float = 1.0
    #: New names for its labels, or names for the values in its masks.
    labels: dict[str, str] = field(default_factory=dict)
    #: The classes that it labels wherever they occur, if not all.
    covers: list[str] = field(default_factory=list)
    #: A COCO file of further labels, or several, bundled or under the data folder. An image must be listed in each.
    annotations: str | list[str] = ""
    #: The size of a pixel, if its images are crops of single teeth from panoramics.
    pixel_mm: float = 0
    source: str = ""
    terms: str = ""

    def __post_init__(self) -> None:
        if self.kind not in MODALITIES:
            raise ValueError(f"kind must be cbct, panoramic or intraoral, not {self.kind!r}")
        if not self.share > 0:
            raise ValueError(f"share must be above 0, not {self.share}")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    task: str
    preset: str
    #: A baseline's network, in place of the task's own.
    architecture: str = ""
    #: Either of these. An epoch is as many samples as there are cases.
    steps: int = 0
    epochs: int = 0
    batch_size: int
    learning_rate: float
    optimiser: str = "muon"
    schedule: str = "plateau"
    seed: int = 0
    #: Whether a CPU that has bfloat16 instructions computes with them. It speeds up dense convolutions only.
    bfloat16: bool = False
    #: Into how many parts the patients are divided, and which of them is kept for testing. With 0, none is held out.
    folds: int = 0
    fold: int = 1
    #: Training stops once the validation loss has not fallen for this share of the steps.
    patience: float = 0.3
    #: Whether the encoder starts from its ImageNet weights, and its share of the learning rate.
    pretrained: bool = False
    encoder_rate: float = 1.0
    #: The steps after which the network labels the unlabelled sets itself, and learns from them too.
    self_label_at: list[int] = field(default_factory=list)
    #: For the intraoral task and for structures, those to learn, if not all. For outlines, what lies within teeth.
    classes: list[str] = field(default_factory=list)
    #: Settings that replace the preset's.
    network: dict[str, Any] = field(default_factory=dict)
    preprocessing: dict[str, Any]
    #: Settings of the task's loss.
    loss: dict[str, Any] = field(default_factory=dict)
    #: How the analysis uses the model; copied to the card.
    thresholds: dict[str, Any] = field(default_factory=dict)
    #: Real anatomy for the phantoms, under the data folder, each with its `folder`, `source` and `terms`.
    anatomy: list[dict[str, str]] = field(default_factory=list)
    #: Each has the settings of a `Source`.
    data: list[dict[str, Any]] = field(default_factory=list)
    #: What the card should say about the labels.
    remark: str = ""
    terms: str = ""

    def __post_init__(self) -> None:
        for name in ("epochs" if self.epochs else "steps", "batch_size", "learning_rate"):
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}")
        for name, choices in (
            ("optimiser", ("adam", "muon", "sgd")),
            ("schedule", ("constant", "linear", "plateau", "poly")),
        ):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        if self.folds and not (self.folds > 1 and 1 <= self.fold <= self.folds):
            raise ValueError(f"folds must be 0 or at least 2, and fold one of them, not {self.fold} of {self.folds}")
        for entry in self.data:
            Source(**entry)

    def without_echoes(self) -> "Recipe":
        """Echoing saves the time that simulating takes. Real cases and validation are better without it."""
        return replace(self, preprocessing={key: own for key, own in self.preprocessing.items() if key != "echoes"})

    @property
    def sources(self) -> list[Source]:
        return [Source(**entry) for entry in self.data]


def bundled_recipes() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def read_recipe(name_or_path: str) -> Recipe:
    try:
        return Recipe(**_content(name_or_path))
    except (RecursionError, TypeError, ValueError) as error:
        raise DentalAIError(f"{name_or_path}: {error}") from error


def _content(name_or_path: str) -> dict[str, Any]:
    """With `like`, it has the keys of that recipe except those that it gives itself."""
    path = FOLDER / f"{name_or_path}.toml" if name_or_path in bundled_recipes() else Path(name_or_path)
    if not path.is_file():
        raise DentalAIError(f"{name_or_path} is neither a file nor one of {', '.join(bundled_recipes())}")
    content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    return {**_content(content.pop("like")), **content} if "like" in content else content
