"""DICOM as scanners, anonymisers and archives really write it."""

import shutil
from functools import partial

import highdicom as hd
import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from dentalai.commands import main
from dentalai.errors import DentalAIError, MultipleImagesError
from dentalai.geometry import Grid
from dentalai.io.radiographs import read_radiograph
from dentalai.io.results import write_result
from dentalai.io.scans import read_scan
from dentalai.volume import Volume
from helpers.dicom_files import assert_same_in_space, item, state_at_the_top, write_frames, write_series
from helpers.radiograph_files import write_dicom

VOXELS = np.random.default_rng(0).integers(-1000, 3000, (12, 14, 16), np.int16)
SCAN = Volume(VOXELS, Grid.around((5, -20, 30), VOXELS.shape, (1.0, 0.75, 0.875)))
PIXELS = np.add.outer(np.arange(70), np.arange(90)).astype(np.uint8)
COLOURS = np.dstack([PIXELS] * 3)


def rewritten(path, change):
    dataset = pydicom.dcmread(path)
    change(dataset)
    dataset.save_as(path)
    return path


@pytest.mark.parametrize("odd", [0, 5])
def test_a_slice_that_is_coded_unlike_the_others_keeps_its_values(odd, tmp_path):
    def change(k, dataset):
        if k == odd:
            dataset.set_pixel_data((VOXELS[k] + 1024).astype(np.uint16), "MONOCHROME2", 12)
            dataset.RescaleSlope, dataset.RescaleIntercept = 1, -1024
        if k == 7:
            dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian

    write_series(SCAN, tmp_path, change)
    assert_same_in_space(read_scan(tmp_path), SCAN)


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_slice_whose_pixels_are_cut_short_is_named(is_compressed, tmp_path):
    def compress(k, dataset):
        dataset.set_pixel_data(PIXELS, "MONOCHROME2", 8)
        if is_compressed:
            encoded_as(uid.JPEGBaseline8Bit, imagecodecs.jpeg8_encode(PIXELS), dataset)

    last = max(write_series(SCAN, tmp_path, compress))
    last.write_bytes(last.read_bytes()[:-40])
    with pytest.raises(DentalAIError, match=f"{last.name} is damaged or incomplete"):
        read_scan(tmp_path)


def encoded_as(syntax, stream, dataset):
    dataset.PixelData, dataset.file_meta.TransferSyntaxUID = encapsulate([bytes(stream)]), syntax
    dataset["PixelData"].VR = "OB"


def table(entries, first, bits):
    own = Dataset()
    own.add_new("LUTDescriptor", "US", [len(entries) % 2**16, first, bits])
    own.add_new("LUTData", "OW", entries.tobytes())
    return [own]


def with_commas(path, separator=b"\\"):
    """Pydicom refuses to write them."""
    content = path.read_bytes()
    for text in {
        b"\\".join(str(part).encode() for part in e.value)
        for e in pydicom.dcmread(path).iterall()
        if e.VR == "DS" and e.VM > 1
    }:
        content = content.replace(
            text, text.replace(b".", b",") if separator == b"\\" else text.replace(b"\\", separator)
        )
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("shared", [False, True])
def test_each_frame_has_its_own_slope_or_the_shared_one(shared, tmp_path):
    slopes = np.full(12, 0.5) if shared else np.arange(1, 13) / 4

    def rescale(dataset):
        dataset.RescaleSlope, dataset.RescaleIntercept = 9, 9
        groups = dataset.SharedFunctionalGroupsSequence if shared else dataset.PerFrameFunctionalGroupsSequence
        for group, slope in zip(groups, slopes, strict=False):
            group.PixelValueTransformationSequence = item(RescaleSlope=slope, RescaleIntercept=-100 * slope)

    write_frames(SCAN, tmp_path / "a", rescale)
    np.testing.assert_array_equal(read_scan(tmp_path / "a").array, (VOXELS - 100) * slopes[:, None, None])


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_a_large_multi_frame_file_is_read_whole_or_not_at_all(syntax, tmp_path):
    voxels = np.tile(VOXELS, (1, 30, 30))
    large = Volume(voxels, Grid.around((0, 0, 0), voxels.shape, 0.25))
    write_frames(large, path := tmp_path / "a", lambda own: own.file_meta.update({"TransferSyntaxUID": syntax}))
    np.testing.assert_array_equal(read_scan(path).array, voxels)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(DentalAIError, match="damaged or incomplete"):
        read_scan(path)


def test_an_inverse_scan_has_dense_things_bright(tmp_path):
    write_series(
        Volume(-VOXELS, SCAN.grid), tmp_path, lambda _, own: own.update({"PhotometricInterpretation": "MONOCHROME1"})
    )
    assert np.ptp(read_scan(tmp_path).array - VOXELS) == 0


