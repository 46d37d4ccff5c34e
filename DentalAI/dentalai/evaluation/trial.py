"""What a user asks to be measured."""

from dataclasses import dataclass, field

#: In an evaluation's folder.
EVALUATION_FILE, PAGE_FILE = "evaluation.json", "report.html"
#: The labels of a case that is opened.
LABELS_FILE = "labels.seg.nrrd"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What `evaluate` is asked to measure. Paths are text, so that it passes to another process as JSON."""

    #: Without one, every model of the CBCT `method` is measured together.
    task: str | None = None
    method: str | None = None
    #: Names or folders, in place of the models that Detect uses.
    models: list[str] = field(default_factory=list)
    #: Another model for the task, to compare with.
    against: str | None = None
    device: str = "auto"
    #: A folder of labelled images. Without one, `phantoms` scans or intraoral images are simulated.
    data: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    #: Whether to leave out the patients that either model learned from.
    unseen: bool = False
    skip_faulty: bool = False
    phantoms: int = 50
    anatomy: list[str] = field(default_factory=list)
    seed: int = 0
    guises: bool = False
    generate: int | None = None
    #: Whether the cases that are generated are children, and not adults with impacted canines.
    children: bool = False
    unerupted: list[str] = field(default_factory=list)
    note: str = ""
    #: Whether to write the figures on the cards.
    record: bool = False
    #: A new folder for the tables and the page.
    out: str | None = None
