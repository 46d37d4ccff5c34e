"""Files are known by their content, pictures keep their bits, and a format that is not read is named."""

import gzip
import io
import shutil
import struct
import zipfile

import imagecodecs
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image
from scipy import ndimage

from dentalai.batch import Batch
from dentalai.batch.run import run_batch
from dentalai.errors import DentalAIError, MultipleImagesError
from dentalai.geometry import Grid
from dentalai.io.radiographs import find_radiograph, read_radiograph
from dentalai.io.scans import read_scan
from dentalai.volume import Volume
from helpers.dicom_files import assert_same_in_space, write_series
from helpers.radiograph_files import write_dicom

RNG = np.random.default_rng(0)
SCAN = Volume(RNG.integers(-1000, 3000, (12, 14, 16), np.int16), Grid.around((5, -20, 30), (12, 14, 16), 0.8))
PIXELS = RNG.integers(0, 4096, (70, 90), np.uint16)
PIXELS[0, :2] = 0, 4095
PREVIEW = (PIXELS[:64, :64] // 16).astype(np.uint8)


def channels(count):
    return np.dstack([PIXELS] * (count - 1) + [PIXELS if count == 3 else np.full_like(PIXELS, 65535)])


def tiff_pages(path, *pages):
    with tifffile.TiffWriter(path) as tiff:
        for pixels, options in pages:
            tiff.write(pixels, **options)


PICTURES = {
    "grey and alpha.png": lambda path: path.write_bytes(imagecodecs.png_encode(channels(2))),
    "colour.png": lambda path: path.write_bytes(imagecodecs.png_encode(channels(3))),
    "colour and alpha.png": lambda path: path.write_bytes(imagecodecs.png_encode(channels(4))),
    "colour.tif": lambda path: tifffile.imwrite(path, channels(3), compression="lzw"),
    "planes.tif": lambda path: tifffile.imwrite(path, [PIXELS] * 3, photometric="rgb", planarconfig="separate"),
    "big-endian.tif": lambda path: tifffile.imwrite(path, PIXELS, byteorder=">", bigtiff=True),
    "floats.tif": lambda path: tifffile.imwrite(path, PIXELS.astype(np.float32)),
    "zero is white.tif": lambda path: tifffile.imwrite(path, 4095 - PIXELS, photometric="miniswhite"),
    "preview first.tif": lambda path: tiff_pages(path, (PREVIEW, {}), (PIXELS, {}), (PREVIEW, {})),
    "within its preview.tif": lambda path: tiff_pages(path, (PREVIEW, {"subifds": 1}), (PIXELS, {})),
    "no suffix": lambda path: path.write_bytes(imagecodecs.png_encode(PIXELS)),
    "a TIFF.dcm": lambda path: tifffile.imwrite(path, PIXELS),
    "a DICOM file.jpg": lambda path: write_dicom(path, PIXELS),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_keeps_all_its_bits_and_is_found_under_any_name(name, tmp_path):
    PICTURES[name](tmp_path / name)
    for path in (tmp_path / name, tmp_path):
        np.testing.assert_array_equal(read_radiograph(path).pixels, PIXELS)
        assert find_radiograph(path).is_dicom == ("DICOM" in name)


@pytest.mark.parametrize("mode", ["P", "CMYK", "RGBA"])
def test_a_tiff_of_any_colour_model_gives_its_grey_and_its_pixels_shape(mode, tmp_path):
    Image.fromarray(PREVIEW).convert(mode).save(tmp_path / "a.tif", dpi=(254, 127))
    radiograph = read_radiograph(tmp_path / "a.tif")
    assert np.corrcoef(radiograph.pixels.ravel(), PREVIEW.ravel())[0, 1] > 0.9999
    assert radiograph.spacing == pytest.approx([0.1, 0.2])


@pytest.mark.parametrize("name", ["colour.png", "colour.tif"])
def test_a_picture_that_is_cut_short_is_damaged(name, tmp_path):
    PICTURES[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(DentalAIError, match="damaged or incomplete"):
        read_radiograph(path)


@pytest.mark.parametrize(
    ("written", "renamed"),
    [("a.nii.gz", "a.nii (1).gz"), ("a.nii.gz", "a.nii"), ("a.nii", "a.nii.gz"), ("a.nrrd", "a"), ("a.mha", "a.nrrd")],
)
def test_a_volume_is_read_under_any_name(written, renamed, tmp_path):
    sitk.WriteImage(SCAN.to_itk(), str(tmp_path / written))
    for path in ((tmp_path / written).rename(tmp_path / renamed), tmp_path):
        assert_same_in_space(read_scan(path), SCAN)


def test_a_zip_without_a_suffix_and_a_dicomdir_stand_for_what_they_hold(tmp_path):
    write_series(SCAN, tmp_path / "disc/images")
    shutil.move(shutil.make_archive(str(tmp_path / "a"), "zip", tmp_path / "disc"), tmp_path / "download")
    (tmp_path / "disc/DICOMDIR").touch()
    for name in ("download", "disc/DICOMDIR"):
        assert_same_in_space(read_scan(tmp_path / name), SCAN)


@pytest.mark.parametrize("skew", [0.002, 0.2])
def test_an_sform_that_is_off_square_is_followed(skew, tmp_path, capfd):
    sitk.WriteImage(SCAN.to_itk(), str(path := tmp_path / "a.nii"))
    steps = SCAN.grid.steps.copy()
    steps[0] = 0.8 * np.array([0, np.sin(skew), np.cos(skew)])
    content = bytearray(path.read_bytes())
    struct.pack_into("2h", content, 252, 0, 1)
    struct.pack_into("12f", content, 280, *(np.c_[steps[::-1].T, SCAN.grid.origin] * [[-1], [-1], [1]]).ravel())
    path.write_bytes(content)
    assert_same_in_space(read_scan(path), Volume(SCAN.array, Grid(SCAN.grid.shape, SCAN.grid.origin, steps)))
    assert not capfd.readouterr().err


MORITA = b"\x11\0\0\0JmVolumeVersion=1"


@pytest.mark.parametrize("data", ["CT_0.vol", "voxels/0.bin", "slice%02d.raw 0 11 1"])
@pytest.mark.parametrize("suffix", [".nhdr", ".mhd"])
def test_a_detached_header_names_its_data(suffix, data, tmp_path):
    sitk.WriteImage(SCAN.to_itk(), str(tmp_path / f"a{suffix}"))
    header = (tmp_path / f"a{suffix}").read_text().replace("a.raw", data)
    parts = {f"slice{k:02}.raw": plane for k, plane in enumerate(SCAN.array)} if "%" in data else {data: SCAN.array}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(f"scan/a{suffix}", header)
        for name, voxels in parts.items():
            archive.writestr(f"scan/{name}", voxels.tobytes())
    assert_same_in_space(read_scan(tmp_path / "a.zip"), SCAN)
    (tmp_path / f"a{suffix}").write_text(header)
    with pytest.raises(DentalAIError, match=f"names the data file {next(iter(parts))}"):
        read_scan(tmp_path / f"a{suffix}")


def saved_by_pillow(kind):
    Image.fromarray(PREVIEW).save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (MORITA, "Morita.*export the scan as DICOM"),
        (gzip.compress(bytes(252) + b"\xef\xff\xe9\xb0"), "GIPL.*open it in Slicer"),
        (struct.pack("<i", 348) + bytes(344), "Analyze"),
        (b"Rar!\x1a\x07", "unpack it first"),
        (saved_by_pillow("PDF"), "PDF"),
        (saved_by_pillow("WEBP"), "WebP.*save it as PNG"),
    ],
    ids=["Morita", "GIPL", "Analyze", "RAR", "PDF", "WebP"],
)
def test_a_format_that_is_not_read_is_named_with_what_to_do(content, words, tmp_path):
    (tmp_path / "a.dat").write_bytes(content)
    for read in (read_scan, read_radiograph):
        for path in (tmp_path / "a.dat", tmp_path):
            with pytest.raises(DentalAIError, match=words):
                read(path)


def test_a_jpeg_of_twelve_bits_is_named(tmp_path):
    (tmp_path / "a.jpg").write_bytes(imagecodecs.jpeg8_encode(PIXELS, bitspersample=12))
    with pytest.raises(DentalAIError, match="JPEG of 12 bits"):
        read_radiograph(tmp_path / "a.jpg")


def write_pictures(folder, planes, name):
    folder.mkdir(parents=True)
    for number, plane in enumerate(planes):
        Image.fromarray(((plane - planes.min()) * 255 / np.ptp(planes)).astype(np.uint8)).save(folder / (name % number))


def test_a_stack_of_pictures_is_one_scan_that_cannot_be_placed(phantom, tmp_path):
    planes = phantom.scan.shrunk(1.0).array.astype(float)
    write_pictures(tmp_path / "in/stack", planes, "p7 (%d).jpg")
    tifffile.imwrite(tmp_path / "pages.tif", planes.astype(np.int16))
    for read, name in ((read_scan, "in"), (read_scan, "pages.tif"), (read_radiograph, "pages.tif")):
        with pytest.raises(DentalAIError, match="stack of pictures states no spacing or orientation"):
            read(tmp_path / name)
    (tmp_path / "in/CT_0.vol").write_bytes(MORITA)
    (tmp_path / "in/letter.pdf").write_bytes(saved_by_pillow("PDF"))
    summary = run_batch(Batch(folder=str(tmp_path / "in"), out=str(tmp_path / "out")))
    assert [name for name, _ in summary.failures] == ["CT_0.vol", "stack/p7 (0).jpg"]
    assert [(name, "PDF" in reason) for name, reason in summary.passed_over] == [("letter.pdf", True)]


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_stack_is_known_along_any_axis(axis, phantom, tmp_path):
    write_pictures(tmp_path / "in", np.moveaxis(phantom.scan.shrunk(0.8).array.astype(float), axis, 0), "%03d.png")
    with pytest.raises(DentalAIError, match="stack of pictures states no spacing or orientation"):
        read_scan(tmp_path / "in")


@pytest.mark.parametrize("kind", ["panoramic", "periapical"])
def test_numbered_radiographs_that_change_gradually_are_no_stack(kind, request, tmp_path):
    pixels = request.getfixturevalue(kind).radiograph.pixels.astype(float)
    write_pictures(tmp_path / "in", np.array([np.roll(pixels, number, 1) for number in range(16)]), "%02d.png")
    with pytest.raises(MultipleImagesError, match="16 images"):
        read_radiograph(tmp_path / "in")
    if kind == "periapical":
        summary = run_batch(Batch(folder=str(tmp_path / "in"), out=str(tmp_path / "out")))
        assert (summary.analysed, summary.failures) == (16, [])


@pytest.mark.parametrize("strength", [0, 1])
def test_numbered_radiographs_that_look_alike_are_no_stack(strength, tmp_path):
    common, own = (ndimage.gaussian_filter(RNG.random((count, 70, 90)), (0, 5, 5)) for count in (1, 20))
    write_pictures(tmp_path / "in", 3 * common + strength * own, "%03d.png")
    with pytest.raises(MultipleImagesError, match="20 images"):
        read_radiograph(tmp_path / "in")
