"""Both methods, with the bundled models, on simulated scans."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from dentalai import teeth
from dentalai.cbct.analysis import analyse
from dentalai.errors import DentalAIError
from dentalai.evaluation.bootstrap import pooled
from dentalai.evaluation.cbct import against_labels
from dentalai.findings import METHODS, ScanFindings
from dentalai.geometry import Grid
from dentalai.models.card import Card
from dentalai.models.runtime import Models
from dentalai.models.store import model_folders
from dentalai.phantom.dentition import Traits
from dentalai.phantom.scans import simulate
from dentalai.training.recipe import read_recipe
from dentalai.volume import Volume

both_methods = pytest.mark.parametrize("method", METHODS)


def healthy(**changes):
    plain = {
        "absent": frozenset({18, 28, 38, 48}),
        "implants": frozenset(),
        "metal": False,
        "child": False,
        "impacted": {},
    }
    return Traits(**{**plain, **changes})


def numbers(findings):
    return [tooth.fdi for tooth in findings.teeth]


@both_methods
def test_every_tooth_is_numbered_and_the_absent_ones_are_missing(phantom, results, method):
    findings = results[method].findings
    assert numbers(findings) == phantom.numbers
    assert (findings.missing, findings.outside_scan, findings.warnings) == ([18, 28, 36, 46], [], [])
    figures = pooled([against_labels(results[method], phantom.labels).ratios])
    assert figures["fdi_f1"]["value"] == 1
    assert figures["oir"]["value"] > 0.97
    assert figures["slice_box_f1"]["value"] > 0.85
    assert figures["zone_accuracy"]["value"] > 0.9


@both_methods
def test_there_is_one_entry_for_each_slice_and_teeth_list_their_zones(phantom, results, method):
    findings = results[method].findings
    assert len(findings.slices) == phantom.scan.array.shape[0]
    assert "upper_teeth" in findings.tooth(11).zones
    assert "upper_teeth" not in findings.tooth(34).zones
    assert ScanFindings.from_dict(findings.to_dict()).to_dict() == findings.to_dict()


def test_the_papers_four_key_slices_alone_number_the_erupted_teeth(phantom, tmp_path):
    folder = shutil.copytree(model_folders()["cbct-blocks"], tmp_path / "model")
    replace(Card.read(folder), thresholds=read_recipe("cbct-blocks-paper").thresholds).write(folder)
    result = analyse(phantom.scan, method="slices", models=Models([folder], "cpu"))
    assert pooled([against_labels(result, phantom.labels).ratios])["fdi_f1"]["value"] > 0.8
    assert {36, 46}.isdisjoint(numbers(result.findings))


def test_measurements_match_the_phantom(phantom, results):
    length_errors = []
    for tooth in results["volume"].findings.teeth:
        site = next(t.site for t in phantom.dentition.teeth if t.fdi == tooth.fdi)
        volume_mm3 = (phantom.labels.array == tooth.fdi).sum() * phantom.labels.grid.voxel_mm3
        assert tooth.volume_mm3 == pytest.approx(volume_mm3, rel=0.15)
        assert tooth.box.axes[2] @ phantom.pose[:3, :3] @ site.axes[2] > 0.93
        length_errors.append(abs(tooth.length_mm - site.size[2]))
    assert np.mean(length_errors) < 1.5


def test_the_implant_is_not_a_tooth_and_the_canine_is_palatal(phantom, results):
    findings = results["volume"].findings
    (implant,), (canine,) = findings.artificial, findings.canines
    assert implant.kind == "implant"
    assert implant.box.contains(phantom.pose[:3] @ np.r_[phantom.dentition.sites[46].at(12), 1])
    assert (canine.fdi, canine.status, canine.position) == (23, "impacted", "palatal")
    assert canine.root_distances_mm["22"] < canine.root_distances_mm["25"]


def test_a_buccal_canine_on_the_right(models):
    (canine,) = analyse(simulate(3, healthy(impacted={13: 6}), voxel_mm=0.5).scan, models=models).findings.canines
    assert (canine.fdi, canine.position) == (13, "buccal")


@both_methods
def test_the_order_in_which_voxels_are_stored_changes_nothing(phantom, results, models, method):
    grid = phantom.scan.grid
    array = phantom.scan.array[::-1, :, ::-1].transpose(2, 0, 1)
    corner = grid.points((grid.shape[0] - 1, 0, grid.shape[2] - 1))
    stored = Volume(array, Grid(array.shape, corner, np.array([-grid.steps[2], -grid.steps[0], grid.steps[1]])))
    findings = analyse(stored, method=method, models=models).findings
    assert numbers(findings) == phantom.numbers
    for tooth in findings.teeth:
        assert np.linalg.norm(tooth.box.center - results[method].findings.tooth(tooth.fdi).box.center) < 1.5


@both_methods
def test_a_mirrored_patient_has_mirrored_numbers(phantom, models, method):
    mirrored = Volume(phantom.scan.array[..., ::-1], phantom.scan.grid)
    assert numbers(analyse(mirrored, method=method, models=models).findings) == sorted(
        map(teeth.mirrored, phantom.numbers)
    )


@both_methods
@pytest.mark.parametrize("axis", [0, 1], ids=["upside down", "back to front"])
def test_a_header_that_contradicts_the_anatomy_gives_no_numbers(phantom, models, method, axis):
    result = analyse(Volume(np.flip(phantom.scan.array, axis), phantom.scan.grid), method=method, models=models)
    assert set(numbers(result.findings)) == {None}
    assert "orientation" in result.findings.warnings[0]
    assert result.findings.missing == []


@both_methods
def test_a_bite_block_and_coarse_voxels(models, method):
    made = simulate(4, healthy(opening_mm=10), voxel_mm=1.0, tilt_deg=(-12, 5, 0))
    findings = analyse(made.scan, method=method, models=models).findings
    assert numbers(findings) == made.numbers
    assert "overlap" not in {entry.zone for entry in findings.slices}


@both_methods
def test_teeth_beyond_a_small_field_are_outside_the_scan_and_not_missing(models, method):
    made = simulate(
        5, healthy(absent=frozenset({35}), opening_mm=6), field_mm=(50, 36), center_mm=(20, 0, -19), voxel_mm=0.2
    )
    findings = analyse(made.scan, method=method, models=models).findings
    assert {33, 34, 36, 37} <= set(numbers(findings)) <= {*made.numbers, None}
    assert findings.missing == [35]
    assert {*teeth.ARCH["upper"], 45, 46, 47} <= set(findings.outside_scan)


@both_methods
@pytest.mark.slow
def test_a_head_in_a_medical_ct_with_shoulders(models, method):
    made = simulate(6, healthy(), field_mm=(230, 210), center_mm=(0, 40, 30), voxel_mm=1.0)
    head, air = made.scan, float(np.percentile(made.scan.array[:, 110:120, 5], 20))
    grid = Grid.around(head.grid.center - (0, 0, 50), (310, 300, 450), 1.0)
    body = np.maximum(head.resample(grid, outside=air).array, air)
    z, y, x = np.ogrid[:310, :300, :450]
    body[((x - 225) / 210) ** 2 + ((y - 180) / 90) ** 2 + (z / 100) ** 4 < 1] = np.median(
        head.array[60:120, 90:140, 90:140]
    )
    for side in (60, 390):
        body[(x - side) ** 2 + (y - 180) ** 2 + (z - 45) ** 2 < 22**2] = np.median(head.array[made.labels.array > 0])
    assert numbers(analyse(Volume(body, grid), method=method, models=models).findings) == made.numbers


@both_methods
def test_a_few_teeth(models, method):
    kept = [33, 34, 43]
    made = simulate(7, healthy(absent=frozenset(teeth.PERMANENT) - set(kept)), voxel_mm=0.5)
    assert numbers(analyse(made.scan, method=method, models=models).findings) == kept


@both_methods
def test_a_scan_with_no_teeth_says_so(models, method):
    jaws = simulate(8, healthy(absent=frozenset(teeth.PERMANENT)), voxel_mm=0.6).scan
    noise = np.random.default_rng(0).normal(size=jaws.array.shape).astype(np.float32)
    for array in (jaws.array, noise, np.zeros_like(noise)):
        findings = analyse(Volume(array, jaws.grid), method=method, models=models).findings
        assert (findings.teeth, findings.warnings[0]) == ([], "No teeth were found in this scan.")


@both_methods
def test_a_child_is_never_numbered_silently(models, method):
    findings = analyse(simulate(9, Traits(child=True), voxel_mm=0.5).scan, method=method, models=models).findings
    assert "mixed dentition" in findings.warnings[0]
    assert len(findings.teeth) >= 8
    assert all(tooth.review for tooth in findings.teeth)
    if method == "volume":
        assert {canine.status for canine in findings.canines} == {"unerupted"}


def test_voxels_that_are_not_numbers_are_padding(phantom, models):
    array = phantom.scan.array.astype(np.float32)
    array[array == array.min()] = np.nan
    assert numbers(analyse(Volume(array, phantom.scan.grid), models=models).findings) == phantom.numbers


@pytest.mark.parametrize(
    ("shape", "voxel_mm", "value", "cause"),
    [
        ((1, 50, 50), 0.3, 0, "not a 3D"),
        ((50, 50, 50), 5, 0, "too coarse"),
        ((50, 50, 50), 0.0003, 0, "voxel size"),
        ((50, 50, 50), 0.3, np.nan, "none of its voxels"),
    ],
)
def test_what_cannot_be_a_scan_is_refused(models, shape, voxel_mm, value, cause):
    with pytest.raises(DentalAIError, match=cause):
        analyse(Volume(np.full(shape, value, float), Grid.around((0, 0, 0), shape, voxel_mm)), models=models)