lossless_jpeg = partial(imagecodecs.jpeg8_encode, lossless=True)
TWELVE_BITS = PIXELS * np.uint16(16)
YBR = np.dstack([PIXELS, *[np.full_like(PIXELS, 128)] * 2])
CODINGS = {
    "RGB that is called YBR": (COLOURS, "YBR_FULL", 8, uid.JPEGLosslessSV1, lossless_jpeg),
    "the same uncompressed": (COLOURS, "YBR_FULL", 8, None, None),
    "YBR that is called RGB": (YBR, "RGB", 8, None, None),
    "a colour JPEG that is called RGB": (COLOURS, "RGB", 8, uid.JPEGBaseline8Bit, imagecodecs.jpeg8_encode),
    "a colour JPEG": (COLOURS, "YBR_FULL", 8, uid.JPEGBaseline8Bit, imagecodecs.jpeg8_encode),
    "JPEG of 12 bits": (TWELVE_BITS, "MONOCHROME2", 12, uid.JPEGExtended12Bit, imagecodecs.jpeg8_encode),
    "8 bits called 16": (TWELVE_BITS, "MONOCHROME2", 16, uid.JPEGLosslessSV1, lambda _: lossless_jpeg(PIXELS)),
    "JPEG-LS of 7 bits": (PIXELS // 2, "MONOCHROME2", 7, uid.JPEGLSLossless, None),
    "JPEG-LS in colour": (COLOURS, "RGB", 8, uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    "JPEG 2000 in colour": (COLOURS, "RGB", 8, uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode),
    "signed JPEG 2000": (PIXELS - np.int16(99), "MONOCHROME2", 12, uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode),
    "RLE in colour": (COLOURS, "RGB", 8, uid.RLELossless, None),
}  # fmt: skip


@pytest.mark.parametrize("name", CODINGS)
def test_every_coding_gives_the_same_grey(name, tmp_path):
    stored, photometric, bits, syntax, encode = CODINGS[name]
    path = write_dicom(tmp_path / "a", stored, photometric, bits)
    if syntax:
        rewritten(path, partial(encoded_as, syntax, encode(stored)) if encode else lambda own: own.compress(syntax))
    assert np.corrcoef(read_radiograph(path).pixels.ravel(), PIXELS.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("syntax", [uid.DeflatedExplicitVRLittleEndian, uid.ExplicitVRBigEndian, None])
def test_rare_encodings_and_a_bare_data_set_are_read(syntax, tmp_path):
    dataset = pydicom.dcmread(write_dicom(tmp_path / "a", TWELVE_BITS))
    del dataset.SamplesPerPixel, dataset.BitsStored
    if syntax == uid.ExplicitVRBigEndian:
        dataset.PixelData = TWELVE_BITS.byteswap().tobytes()
    if syntax:
        dataset.file_meta.TransferSyntaxUID = syntax
    else:
        dataset.preamble, dataset.file_meta = None, pydicom.FileMetaDataset()
    little = syntax != uid.ExplicitVRBigEndian
    pydicom.dcmwrite(tmp_path / "a", dataset, implicit_vr=not syntax, little_endian=little, force_encoding=not little)
    np.testing.assert_array_equal(read_radiograph(tmp_path).pixels, TWELVE_BITS)


SQUARED = PIXELS.astype(np.uint16) ** 2
ROOTS = np.sqrt(np.arange(2**16)).round()


@pytest.mark.parametrize(
    ("stored", "tags"),
    [
        (SQUARED, {"VOILUTSequence": table(ROOTS.astype("<u2"), 0, 12), "WindowCenter": 5, "WindowWidth": 2}),
        (SQUARED, {"VOILUTSequence": table(ROOTS[:30000].astype(np.uint8), 0, 8)}),
        (SQUARED + 50, {"ModalityLUTSequence": table(ROOTS[:30000].astype("<u2"), 50, 16)}),
        (SQUARED, {"VOILUTSequence": table(ROOTS.astype("<u2"), 7, 16), "RescaleSlope": 1, "RescaleIntercept": 7}),
        (
            SQUARED,
            {"VOILUTSequence": table(158 - ROOTS[:25000].astype("<u2"), 0, 16), "PresentationLUTShape": "INVERSE"},
        ),
    ],
)
def test_the_modality_and_voi_tables_are_applied(stored, tags, tmp_path):
    np.testing.assert_array_equal(read_radiograph(write_dicom(tmp_path / "a", stored, **tags)).pixels, PIXELS)


def test_a_sigmoid_window_and_a_palette_are_applied(tmp_path):
    path = write_dicom(tmp_path / "a", PIXELS, bits=8, WindowCenter=80, WindowWidth=40, VOILUTFunction="SIGMOID")
    np.testing.assert_allclose(read_radiograph(path).pixels, 1 / (1 + np.exp((80.0 - PIXELS) / 10)), atol=1e-6)

    def add_palette(dataset):
        for colour in ("Red", "Green", "Blue"):
            dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
            dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", np.arange(256, dtype="<u2")[::-1].tobytes())

    path = rewritten(write_dicom(path, 255 - PIXELS, "PALETTE COLOR", 8), add_palette)
    np.testing.assert_array_equal(read_radiograph(path).pixels, PIXELS)


def test_a_compression_or_an_object_that_is_not_read_is_named(tmp_path):
    video = rewritten(write_dicom(tmp_path / "a", PIXELS, bits=8), partial(encoded_as, uid.MPEG2MPML, b"film"))
    with pytest.raises(DentalAIError, match=r"MPEG2.*export it uncompressed"):
        read_radiograph(video)

    def as_pdf(dataset):
        dataset.SOPClassUID = dataset.file_meta.MediaStorageSOPClassUID = uid.EncapsulatedPDFStorage
        del dataset.PixelData, dataset.Rows

    with pytest.raises(DentalAIError, match="Encapsulated PDF"):
        read_radiograph(rewritten(write_dicom(tmp_path / "a", PIXELS, bits=8), as_pdf))


@pytest.mark.parametrize("separator", [b"\\", b","])
def test_commas_in_decimal_strings_are_no_damage(separator, tmp_path):
    for path in write_series(SCAN, tmp_path / "series"):
        with_commas(path, separator)
    write_frames(SCAN, tmp_path / "frames")
    for path in (tmp_path / "series", with_commas(tmp_path / "frames", separator)):
        assert_same_in_space(read_scan(path), SCAN)
    flat = with_commas(write_dicom(tmp_path / "flat", PIXELS, bits=8, ImagerPixelSpacing=[0.2, 0.1]), separator)
    assert read_radiograph(flat).spacing.tolist() == [0.1, 0.2]


def test_single_frames_may_have_their_geometry_in_functional_groups_and_positions_come_before_a_spacing(tmp_path):
    def move(_, dataset):
        dataset.SharedFunctionalGroupsSequence = item(
            PlaneOrientationSequence=item(ImageOrientationPatient=dataset.ImageOrientationPatient),
            PixelMeasuresSequence=item(PixelSpacing=dataset.PixelSpacing, SpacingBetweenSlices=3),
        )
        dataset.PerFrameFunctionalGroupsSequence = item(
            PlanePositionSequence=item(ImagePositionPatient=dataset.ImagePositionPatient)
        )
        del dataset.ImageOrientationPatient, dataset.PixelSpacing, dataset.ImagePositionPatient

    write_series(SCAN, tmp_path, move)
    assert_same_in_space(read_scan(tmp_path), SCAN)


def test_the_parts_of_a_concatenation_are_one_scan(tmp_path):
    for name, part in (("b", np.s_[0:5, 0:14, 0:16]), ("a", np.s_[5:12, 0:14, 0:16])):
        own = Volume(VOXELS[part], SCAN.grid.crop(part))
        write_frames(own, tmp_path / name, lambda dataset: dataset.update({"ConcatenationUID": "1.2.3"}))
    for path in (tmp_path, tmp_path / "a"):
        assert_same_in_space(read_scan(path), SCAN)


def write_unplaced(volume, path, *, has_position):
    """Only the first frame's position is stated, or none."""

    def change(dataset):
        state_at_the_top(dataset, volume.grid.spacing[0])
        if not has_position:
            del dataset.ImagePositionPatient

    write_frames(volume, path, change)


@pytest.mark.parametrize(("axis", "has_position"), [(0, True), (1, False)], ids=["head first", "coronal"])
def test_the_anatomy_settles_which_way_frames_run(axis, has_position, phantom, tmp_path):
    scan, order = phantom.scan.shrunk(1.0), [axis, 1 - axis, 2]
    array, steps = scan.array.transpose(order).astype(np.int16), scan.grid.steps[order]
    reverse = Grid(array.shape, scan.grid.origin + (len(array) - 1) * steps[0], steps * [[-1], [1], [1]])
    for stored in (Volume(array, Grid(array.shape, scan.grid.origin, steps)), Volume(array[::-1], reverse)):
        write_unplaced(stored, tmp_path / "a", has_position=has_position)
        read = read_scan(tmp_path / "a")
        shift = 0 if has_position else stored.grid.origin
        assert_same_in_space(
            Volume(read.array, Grid(read.grid.shape, read.grid.origin + shift, read.grid.steps)), stored
        )


def test_sagittal_frames_without_positions_are_refused(tmp_path):
    write_unplaced(Volume(VOXELS, Grid(VOXELS.shape, np.zeros(3), np.eye(3))), tmp_path / "a", has_position=True)
    with pytest.raises(DentalAIError, match="left and right are unknown"):
        read_scan(tmp_path / "a")


def test_slice_locations_order_slices_that_have_no_positions(tmp_path):
    def locate(k, dataset):
        dataset.SliceLocation = 40 + k
        del dataset.ImagePositionPatient

    write_series(SCAN, tmp_path, locate)
    assert_same_in_space(read_scan(tmp_path), Volume(VOXELS, Grid(VOXELS.shape, np.zeros(3), SCAN.grid.steps)))


def own_series(_, dataset):
    dataset.SeriesInstanceUID = uid.generate_uid()


@pytest.mark.parametrize("change", [own_series, lambda _, dataset: delattr(dataset, "SeriesInstanceUID")])
def test_slices_need_no_common_series(change, tmp_path):
    paths = write_series(SCAN, tmp_path, change)
    for path in (tmp_path, paths[4]):
        assert_same_in_space(read_scan(path), SCAN)
    for path in paths:
        (folder := path.with_suffix(".series")).mkdir()
        path.rename(folder / "image")
    assert_same_in_space(read_scan(tmp_path), SCAN)


def test_slices_of_two_patients_are_never_joined(tmp_path):
    def two_patients(k, dataset):
        own_series(k, dataset)
        dataset.PatientID = str(k // 12)

    write_series(Volume(np.tile(VOXELS, (2, 1, 1)), SCAN.grid), tmp_path, two_patients)
    with pytest.raises(MultipleImagesError, match="2 volumes"):
        read_scan(tmp_path)


@pytest.mark.parametrize("count", [1, 12])
def test_slices_that_were_copied_or_sent_twice_count_once(count, tmp_path):
    for path in write_series(SCAN, tmp_path)[:count]:
        copy = shutil.copy(path, tmp_path / f"{path.name} - Copy")
    rewritten(copy, lambda dataset: dataset.update({"SOPInstanceUID": "1.2.3"}))
    for path in (tmp_path, copy):
        assert_same_in_space(read_scan(path), SCAN)


def test_a_panoramic_that_is_stored_as_ct_is_found_beside_its_scan_and_a_stray_slice_is_not(tmp_path):
    series = pydicom.dcmread(write_series(SCAN, tmp_path)[0]).SeriesInstanceUID
    tags = {"Modality": "CT", "ImagePositionPatient": [0, 0, 0], "SeriesInstanceUID": series}
    write_dicom(tmp_path / "panoramic", PIXELS, bits=8, **tags)
    write_dicom(tmp_path / "stray", PIXELS[:, :70], bits=8, **tags)
    np.testing.assert_array_equal(read_radiograph(tmp_path).pixels, PIXELS)
    assert_same_in_space(read_scan(tmp_path), SCAN)


@pytest.mark.parametrize("modality", ["OT", "", "IO"])
def test_a_series_of_intraorals_is_no_scan(modality, tmp_path):
    for number in range(18):
        write_dicom(tmp_path / f"{number:02}", PIXELS + number, bits=8, Modality=modality, SeriesInstanceUID="1.2")
    with pytest.raises(MultipleImagesError, match="18 images"):
        read_radiograph(tmp_path)
    np.testing.assert_array_equal(read_radiograph(tmp_path, 3).pixels, PIXELS + 2)


@pytest.mark.parametrize("form", ["head first", "anonymised"])
def test_a_segmentation_lies_on_the_teeth_of_such_files(form, results, phantom, tmp_path):
    scan = Volume(phantom.scan.array.astype(np.int16), phantom.scan.grid)
    if form == "head first":
        top = Grid(scan.grid.shape, scan.grid.points((len(scan.array) - 1, 0, 0)), scan.grid.steps * [[-1], [1], [1]])
        write_unplaced(Volume(scan.array[::-1], top), tmp_path / "in", has_position=True)
    else:
        for path in write_series(scan, tmp_path / "in", own_series):
            with_commas(path)
    folder = write_result(results["volume"], phantom.scan, tmp_path / "result")
    assert main(["export", str(folder), str(tmp_path / "in"), "-o", str(tmp_path), "--export", "dicom"]) == 0
    segmentation = hd.seg.segread(tmp_path / "result-2/segments.dcm")
    canine = segmentation.get_volume(segment_numbers=segmentation.get_segment_numbers(segment_label="13"))
    center = canine.map_indices_to_reference(np.argwhere(canine.array[..., 0])).mean(0)
    np.testing.assert_allclose(center, scan.grid.points(np.argwhere(phantom.labels.array == 13).mean(0)), atol=1)
