"""The list of findings, what the user may say of each entry, and the odontogram."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentalai import teeth
from dentalai.commands import main
from dentalai.corrections import chart
from dentalai.corrections.reviews import review
from dentalai.errors import DentalAIError
from dentalai.findings import Lesion, RadiographFindings, Reason, Restoration, Tooth
from dentalai.findings.entries import entries
from dentalai.io.overview import odontogram


def mouth():
    findings = RadiographFindings(kind="panoramic", size=[9, 9], spacing=[1, 1], calibrated=False, missing=[15, 36])
    numbers = [fdi for fdi in teeth.PERMANENT if fdi not in findings.missing]
    findings.teeth = [
        Tooth(id=teeth.IDS[n], fdi=n, jaw=teeth.jaw_of(n), erupted=n != 38, impacted=n == 38) for n in numbers
    ]
    findings.tooth(47).review, findings.tooth(24).retained_root = [Reason("it may be {teeth}", [46])], True
    findings.thresholds, findings.accuracy = {"caries": 0.5}, {"caries": ""}
    findings.items = [
        Restoration(id="filling_1", concept="filling", teeth=[46]),
        Restoration(id="filling_2", concept="filling", teeth=[46]),
        Restoration(id="bridge_1", concept="bridge", teeth=[14, 16], pontics=[15]),
        Lesion(id="caries_1", fdi=26, site="mesial", score=0.9, attributes={"type": "proximal"}),
        Lesion(id="caries_2", fdi=27, site="mesial", score=0.2, attributes={"type": "proximal"}),
    ]
    return findings


def marks(findings, fdi):
    return {name for name, _ in odontogram.place_of(findings, fdi, findings.listed).marks}


def test_the_list_is_in_tooth_order_and_says_each_thing_once():
    assert [(entry.place("FDI"), entry.text) for entry in entries(mouth())] == [
        ("14 to 16", "Bridge: pontic at 15"),
        ("24", "Retained root"),
        ("26", "Caries, mesial"),
        ("36", "Missing"),
        ("38", "Impacted"),
        ("46", "Filling"),
        ("47", "Check this tooth: it may be 46"),
    ]


STEPS = st.tuples(
    st.integers(0, 6), st.sampled_from(["accepted", "rejected", "suspected", "note", "change"]), st.integers(0, 3)
)


@given(st.lists(STEPS, max_size=12))
def test_any_reviews_are_stored_and_can_be_undone(steps):
    findings, undo = mouth(), []
    keys = [entry.key for entry in entries(findings)]
    for row, action, choice in steps:
        entry = next(entry for entry in entries(findings) if entry.key == keys[row])
        if action == "change" and entry.choices:
            undo.append((entry.key, review(findings, entry.key, change=entry.choices[choice % len(entry.choices)])))
        elif action != "change":
            wanted = {"note": "x" * choice} if action == "note" else {"status": action}
            undo.append((entry.key, review(findings, entry.key, **wanted)))
        findings = RadiographFindings.from_dict(json.loads(json.dumps(findings.to_dict())))
    for key, before in reversed(undo):
        review(findings, key, **before)
    assert findings.to_dict() == mouth().to_dict()


def test_what_is_rejected_leaves_the_chart():
    findings = mouth()
    assert [marks(findings, fdi) for fdi in (15, 38, 46)] == [{"bridge", "pontic"}, {"impacted"}, {"filling"}]
    for entry in entries(findings):
        review(findings, entry.key, status="rejected")
    assert {fdi: own for fdi in teeth.PERMANENT if (own := marks(findings, fdi))} == {
        15: {"missing"},
        36: {"undetermined"},
    }


def test_a_note_follows_its_tooth_and_a_confirmed_gap_does_not():
    findings = mouth()
    review(findings, "eruption:tooth_38", note="Remove")
    review(findings, "missing:tooth_36", status="accepted")
    chart.renumber(findings, "tooth_37", 36)
    chart.renumber(findings, "tooth_38", 37)
    said = {entry.key: (entry.status, entry.note) for entry in entries(findings) if entry.places[0] in (36, 37, 38)}
    assert said == {"eruption:tooth_37": ("suspected", "Remove"), "missing:tooth_38": ("suspected", "")}


@pytest.mark.parametrize(
    ("key", "wanted", "cause"),
    [
        ("nothing", {}, "no finding"),
        ("caries_1", {"status": "yes"}, "one of"),
        ("bridge_1", {"change": "x"}, "changed"),
    ],
)
def test_a_review_that_makes_no_sense_changes_nothing(key, wanted, cause):
    findings = mouth()
    with pytest.raises(DentalAIError, match=cause):
        review(findings, key, **wanted)
    assert findings.to_dict() == mouth().to_dict()


def test_every_mark_differs_from_every_other_in_grey():
    pictures = [np.asarray(odontogram.key_picture(mark).convert("L"), int) for mark in ("none", *odontogram.MARKS)]
    for index, picture in enumerate(pictures):
        assert all((np.abs(picture - other) > 60).sum() > 100 for other in pictures[:index]), index


@given(st.sampled_from(teeth.ALL))
def test_mesial_caries_is_drawn_toward_the_midline_and_on_the_side_of_the_bite(fdi):
    picture = np.asarray(
        odontogram.picture_of(odontogram.Place(fdi, "", frozenset({("caries confirmed", "mesial")}))), int
    )
    y, x = np.argwhere(picture[..., 0] - picture[..., 2] > 150).mean(0) / picture.shape[:2]
    assert (x < 0.5, y > 0.5) == (teeth.is_left(fdi), teeth.jaw_of(fdi) == "upper")


def test_the_commands_print_short_tables(panoramic_file, tmp_path, capsys):
    assert main(["panoramic", str(panoramic_file), "-o", str(tmp_path)]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["Missing", "18,", "28,", "36"] in rows
    assert ["Impacted", "23"] in [row[:2] for row in rows]
