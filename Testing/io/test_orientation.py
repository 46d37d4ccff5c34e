"""What a header states is followed, and one that states nothing, or two opposite things, is refused."""

import gzip
import re
import struct

import numpy as np
import pytest
import SimpleITK as sitk

from dentalai import teeth
from dentalai.cbct.analysis import analyse
from dentalai.errors import DentalAIError
from dentalai.geometry import Grid, rotation
from dentalai.io.radiographs import read_radiograph
from dentalai.io.scans import read_scan
from dentalai.radiograph import Radiograph
from dentalai.recognition import analyse_radiograph
from dentalai.volume import Volume
from helpers.radiograph_files import write_dicom

PIXELS = np.random.default_rng(0).integers(0, 255, (70, 90), np.uint8)
VOLUME = Volume(np.arange(24, dtype=np.int16).reshape(2, 3, 4), Grid.around((5, 6, 7), (2, 3, 4), 0.5))


@pytest.mark.parametrize(
    ("stored", "tags"),
    [
        (PIXELS[:, ::-1], {"PatientOrientation": ["PR", "F"]}),
        (PIXELS[::-1], {"PatientOrientation": ["AL", "HP"]}),
        (PIXELS[:, ::-1], {"PatientOrientation": ["R", "F"], "Modality": "IO"}),
        (PIXELS[:, ::-1], {"ImageOrientationPatient": [-1, 0, 0, 0, 0, -1]}),
        (PIXELS.T, {"ImageOrientationPatient": [0, 0, -1, 1, 0, 0], "PatientOrientation": ["F", "L"]}),
        (PIXELS[:, ::-1], {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PatientOrientation": ["R", "F"]}),
        (PIXELS, {"PatientOrientation": ["A", "F"]}),
        (PIXELS, {"PatientOrientation": ""}),
    ],
)
def test_a_radiograph_is_turned_as_its_header_states(stored, tags, tmp_path):
    np.testing.assert_array_equal(read_radiograph(write_dicom(tmp_path / "a", stored, bits=8, **tags)).pixels, PIXELS)


@pytest.mark.parametrize(
    "tags",
    [
        {"PatientOrientation": ["R", "F"], "ImageOrientationPatient": [1, 0, 0, 0, 0, -1]},
        {"PatientOrientation": ["L", "R"]},
        {"PatientOrientation": ["LR", "F"]},
    ],
)
def test_a_radiograph_that_states_opposite_things_is_refused(tags, tmp_path):
    with pytest.raises(DentalAIError, match="left and right are unknown"):
        read_radiograph(write_dicom(tmp_path / "a", PIXELS, bits=8, **tags))


def edited(path, change, volume=VOLUME):
    sitk.WriteImage(volume.to_itk(), str(path))
    path.write_bytes(change(path.read_bytes()))
    return path


def without(*keys):
    return lambda content: re.sub(rb"(?m)^(%b).*\n" % b"|".join(keys), b"", content)


def mirrored_sform(content):
    return content[:280] + struct.pack("4f", *(-np.array(struct.unpack_from("4f", content, 280)))) + content[296:]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("a.nii", mirrored_sform),
        ("a.mha", without(b"TransformMatrix", b"AnatomicalOrientation")),
        ("a.mha", lambda content: without(b"TransformMatrix")(content).replace(b"= RAI", b"= ???")),
        ("a.mha", lambda content: content.replace(b"= RAI", b"= LAI")),
        ("a.nrrd", lambda content: content.replace(b"left-posterior-superior", b"scanner-xyz")),
    ],
)
def test_a_volume_that_states_nothing_or_opposite_things_is_refused(name, change, tmp_path):
    with pytest.raises(DentalAIError, match="left and right are unknown"):
        read_scan(edited(tmp_path / name, change))


