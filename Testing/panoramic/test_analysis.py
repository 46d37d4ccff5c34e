"""The analysis of a panoramic, and `dentalai panoramic`."""

import json
import re
from dataclasses import replace

import nrrd
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from dentalai import teeth
from dentalai.commands import main
from dentalai.errors import DentalAIError
from dentalai.evaluation.evaluate import evaluate
from dentalai.evaluation.trial import Trial
from dentalai.findings import RadiographFindings
from dentalai.io.radiographs import read_radiograph
from dentalai.models import runtime
from dentalai.panoramic.analysis import analyse
from dentalai.phantom.dentition import Traits
from dentalai.phantom.panoramics import simulate_panoramic
from dentalai.radiograph import Radiograph
from dentalai.recognition import analyse_radiograph
from helpers.radiograph_files import write_dicom


@pytest.fixture(scope="module")
def result(panoramic, models):
    return analyse(panoramic.radiograph, models=models)


def numbers(findings):
    return [tooth.fdi for tooth in findings.teeth]


def resized(pixels, across, down):
    size = round(pixels.shape[1] * across), round(pixels.shape[0] * down)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))


def test_every_tooth_is_numbered_and_outlined_with_the_patients_right_on_the_left(result, panoramic):
    findings = result.findings
    assert numbers(findings) == list(panoramic.teeth)
    assert findings.missing == [18, 28, 36]
    assert min(result.masks[f"tooth_{fdi}"].iou(mask) for fdi, mask in panoramic.teeth.items()) > 0.55
    assert all(
        (tooth.rectangle[0] > findings.frame[0][0] - 25) == teeth.is_left(tooth.fdi)
        for tooth in findings.teeth
        if tooth.fdi % 10 > 2
    )
    assert not findings.mixed_dentition


def test_the_impacted_canine_is_measured_and_its_partner_is_not_flagged(result, panoramic):
    right, left = result.findings.canines
    assert (right.fdi, right.status, right.position_indication) == (13, "erupted", None)
    assert (left.fdi, left.status, left.resorption) == (23, "impacted", "not assessed: needs CBCT")
    for canine in (right, left):
        across, down = np.linalg.eigh(np.cov(panoramic.teeth[canine.fdi].points.T))[1][:, 1]
        assert canine.gamma_deg == pytest.approx(np.degrees(np.arctan(abs(down / across))), abs=4)
    assert abs(right.d_mm) < 4 < left.d_mm
    assert "42 % of buccal" in " ".join(result.findings.summary())


def test_gamma_is_unchanged_by_mirroring_resizing_and_oblong_pixels(result, panoramic, models):
    pixels, gamma = panoramic.radiograph.pixels, result.findings.canine(23).gamma_deg
    mirrored = analyse(Radiograph.of(pixels[:, ::-1]), models=models).findings
    assert sorted(numbers(mirrored)) == sorted(map(teeth.mirrored, numbers(result.findings)))
    assert mirrored.canine(13).gamma_deg == pytest.approx(gamma, abs=0.3)
    for across, down in ((2.5, 2.5), (1, 1.6), (2, 1.2)):
        other = Radiograph.of(resized(pixels, across, down), (0.25 / across, 0.25 / down), calibrated=True)
        assert analyse(other, models=models).findings.canine(23).gamma_deg == pytest.approx(gamma, abs=2)


@pytest.mark.parametrize("turn_deg", [0, 4])
def test_the_midline_turns_with_the_jaws(panoramic, models, turn_deg):
    turned = ndimage.rotate(panoramic.radiograph.pixels, turn_deg, reshape=False, order=1, mode="nearest")
    across, down = np.diff(analyse(Radiograph.of(turned), models=models).findings.midline, axis=0)[0]
    assert np.degrees(np.arctan2(across, down)) == pytest.approx(turn_deg, abs=1.5)


def test_a_child_has_both_dentitions_numbered_and_nothing_missing_or_impacted(models):
    child = simulate_panoramic(31, Traits(child=True, opening_mm=4))
    result = analyse(child.radiograph, models=models)
    findings, truth = result.findings, {tooth.number: mask for tooth, mask in child.outlines}
    assert findings.mixed_dentition
    assert "child" in findings.summary()[0]
    assert {canine.status for canine in findings.canines} == {"unerupted"}
    assert not findings.missing
    assert not any(tooth.impacted for tooth in findings.teeth)
    for fdi in (55, 65, 75, 85, 16, 26, 36, 46):
        assert result.masks[f"tooth_{fdi}"].iou(truth[fdi]) > 0.4, fdi


