"""Label sets as their authors publish them and as labelling tools export them."""

import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage

from dentalai import teeth
from dentalai.commands import main
from dentalai.datasets import splits
from dentalai.datasets.image_hash import image_hash
from dentalai.datasets.index import find_entries, for_task
from dentalai.datasets.labels import label_for
from dentalai.errors import DentalAIError
from dentalai.geometry import Grid
from dentalai.volume import Volume
from helpers.radiograph_files import outline, patients, write_labelme


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def indexed(case, values):
    labels = np.zeros(case.pixels.shape, np.uint8)
    for value, shape in zip(values, case.shapes, strict=False):
        labels[shape.mask.slices][shape.mask.block] = value
    return labels


def as_dentex(folder, case, diagnoses=None):
    """The IDs of its categories are in no order."""
    save(folder / "xrays/train_0.png", case.pixels)
    lists = {"categories_1": [3, 1, 4, 2], "categories_2": list("87654321")}
    annotations = [
        {
            "image_id": 1,
            "segmentation": [outline(shape.mask).ravel().tolist()],
            "category_id_1": lists["categories_1"].index(int(shape.label[0])),
            "category_id_2": lists["categories_2"].index(shape.label[1]),
        }
        for shape in case.shapes
    ]
    if diagnoses:
        lists["categories_3"] = diagnoses
        annotations = [{**annotations[0], "category_id_3": index} for index in range(len(diagnoses))]
    content = {key: [{"id": index, "name": name} for index, name in enumerate(names)] for key, names in lists.items()}
    content |= {"images": [{"id": 1, "file_name": "train_0.png"}], "annotations": annotations}
    (folder / "train_quadrant_enumeration.json").write_text(json.dumps(content))


def as_cvat(folder, case):
    save(folder / "images/a.png", case.pixels)
    shapes = []
    for shape in case.shapes[::2]:
        points = ";".join(f"{x},{y}" for x, y in outline(shape.mask))
        shapes.append(
            f'<polygon label="Tooth" points="{points}"><attribute name="FDI">{shape.label}</attribute></polygon>'
        )
    for shape in case.shapes[1::2]:
        block = shape.mask.block
        runs = np.diff(np.r_[0, np.flatnonzero(np.diff(np.r_[False, block.ravel()])), block.size])
        place = f'left="{shape.mask.left}" top="{shape.mask.top}" width="{block.shape[1]}" height="{len(block)}"'
        shapes.append(f'<mask label="{shape.label}" rle="{", ".join(map(str, runs))}" {place}/>')
    image = f'<image name="a.png"><tag label="adult"/>{"".join(shapes)}</image>'
    (folder / "annotations.xml").write_text(f"<annotations>{image}</annotations>")


def as_cvat_masks(folder, case):
    save(folder / "JPEGImages/a.png", case.pixels)
    colours = np.random.default_rng(0).integers(0, 255, (33, 3), np.uint8) * (np.arange(33) > 0)[:, None]
    for name, values in (("SegmentationClass", range(1, 33)), ("SegmentationObject", range(32, 0, -1))):
        save(folder / name / "a.png", colours[indexed(case, values)])
    rows = [f"{name}:{r},{g},{b}::" for name, (r, g, b) in zip(["background", *case.names], colours, strict=False)]
    (folder / "labelmap.txt").write_text("\n".join(["# label:color_rgb:parts:actions", *rows]))


def as_label_studio(folder, case, short=False):
    save(folder / "a b.png", case.pixels)
    size = dict(zip(("original_height", "original_width"), case.pixels.shape, strict=True))
    values = [
        {"points": (100 * (outline(s.mask) + 0.5) / case.pixels.shape[::-1]).tolist(), "polygonlabels": [s.label]}
        for s in case.shapes
    ]
    data = {"image": "/data/upload/3/0a1b2c3d-a%20b.png"}
    done = [{"result": [{**size, "value": value} for value in values]}, {"was_cancelled": True, "result": []}]
    task = {**data, "annotation_id": 1, "label": [{**size, **value} for value in values]}
    (folder / "project-3.json").write_text(json.dumps([task if short else {"data": data, "annotations": done}]))


def as_roboflow_masks(folder, case):
    save(folder / "train/a_jpg.rf.0f.jpg", case.pixels)
    save(folder / "train/a_jpg.rf.0f_mask.png", indexed(case, range(1, 33)))
    rows = [f"{value}, {name}" for value, name in enumerate(["background", *case.names])]
    (folder / "train/_classes.csv").write_text("\n".join(["Pixel Value, Class", *rows]))


def as_ground_truth(folder, case):
    save(folder / "X-rays/a.png", case.pixels)
    save(folder / "Ground Truth/a.png", indexed(case, map(int, case.names)))


