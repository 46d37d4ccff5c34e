from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dentalai.evaluation import metrics
from dentalai.evaluation.bootstrap import f1, paired, pooled
from dentalai.evaluation.cbct import against_labels
from dentalai.evaluation.landmarks import against_landmarks
from dentalai.evaluation.matching import CaseScore, Instance, box_of
from dentalai.evaluation.summary import summarise
from dentalai.findings import ScanFindings, Slice, SliceBox, Tooth
from dentalai.findings.result import Result
from dentalai.geometry import Box, Grid
from dentalai.volume import Volume

GRID = Grid.around((0, 0, 0), (40, 40, 40), 0.4)
POINTS = GRID.points(np.argwhere(np.ones(GRID.shape)))


def cube(x):
    return Box(np.array([x, 0, 4.0]), np.eye(3), np.full(3, 4.0))


def mask(box):
    return box.contains(POINTS).reshape(GRID.shape)


def result_with(boxes):
    rectangles = {fdi: [box.center[0] - 2, -2, box.center[0] + 2, 2] for fdi, box in boxes.items()}
    findings = ScanFindings(
        method="volume",
        teeth=[Tooth(id=f"tooth_{fdi}", fdi=fdi, jaw="upper", score=1, box=box) for fdi, box in boxes.items()],
        slices=[
            Slice(position=-3, zone="upper_teeth"),
            Slice(
                position=4.1,
                zone="upper_teeth",
                boxes=[SliceBox(kind="tooth", name=f"tooth_{n}", fdi=n, rectangle=r) for n, r in rectangles.items()],
            ),
        ],
    )
    segments = {f"tooth_{n}": Volume(mask(box).astype(np.float32), GRID) for n, box in boxes.items()}
    return Result(findings, Volume(np.zeros(GRID.shape), GRID), segments)


def test_figures_for_one_exact_and_one_shifted_tooth():
    labels = Volume((11 * mask(cube(-4)) + 21 * mask(cube(4))).astype(np.uint8), GRID)
    figures = pooled([against_labels(result_with({11: cube(-4), 21: cube(4.8)}), labels).ratios])
    assert {name: figure["value"] for name, figure in figures.items()} == pytest.approx(
        {
            "fdi_f1": 1,
            "dice": 0.9,
            "iou": 0.8333,
            "oir": 0.9,
            "slice_box_f1": 1,
            "slice_oir": 0.9,
            "section_oir": 0.9,
            "zone_accuracy": 0.5,
        }
    )


def test_swapped_sides_score_nothing():
    labels = Volume((11 * mask(cube(-4)) + 21 * mask(cube(4))).astype(np.uint8), GRID)
    swapped, points = (
        result_with({21: cube(-4), 11: cube(4)}),
        {"tooth_11": cube(-4).center[None], "tooth_21": cube(4).center[None]},
    )
    scores = against_labels(swapped, labels).ratios
    assert scores["fdi_f1"][0] == scores["oir"][0] == scores["slice_box_f1"][0] == 0
    for result in (swapped, replace(swapped, outlines={})):
        assert against_landmarks(result, points) == {"fdi_f1": (0, 4)}


@given(st.lists(st.integers(0, 20), min_size=2, max_size=12))
def test_the_interval_holds_the_pooled_value(correct):
    figure = pooled([{"f1": f1(count, 20, 24), "empty": (0, 0)} for count in correct])
    assert list(figure) == ["f1"]
    assert figure["f1"]["value"] == pytest.approx(2 * sum(correct) / (44 * len(correct)), abs=1e-4)
    if len(correct) < 5 or len(set(correct)) == 1:
        assert list(figure["f1"]) == ["value"]
    elif "low" in figure["f1"]:
        assert figure["f1"]["low"] <= figure["f1"]["value"] <= figure["f1"]["high"]


def test_ten_different_patients_give_an_interval_around_their_value():
    figure = pooled([{"f1": f1(count, 20, 24)} for count in range(10, 20)])["f1"]
    assert 0.55 < figure["low"] < figure["value"] < figure["high"] < 0.77


