"""Scans as clinics have them."""

import json
import re
import shutil
import zipfile

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from pydicom.fileset import FileSet

from dentalai.cbct.analysis import analyse
from dentalai.commands import main
from dentalai.errors import DentalAIError
from dentalai.geometry import Grid, rotation
from dentalai.io.naming import input_name
from dentalai.io.radiographs import read_radiograph
from dentalai.io.scans import read_scan
from dentalai.volume import Volume
from helpers.dicom_files import assert_same_in_space, compress, share_all, state_at_the_top, write_frames, write_series
from helpers.radiograph_files import write_dicom

VOXELS = np.random.default_rng(0).integers(-1000, 3000, (12, 14, 16), np.int16)
OBLIQUE = Volume(VOXELS, Grid.around((5, -20, 30), VOXELS.shape, (1.0, 0.8, 0.9), rotation(10, -5, 20)))
GRIDS = {
    "oblique": OBLIQUE.grid,
    "top down": Grid(VOXELS.shape, np.zeros(3), np.array([[0, 0, -1.0], [0, 1, 0], [1, 0, 0]])),
    "negative cosines": Grid(VOXELS.shape, np.zeros(3), np.array([[0, 0, 1.0], [0, 1, 0], [-1, 0, 0]])),
    "gantry tilt": Grid(VOXELS.shape, np.zeros(3), np.array([[0, 0, 1.0], [0, 0.96, 0.28], [1, 0, 0]])),
}


@pytest.mark.parametrize("name", GRIDS)
def test_dicom_voxels_land_where_they_were(tmp_path, name):
    volume = Volume(VOXELS, GRIDS[name])
    paths = write_series(volume, tmp_path / "disc" / "DICOM" / "1")
    (tmp_path / "disc" / "readme.txt").write_text("a viewer")
    write_frames(volume, tmp_path / "frames.dcm")
    for path in (tmp_path / "disc", paths[3], tmp_path / "frames.dcm"):
        assert_same_in_space(read_scan(path), volume)


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".nrrd", ".mha"])
def test_volume_files_are_read_alone_or_from_their_folder(tmp_path, suffix):
    path = tmp_path / "Zähne 牙" / f"a.b{suffix}"
    path.parent.mkdir()
    sitk.WriteImage(OBLIQUE.to_itk(), str(path))
    assert_same_in_space(read_scan(path), OBLIQUE)
    assert_same_in_space(read_scan(tmp_path), OBLIQUE)
    assert (input_name(path), input_name(path.parent)) == ("a.b", "Zähne 牙")


def test_slices_that_are_rescaled_differently_keep_their_values(tmp_path):
    def halve_one(k, dataset):
        dataset.RescaleSlope, dataset.RescaleIntercept = 0.5 if k == 5 else 1, 0

    write_series(OBLIQUE, tmp_path, halve_one)
    np.testing.assert_array_equal(read_scan(tmp_path).array[4:6], VOXELS[4:6] * np.array([1, 0.5])[:, None, None])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda paths: paths[5].unlink(), "missing"),
        (lambda paths: paths[5].with_name("b").write_bytes(paths[5].read_bytes()[:-2] + b"ab"), "two of its slices"),
        (lambda paths: paths[5].write_bytes(paths[5].read_bytes()[:-200]), "incomplete"),
        (lambda paths: paths[0].write_bytes(paths[0].read_bytes()[:300]), "incomplete"),
        (lambda paths: write_series(OBLIQUE, paths[0].parent / "other"), "2 volumes"),
        (lambda paths: [path.unlink() for path in paths], "no DICOM volume"),
    ],
)
def test_a_faulty_series_is_refused_by_name(tmp_path, damage, cause):
    damage(write_series(OBLIQUE, tmp_path))
    with pytest.raises(DentalAIError, match=cause):
        read_scan(tmp_path)


@pytest.mark.parametrize(
    ("tag", "cause"),
    [("ImageOrientationPatient", "left and right"), ("PixelSpacing", "spacing"), ("ImagePositionPatient", "position")],
)
def test_geometry_is_never_guessed(tmp_path, tag, cause):
    write_series(OBLIQUE, tmp_path, lambda _, dataset: delattr(dataset, tag))
    with pytest.raises(DentalAIError, match=cause):
        read_scan(tmp_path)


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".nrrd", ".mha"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    sitk.WriteImage(OBLIQUE.to_itk(), str(path))
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(DentalAIError, match="incomplete"):
        read_scan(path)


