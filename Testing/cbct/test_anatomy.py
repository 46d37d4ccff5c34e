"""The jaws, canals, sinuses and what lies within the teeth, with the bundled models, on simulated scans."""

import numpy as np
import pytest
import SimpleITK as sitk
import trimesh

from dentalai import teeth
from dentalai.cbct.analysis import analyse
from dentalai.imaging.tubes import evenly
from dentalai.io.corrected import read_result
from dentalai.io.exports import Exports
from dentalai.io.results import write_result
from dentalai.io.seg_nrrd import read_segments
from dentalai.phantom.dentition import Traits
from dentalai.phantom.scans import simulate
from dentalai.volume import Volume

ANATOMY = ("mandible", "maxilla", "sinus_right", "sinus_left", "canal_right", "canal_left")


def dice(found, truth, grid):
    a, b = (np.any([own.resample(grid).array > 0.5 for own in side], axis=0) for side in (found, truth))
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def test_each_structure_lies_where_the_phantom_has_it(phantom, results):
    segments, grid = results["volume"].segments, phantom.scan.grid
    for name, least in zip(ANATOMY, (0.9, 0.75, 0.85, 0.85, 0.65, 0.65), strict=True):
        assert dice([segments[name]], [phantom.structures[name]], grid) > least, name
    pulps = {one.fdi: segments[one.id] for one in results["volume"].findings.items if one.concept == "pulp"}
    assert sorted(pulps) == phantom.numbers
    assert dice(pulps.values(), [phantom.structures["pulp"]], grid) > 0.65


def test_a_canal_is_one_path_from_foramen_to_foramen(phantom, results):
    for canal in results["volume"].findings.canals:
        true = evenly(phantom.canal_paths[canal.id], 0.2)
        assert np.linalg.norm(np.array(canal.points)[:, None] - true, axis=2).min(1).mean() < 0.7
        assert np.linalg.norm(canal.mental_foramen - true[-1]) < 3


def test_back_teeth_and_gaps_are_measured_and_a_sound_mouth_has_no_restoration(results):
    findings = results["volume"].findings
    wanted = {"canal_distance_37", "canal_distance_46", "sinus_distance_16", "gap_36", "bone_height_36", "angle_23_22"}
    assert wanted <= findings.lines.keys()
    assert not {"canal_distance_33", "gap_46", "gap_18"} & findings.lines.keys()
    assert [(one.concept, one.teeth) for one in findings.restorations] == [("implant", [46])]
    assert findings.canines[0].resorption.keys() == findings.canines[0].root_distances_mm.keys()


def test_a_mirrored_patient_has_the_other_sides_canal_and_sinus(phantom, results, models):
    mirrored = analyse(Volume(phantom.scan.array[..., ::-1], phantom.scan.grid), models=models)
    for result in (results["volume"], mirrored):
        middle = result.findings.frame.origin[0]
        for name in ANATOMY[2:]:
            assert (result.findings.get(name).box.center[0] > middle) == name.endswith("left")


def test_toothless_jaws_have_their_anatomy_and_their_places(models):
    traits = Traits(absent=frozenset(teeth.PERMANENT), implants=frozenset(), metal=False, child=False)
    made = simulate(8, traits, voxel_mm=0.5, field_mm=(125, 90), center_mm=(0, 15, 0), tilt_deg=(8, 0, 5))
    result = analyse(made.scan, models=models)
    assert set(result.segments) == set(ANATOMY)
    assert {fdi for fdi in teeth.PERMANENT if teeth.position(fdi) < 8} <= set(result.findings.missing)
    assert {"bone_height_36", "ridge_width_3_45", "bone_height_16"} <= result.findings.lines.keys()


def test_a_small_field_has_its_own_sides_canal_alone(models):
    traits = Traits(absent=frozenset(), child=False, metal=False)
    made = simulate(5, traits, field_mm=(50, 40), center_mm=(-28, 14, -16), voxel_mm=0.3)
    (canal,) = analyse(made.scan, models=models).findings.canals
    assert canal.id == "canal_right"
    assert canal.OUT_OF_VIEW in (canal.back_end, canal.front_end)


def test_restorations_are_charted_at_their_teeth(models):
    made = simulate(1, Traits(child=False, metal=True, braces=False, implants=frozenset()), voxel_mm=0.4)
    natural = [tooth for tooth in made.dentition.teeth if tooth.kind == "permanent"]
    true = {(tooth.restoration, tooth.fdi) for tooth in natural if tooth.restoration in ("crown", "filling")}
    true |= {("root_canal_filling", tooth.fdi) for tooth in natural if tooth.root_filled}
    findings = analyse(made.scan, models=models).findings
    found = {(one.concept, *one.teeth) for one in findings.restorations if one not in findings.artificial}
    assert len(true) >= 8
    assert len(found & true) >= 0.7 * len(true)
    assert len(found - true) <= 0.15 * len(true)


@pytest.fixture(scope="module")
def folder(results, phantom, tmp_path_factory):
    exports = Exports(["stl", "nifti", "csv", "markups"])
    return write_result(results["volume"], phantom.scan, tmp_path_factory.mktemp("anatomy") / "out", exports=exports)


def test_the_anatomy_has_files_of_its_own_and_is_read_back_unchanged(folder, results, phantom):
    assert set(read_segments(folder / "segments.seg.nrrd")) == {"implant_1", *map(teeth.IDS.get, phantom.numbers)}
    assert set(read_segments(folder / "anatomy.seg.nrrd")) == set(ANATOMY[:4])
    assert read_segments(folder / "anatomy.seg.nrrd")["mandible"].code == "91609006"
    assert read_segments(folder / "pulps.seg.nrrd")["pulp_37"].name == "Pulp of 37"
    assert read_result(folder, phantom.scan).findings.to_dict() == results["volume"].findings.to_dict()


def test_the_label_map_has_toothfairys_values(folder, phantom):
    labels = sitk.GetArrayFromImage(sitk.ReadImage(folder / "anatomy.nii.gz"))
    for name, value in (("mandible", 1), ("maxilla", 2), ("canal_left", 3), ("canal_right", 4), ("sinus_left", 5)):
        inside = phantom.structures[name].resample(phantom.scan.grid).array > 0.5
        assert np.bincount(labels[inside]).argmax() == value
    assert set(phantom.labels.array[labels == 137]) <= {0, 37}
    assert "distance to the canal" in (folder / "measurements.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(("jaw", "fdi"), [("mandible", 31), ("maxilla", 11)])
def test_a_jaw_with_its_teeth_is_one_closed_body(folder, jaw, fdi):
    mesh, tooth = (trimesh.load_mesh(folder / f"stl/{name}.stl") for name in (f"{jaw}_with_teeth", f"FDI_{fdi}"))
    assert mesh.is_watertight
    assert mesh.body_count == 1
    assert mesh.volume > trimesh.load_mesh(folder / f"stl/{jaw}.stl").volume + 10 * tooth.volume
