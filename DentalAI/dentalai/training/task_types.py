"""How each type of task is trained: its network, samples and loss."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from torch import Tensor

from dentalai.cbct import channels
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.labels import structure_label
from dentalai.datasets.samplers import (
    canines,
    cbct_slices,
    cbct_volume,
    conditions,
    image_type,
    intraoral,
    panoramic_teeth,
    structures,
)
from dentalai.datasets.samplers import caries as caries_samplers
from dentalai.errors import DentalAIError
from dentalai.models.tasks import Task, TaskType, task_named
from dentalai.panoramic import channels as panoramic
from dentalai.periapical.classes import BACKGROUND, CLASSES, IN_TOOTH, TOOTH_OUTPUTS, WITH_CARIES
from dentalai.radiographs import channels as image_types
from dentalai.terminology import CBCT
from dentalai.training import losses, radiograph_losses
from dentalai.training.recipe import Recipe


@dataclass(frozen=True)
class TrainingSetup:
    network: str
    fixed_settings: Mapping[str, Any]
    classes: tuple[str, ...]
    samples: Callable[..., Iterator[Sample]]
    loss: Callable[..., dict[str, Tensor]]
    #: Whether panoramics without teeth outlined get them from the bundled tooth model.
    needs_teeth: bool = False


def _intraoral(names: Sequence[str]) -> TrainingSetup:
    classes = (BACKGROUND, *names)
    samples = partial(intraoral.intraoral_samples, classes=classes)
    return TrainingSetup(
        "prnet", {"outputs": len(classes)}, classes, samples, radiograph_losses.intraoral, needs_teeth=True
    )


def _marks(classes: tuple[str, ...]) -> TrainingSetup:
    samples = partial(canines.canine_samples, classes=classes)
    return TrainingSetup("yolo_seg", {"outputs": len(classes)}, classes, samples, losses.detector, needs_teeth=True)


def _outlines(parts: tuple[str, ...]) -> TrainingSetup:
    classes, samples = (*channels.OUTLINE_CLASSES, *parts), partial(cbct_volume.outline_samples, parts=parts)
    return TrainingSetup("unet3d", {"outputs": len(classes), "full_resolution": True}, classes, samples, losses.outline)


def _segmentation(task: Task, classes: tuple[str, ...]) -> TrainingSetup:
    """Until the data has been read, a recipe that names no classes has one output."""
    settings: dict[str, Any] = {"outputs": len(classes) or 1}
    if CBCT in task.modalities:
        samples = partial(structures.scan_samples, classes=classes)
        return TrainingSetup("unet3d", {**settings, "full_resolution": True}, classes, samples, losses.segmentation)
    samples = partial(structures.radiograph_samples, classes=classes)
    return TrainingSetup("fpn", settings, classes, samples, losses.segmentation)


#: The types whose classes are always the same.
_FIXED: dict[TaskType, TrainingSetup] = {
    "localisation": TrainingSetup(
        "unet3d",
        {"outputs": channels.SURVEY_OUTPUTS, "full_resolution": False},
        channels.KINDS,
        cbct_volume.localisation_samples,
        losses.localisation,
    ),
    "orientation": TrainingSetup(
        "unet3d",
        {"outputs": 2 * len(channels.DIRECTIONS), "full_resolution": False},
        channels.DIRECTIONS,
        cbct_volume.orientation_samples,
        losses.orientation,
    ),
    "canal": TrainingSetup(
        "unet3d", {"outputs": 1, "full_resolution": True}, ("canal",), structures.canal_samples, losses.segmentation
    ),
    "zones": TrainingSetup(
        "mini_vgg",
        {"outputs": len(channels.SLICE_CLASSES)},
        channels.SLICE_CLASSES,
        cbct_slices.zone_samples,
        losses.zones,
    ),
    "blocks": TrainingSetup(
        "yolo",
        {"outputs": len(channels.DETECTOR_CLASSES)},
        channels.DETECTOR_CLASSES,
        cbct_slices.detector_samples,
        losses.detector,
    ),
    "tooth_instances": TrainingSetup(
        "tooth_net",
        {"classes": len(panoramic.TOOTH_OUTPUTS), "areas": len(panoramic.RESTORATIONS)},
        (*panoramic.TOOTH_OUTPUTS, *panoramic.RESTORATIONS),
        panoramic_teeth.tooth_samples,
        radiograph_losses.teeth,
    ),
    "lesions": TrainingSetup(
        "dcdnet",
        {"outputs": len(panoramic.CARIES_TYPES)},
        panoramic.CARIES_TYPES,
        caries_samplers.caries_samples,
        radiograph_losses.caries,
        needs_teeth=True,
    ),
    "conditions": TrainingSetup(
        "fpn",
        {"outputs": len(panoramic.CONDITIONS)},
        panoramic.CONDITIONS,
        conditions.condition_samples,
        radiograph_losses.conditions,
        needs_teeth=True,
    ),
    "intraoral_teeth": TrainingSetup(
        "fpn",
        {"outputs": len(TOOTH_OUTPUTS)},
        TOOTH_OUTPUTS,
        intraoral.single_tooth_samples,
        radiograph_losses.single_teeth,
        needs_teeth=True,
    ),
    "image_type": TrainingSetup(
        "fpn",
        {"outputs": image_types.SURVEY_OUTPUTS},
        image_types.VIEWS,
        image_type.image_type_samples,
        radiograph_losses.image_type,
        needs_teeth=True,
    ),
}


_PER_TOOTH = TrainingSetup(
    "faster_rcnn",
    {"outputs": len(cbct_slices.TOOTH_CLASSES)},
    cbct_slices.TOOTH_CLASSES,
    partial(cbct_slices.detector_samples, per_tooth=True),
    losses.region_detector,
)
_BASELINES = {"blocks": ("faster_rcnn",), "intraoral_classes": ("fpn", "unet"), "lesions": ("fpn", "unet")}


def setup_of(recipe: Recipe) -> TrainingSetup:
    task = task_named(recipe.task)
    setup = _usual_setup(task, tuple(recipe.classes))
    if recipe.architecture not in ("", *(others := _BASELINES.get(task.type, ()))):
        raise DentalAIError(f"{task.id} has no baseline {recipe.architecture!r}; it has {', '.join(others) or 'none'}")
    if recipe.architecture == _PER_TOOTH.network:
        return _PER_TOOTH
    return replace(setup, network=recipe.architecture or setup.network)


def _usual_setup(task: Task, classes: tuple[str, ...]) -> TrainingSetup:
    if task.type == "segmentation":
        return _segmentation(task, tuple(map(structure_label, classes)) or task.classes)
    if task.type == "intraoral_classes":
        if classes and ("tooth" not in classes or not set(classes) <= set(WITH_CARIES)):
            raise DentalAIError(f"the `classes` of {task.id} are tooth, and any others of {', '.join(WITH_CARIES)}")
        return _intraoral(classes or CLASSES)
    if task.type == "tooth_outlines":
        if not set(classes) <= set(IN_TOOTH):
            raise DentalAIError(f"the `classes` of {task.id} are any of {', '.join(IN_TOOTH)}")
        return _outlines(classes)
    if classes:
        raise DentalAIError(
            f"{task.id} takes no `classes`; only intraoral, cbct-outline and the tasks for structures do"
        )
    return _marks(task.classes) if task.type == "marks" else _FIXED[task.type]


def input_shape(preprocessing: Mapping[str, Any]) -> tuple[int, ...]:
    """Of one input, channels first, when the model is used."""
    if "size" in preprocessing:
        return 1, *preprocessing["size"][::-1]
    if "pixels" in preprocessing:
        return 3 if "context_mm" in preprocessing else 1, *[preprocessing["pixels"]] * 2
    return 1, *(preprocessing.get("patch") or [preprocessing["side"]] * 3)