def test_files_without_an_orientation_are_refused(tmp_path):
    sitk.WriteImage(OBLIQUE.to_itk(), str(tmp_path / "a.nii"))
    content = bytearray((tmp_path / "a.nii").read_bytes())
    content[252:256] = bytes(4)  # qform_code and sform_code
    (tmp_path / "a.nii").write_bytes(content)
    (tmp_path / "a.nrrd").write_bytes(b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n\n12345678")
    for name in ("a.nii", "a.nrrd"):
        with pytest.raises(DentalAIError, match="left and right"):
            read_scan(tmp_path / name)


def test_a_scan_past_the_size_limit_is_refused_from_its_header(tmp_path):
    header = "NDims = 3\nDimSize = 5000 5000 5000\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    (tmp_path / "huge.mha").write_text(header)
    with pytest.raises(DentalAIError, match="limit"):
        read_scan(tmp_path / "huge.mha")


@pytest.fixture
def disc(tmp_path):
    """A DICOMDIR with no extensions, a viewer, two scouts and a panoramic. The series is spread over two folders."""
    (loose := tmp_path / "loose").mkdir()

    def scout(_, dataset):
        dataset.ImageType = ["ORIGINAL", "PRIMARY", "LOCALIZER"]

    files = [*write_series(OBLIQUE, loose), *write_series(Volume(VOXELS[:2], OBLIQUE.grid), loose / "scouts", scout)]
    files.append(write_dicom(loose / "px", np.ones((80, 160), np.uint16), SeriesInstanceUID=uid.generate_uid()))
    index = FileSet()
    for dataset in map(pydicom.dcmread, files):
        dataset.update({"PatientID": "1", "StudyInstanceUID": "1.2", "StudyDate": "20200101", "StudyTime": "10"})
        dataset.update({"StudyID": "1", "SeriesNumber": 3, "InstanceNumber": 1})
        index.add(dataset)
    index.write(folder := tmp_path / "Müller 牙 disc")
    slices = sorted(path for path in folder.rglob("IM*") if "SE000000" in path.parts)
    (more := slices[0].parent.with_name("MORE")).mkdir()
    for path in slices[8:]:
        path.rename(more / path.name)
    (folder / "Viewer.exe").write_bytes(b"MZ" + np.random.default_rng(0).bytes(5000))
    (folder / "._IM000000").write_bytes(slices[0].read_bytes())
    return folder


def test_a_disc_and_its_zip_give_the_volume_and_the_panoramic(disc, tmp_path):
    archive = shutil.make_archive(str(tmp_path / "packed"), "zip", disc.parent, disc.name)
    for path in (disc, archive):
        assert_same_in_space(read_scan(path), OBLIQUE)
        assert read_radiograph(path).pixels.shape == (80, 160)
    assert_same_in_space(read_scan(next(disc.rglob("MORE/*"))), OBLIQUE)


def test_several_volumes_are_listed_and_one_can_be_chosen(disc, tmp_path, capsys):
    other = Volume(VOXELS[:9], OBLIQUE.grid)
    write_series(other, disc / "ZOOM")
    assert main(["cbct", str(disc), "-o", str(tmp_path / "out")]) == 1
    message = capsys.readouterr().err
    assert "series 3, 16 x 14 x 12 voxels of 0.8 mm); 2: ZOOM" in message
    assert "Secret" not in message
    assert_same_in_space(read_scan(disc, 2), other)


def test_a_zip_is_unpacked_only_where_it_belongs_and_a_damaged_one_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in write_series(OBLIQUE, tmp_path / "deep/in"):
            archive.writestr(f"scan/../../{path.name}", path.read_bytes())
        sitk.WriteImage(OBLIQUE.to_itk(), str(tmp_path / "deep/b.mhd"))
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for name in ("b.mhd", "b.raw"):
            archive.writestr(f"/{tmp_path}/{name}", (tmp_path / "deep" / name).read_bytes())
    for name in ("a.zip", "b.zip"):
        assert_same_in_space(read_scan(tmp_path / name), OBLIQUE)
    assert not (tmp_path / "b.mhd").exists()
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:-400])
    with pytest.raises(DentalAIError, match="ZIP is damaged"):
        read_scan(tmp_path / "a.zip")


def share_nothing(dataset):
    for frame in dataset.PerFrameFunctionalGroupsSequence:
        frame.update(dataset.SharedFunctionalGroupsSequence[0])
    del dataset.SharedFunctionalGroupsSequence