@pytest.mark.parametrize(
    "write",
    [
        as_dentex,
        as_cvat,
        as_cvat_masks,
        as_label_studio,
        lambda folder, case: as_label_studio(folder, case, short=True),
        as_roboflow_masks,
        as_ground_truth,
    ],
)
def test_each_export_gives_the_same_teeth(write, case, tmp_path):
    write(tmp_path, case)
    (entry,) = find_entries(tmp_path, "panoramic")
    read = {shape.label: shape.mask for shape in entry.load().shapes}
    assert sorted(read) == case.names
    assert min(read[shape.label].iou(shape.mask) for shape in case.shapes) > 0.7


def test_turned_boxes_and_ellipses_lie_where_they_were_drawn(tmp_path):
    for name in "ab":
        save(tmp_path / f"{name}.png", np.zeros((100, 200), np.uint8))
    shapes = '<box label="11" xtl="40" ytl="20" xbr="60" ybr="80" rotation="90"/>'
    shapes += '<ellipse label="12" cx="50" cy="50" rx="10" ry="30" rotation="90"/>'
    (tmp_path / "annotations.xml").write_text(f'<annotations><image name="a.png">{shapes}</image></annotations>')
    values = [
        {"x": 40, "y": 40, "width": 10, "height": 60, "rotation": 90, "rectanglelabels": ["11"]},
        {"x": 25, "y": 50, "radiusX": 15, "radiusY": 10, "ellipselabels": ["12"]},
    ]
    result = [{"original_width": 200, "original_height": 100, "value": value} for value in values]
    (tmp_path / "p.json").write_text(json.dumps([{"data": {"image": "b.png"}, "annotations": [{"result": result}]}]))
    shapes = [shape for entry in find_entries(tmp_path, "panoramic") for shape in entry.load().shapes]
    assert [shape.boxed for shape in shapes] == [True, False] * 2
    np.testing.assert_allclose([shape.mask.rectangle for shape in shapes], [(20, 40, 80, 60)] * 4, atol=1)


def test_dentex_diagnoses_are_no_outlines_of_lesions_and_their_few_teeth_are_noted(case, tmp_path, capsys):
    as_dentex(tmp_path, case, ["Impacted", "Deep Caries"])
    shapes = find_entries(tmp_path, "panoramic")[0].load().shapes
    assert [(s.label, s.unerupted, s.boxed) for s in shapes] == [("11", True, False), ("caries", False, True)]
    assert main(["train", "panoramic-teeth", "--cases", str(tmp_path), "--check"]) == 0
    assert "that have a diagnosis" in capsys.readouterr().out
    assert main(["train", "panoramic-caries", "--cases", str(tmp_path), "--check"]) == 1
    assert "needs outlines" in capsys.readouterr().err


def test_dc1000_pairs_each_image_with_its_own_mask_and_keeps_its_crop_with_it(case, tmp_path):
    lesions = indexed(case, [255])
    for ending, part in (("", np.s_[:]), ("_cut", np.s_[40:-40, 90:-90])):
        for name, pixels in (("images", case.pixels), ("labels", lesions), ("colors", lesions // 2)):
            save(tmp_path / f"org_test_dataset/{name}{ending}/7.png", pixels[part])
    entries = find_entries(tmp_path, "panoramic", renames={"255": "caries"})
    assert [(entry.split, entry.load().names) for entry in entries] == [("test", ["caries"])] * 2
    assert entries[0].patient == entries[1].patient


def test_copies_of_one_image_are_one_patient_and_namesakes_are_not(case, tmp_path):
    names = ["a_jpg.rf.01", "more/a_jpg.rf.02_png.rf.03", "a - Copy (2)", "a_aug1_flip", "p1/b", "p2/b"]
    for name, one in zip(names, patients(case, 6), strict=True):
        folder, _, name = name.rpartition("/")
        write_labelme(tmp_path / folder, replace(one, name=name))
    write_labelme(tmp_path / "p3", replace(one, name="c", pixels=one.pixels[:, ::-1]))
    entries = find_entries(tmp_path, "panoramic")
    assert splits.patients_of(entries, [image_hash(entry.load()) for entry in entries]) == [0, 0, 0, 0, 1, 2, 2]


def test_copies_on_both_sides_of_a_given_split_are_a_problem(case, tmp_path, capsys):
    for folder, one in zip(("train", "valid"), patients(case, 2), strict=True):
        write_labelme(tmp_path / folder, replace(one, name=f"a_jpg.rf.{len(folder)}{one.name[1:]}"))
    assert main(["train", "panoramic-teeth", "--cases", str(tmp_path), "--check"]) == 1
    assert "has the same patient as" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("18", ["Upper Right Third Molar (Wisdom Tooth)", "upper right wisdom tooth", "T18", "tooth-18", "FDI 1.8"]),
        ("34", ["Mandibular Left 1st Bicuspid", "left_lower_first_premolar", "34 - Lower left first premolar"]),
        ("caries", ["Dental Caries", "DeepCaries", "Cavity", "decay"]),
        ("filling", ["Fillings", "Restoration"]),
        ("implant", ["Implants", "implant1"]),
        ("root_canal_filling", ["Root Canal Treatment", "root-canal-filling"]),
        ("background", ["Background", "NA1"]),
    ],
)
def test_class_names_are_read_as_people_write_them(label, names):
    assert {label_for(name, "panoramic", {}) for name in names} == {label}


