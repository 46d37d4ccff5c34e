"""A result is never exported with another image, or under another patient's name."""

import shutil
from dataclasses import replace

import highdicom as hd
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dentalai.commands import main
from dentalai.datasets.scene_cases import add_case
from dentalai.errors import DentalAIError
from dentalai.geometry import Grid, rotation
from dentalai.imaging.signature import Signature
from dentalai.io.corrected import read_result
from dentalai.io.exports import Exports
from dentalai.io.radiographs import find_radiograph, read_radiograph
from dentalai.io.results import write_result
from dentalai.io.scans import find_scan
from dentalai.panoramic.analysis import analyse
from dentalai.radiograph import Radiograph
from dentalai.volume import Volume
from helpers.dicom_files import write_series
from helpers.radiograph_files import write_dicom


@pytest.fixture(scope="module")
def result(panoramic, models):
    return analyse(Radiograph.of(panoramic.radiograph.pixels), models=models)


def another(array):
    """Of the same size and place, and as alike as two patients can be."""
    return np.ascontiguousarray(array[..., ::-1])


@given(st.integers(0, 999), st.permutations(range(3)), st.booleans())
def test_a_signature_follows_the_voxels_in_any_order_and_scale_and_no_others(seed, axes, flipped):
    rng = np.random.default_rng(seed)
    array, grid = (
        rng.normal(size=(20, 24, 28)),
        Grid.around(rng.normal(0, 50, 3), (20, 24, 28), 0.3, rotation(9, 5, 30)),
    )
    signature = Signature.from_dict(Signature.of(array, grid).to_dict())
    stored, steps, origin = array.transpose(axes), grid.steps[axes], grid.origin
    if flipped:
        stored, origin, steps = stored[::-1], origin + (len(stored) - 1) * steps[0], steps * [[-1], [1], [1]]
    assert signature.matches(40 * stored - 1000, Grid(stored.shape, origin, steps))
    assert signature.matches(np.exp(array), grid)
    assert not signature.matches(np.zeros_like(array), grid)
    assert not signature.matches(array + rng.normal(0, 0.2, array.shape), grid)
    assert not signature.matches(array, replace(grid, origin=grid.origin + grid.steps[1]))


def test_the_command_refuses_another_radiograph_of_the_same_size(result, panoramic, tmp_path, capsys):
    pixels = panoramic.radiograph.pixels
    folder = write_result(result, Radiograph.of(pixels), tmp_path / "result")
    write_dicom(tmp_path / "other.dcm", another(pixels), bits=8)
    write_dicom(tmp_path / "same.dcm", pixels * np.uint16(16), bits=12)
    assert main(["export", str(folder), str(tmp_path / "other.dcm"), "-o", str(tmp_path / "out")]) == 1
    assert "another image" in capsys.readouterr().err
    assert not list(tmp_path.glob("out/*"))
    assert main(["export", str(folder), str(tmp_path / "same.dcm"), "-o", str(tmp_path / "out")]) == 0


def test_the_command_refuses_another_scan_in_the_same_place(results, phantom, tmp_path, capsys):
    folder = write_result(results["slices"], phantom.scan, tmp_path / "result")
    sitk.WriteImage(Volume(another(phantom.scan.array), phantom.scan.grid).to_itk(), str(tmp_path / "other.nrrd"))
    assert main(["export", str(folder), str(tmp_path / "other.nrrd"), "-o", str(tmp_path / "out")]) == 1
    assert "another image" in capsys.readouterr().err


def test_a_result_is_neither_written_nor_collected_with_another_image(result, panoramic, tmp_path):
    other = Radiograph.of(another(panoramic.radiograph.pixels))
    for use in (lambda: write_result(result, other, tmp_path / "a"), lambda: add_case(tmp_path, result, other)):
        with pytest.raises(DentalAIError, match="another image"):
            use()


@pytest.mark.parametrize("formats", [["dicom"], ["report"]])
def test_another_patients_files_are_never_the_source(formats, result, results, panoramic, phantom, tmp_path):
    pixels = panoramic.radiograph.pixels
    write_series(Volume(another(phantom.scan.array), phantom.scan.grid), tmp_path / "disc")
    write_dicom(tmp_path / "a.dcm", np.roll(pixels, 9, 1), bits=8)
    for own, image, source in (
        (results["volume"], phantom.scan, find_scan(tmp_path / "disc")),
        (result, Radiograph.of(pixels), find_radiograph(tmp_path / "a.dcm")),
    ):
        with pytest.raises(DentalAIError, match="another patient's"):
            write_result(own, image, tmp_path / "out/a", exports=Exports(formats, source, identify=True))
    assert list((tmp_path / "out").iterdir()) == []


def test_outlines_keep_their_side_when_the_same_image_is_read_from_a_mirrored_file(result, panoramic, tmp_path):
    pixels = panoramic.radiograph.pixels
    folder = write_result(result, Radiograph.of(pixels), tmp_path / "result")
    mirrored = write_dicom(tmp_path / "a.dcm", pixels[:, ::-1], bits=8, PatientOrientation=["R", "F"])
    assert main(["export", str(folder), str(mirrored), "-o", str(tmp_path)]) == 0
    for exported in (folder, tmp_path / "result-2"):
        assert read_result(exported, read_radiograph(mirrored)).masks["tooth_16"].iou(result.masks["tooth_16"]) == 1
    segmentation = hd.seg.segread(tmp_path / "result-2/segments.dcm")
    frame = segmentation.pixel_array[segmentation.get_segment_numbers(segment_label="16")[0] - 1]
    assert np.nonzero(frame)[1].min() > pixels.shape[1] / 2


def test_results_of_the_same_file_name_keep_their_patients_folders(periapical, tmp_path):
    for patient in ("p1", "p2"):
        (tmp_path / patient / "xray").mkdir(parents=True)
        Image.fromarray(periapical.radiograph.pixels).save(tmp_path / patient / "xray/a.png")
    shutil.copy(tmp_path / "p1/xray/a.png", tmp_path / "p1/b.png")
    assert main(["periapical", *map(str, sorted(tmp_path.rglob("*.png"))), "-o", str(tmp_path / "out")]) == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["b", "p1-xray-a", "p2-xray-a"]