@pytest.mark.parametrize("change", [share_all, share_nothing, state_at_the_top])
def test_frames_have_their_geometry_wherever_it_is_stated(change, tmp_path):
    write_frames(OBLIQUE, tmp_path / "frames", change)
    assert_same_in_space(read_scan(tmp_path / "frames"), OBLIQUE)


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.JPEGLosslessSV1])
def test_compressed_slices_and_frames_keep_their_values(syntax, tmp_path):
    volume = Volume(np.tile(VOXELS + 1000, (1, 3, 3)), OBLIQUE.grid)
    write_series(volume, tmp_path / "series", lambda _, dataset: compress(dataset, syntax))
    write_frames(volume, tmp_path / "frames", lambda dataset: compress(dataset, syntax))
    for name in ("series", "frames"):
        assert_same_in_space(read_scan(tmp_path / name), volume)


@pytest.mark.parametrize("suffix", [".nii", ".mha", ".nrrd"])
def test_a_volume_without_spacing_is_refused(suffix, tmp_path):
    sitk.WriteImage(OBLIQUE.to_itk(), str(path := tmp_path / f"a{suffix}"))
    content = path.read_bytes()
    if suffix == ".nii":
        path.write_bytes(content[:80] + bytes(12) + content[92:254] + bytes(2) + content[256:])
    else:
        path.write_bytes(re.sub(rb"(ElementSpacing|space directions).*\n", b"", content, count=1))
    with pytest.raises(DentalAIError, match="spacing"):
        read_scan(path)


def test_each_refused_scan_gets_one_line_that_names_it(tmp_path, capfd):
    sitk.WriteImage(
        Volume(np.full(VOXELS.shape, np.nan, np.float32), OBLIQUE.grid).to_itk(), str(tmp_path / "nan.nrrd")
    )
    sitk.WriteImage(OBLIQUE.to_itk(), str(tmp_path / "short.mha"))
    (tmp_path / "short.mha").write_bytes((tmp_path / "short.mha").read_bytes()[:-900])
    write_dicom(tmp_path / "flat.dcm", np.ones((80, 160), np.uint16))
    write_series(OBLIQUE, tmp_path / "huge", lambda _, dataset: dataset.update({"Rows": 30000, "Columns": 30000}))
    causes = {"nan.nrrd": "is a number", "short.mha": "incomplete", "flat.dcm": "single image", "huge": "limit"}
    assert main(["cbct", *(str(tmp_path / name) for name in causes), "-o", str(tmp_path / "out")]) == 1
    for line, (name, cause) in zip(capfd.readouterr().err.splitlines(), causes.items(), strict=True):
        assert name in line
        assert cause in line


def padded(array, value):
    """With the corners outside a round field of view at one value."""
    y, x = np.indices(array.shape[1:]) / (np.array(array.shape[1:]) - 1)[:, None, None] - 0.5
    return np.where(np.hypot(x, y) > 0.495, value, array)


@pytest.mark.parametrize(
    "regraded",
    [
        lambda array: (array - array.min()) * (2000 / np.ptp(array)),
        lambda array: array - 3500,
        lambda array: padded(array, -32768),
        lambda array: padded(array, 32767),
    ],
    ids=["0 to 2000", "below -1024", "padded far below", "padded far above"],
)
def test_grey_values_and_padding_do_not_change_the_findings(regraded, phantom, results, models):
    scan = Volume(regraded(phantom.scan.array.astype(float)).astype(np.int16), phantom.scan.grid)
    found, clean = analyse(scan, models=models).findings, results["volume"].findings
    assert ([tooth.fdi for tooth in found.teeth], found.missing) == (phantom.numbers, clean.missing)
    assert [t.volume_mm3 for t in found.teeth] == pytest.approx([t.volume_mm3 for t in clean.teeth], rel=0.06)


@pytest.mark.slow
def test_a_scan_of_a_billion_voxels_runs(phantom, tmp_path):
    grid = Grid.around(phantom.scan.grid.center, (1000, 1000, 1000), 0.1)
    voxels = np.empty(grid.shape, np.int16)
    for k in range(0, 1000, 50):
        voxels[k : k + 50] = phantom.scan.resample(grid.crop(np.s_[k : k + 50, 0:1000, 0:1000]), outside=-3000).array
    sitk.WriteImage(Volume(voxels, grid).to_itk(), str(tmp_path / "large.nrrd"))
    assert main(["cbct", str(tmp_path / "large.nrrd"), "-o", str(tmp_path)]) == 0
    assert [
        tooth["fdi"] for tooth in json.loads((tmp_path / "large/findings.json").read_bytes())["teeth"]
    ] == phantom.numbers