def test_teeth_that_are_cropped_away_are_outside_and_not_missing(result, panoramic, models):
    cut = result.findings.tooth(27).rectangle[0]
    findings = analyse(Radiograph.of(panoramic.radiograph.pixels[:, :cut]), models=models, anyway=True).findings
    assert {27, 38} <= set(findings.outside_scan)
    assert findings.tooth(26).cut_off


SAVERS = {
    "rgb.png": lambda path, pixels: Image.fromarray(pixels).convert("RGB").save(path),
    "alpha.png": lambda path, pixels: Image.fromarray(pixels).convert("RGBA").save(path),
    "palette.png": lambda path, pixels: Image.fromarray(pixels).convert("P").save(path),
    "sixteen.png": lambda path, pixels: Image.fromarray(pixels * np.uint16(257)).save(path),
    "twelve.tif": lambda path, pixels: Image.fromarray(pixels * np.uint16(16)).save(path),
    "R\u00f6ntgen \u7259.bmp": lambda path, pixels: Image.fromarray(pixels).save(path),
    "exif.png": lambda path, pixels: Image.fromarray(np.rot90(pixels)).save(path, exif=exif(6)),
    "exif.tif": lambda path, pixels: Image.fromarray(np.rot90(pixels)).save(path, exif=exif(6)),
    "plain.dcm": lambda path, pixels: write_dicom(path, pixels * np.uint16(16), bits=12),
    "IM0001": lambda path, pixels: write_dicom(path, np.dstack([pixels] * 3), "RGB", 8),
    "inverse.dcm": lambda path, pixels: write_dicom(
        path, 4095 - pixels * np.uint16(16), "MONOCHROME1", 12, PresentationLUTShape="INVERSE", WindowWidth=1
    ),
    "window.dcm": lambda path, pixels: write_dicom(path, pixels, bits=8, WindowCenter=4000, WindowWidth=2),
    "shape.dcm": lambda path, pixels: write_dicom(path, 255 - pixels, bits=8, PresentationLUTShape="INVERSE"),
    "mirrored.dcm": lambda path, pixels: write_dicom(path, pixels[:, ::-1], bits=8, PatientOrientation=["R", "F"]),
}


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


@pytest.mark.parametrize("name", SAVERS)
def test_the_same_radiograph_gives_the_same_findings_from_any_file(name, tmp_path, panoramic, result, models):
    SAVERS[name](tmp_path / name, panoramic.radiograph.pixels)
    other = analyse(read_radiograph(tmp_path / name), models=models)
    assert other.masks.keys() == result.masks.keys()
    assert min(mask.iou(result.masks[key]) for key, mask in other.masks.items()) > 0.99
    assert not other.findings.warnings
    assert other.findings.canine(23).d_mm is None


@pytest.mark.parametrize("margins", [(60, 60, 60, 60), (200, 20, 0, 330)])
def test_a_white_border_with_text_changes_nothing(margins, panoramic, result, models):
    top, bottom, left, right = margins
    framed = Image.fromarray(np.pad(panoramic.radiograph.pixels, ((top, bottom), (left, right)), constant_values=255))
    ImageDraw.Draw(framed).text((20, 10), "Practice Example  2020-01-01  70 kV  10 mA", 0, font_size=26)
    found = analyse_radiograph(Radiograph.of(np.asarray(framed)), models=models)
    assert (numbers(found.findings), found.findings.warnings) == (numbers(result.findings), [])
    assert found.findings.canine(23).gamma_deg == pytest.approx(result.findings.canine(23).gamma_deg, abs=1.5)
    for name in (tooth.id for tooth in result.findings.teeth):
        own = found.masks[name]
        assert replace(own, top=own.top - top, left=own.left - left).iou(result.masks[name]) > 0.85


def test_a_negative_is_inverted_with_a_warning(panoramic, result, models):
    findings = analyse(Radiograph.of(255 - panoramic.radiograph.pixels), models=models).findings
    assert numbers(findings) == numbers(result.findings)
    assert "negative" in findings.warnings[0]


@pytest.mark.parametrize(
    ("tags", "calibrated"),
    [
        ({"PixelSpacing": [0.25, 0.25]}, True),
        ({"ImagerPixelSpacing": [0.25, 0.25]}, True),
        ({"PixelSpacing": [1, 1]}, False),
    ],
)
def test_sizes_are_millimetres_only_with_a_spacing_that_fits_a_jaw(
    tags, calibrated, tmp_path, panoramic, result, models
):
    path = write_dicom(tmp_path / "a.dcm", panoramic.radiograph.pixels, bits=8, **tags)
    d_mm = analyse(read_radiograph(path), models=models).findings.canine(23).d_mm
    assert d_mm == (pytest.approx(result.findings.canine(23).d_mm) if calibrated else None)