# For each of the canine paper's groups: its CSI, and each class's counts with its precision and recall as published.
CANINE_PAPER = [
    (0.95, {"impacted": ((98, 3, 2), (0.97,), (0.98,))}),
    (
        0.51,
        {
            "buccal": ((22, 24, 7), (0.48, 0.329, 0.631), (0.76, 0.565, 0.897)),
            "mid-alveolar": ((19, 16, 10), (0.54, 0.366, 0.712), (0.66, 0.457, 0.821)),
            "palatal": ((35, 10, 6), (0.78, 0.629, 0.888), (0.85, 0.708, 0.944)),
        },
    ),
    (
        0.55,
        {
            "present": ((1, 3, 8), (0.25, 0.006, 0.806), (0.11, 0.003, 0.482)),
            "absent": ((101, 60, 14), (0.63, 0.548, 0.702), (0.88, 0.804, 0.932)),
        },
    ),
    (
        0.59,
        {
            "below": ((37, 15, 7), (0.71, 0.569, 0.829), (0.84, 0.699, 0.934)),
            "above": ((20, 15, 2), (0.57, 0.394, 0.737), (0.91, 0.708, 0.989)),
        },
    ),
]


def summary_of(classes):
    confusion = Counter()
    for name, ((right, false, missed), *_) in classes.items():
        confusion.update({(name, name): right, ("background", name): false, (name, "background"): missed})
    return summarise([CaseScore(confusion=confusion)], [0])


@pytest.mark.parametrize(("csi", "classes"), CANINE_PAPER)
def test_the_canine_papers_tables_follow_from_its_counts(csi, classes):
    summary = summary_of(classes)
    assert summary["figures"]["csi_micro"]["value"] == pytest.approx(csi, abs=0.005)
    for name, (_, *published) in classes.items():
        for measure, (value, *ends) in zip(("precision", "recall"), published, strict=True):
            found, *interval = summary["classes"][name][measure].values()
            assert found == pytest.approx(value, abs=0.005)
            assert interval[: len(ends)] == pytest.approx(ends, abs=0.0006)


def test_the_canine_papers_averages_follow_too():
    figures = summary_of(CANINE_PAPER[1][1])["figures"]
    names = [f"{measure}_{kind}" for kind in ("macro", "micro") for measure in ("precision", "recall", "f1")]
    assert [figures[name]["value"] for name in names] == pytest.approx([0.60, 0.76, 0.66, 0.60, 0.77, 0.68], abs=0.005)
    assert figures["f1_weighted"]["value"] == pytest.approx((29 * 44 / 75 + 29 * 38 / 64 + 41 * 70 / 86) / 99, abs=1e-4)


def test_kappa_and_agreement_on_worked_examples():
    assert metrics.kappa(np.array([[20.0, 5], [10, 15]])) == pytest.approx(0.4)
    # The mean squares are 8 between cases, 3/2 between methods and 0 within.
    shifted = metrics.agreement(np.array([[0.0, 1], [2, 3], [4, 5]]))
    assert shifted == pytest.approx({"dahlberg": 0.5**0.5, "icc": 8 / (8 + 2 * 1.5 / 3)})


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=2, max_size=40))
def test_the_area_under_the_roc_is_the_chance_that_a_true_thing_outscores_a_false_one(decisions):
    scores, right = np.array([score / 9 for score, _ in decisions]), np.array([true for _, true in decisions])
    curve = metrics.roc(scores, right)
    if right.all() or not right.any():
        assert curve is None
        return
    probability = (np.sign(np.subtract.outer(scores[right], scores[~right])).mean() + 1) / 2
    _, across, up = np.array([[2, 0, 0], *curve["points"]]).T
    assert (curve["auc"], np.trapezoid(up, across)) == pytest.approx((probability, probability), abs=1e-3)


def test_average_precision_counts_each_overlap_threshold_that_a_box_passes():
    score, truth = CaseScore(), [Instance("a", box_of((0, 0, 10, 10))), Instance("b", box_of((20, 0, 30, 10)))]
    found = [Instance("a", box_of((0, 0, 10, 7.2)), 0.9), Instance("a", box_of((20, 0, 30, 10)), 0.5)]
    score.count(truth, found, np.array([[0.72, 0], [0, 1]]), 0.5)
    score.planes.append((truth, found))
    summary = summarise([score], [0])
    assert (summary["figures"]["map_50"]["value"], summary["figures"]["map_50_95"]["value"]) == (0.5, 0.25)
    assert summary["confusion"] == {"labels": ["a", "b", "background"], "counts": [[1, 0, 0], [1, 0, 0], [0, 0, 0]]}
    assert score.mistakes == ["b taken for a"]


def test_the_paired_test_sees_a_small_gain_that_every_patient_shares():
    before = [{"f1": (right, 100)} for right in range(20, 100, 8)]
    after = [{"f1": (patient["f1"][0] + 1, 100)} for patient in before]
    assert paired(after, before)["f1"] == pytest.approx({"value": 0.01, "p": 2 / 2**10}, abs=1e-4)
    assert paired(before, before)["f1"]["p"] == 1
