"""Reading, checking and dividing labelled images."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as rle

from dentalai import teeth
from dentalai.commands import main
from dentalai.datasets import splits
from dentalai.datasets.aligned_scans import AlignedScan, header_correction
from dentalai.datasets.cases import Annotation
from dentalai.datasets.image_hash import image_hash
from dentalai.datasets.index import Entry, find_entries
from dentalai.datasets.samplers.cbct_slices import fitted_proportions
from dentalai.datasets.scene_cases import write_labels
from dentalai.datasets.training_data import DataSet, TrainingData
from dentalai.io.results import write_result
from dentalai.models.card import Card
from dentalai.models.store import BUNDLED
from dentalai.radiograph import Radiograph
from dentalai.volume import Volume
from helpers.dicom_files import write_nnunet
from helpers.radiograph_files import outline, patients, write_labelme, write_masks


def picture(folder, case):
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(case.pixels).save(folder / f"{case.name}.png")


def as_voc(folder, case):
    picture(folder / "JPEGImages", case)
    edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format
    things = [
        f"<object><name>{s.label}</name><bndbox>{edges(*s.mask.rectangle)}</bndbox></object>" for s in case.shapes
    ]
    (folder / "Annotations").mkdir()
    (folder / f"Annotations/{case.name}.xml").write_text(f"<annotation>{''.join(things)}</annotation>")


def as_yolo(folder, case, boxes=False):
    picture(folder / "images/train", case)
    size, lines = np.array(case.pixels.shape[::-1]), []
    for index, shape in enumerate(case.shapes):
        low, high = shape.mask.rectangle.reshape(2, 2)
        points = np.array([(low + high) / 2, high - low]) if boxes else outline(shape.mask) + 0.5
        lines.append(" ".join(map(str, [index, *(points / size).ravel()])))
    (folder / "labels/train").mkdir(parents=True)
    (folder / f"labels/train/{case.name}.txt").write_text("\r\n".join(lines))
    if boxes:
        (folder / "labels/classes.txt").write_text("\n".join(case.names), encoding="utf-8-sig")
    else:
        (folder / "data.yaml").write_text(f"names: {dict(enumerate(map(int, case.names)))}")


def as_coco(folder, case):
    picture(folder / "images", case)
    annotations = []
    for index, shape in enumerate(case.shapes):
        runs = rle.encode(np.asfortranarray(shape.mask.full(case.pixels.shape), np.uint8))
        form = {**runs, "counts": runs["counts"].decode()} if index % 2 else [outline(shape.mask).ravel().tolist()]
        annotations.append({"image_id": 7, "category_id": index, "segmentation": form})
    content = {
        "images": [{"id": 7, "file_name": f"C:\\export\\{case.name}.png"}],
        "categories": [{"id": index, "name": f"Tooth {name}"} for index, name in enumerate(case.names)],
        "annotations": annotations,
    }
    (folder / "instances.json").write_text(json.dumps(content))


def as_mask_folders(folder, case):
    picture(folder / "images", case)
    for shape in case.shapes:
        picture(folder / "masks" / shape.label, replace(case, pixels=shape.mask.full(case.pixels.shape)))


def as_segments(folder, case):
    picture(folder, case)
    write_labels(folder / f"{case.name}.seg.nrrd", case, Radiograph.of(case.pixels).grid)


@pytest.mark.parametrize("write", [write_labelme, as_yolo, as_coco, as_mask_folders, as_segments])
def test_each_layout_gives_the_same_outlines(write, case, tmp_path):
    write(tmp_path, case)
    (entry,) = find_entries(tmp_path, "panoramic")
    read = {shape.label: shape.mask for shape in entry.load().shapes}
    assert sorted(read) == case.names
    assert min(read[shape.label].iou(shape.mask) for shape in case.shapes) > 0.95


@pytest.mark.parametrize("write", [as_voc, lambda folder, case: as_yolo(folder, case, boxes=True)])
def test_boxes_number_teeth_and_are_scored_as_boxes(write, case, tmp_path, capsys):
    write(tmp_path, case)
    shapes = find_entries(tmp_path, "panoramic")[0].load().shapes
    assert [(s.label, s.boxed, *s.mask.rectangle) for s in shapes] == [
        (s.label, True, *s.mask.rectangle) for s in case.shapes
    ]
    assert main(["evaluate", "--json", "--task", "panoramic-teeth", "--data", str(tmp_path)]) == 0
    figures = json.loads(capsys.readouterr().out)["figures"]
    assert figures["fdi_f1"]["value"] > 0.95
    assert "dice" not in figures


def test_every_problem_is_listed_with_its_file_before_training(case, tmp_path, capsys):
    sound, unknown, swapped, mirrored, small = patients(case, 5)
    lower = [replace(s, label=str(teeth.mirrored(int(s.label)))) if s.label > "3" else s for s in swapped.shapes]
    for one in (
        sound,
        replace(unknown, shapes=[*unknown.shapes, Annotation("Karies", unknown.shapes[0].mask)]),
        replace(swapped, shapes=lower),
        replace(mirrored, shapes=[replace(s, label=str(teeth.mirrored(int(s.label)))) for s in mirrored.shapes]),
    ):
        write_labelme(tmp_path / "train", one)
    write_labelme(
        tmp_path / "test", replace(sound.reframed(np.array([0, 0, *case.pixels.shape[::-1]]), (600, 300)), name="again")
    )
    write_masks(tmp_path / "train", replace(small, pixels=case.pixels, shapes=[]), {})
    Image.new("L", (100, 100)).save(tmp_path / "train/masks/p04.png")
    command = [
        "train",
        "panoramic-teeth",
        "--cases",
        str(tmp_path),
        "--from",
        "panoramic-teeth",
        "-o",
        str(tmp_path / "model"),
    ]
    assert main(command) == 1
    heading, *lines = capsys.readouterr().err.splitlines()
    assert "5 problems" in heading
    for file, cause in (
        ("p00.png", "is a duplicate of"),
        ("p01.json", "unknown class 'Karies'"),
        ("p02.json", "lower quadrants look swapped"),
        ("p03.json", "left and right look swapped"),
        ("p04.png", "100 x 100 pixels"),
    ):
        assert any(file in line and cause in line for line in lines), lines
    assert main([*command[:-2], "--check", "--skip-faulty", "--label", "Karies=caries"]) == 0
    assert "would learn from 1 real panoramic" in capsys.readouterr().out


@given(st.lists(st.integers(0, 14), min_size=12, max_size=40), st.integers(0, 99), st.integers(2, 4))
def test_folds_test_each_patient_once_and_never_part_one(owners, seed, folds):
    owners = [0, 1, 2, 3, *owners]
    entries = [Entry(str(i), None, "panoramic", str(owner), "", None, {}) for i, owner in enumerate(owners)]
    prints = [np.random.default_rng(index).bytes(32).hex() for index in range(len(owners))]
    roles = np.array([splits.split(entries, prints, folds=folds, fold=n + 1, seed=seed) for n in range(folds)])
    assert ((roles == "test").sum(0) == 1).all()
    assert all("train" in fold and not splits.leaks(entries, prints, list(fold)) for fold in roles)


def test_patients_come_from_a_table_and_a_copy_counts_as_the_same_patient(case, tmp_path):
    for one in patients(case, 3):
        write_labelme(tmp_path, one)
    for suffix in ("png", "json"):
        shutil.copy(tmp_path / f"p02.{suffix}", tmp_path / f"p03.{suffix}")
    (tmp_path / "patients.csv").write_text("Case;Patient\r\np00;A\r\np01.png; A\r\n", encoding="utf-8-sig")
    entries = find_entries(tmp_path, "panoramic")
    assert splits.patients_of(entries, [image_hash(entry.load()) for entry in entries]) == [0, 0, 1, 1]


@pytest.fixture(scope="module")
def scan_case(phantom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nnunet")
    write_nnunet(folder, {"ToothFairy2F_001": phantom})
    (entry,) = find_entries(folder, "cbct")
    return entry.load()


def test_an_nnunet_label_map_is_read_by_the_names_of_its_values(scan_case, phantom):
    assert scan_case.name == "ToothFairy2F_001"
    np.testing.assert_array_equal(
        scan_case.numbers.resample(phantom.labels.grid, nearest=True).array, phantom.labels.array
    )


def test_a_real_scan_stands_upright_for_training_whatever_its_header_says_and_mirrors_with_its_numbers(scan_case):
    upside_down = scan_case.transformed(np.diag([1.0, 1, -1, 1]))
    assert np.diag(header_correction(upside_down)).tolist() == [1, 1, -1, 1]
    subject = AlignedScan.of(upside_down, 1.0)
    for own in (subject, subject.mirrored()):
        for value, tooth in enumerate(own.dentition.teeth, 1):
            x, _, z = own.labels.grid.points(np.argwhere(own.labels.array == value).mean(0))
            assert (x > 0) == teeth.is_left(tooth.fdi)
            assert (z > 0) == (teeth.jaw_of(tooth.fdi) == "upper") or teeth.position(tooth.fdi) == 8
    assert np.median(subject.image.array[subject.labels.array > 0]) == pytest.approx(1000, rel=0.1)


def test_proportions_are_derived_from_a_label_map(scan_case):
    material = TrainingData(sets=[DataSet([AlignedScan.of(scan_case, 0.5)], "cbct")])
    own, usual = fitted_proportions(np.random.default_rng(0), material, 4), Card.read(BUNDLED / "cbct-blocks").fitted
    assert np.median([np.abs(np.subtract(own[fdi], usual["proportions"][fdi])) for fdi in own]) < 0.06


def test_a_label_map_of_another_size_or_with_swapped_quadrants_is_refused(phantom, tmp_path, capsys):
    swap = np.array([teeth.mirrored(fdi) if fdi in teeth.ARCH["lower"] else fdi for fdi in range(49)], np.uint8)
    write_nnunet(
        tmp_path, {"a": phantom, "b": replace(phantom, labels=Volume(swap[phantom.labels.array], phantom.labels.grid))}
    )
    sitk.WriteImage(sitk.Image([9, 9, 9], sitk.sitkUInt8), str(tmp_path / "labelsTr/a.mha"))
    assert main(["train", "cbct-outline", "--cases", str(tmp_path), "--check"]) == 1
    _, first, second = capsys.readouterr().err.splitlines()
    assert "a.mha: it has 9 x 9 x 9 voxels" in first
    assert "b.mha: the lower quadrants look swapped" in second


def test_a_result_is_a_case_only_with_its_own_image(case, panoramic_file, tmp_path):
    assert main(["panoramic", str(panoramic_file), "-o", str(tmp_path), "--notation", "universal"]) == 0
    picture(tmp_path / "panoramic", replace(case, name="another", pixels=case.pixels[:, ::-1]))
    assert [entry.pair for entry in find_entries(tmp_path, "panoramic")] == [None]
    shutil.copy(panoramic_file, tmp_path / "renamed.png")
    (entry,) = (entry for entry in find_entries(tmp_path, "panoramic") if entry.pair)
    read = {shape.label: shape for shape in entry.load().shapes}
    assert entry.image.name == "renamed.png"
    assert min(read[shape.label].mask.iou(shape.mask) for shape in case.shapes) > 0.5
    assert read["23"].unerupted


def test_a_scans_result_is_a_case_with_its_own_scan(results, phantom, scan_file, tmp_path):
    write_result(results["volume"], phantom.scan, tmp_path / "result")
    shutil.copy(scan_file, tmp_path)
    (entry,) = find_entries(tmp_path, "cbct")
    assert entry.load().names == [*map(str, phantom.numbers), "implant"]


def test_segments_of_another_name_need_the_images_own_grid(case, tmp_path):
    write_labels(tmp_path / "Segmentation.seg.nrrd", case, Radiograph.of(case.pixels).grid)
    for pixels, is_paired in ((np.pad(case.pixels, 9), False), (case.pixels, True)):
        picture(tmp_path, replace(case, pixels=pixels))
        assert [bool(entry.pair) for entry in find_entries(tmp_path, "panoramic")] == [is_paired]


def test_each_yolo_folder_has_its_own_classes(case, tmp_path):
    as_yolo(tmp_path / "a", case, boxes=True)
    as_yolo(tmp_path / "b", replace(case, shapes=case.shapes[::-1]), boxes=True)
    for entry in find_entries(tmp_path, "panoramic"):
        read = {shape.label: shape.mask.rectangle.tolist() for shape in entry.load().shapes}
        assert read == {shape.label: shape.mask.rectangle.tolist() for shape in case.shapes}


def test_labels_whose_image_is_missing_do_not_take_another_patients(case, tmp_path):
    write_labelme(tmp_path / "p1", replace(case, shapes=case.shapes[:3]))
    write_labelme(tmp_path / "p2", case)
    (tmp_path / "p1/phantom.png").unlink()
    assert [entry.load().names for entry in find_entries(tmp_path, "panoramic")] == [case.names]


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("points", [[5, 5], [9, float("nan")], [9, 9]], "not a number"),
        ("points", [[5000, 5], [5009, 5], [5009, 9]], "outside the image"),
        ("label", None, "no label"),
    ],
)
def test_a_shape_that_would_be_lost_is_a_problem(key, value, cause, case, tmp_path, capsys):
    write_labelme(tmp_path, case)
    content = json.loads((tmp_path / "phantom.json").read_bytes())
    content["shapes"][0][key] = value
    (tmp_path / "phantom.json").write_text(json.dumps(content))
    assert main(["train", "panoramic-teeth", "--cases", str(tmp_path), "--check"]) == 1
    assert re.search(f"phantom.json: .*{cause}", capsys.readouterr().err)


def test_differences_that_cannot_be_seen_part_no_patient(case, tmp_path):
    for one in patients(case, 3):
        write_labelme(tmp_path, one)
    table = "case,patient\np00,Patient 1\np01,Patient\u00a01\np02\u00a0,patient  1\u200b\n"
    (tmp_path / "patients.csv").write_text(table, encoding="utf-8")
    assert len({entry.patient for entry in find_entries(tmp_path, "panoramic")}) == 1
