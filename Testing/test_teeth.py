import pytest
from pydicom.sr.codedict import codes

from dentalai import teeth, terminology
from dentalai.datasets.labels import label_for


@pytest.mark.parametrize("notation", teeth.NOTATIONS)
def test_a_label_in_any_notation_names_one_tooth(notation):
    assert [teeth.parse(teeth.label(fdi, notation)) for fdi in teeth.ALL] == list(teeth.ALL)


def test_the_notations_start_where_they_should():
    corners = (18, 21, 38, 48, 55, 65, 75, 85)
    assert [teeth.label(fdi, "Universal") for fdi in corners] == ["#1", "#9", "#17", "#32", "#A", "#J", "#K", "#T"]
    assert [teeth.label(fdi, "Palmer") for fdi in corners] == ["UR8", "UL1", "LL8", "LR8", "URE", "ULE", "LLE", "LRE"]


def test_a_bare_letter_is_a_tooth_only_for_a_user_of_the_universal_notation():
    assert (teeth.parse("A"), teeth.parse("A", "Universal")) == (None, 55)


def test_each_tooth_has_dicoms_code_for_its_name():
    for fdi in teeth.ALL:
        value, meaning = teeth.code(fdi)
        group = codes.cid4019 if teeth.is_primary(fdi) else codes.cid4018
        assert (value, meaning) in {(code.value, code.meaning) for code in group.concepts.values()}
        name = teeth.name(fdi).replace("upper", "maxillary").replace("lower", "mandibular").replace("primary ", "")
        assert name.removesuffix(" incisor") in meaning.lower()


def test_a_primary_tooth_lies_where_its_successor_will():
    for fdi in teeth.PRIMARY:
        successor = teeth.successor(fdi)
        assert (teeth.jaw_of(fdi), teeth.is_left(fdi)) == (teeth.jaw_of(successor), teeth.is_left(successor))
        assert teeth.successor(teeth.mirrored(fdi)) == teeth.mirrored(successor)


def test_training_learns_a_numbered_primary_tooth_as_primary():
    assert [label_for(text, "panoramic", {}) for text in ("55", "tooth_85", "URE")] == ["55", "85", "55"]
    assert label_for("55", "cbct", {}) == "primary"


def test_dicom_knows_every_snomed_code_but_that_of_caries():
    known = {code.value for code in codes.SCT.concepts.values()}
    rows = [*terminology.CONCEPTS.values(), *terminology.QUANTITIES.values()]
    assert {row.code.meaning for row in rows if row.code.scheme == "SCT" and row.code.value not in known} == {
        "Dental caries"
    }
