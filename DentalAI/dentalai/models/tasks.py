"""What a model can be for. Training and evaluation go by a task's type, so a task of a known type is one row here."""

from dataclasses import dataclass
from typing import Literal

from dentalai.errors import DentalAIError
from dentalai.terminology import CANALS, CBCT, INTRAORAL, PANORAMIC, SINUSES

TaskType = Literal[
    "segmentation",
    "lesions",
    "conditions",
    "tooth_instances",
    "marks",
    "intraoral_classes",
    "intraoral_teeth",
    "image_type",
    "localisation",
    "orientation",
    "tooth_outlines",
    "canal",
    "zones",
    "blocks",
]


@dataclass(frozen=True)
class Task:
    id: str
    type: TaskType
    #: The kinds of image that it reads.
    modalities: tuple[str, ...]
    title: str
    #: What a model of the type `segmentation` or `marks` outlines, if its recipe or its data do not say.
    classes: tuple[str, ...] = ()
    #: The label of a mask's white pixels, if it has one kind of label only.
    mask_label: str = ""
    #: The CBCT method that it is part of.
    method: str = "volume"

    @property
    def reads_structures(self) -> bool:
        """Whether its labels are named structures that may overlap, and not teeth."""
        return self.type in ("segmentation", "canal")


_CBCT, _PANORAMIC, _INTRAORAL = (CBCT,), (PANORAMIC,), (INTRAORAL,)
# fmt: off
TASKS = {task.id: task for task in (
    Task("panoramic-teeth", "tooth_instances", _PANORAMIC, "Panoramic: teeth and restorations"),
    Task("panoramic-caries", "lesions", _PANORAMIC, "Panoramic: caries", mask_label="caries"),
    Task("panoramic-conditions", "conditions", _PANORAMIC, "Panoramic: crowns, root fillings, braces, apical lesions"),
    Task("canine-detection", "marks", _PANORAMIC, "Panoramic: impacted canines", ("impacted",), "impacted"),
    Task("canine-position", "marks", _PANORAMIC, "Panoramic: a canine's position",
         ("buccal", "mid-alveolar", "palatal")),
    Task("canine-resorption", "marks", _PANORAMIC, "Panoramic: root resorption",
         ("resorption present", "resorption absent")),
    Task("canine-gamma", "marks", _PANORAMIC, "Panoramic: a canine's gamma class",
         ("gamma above 65", "gamma below 65")),
    Task("panoramic-structures", "segmentation", _PANORAMIC, "Panoramic: your own structures"),
    Task("intraoral", "intraoral_classes", _INTRAORAL, "Periapical and bitewing"),
    Task("intraoral-teeth", "intraoral_teeth", _INTRAORAL, "Periapical and bitewing: single teeth"),
    Task("intraoral-structures", "segmentation", _INTRAORAL, "Periapical and bitewing: your own structures"),
    Task("radiograph-survey", "image_type", (PANORAMIC, INTRAORAL), "Radiographs: recognising the kind"),
    Task("cbct-survey", "localisation", _CBCT, "CBCT: finding and numbering"),
    Task("cbct-outline", "tooth_outlines", _CBCT, "CBCT: outlines"),
    Task("cbct-orientation", "orientation", _CBCT, "CBCT: checking the orientation"),
    Task("cbct-anatomy", "segmentation", _CBCT, "CBCT: jaws, canals and sinuses",
         ("mandible", "maxilla", *CANALS, *SINUSES)),
    Task("cbct-canal", "canal", _CBCT, "CBCT: the mandibular canal in detail", CANALS),
    Task("cbct-structures", "segmentation", _CBCT, "CBCT: your own structures"),
    Task("cbct-zones", "zones", _CBCT, "CBCT slices: zones", method="slices"),
    Task("cbct-blocks", "blocks", _CBCT, "CBCT slices: boxes", method="slices"),
)}
# fmt: on

_LOCALISING = ("cbct-survey", "cbct-orientation")
#: The models with which each CBCT method finds and numbers the teeth.
FINDING_TEETH = {"volume": (*_LOCALISING, "cbct-outline"), "slices": (*_LOCALISING, "cbct-zones", "cbct-blocks")}
#: The bundled models that each analysis runs, in the order in which it needs them.
USED_BY = {
    "volume": (*FINDING_TEETH["volume"], "cbct-anatomy", "cbct-canal"),
    "slices": FINDING_TEETH["slices"],
    "panoramic": ("radiograph-survey", "panoramic-teeth", "panoramic-conditions", "panoramic-caries"),
    "periapical": ("radiograph-survey", "intraoral", "intraoral-teeth"),
}


def task_named(task_id: str) -> Task:
    if task_id not in TASKS:
        raise DentalAIError(f"there is no task {task_id!r}; choose from {', '.join(TASKS)}")
    return TASKS[task_id]


def tasks_of(task_type: TaskType, modality: str) -> list[Task]:
    return [task for task in TASKS.values() if task.type == task_type and modality in task.modalities]