def test_oblong_pixels_are_read_as_width_then_height(tmp_path, panoramic):
    pixels = panoramic.radiograph.pixels
    dicom = read_radiograph(write_dicom(tmp_path / "a.dcm", pixels, bits=8, PixelSpacing=[0.2, 0.1]))
    Image.fromarray(pixels).save(tmp_path / "a.jpg", dpi=(254, 127))
    picture = read_radiograph(tmp_path / "a.jpg")
    np.testing.assert_allclose([dicom.spacing, picture.spacing], [[0.1, 0.2]] * 2)
    assert (dicom.calibrated, picture.calibrated) == (True, False)


def test_what_is_no_upright_panoramic_is_refused(panoramic, periapical, phantom, models):
    pixels, scan = panoramic.radiograph.pixels, phantom.scan.array
    for other, cause in (
        (pixels[::-1], "upside down"),
        (np.rot90(pixels, 2), "upside down"),
        (np.rot90(pixels), "on its side"),
        (periapical.radiograph.pixels, "panoramic"),
        (scan[len(scan) // 2], "not look like a panoramic"),
        (np.random.default_rng(0).random((400, 800)), "not look like a panoramic"),
        (np.zeros((400, 800)), "blank"),
        (pixels[:20], "too few"),
    ):
        with pytest.raises(DentalAIError, match=cause):
            analyse(Radiograph.of(other), models=models)


def test_the_command_writes_a_folder_for_each_image_and_goes_on_after_a_bad_one(
    tmp_path, panoramic_file, result, capsys
):
    (tmp_path / "cut.png").write_bytes(panoramic_file.read_bytes()[:5000])
    (tmp_path / "text.dcm").write_text("no image")
    Image.new("1", (10000, 8500)).save(tmp_path / "huge.png")
    bad = [str(tmp_path / name) for name in ("cut.png", "text.dcm", "huge.png", "absent.png")]
    assert main(["panoramic", *bad, str(panoramic_file), str(panoramic_file), "-o", str(tmp_path / "out")]) == 1
    lines = capsys.readouterr().err.splitlines()
    for line, path, cause in zip(lines, bad, ("incomplete", "not a DICOM", "the limit", "no such file"), strict=True):
        assert path in line
        assert cause in line
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["panoramic", "panoramic-2"]

    folder = tmp_path / "out/panoramic"
    content = json.loads((folder / "findings.json").read_bytes())
    assert RadiographFindings.from_dict(content).to_dict() == content
    assert [tooth["fdi"] for tooth in content["teeth"]] == numbers(result.findings)
    assert Image.open(folder / "overview.png").width > 1000
    layers, header = nrrd.read(str(folder / "segments.seg.nrrd"))
    assert len(layers) > 1
    for index, (segment_id, mask) in enumerate(result.shown_masks.items()):
        assert header[f"Segment{index}_ID"] == segment_id
        own = int(header[f"Segment{index}_LabelValue"]) == layers[int(header[f"Segment{index}_Layer"]), :, :, 0].T
        np.testing.assert_array_equal(own, mask.full(content["size"][::-1]))


def test_an_empty_list_of_lesions_does_not_read_as_no_caries(result):
    summary = replace(result.findings, items=[]).summary()[-2]
    assert "may still be present" in summary
    assert re.search(r"marked \d+% .* of the decayed teeth and \d+% .* of the sound ones in \d+ images", summary)


def test_torch_finds_the_teeth_that_the_cpu_runtime_finds(result, panoramic):
    models = runtime.Models(device="cpu")
    model = models["panoramic-teeth"]
    model.outputs = runtime.torch_runner(model.folder, model.card, "cpu")
    other = analyse(panoramic.radiograph, models=models)
    assert min(other.masks[key].iou(mask) for key, mask in result.masks.items()) > 0.95


def test_real_panoramics_are_numbered_well(test_data):
    content = evaluate(Trial(task="panoramic-teeth", data=str(test_data / "panoramic-teeth/val")))
    figures = content["figures"]
    assert content["seen"] == 0
    assert figures["fdi_f1"]["value"] > 0.94
    assert figures["dice"]["value"] > 0.89
    assert figures["canines_wrongly_flagged"]["value"] == 0


def test_real_lesions_are_named_by_tooth_and_surface(test_data, models):
    radiograph = read_radiograph(test_data / "panoramic-caries/train/images/1008.jpg")
    findings = analyse(radiograph, models=models).findings
    assert {"15 mesial, proximal", "26 mesial, proximal"} <= {lesion.name for lesion in findings.caries}
