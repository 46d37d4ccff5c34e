"""Scans and radiographs in; findings, segmentations, pictures and exports out."""

from pathlib import Path

from dentalai.terminology import GROUPS

FINDINGS_FILE = "findings.json"
SEGMENTS_FILE = "segments.seg.nrrd"
#: The file of each group of a scan's segments.
GROUP_FILES = {group: f"{group}.seg.nrrd" for group in GROUPS}
PANORAMA_FILE = "panorama.png"
OVERVIEW_FILE = "overview.png"

PICTURE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff")
VOLUME_SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".nhdr", ".mha", ".mhd")


def is_own_output(path: Path) -> bool:
    """Whether it is one of the pictures or label maps in a result's folder, which are no image to analyse."""
    names = (OVERVIEW_FILE, PANORAMA_FILE, "labels.nii.gz", "overlays.nii.gz", "anatomy.nii.gz")
    return path.name in names and path.with_name(FINDINGS_FILE).exists()
