from dataclasses import replace

import numpy as np
import pytest

from fairmark.analysis.evaluation import evaluate, make_folds
from fairmark.analysis.reproduction import CROWDGRADER_TABLE_2, EXPERIMENTS, SABTXT_TABLE_2
from fairmark.analysis.review_files import Assignment, NamedCourse
from fairmark.analysis.simulation import allocate, sabtxt_class
from fairmark.grading.consensus.types import Options


@pytest.fixture(scope="module")
def course():
    simulated = sabtxt_class((5, 15), np.random.default_rng(0), students=40, assignments=3)
    rounds = zip(simulated.course.rounds, simulated.truth, strict=True)
    return simulated.with_rounds(replace(round_, staff=truth) for round_, truth in rounds).course


def test_every_staff_grade_is_held_out_once_and_hidden_meanwhile(course):
    folds = make_folds(course, 7, seed=1)
    for index in range(3):
        assert sorted(np.concatenate([fold.held_out[index] for fold in folds])) == list(range(40))
        for fold in folds:
            assert set(np.flatnonzero(np.isnan(fold.course.rounds[index].staff))) == set(fold.held_out[index])


def test_the_share_of_staff_grades_shown_can_be_lowered(course):
    shown = {np.isfinite(r.staff).sum() for fold in make_folds(course, 5, 1, 0.15) for r in fold.course.rounds}
    assert shown == {6}


@pytest.mark.parametrize("method", ["sabtxt", "calibrated"])
def test_staff_grades_help_a_method_that_learns_from_them_without_giving_it_the_answers(course, method):
    named = NamedCourse(course, [Assignment("", [], np.zeros(0), [])] * 3, [])
    helped, alone = (evaluate(named, make_folds(course, 3, 1, share), method, Options()) for share in (1, 0))
    assert 10 < helped.mse < 0.8 * alone.mse


def test_simulated_students_review_evenly_and_never_themselves_or_twice():
    submission, reviewer = allocate(9, 8, np.random.default_rng(0))
    assert set(zip(submission, reviewer, strict=True)) == {(a, b) for a in range(9) for b in range(9) if a != b}


@pytest.mark.slow
def test_crowdgraders_table_2_is_reproduced():
    ours = EXPERIMENTS["crowdgrader"].measure(40, 1, Options())
    for method, paper in CROWDGRADER_TABLE_2.items():
        assert ours[method][:2] == pytest.approx(paper[:2], abs=0.06)
        assert ours[method][2:] == pytest.approx(paper[2:], rel=0.25)


@pytest.mark.slow
def test_sabtxts_synthetic_table_is_reproduced():
    ours = EXPERIMENTS["sabtxt"].measure(1, 1, Options())
    for method in ("sabtxt", "mean", "vancouver"):
        assert ours[method] == pytest.approx(SABTXT_TABLE_2[method], rel=0.35)


def test_removing_either_part_of_sabtxt_raises_its_error():
    whole, without_bias, without_text = np.mean(list(EXPERIMENTS["ablation"].measure(2, 1, Options()).values()), axis=0)
    assert whole < without_text < without_bias


def test_sabtxt_improves_with_history():
    errors = [row[0] for row in EXPERIMENTS["history"].measure(1, 1, Options()).values()]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.9 * errors[0]
