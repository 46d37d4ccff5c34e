"""A result, with its corrections, as the labels of a training case."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dentalai import teeth
from dentalai.datasets.cases import Annotation
from dentalai.datasets.labels import UNERUPTED
from dentalai.errors import DentalAIError
from dentalai.findings import CanineReading, Findings, Mark, RadiographFindings, Tooth
from dentalai.findings.result import AnyImage, AnyResult, is_of
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn
from dentalai.io import is_own_output, radiographs, scans
from dentalai.io.corrected import read_findings, read_result
from dentalai.io.discovery.search import ImageSource, find_images
from dentalai.io.naming import input_name
from dentalai.terminology import APICAL_LESION


def labels_of(result: AnyResult) -> dict[str, str]:
    """The label of each of its segments, by ID, as an added case names it."""
    findings = result.findings
    labels = {}
    for segment_id in result.segments:
        finding = findings.get(segment_id)
        if isinstance(finding, Tooth):
            labels[segment_id] = _tooth_label(finding)
        elif isinstance(finding, Mark):
            labels[segment_id] = finding.label
        else:
            labels[segment_id] = findings.added.get(segment_id) or findings.style(segment_id).concept.name
    return labels


def _tooth_label(tooth: Tooth) -> str:
    if tooth.type and not tooth.fdi:
        return tooth.type
    if (tooth.primary and not tooth.fdi) or "primary tooth" in tooth.review:
        return "primary"
    return tooth.name + UNERUPTED if tooth.fdi and tooth.erupted is False else tooth.name


def labelled_outlines(result: AnyResult) -> dict[str, tuple[str, Mask]]:
    """A radiograph's labels and outlines, by ID. An impacted canine is there twice: as its tooth, and as `impacted`."""
    outlines, findings = result.shown_masks, result.findings
    labelled = {segment_id: (label, outlines[segment_id]) for segment_id, label in labels_of(result).items()}
    if APICAL_LESION in findings.thresholds:  # the single lesions say it, as the user has judged them
        labelled.pop(APICAL_LESION, None)
    if all(mark.label != "impacted" for mark in findings.of_kind(Mark)):
        for canine in (canine for canine in findings.of_kind(CanineReading) if canine.status == "impacted"):
            labelled[canine.id] = "impacted", outlines[teeth.IDS[canine.fdi]]
    return labelled


def images_of(results: Sequence[Path], root: Path) -> Iterator[tuple[Path, Path, str]]:
    """Each result's folder whose own image lies under `root`, with that image's first file and its kind."""
    waiting: dict[Path, Findings] = {folder: read_findings(folder) for folder in results}
    for found in find_images(root) if waiting else ():
        if found.archive or is_own_output(found.path):
            continue
        with suppress(DentalAIError):
            image = (scans if found.is_scan else radiographs).read_found(found)
            for folder, findings in waiting.items():
                if is_of(findings, image) and (findings.signature or _is_beside(found, folder)):
                    yield folder, found.path, findings.modality


def _is_beside(image: ImageSource, result: Path) -> bool:
    """Without a signature, only an image in the result's folder, or of its name beside it, is taken for its own."""
    return any(result in (path.parent, path.with_name(input_name(path))) for path in (image.path, image.path.parent))


def read_labels(folder: Path, image: AnyImage) -> Iterator[Any]:
    result = read_result(folder, image)
    if result.is_scan:
        for segment_id, label in labels_of(result).items():
            segment = result.segments[segment_id]
            yield Drawn(label.removesuffix(UNERUPTED), segment.array > 0.5, segment.grid)
        return
    if isinstance(result.findings, RadiographFindings) and result.findings.negative:
        raise ValueError("its image is a negative; add it to a data set from the DentalAI module, which inverts it")
    for label, mask in labelled_outlines(result).values():
        yield Annotation(label.removesuffix(UNERUPTED), mask, label.endswith(UNERUPTED))