@pytest.mark.parametrize("steps", [[[0, 0, 1], [0, 1, 0], [-1, 0, 0]], [[1, 0, 0], [0, 0, -1], [0, 1, 0]]])
def test_an_mha_without_a_matrix_lies_as_its_anatomical_orientation_says(steps, tmp_path):
    volume = Volume(VOLUME.array, Grid((2, 3, 4), np.zeros(3), 0.5 * np.array(steps)))
    np.testing.assert_allclose(
        read_scan(edited(tmp_path / "a.mha", without(b"TransformMatrix"), volume)).grid.steps, volume.grid.steps
    )


@pytest.mark.parametrize("suffix", [".nii", ".mha", ".nrrd"])
@pytest.mark.parametrize("seed", range(6))
def test_a_header_that_agrees_with_itself_is_read_at_any_angle(seed, suffix, tmp_path):
    axes = rotation(*np.random.default_rng(seed).uniform(-180, 180, 3)) * (-1) ** seed
    volume = Volume(VOLUME.array, Grid.around((1, 2, 3), (2, 3, 4), 0.5, axes))
    read = read_scan(edited(tmp_path / f"a{suffix}", bytes, volume))
    np.testing.assert_allclose(read.grid.steps, volume.grid.steps, atol=1e-4)


def test_a_packed_volume_of_ten_gigabytes_is_refused_from_its_header(tmp_path):
    header = "NRRD0004\ntype: double\ndimension: 3\nspace: LPS\nsizes: 1100 1100 1100\nendian: little\nencoding: gzip\n"
    directions = "space directions: (0.1,0,0) (0,0.1,0) (0,0,0.1)\n\n"
    (tmp_path / "a.nrrd").write_bytes((header + directions).encode() + gzip.compress(bytes(1000)))
    with pytest.raises(DentalAIError, match="limit is 9,000,000,000"):
        read_scan(tmp_path / "a.nrrd")


@pytest.mark.parametrize(("factor", "method"), [(0.5, "volume"), (0.67, "volume"), (0.67, "slices"), (1.5, "volume")])
def test_a_wrong_voxel_size_gives_no_numbers_and_says_why(factor, method, phantom, models):
    grid = phantom.scan.grid.transformed(np.diag([factor, factor, factor, 1]))
    findings = analyse(Volume(phantom.scan.array, grid), method=method, models=models).findings
    assert not any(tooth.fdi for tooth in findings.teeth)
    assert not findings.missing
    assert "voxel size" in findings.warnings[0]


@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("blank", [False, True])
def test_half_a_real_panoramic_keeps_to_its_side_and_the_other_is_outside(left, blank, test_data, models):
    pixels = read_radiograph(test_data / "panoramic-teeth/val/13.jpg").pixels
    columns = slice(pixels.shape[1] // 2, None) if left else slice(pixels.shape[1] // 2)
    half = np.zeros_like(pixels)
    half[:, columns] = pixels[:, columns]
    findings = analyse_radiograph(Radiograph.of(half if blank else pixels[:, columns]), models=models).findings
    far = {fdi for fdi in teeth.PERMANENT if teeth.is_left(fdi) != left and fdi % 10 > 1}
    assert far <= set(findings.outside_scan)
    assert sum(teeth.is_left(tooth.fdi) == left for tooth in findings.teeth if tooth.fdi) >= 14


@pytest.mark.parametrize(
    "name", ["astronaut", "cell", "checkerboard", "clock", "immunohistochemistry", "microaneurysms"]
)
def test_photographs_and_micrographs_are_no_radiographs(name, models):
    import skimage.data

    with pytest.raises(DentalAIError, match="does not look like"):
        analyse_radiograph(Radiograph.of(getattr(skimage.data, name)()), models=models)


def test_an_mr_slice_is_no_radiograph(periapical, tmp_path):
    with pytest.raises(DentalAIError, match="modality is MR"):
        read_radiograph(write_dicom(tmp_path / "a", periapical.radiograph.pixels, bits=8, Modality="MR"))
