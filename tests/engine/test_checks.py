from dataclasses import replace

import numpy as np
import pytest

from benchmarks.spot_checks import checked_at_random, checked_in_order, unchecked_errors
from fairmark.analysis import simulation
from fairmark.grading.consensus.checks import PANEL, check_order
from tests.engine.builders import last_result, round_of


def order_of(round_, random_checks=0, method="calibrated", lots=None):
    lots = np.random.default_rng(1).random(len(round_.staff)) if lots is None else lots
    return check_order(round_, last_result(method, round_), lots, 3 * random_checks, random_checks).tolist()


def unchecked_round(students, seed=1):
    [round_] = simulation.whole_mark_class(np.random.default_rng(seed), students).course.rounds
    return replace(round_, staff=np.full(students, np.nan))


@pytest.mark.parametrize("method", ["calibrated", "mean", "vancouver", "sabtxt", "mals"])
def test_work_with_no_grade_comes_first_and_checked_work_last(method):
    reviews = [(work, reviewer, 5 + work % 3 + reviewer % 2) for work in range(6) for reviewer in range(3)]
    order = order_of(round_of(reviews, {1: 6, 7: 4}, submissions=9), random_checks=2, method=method)
    assert [set(order[:2]), set(order[2:7]), set(order[7:])] == [{6, 8}, {0, 2, 3, 4, 5}, {1, 7}]


@pytest.mark.parametrize(
    "round_",
    [
        round_of([]),
        round_of([], submissions=3),
        round_of([(0, 0, 7)]),
        round_of([(0, 0, 7)], {0: 7}),
        round_of([(work, reviewer, 10) for work in range(4) for reviewer in range(2)]),
        unchecked_round(2 * PANEL + 3),
    ],
    ids=["empty", "unreviewed", "one", "all checked", "all full marks", "uneven panels"],
)
def test_every_submission_has_one_place(round_):
    assert sorted(order_of(round_, random_checks=1)) == list(range(len(round_.staff)))


@pytest.mark.parametrize("doubtful", [[(8, 0, 3), (8, 1, 7), (8, 2, 9)], [(8, 0, 7)]], ids=["disputed", "one review"])
def test_doubtful_work_comes_before_work_that_reviewers_agree_on(doubtful):
    agreed = [(work, reviewer, 5 + work % 4) for work in range(8) for reviewer in range(3)]
    assert order_of(round_of(agreed + doubtful))[0] == 8


def test_the_checked_work_is_like_the_class_though_the_doubt_is_all_at_one_end():
    grades = np.linspace(2, 8, 100)
    reviews = [
        (work, reviewer, grade + (reviewer - 1) * (0.4 if grade < 5 else 0.3))
        for work, grade in enumerate(grades)
        for reviewer in range(3)
    ]
    assert grades[order_of(round_of(reviews), method="mean")[:15]].mean() == pytest.approx(5, abs=0.5)


def test_the_lowest_lots_take_every_third_turn_also_when_the_order_is_made_anew():
    round_, lots = unchecked_round(60), np.arange(60.0)
    assert order_of(round_, 3, lots=lots)[1:9:3] == [0, 1, 2]
    checked = []
    for _ in range(9):
        checked.append(order_of(round_, 3, lots=lots)[0])
        round_.staff[checked[-1]] = 7
    assert checked[1::3] == [0, 1, 2]


def test_the_order_of_the_reviews_has_no_say():
    round_ = unchecked_round(80)
    rows = np.random.default_rng(2).permutation(np.column_stack([round_.submission, round_.reviewer, round_.grade]))
    assert order_of(round_of(rows), 4) == order_of(round_, 4)


@pytest.mark.slow
def test_checks_in_order_leave_less_error_than_random_ones():
    rng, in_order, at_random = np.random.default_rng(1), 0, 0
    for _ in range(12):
        known = simulation.sabtxt_class(simulation.SABTXT_BIASES["syn-unbias"], rng, assignments=3)
        lots = rng.random((3, 90))
        in_order += unchecked_errors(checked_in_order(known, lots)).sum()
        at_random += unchecked_errors(checked_at_random(known, lots)).sum()
    assert in_order < 0.95 * at_random


@pytest.mark.parametrize(("budget", "random_checks"), [(2, 1), (4, 1), (10, 7), (9, 9)])
def test_the_random_checks_all_fall_within_the_budget(budget, random_checks):
    round_ = unchecked_round(60)
    order = check_order(round_, last_result("mean", round_), np.arange(60.0), budget, random_checks)
    assert set(range(random_checks)) <= set(order[:budget])
