"""The files in `awkward-files`, each against the clean file that it was made from."""

import numpy as np
import pytest

from dentalai.datasets.index import find_entries
from dentalai.errors import DentalAIError
from dentalai.io.discovery.search import find_images
from dentalai.io.radiographs import read_radiograph
from dentalai.io.scans import read_scan
from dentalai.recognition import analyse_radiograph


@pytest.fixture(scope="module")
def files(test_data):
    return test_data / "awkward-files"


def chart(path, models):
    findings = analyse_radiograph(read_radiograph(path), models=models).findings
    return findings.kind, [tooth.fdi for tooth in findings.teeth], [lesion.fdi for lesion in findings.caries]


@pytest.fixture(scope="module")
def clean_chart(files, models):
    return chart(files / "clean/13.jpg", models)


@pytest.mark.parametrize(
    "name",
    [
        "enhanced_per_frame_rescale.dcm",
        "multiframe_head_first.dcm",
        "multiframe_without_position.dcm",
        "nifti_slightly_skewed.nii",
        "nhdr_vol_zipped.zip",
        "series_duplicate_file",
        "series_uid_per_slice",
    ],
)
def test_a_scan_has_the_clean_voxels_in_the_clean_directions(files, name):
    scan, clean = read_scan(files / name), read_scan(files / "clean/scan.nrrd")
    assert scan.grid.steps == pytest.approx(clean.grid.steps, abs=0.01)
    assert np.corrcoef(scan.array.ravel(), clean.array.ravel())[0, 1] > 0.9999


@pytest.mark.parametrize(
    ("name", "message"),
    [("slicer_sample_gipl.gipl.gz", "GIPL.*Slicer"), ("morita_vol", "DICOM"), ("tiff_stack", "no spacing")],
)
def test_a_scan_that_is_not_read_is_named(files, name, message):
    with pytest.raises(DentalAIError, match=message):
        read_scan(files / name)


@pytest.mark.parametrize(
    "name",
    [
        "px_newtom_ybr.dcm",
        "px_voi_lut.dcm",
        "png48_twelve_bits.png",
        "tiff_thumbnail_first.tif",
        "px_narrow_window_marker.dcm",
        "px_decimal_comma.dcm",
        "px_jpegls_7_bits.dcm",
        "px_as_ct_in_folder",
    ],
)
def test_a_panoramic_gives_the_clean_chart(files, models, clean_chart, name):
    assert chart(files / name, models) == clean_chart


def test_a_panoramic_on_a_page_gives_the_same_teeth_and_nearly_the_same_scores(files, models):
    """It is cut out a few pixels narrower, so a faint mark may pass its threshold in only one of the two."""
    page, clean = (
        analyse_radiograph(read_radiograph(files / name), models=models).findings
        for name in ("a4_page.png", "clean/13.jpg")
    )
    assert [tooth.fdi for tooth in page.teeth] == [tooth.fdi for tooth in clean.teeth]
    scores = {one.fdi: one.score for one in page.items if one.concept == "caries"}
    assert {one.fdi for one in page.caries} <= {one.fdi for one in clean.caries}
    assert [scores[one.fdi] for one in clean.caries] == pytest.approx([one.score for one in clean.caries], abs=0.1)


def test_a_jpeg_of_twelve_bits_is_named(files):
    with pytest.raises(DentalAIError, match="12 bits"):
        read_radiograph(files / "jpeg12.jpg")


def test_secondary_captures_are_ten_radiographs(files):
    assert [one.is_scan for one in find_images(files / "fmx_secondary_capture")] == [False] * 10


@pytest.mark.parametrize("name", ["label_map_other_axis_order", "toothfairy2", "toothfairy3_pulp"])
def test_a_scans_labels_lie_on_its_teeth(files, name):
    (case,) = (entry.load() for entry in find_entries(files / name, "cbct"))
    clean = read_scan(files / "clean/scan.labels.nrrd")
    found = case.numbers.resample(clean.grid, nearest=True).array
    assert (found == clean.array)[(found > 0) | (clean.array > 0)].mean() > 0.95


@pytest.mark.parametrize(
    "name", ["dentex_coco", "images_and_labels_folders", "roboflow_masks", "cvat_xml", "label_studio_json"]
)
def test_a_label_set_is_read(files, name):
    (case,) = (entry.load() for entry in find_entries(files / name, "panoramic"))
    assert case.shapes


def test_augmented_copies_are_one_patient(files):
    entries = find_entries(files / "roboflow_augmented_copies", "panoramic")
    assert len({entry.patient for entry in entries if entry.name.startswith("case1")}) == 1
