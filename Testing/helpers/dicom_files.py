"""Writing a volume the way scanners and data sets do."""

import json
from functools import partial

import imagecodecs
import numpy as np
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.uid import (
    CTImageStorage,
    EnhancedCTImageStorage,
    ExplicitVRLittleEndian,
    JPEG2000Lossless,
    JPEGLosslessSV1,
    JPEGLSLossless,
    RLELossless,
    generate_uid,
)

from dentalai import teeth
from dentalai.volume import Volume


def _decimals(values):
    return [f"{value:.6f}" for value in values]


def _image(pixels, series, kind):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.SOPClassUID, dataset.Modality, dataset.SeriesInstanceUID = kind, "CT", series
    dataset.SpecificCharacterSet, dataset.PatientName = "ISO_IR 100", "Secret^Jürgen"
    dataset.set_pixel_data(np.ascontiguousarray(pixels, np.int16), "MONOCHROME2", 16)
    return dataset


def _orientation(grid):
    return _decimals((grid.steps / grid.spacing[:, None])[[2, 1]].ravel())


def write_series(volume, folder, change=None):
    """Names and instance numbers are shuffled. `change(k, dataset)` may alter a slice. Returns the paths by slice."""
    folder.mkdir(parents=True, exist_ok=True)
    series, paths = generate_uid(), []
    for k, number in enumerate(np.random.default_rng(0).permutation(len(volume.array))):
        dataset = _image(volume.array[k], series, CTImageStorage)
        dataset.InstanceNumber = int(number)
        dataset.ImagePositionPatient = _decimals(volume.grid.points((k, 0, 0)))
        dataset.ImageOrientationPatient = _orientation(volume.grid)
        dataset.PixelSpacing = _decimals(volume.grid.spacing[1:])
        if change:
            change(k, dataset)
        paths.append(folder / f"IM{number}")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths


def item(**values):
    dataset = Dataset()
    dataset.update(values)
    return [dataset]


def write_frames(volume, path, change=None):
    dataset = _image(volume.array, generate_uid(), EnhancedCTImageStorage)
    dataset.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=_orientation(volume.grid)),
        PixelMeasuresSequence=item(PixelSpacing=_decimals(volume.grid.spacing[1:])),
    )
    dataset.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=item(ImagePositionPatient=_decimals(volume.grid.points((k, 0, 0)))))[0]
        for k in range(len(volume.array))
    ]
    if change:
        change(dataset)
    dataset.save_as(path, enforce_file_format=True)


def share_all(dataset, step=1.0):
    shared = dataset.SharedFunctionalGroupsSequence[0]
    shared.PlanePositionSequence = dataset.PerFrameFunctionalGroupsSequence[0].PlanePositionSequence
    shared.PixelMeasuresSequence[0].SpacingBetweenSlices = f"{step:.6f}"
    del dataset.PerFrameFunctionalGroupsSequence


def state_at_the_top(dataset, step=1.0):
    share_all(dataset, step)
    for sequence in dataset.SharedFunctionalGroupsSequence[0]:
        dataset.update(sequence.value[0])
    del dataset.SharedFunctionalGroupsSequence


def assert_same_in_space(read, written):
    indices = read.grid.indices(written.grid.points(np.argwhere(np.ones(written.array.shape))))
    np.testing.assert_allclose(indices, indices.round(), atol=1e-3)
    np.testing.assert_array_equal(read.array[tuple(indices.round().astype(int).T)], written.array.ravel())


def write_nnunet(folder, phantoms):
    """As ToothFairy2 is published, with a jawbone among the labels."""
    for name, phantom in phantoms.items():
        labels = phantom.labels.array.copy()
        labels[:2] = 1
        for part, file, array in (
            ("imagesTr", f"{name}_0000.mha", phantom.scan.array),
            ("labelsTr", f"{name}.mha", labels),
        ):
            (folder / part).mkdir(parents=True, exist_ok=True)
            sitk.WriteImage(Volume(array, phantom.scan.grid).to_itk(), str(folder / part / file))
    names = {"background": 0, "Lower Jawbone": 1, **{teeth.name(fdi).title(): fdi for fdi in teeth.PERMANENT}}
    (folder / "dataset.json").write_text(json.dumps({"labels": names, "file_ending": ".mha"}))


def compress(dataset, syntax):
    if syntax == RLELossless:
        dataset.compress(syntax)
        return
    encode = {
        JPEG2000Lossless: partial(imagecodecs.jpeg2k_encode, codecformat="J2K", reversible=True),
        JPEGLosslessSV1: partial(imagecodecs.jpeg8_encode, lossless=True, predictor=1, bitspersample=16),
        JPEGLSLossless: imagecodecs.jpegls_encode,
    }[syntax]
    frames = dataset.pixel_array.astype(np.uint16).reshape(-1, dataset.Rows, dataset.Columns)
    dataset.PixelData, dataset.PixelRepresentation = encapsulate([bytes(encode(frame)) for frame in frames]), 0
    dataset["PixelData"].VR, dataset.file_meta.TransferSyntaxUID = "OB", syntax
