"""Radiographs as devices and viewers save them."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pydicom
from PIL import Image
from pydicom.uid import DigitalXRayImageStorageForPresentation, ExplicitVRLittleEndian, generate_uid


def write_dicom(path, pixels, photometric="MONOCHROME2", bits=16, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = DigitalXRayImageStorageForPresentation, generate_uid()
    dataset.Modality, dataset.PatientName = "PX", "Private^Name"
    dataset.set_pixel_data(np.ascontiguousarray(pixels), photometric, bits)
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    for name, value in tags.items():
        setattr(dataset, name, value)
    dataset.save_as(path, enforce_file_format=True)
    return path


def outline(mask):
    contours, _ = cv2.findContours(mask.block.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(contours, key=cv2.contourArea)[:, 0] + (mask.left, mask.top)


def patients(case, count):
    """Copies that are cropped and stretched enough to count as other images."""
    rng, size = np.random.default_rng(0), np.array(case.pixels.shape[::-1])
    for number in range(count):
        other = case.reframed(np.r_[size * rng.uniform(0, 0.12, 2), size * rng.uniform(0.88, 1, 2)], size.tolist())
        yield replace(other, name=f"p{number:02}")


def write_labelme(folder, case):
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray((case.pixels.clip(0) / case.pixels.max() * 255).astype(np.uint8)).save(folder / f"{case.name}.png")
    shapes = [
        {"label": s.label, "points": outline(s.mask).tolist(), "flags": {"unerupted": s.unerupted}} for s in case.shapes
    ]
    (folder / f"{case.name}.json").write_text(json.dumps({"shapes": shapes}))


def write_masks(folder, case, values):
    """With one index mask, whose `values` are by label."""
    labels = np.zeros(case.pixels.shape, np.uint8)
    for shape in case.shapes:
        labels[shape.mask.slices][shape.mask.block] = values[shape.label]
    for name, array in (("images", case.pixels), ("masks", labels)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(array).save(folder / name / f"{case.name}.png")