def test_a_name_that_may_mean_another_tooth_stays_unknown():
    names = ["14 upper left canine", "right canine", "tooth 6", "class 13", "value 13"]
    assert [label_for(name, "panoramic", {}) for name in names] == names


TOOTHFAIRY = {
    "background": 0,
    "Lower Jawbone": 1,
    "Upper Jawbone": 2,
    "Left Inferior Alveolar Canal": 3,
    "Right Inferior Alveolar Canal": 4,
    "Left Maxillary Sinus": 5,
    "Right Maxillary Sinus": 6,
    "NA1": 19,
}
for fdi in teeth.PERMANENT:
    TOOTHFAIRY[title := teeth.name(fdi).title() + " (Wisdom Tooth)" * (fdi % 10 == 8)] = fdi
    TOOTHFAIRY[f"{title} Pulp"] = 100 + fdi


def write_toothfairy(folder, scan, labels):
    for name, image in (("imagesTr/a_0000.mha", scan.to_itk()), ("labelsTr/a.mha", labels)):
        (folder / name).parent.mkdir(exist_ok=True)
        sitk.WriteImage(image, str(folder / name))
    (folder / "dataset.json").write_text(json.dumps({"labels": TOOTHFAIRY}))
    (entry,) = find_entries(folder, "cbct")
    return entry


def with_pulps(labels):
    inner = ndimage.minimum_filter(labels, 5) == ndimage.maximum_filter(labels, 5)
    return np.where(inner & (labels > 0), labels + 100, labels)


@pytest.mark.parametrize(
    "stored",
    [
        lambda labels: sitk.DICOMOrient(labels.to_itk(), "IRA"),
        lambda labels: labels.to_itk()[3:-2, 4:, :-1],
        lambda labels: sitk.GetImageFromArray(labels.array.astype(np.float32)),
        lambda labels: Volume(with_pulps(labels.array), labels.grid).to_itk(),
    ],
    ids=["other axes", "cropped", "a bare array", "with pulps"],
)
def test_a_label_map_gives_whole_teeth_in_their_places(stored, phantom, tmp_path):
    read = write_toothfairy(tmp_path, phantom.scan, stored(phantom.labels)).load()
    np.testing.assert_array_equal(read.numbers.resample(phantom.labels.grid, nearest=True).array, phantom.labels.array)


def test_a_label_map_that_its_header_moves_off_its_image_is_refused(phantom, tmp_path):
    moved = Volume(phantom.labels.array, replace(phantom.labels.grid, origin=phantom.labels.grid.origin + 9))
    with pytest.raises(DentalAIError, match="partly outside its image"):
        write_toothfairy(tmp_path, phantom.scan, moved.to_itk()).load()


def test_toothfairy_structures_get_their_names_and_stand_upright_by_the_teeth(phantom, tmp_path):
    labels = with_pulps(phantom.labels.array)
    labels[0, 0, :7] = 1, 2, 3, 4, 5, 6, 19
    upside_down = phantom.scan.grid.transformed(np.diag([1.0, 1, -1, 1]))
    entry = write_toothfairy(tmp_path, Volume(phantom.scan.array, upside_down), Volume(labels, upside_down).to_itk())
    read = for_task([entry], "cbct-structures")[0].load()
    anatomy = {"mandible", "maxilla", "canal_left", "canal_right", "sinus_left", "sinus_right", "pulp", "tooth"}
    assert set(read.names) == anatomy
    np.testing.assert_allclose(read.scan.grid.steps, phantom.scan.grid.steps, atol=1e-9)
    np.testing.assert_allclose(read.structures[0].grid.origin, phantom.scan.grid.origin)
    assert sum(one.inside.sum() for one in read.structures if one.name == "tooth") == (phantom.labels.array > 0).sum()


@pytest.mark.parametrize("flipped", [(), (0, 1)])
def test_the_first_toothfairy_is_placed_by_its_canals(flipped, tmp_path):
    canals, along = np.zeros((40, 50, 100), np.uint8), np.arange(30)
    for side in (-1, 1):
        canals[5 + along, 10 + along, 50 + side * (15 + along)] = 1
    (tmp_path / "P1").mkdir()
    np.save(tmp_path / "P1/gt_alpha.npy", np.flip(canals, flipped))
    np.save(tmp_path / "P1/data.npy", np.flip(canals, flipped) * 900.0)
    read = for_task(find_entries(tmp_path, "cbct"), "cbct-structures")[0].load()
    upright = Grid.around((0, 0, 0), canals.shape, 0.3)
    np.testing.assert_array_equal(read.scan.resample(upright, nearest=True).array, 900.0 * canals)
    assert {one.name: one.grid.center[0] > 0 for one in read.structures} == {"canal_left": True, "canal_right": False}
