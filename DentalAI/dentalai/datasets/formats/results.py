"""A result, with its corrections, as the labels of a training case."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dentalai.cbct.analysis import Result
from dentalai.datasets.cases import Annotation
from dentalai.datasets.labels import UNERUPTED
from dentalai.errors import DentalAIError
from dentalai.findings import Findings, display_name
from dentalai.imaging.masks import Mask
from dentalai.imaging.segments import Drawn
from dentalai.io import is_own_output, radiographs, scans
from dentalai.io.corrected import read_findings, read_outcome
from dentalai.io.discovery.search import ImageSource, find_images
from dentalai.io.naming import input_name
from dentalai.io.outcome import AnyImage, AnyResult, is_of
from dentalai.radiograph_findings import RadiographFindings
from dentalai.radiograph_result import RadiographResult


def labels_of(result: AnyResult) -> dict[str, str]:
    """The label of each of its segments, by ID, as an added case names it."""
    findings = result.findings
    ids = [segment.id for segment in result.segments] if isinstance(result, Result) else list(result.segments)
    labels = {segment_id: findings.added.get(segment_id) or display_name(segment_id) for segment_id in ids}
    for tooth in findings.teeth:
        if getattr(tooth, "primary", False) or "primary tooth" in tooth.review:
            labels[tooth.id] = "primary"
        elif tooth.fdi and tooth.erupted is False:
            labels[tooth.id] += UNERUPTED
    if isinstance(findings, RadiographFindings):
        labels.update({mark.id: mark.label for mark in findings.marks})
    return labels


def labelled_outlines(result: RadiographResult) -> dict[str, tuple[str, Mask]]:
    """Each label and outline, by ID. An impacted canine is there twice: as its tooth, and as `impacted`."""
    outlines, findings = result.segments, result.findings
    labelled = {segment_id: (label, outlines[segment_id]) for segment_id, label in labels_of(result).items()}
    if all(mark.label != "impacted" for mark in findings.marks):
        for canine in (canine for canine in findings.canines if canine.status == "impacted"):
            labelled[f"canine_{canine.fdi}"] = "impacted", outlines[f"tooth_{canine.fdi}"]
    return labelled


def images_of(results: Sequence[Path], root: Path) -> Iterator[tuple[Path, Path, str]]:
    """Each result's folder whose own image lies under `root`, with that image's first file and its kind."""
    waiting: dict[Path, Findings | RadiographFindings] = {folder: read_findings(folder) for folder in results}
    for found in find_images(root) if waiting else ():
        if found.archive or is_own_output(found.path):
            continue
        with suppress(DentalAIError):
            image = (scans if found.is_scan else radiographs).read_found(found)
            for folder, findings in waiting.items():
                if is_of(findings, image) and (findings.signature or _is_beside(found, folder)):
                    yield folder, found.path, findings.kind if isinstance(findings, RadiographFindings) else "cbct"


def _is_beside(image: ImageSource, result: Path) -> bool:
    """Without a signature, only an image in the result's folder, or of its name beside it, is taken for its own."""
    return any(result in (path.parent, path.with_name(input_name(path))) for path in (image.path, image.path.parent))


def read_labels(folder: Path, image: AnyImage) -> Iterator[Any]:
    result = read_outcome(folder, image).result
    if isinstance(result, Result):
        labels = labels_of(result)
        for segment in result.segments:
            field = segment.membership
            yield Drawn(labels[segment.id].removesuffix(UNERUPTED), field.array > 0.5, field.grid)
        return
    if result.findings.negative:
        raise ValueError("its image is a negative; add it to a data set from the DentalAI module, which inverts it")
    for label, mask in labelled_outlines(result).values():
        yield Annotation(label.removesuffix(UNERUPTED), mask, label.endswith(UNERUPTED))
