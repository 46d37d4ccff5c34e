"""What can be trained: each task's network, samples and loss."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from torch import Tensor

from dentalai.cbct import channels
from dentalai.datasets.augmentation.cbct import Sample
from dentalai.datasets.samplers import canines, cbct_slices, cbct_volume, image_type, intraoral, panoramic_teeth
from dentalai.datasets.samplers import caries as caries_samplers
from dentalai.errors import DentalAIError
from dentalai.models.tasks import purpose_of
from dentalai.panoramic import canine_models
from dentalai.panoramic import channels as panoramic
from dentalai.periapical.classes import BACKGROUND, CLASSES
from dentalai.radiographs import channels as image_types
from dentalai.training import losses, radiograph_losses
from dentalai.training.recipe import Recipe


@dataclass(frozen=True)
class Task:
    network: str
    fixed_settings: Mapping[str, Any]
    classes: tuple[str, ...]
    samples: Callable[..., Iterator[Sample]]
    loss: Callable[..., dict[str, Tensor]]
    #: Whether panoramics without teeth outlined get them from the bundled tooth model.
    needs_teeth: bool = False


def _intraoral(names: Sequence[str]) -> Task:
    classes = (BACKGROUND, *names)
    samples = partial(intraoral.intraoral_samples, classes=classes)
    return Task("prnet", {"outputs": len(classes)}, classes, samples, radiograph_losses.intraoral, needs_teeth=True)


TASKS = {
    "cbct-survey": Task(
        "unet3d",
        {"outputs": channels.SURVEY_OUTPUTS, "full_resolution": False},
        channels.KINDS,
        cbct_volume.localisation_samples,
        losses.localisation,
    ),
    "cbct-orientation": Task(
        "unet3d",
        {"outputs": 2 * len(channels.DIRECTIONS), "full_resolution": False},
        channels.DIRECTIONS,
        cbct_volume.orientation_samples,
        losses.orientation,
    ),
    "cbct-outline": Task(
        "unet3d",
        {"outputs": len(channels.OUTLINE_CLASSES), "full_resolution": True},
        channels.OUTLINE_CLASSES,
        cbct_volume.outline_samples,
        losses.outline,
    ),
    "cbct-zones": Task(
        "mini_vgg",
        {"outputs": len(channels.SLICE_CLASSES)},
        channels.SLICE_CLASSES,
        cbct_slices.zone_samples,
        losses.zones,
    ),
    "cbct-blocks": Task(
        "yolo",
        {"outputs": len(channels.DETECTOR_CLASSES)},
        channels.DETECTOR_CLASSES,
        cbct_slices.detector_samples,
        losses.detector,
    ),
    "panoramic-teeth": Task(
        "tooth_net",
        {"classes": len(panoramic.TOOTH_CLASSES) + 1, "areas": len(panoramic.RESTORATIONS)},
        (*panoramic.TOOTH_CLASSES, "unerupted", *panoramic.RESTORATIONS),
        panoramic_teeth.tooth_samples,
        radiograph_losses.teeth,
    ),
    "panoramic-caries": Task(
        "dcdnet",
        {"outputs": len(panoramic.CARIES_TYPES)},
        panoramic.CARIES_TYPES,
        caries_samplers.caries_samples,
        radiograph_losses.caries,
        needs_teeth=True,
    ),
    "radiograph-survey": Task(
        "fpn",
        {"outputs": image_types.SURVEY_OUTPUTS},
        image_types.VIEWS,
        image_type.image_type_samples,
        radiograph_losses.image_type,
        needs_teeth=True,
    ),
    "intraoral": _intraoral(CLASSES),
    **{
        task: Task(
            "yolo_seg",
            {"outputs": len(classes)},
            classes,
            partial(canines.canine_samples, classes=classes),
            losses.detector,
            needs_teeth=True,
        )
        for task, classes in canine_models.CLASSES.items()
    },
}


_PER_TOOTH = Task(
    "faster_rcnn",
    {"outputs": len(cbct_slices.TOOTH_CLASSES)},
    cbct_slices.TOOTH_CLASSES,
    partial(cbct_slices.detector_samples, per_tooth=True),
    losses.region_detector,
)
_BASELINES = {"cbct-blocks": ("faster_rcnn",), "intraoral": ("fpn", "unet"), "panoramic-caries": ("fpn", "unet")}


def task_of(recipe: Recipe) -> Task:
    purpose_of(recipe.task)
    task = TASKS[recipe.task]
    if recipe.classes:
        if recipe.task != "intraoral" or "tooth" not in recipe.classes or not set(recipe.classes) <= set(CLASSES):
            raise DentalAIError(f"only intraoral takes `classes`: tooth, and any others of {', '.join(CLASSES)}")
        task = _intraoral(recipe.classes)
    if recipe.architecture not in ("", *(others := _BASELINES.get(recipe.task, ()))):
        raise DentalAIError(
            f"{recipe.task} has no baseline {recipe.architecture!r}; it has {', '.join(others) or 'none'}"
        )
    if recipe.architecture == _PER_TOOTH.network:
        return _PER_TOOTH
    return replace(task, network=recipe.architecture or task.network)


def input_shape(preprocessing: Mapping[str, Any]) -> tuple[int, ...]:
    """Of one input, channels first, when the model is used."""
    if "size" in preprocessing:
        return 1, *preprocessing["size"][::-1]
    if "pixels" in preprocessing:
        return 3 if "context_mm" in preprocessing else 1, *[preprocessing["pixels"]] * 2
    return 1, *(preprocessing.get("patch") or [preprocessing["side"]] * 3)
