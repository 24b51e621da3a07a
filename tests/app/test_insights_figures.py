"""The report's statistics, on simulated classes whose true grades are known."""

from dataclasses import replace

import numpy as np
import pytest

from fairmark.analysis.evaluation import cross_validate, make_folds
from fairmark.analysis.simulation import allocate, sabtxt_class, simulated_round, whole_mark_class
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Course, Options
from fairmark.insights.accuracy import accuracy_of, intervals_of
from fairmark.insights.axes import Axis
from fairmark.insights.shape import coverage_of, order_effect_of
from fairmark.insights.thinning import bands_of, dots_of


def judged(course, method, shifts=False):
    return accuracy_of(course, method, shifts=shifts, options=Options(first=len(course.rounds) - 1))


def generous_class(students, seed=0):
    return sabtxt_class((10, 20), np.random.default_rng(seed), students=students, assignments=2)


@pytest.mark.slow
def test_the_estimated_error_is_that_of_the_work_that_staff_never_saw():
    ratios, held = [], 0
    for seed in range(10):
        simulated = generous_class(200, seed)
        accuracy, intervals = judged(simulated.course, "calibrated")
        unseen = np.isnan(simulated.course.rounds[-1].staff)
        errors = (grade_rounds(simulated.course, "calibrated")[-1].grade - simulated.truth[-1])[unseen]
        ratios.append(accuracy["own"]["error"] / np.sqrt(np.mean(errors**2)))
        held += intervals["held"]
        assert (accuracy["mean"]["verdict"], accuracy["best"]) == ("further", None)
    print(f"The estimate is {min(ratios):.2f} to {max(ratios):.2f} of the error, {np.mean(ratios):.2f} on average.")
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)
    assert held / 300 == pytest.approx(0.9, abs=0.06)


def test_only_this_assignments_staff_grades_are_hidden():
    course = generous_class(40).course
    for fold in make_folds(course, 5, seed=0, first=1):
        assert np.array_equal(fold.course.rounds[0].staff, course.rounds[0].staff, equal_nan=True)
        assert np.isnan(fold.course.rounds[1].staff[fold.held_out[1]]).all()


def test_a_shift_never_learns_from_the_grade_that_it_is_judged_by():
    round_ = simulated_round(10, np.array([4.0, 8.0]), np.arange(2), np.arange(2), np.array([6.0, 6.0]))
    course = Course([round_], 2)
    found = cross_validate(course, make_folds(course, 2, seed=0), "mean", Options(), shifted=True)
    assert (found.staff.tolist(), found.estimate.tolist()) == ([4, 8], [8, 4])


def test_a_shifted_method_is_measured_as_it_would_run_beside_the_plain_mean():
    accuracy, intervals = judged(generous_class(200).course, "mean", shifts=True)
    assert (accuracy["own"]["label"], accuracy["mean"]["label"]) == ("Mean, shifted to staff", "Mean")
    assert accuracy["own"]["error"] < 0.6 * accuracy["mean"]["error"]
    assert intervals is None


def test_a_clearly_better_method_is_named_but_not_on_a_handful_of_grades():
    assert judged(generous_class(200).course, "mean")[0]["best"]["method"] == "calibrated"
    few, _ = judged(generous_class(50).course, "mean")
    assert few["methods"][0]["error"] < 0.7 * few["own"]["error"]
    assert {row["verdict"] for row in few["methods"]} == {"level"}


@pytest.mark.slow
def test_luck_does_not_make_another_method_better():
    """Where all reviewers are alike and unbiased, nothing can do much better than the mean."""
    lucky = named = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        truth, (submission, reviewer) = rng.uniform(30, 70, 60), allocate(60, 5, rng)
        staff = np.where(np.arange(60) < 15, truth, np.nan)
        round_ = simulated_round(100, staff, submission, reviewer, rng.normal(truth[submission], 5))
        accuracy, _ = judged(Course([round_], 60), "mean")
        lucky += accuracy["methods"][0]["error"] < 0.98 * accuracy["own"]["error"]
        named += accuracy["best"] is not None
    print(f"Of 20 classes, another method has a smaller error in {lucky}, and is called better in {named}.")
    assert lucky >= 8
    assert named <= 1


def test_the_range_around_the_error_holds_the_true_one_about_nine_times_in_ten():
    held = 0
    for seed in range(200):
        simulated = whole_mark_class(np.random.default_rng(seed))
        course = simulated.course
        low, high = cross_validate(course, make_folds(course, 5, seed=0), "mean", Options()).mse_range()
        held += low <= np.mean((grade_rounds(course, "mean")[0].grade - simulated.truth[0]) ** 2) <= high
    print(f"The range holds the whole class's error in {held} of 200 classes.")
    assert 170 <= held <= 196


def test_the_language_model_is_never_trained_for_a_report():
    course = generous_class(60).course
    rated = [replace(one, text=["A remark."] * 300, rating=np.full(300, 5.0)) for one in course.rounds]
    accuracy, _ = judged(replace(course, rounds=rated), "sabtxt-bert")
    assert (accuracy["stands_in"], accuracy["own"]["method"]) == (True, "sabtxt")
    assert accuracy["left_out"] == ["SABTXT, by language model"]


def test_an_order_effect_is_reported_where_there_is_one_and_seldom_elsewhere():
    def effect(seed, drift):
        rng = np.random.default_rng(seed)
        reviewer, numbers = np.repeat(np.arange(100), 8), np.tile(np.arange(1.0, 9), 100)
        grade = rng.normal(50 + drift * numbers, 10)
        return order_effect_of(simulated_round(100, np.full(800, np.nan), np.arange(800), reviewer, grade), numbers)

    rising = effect(0, drift=2)
    assert rising["is_clear"]
    assert rising["pairs"] == 100 * 28
    assert np.average(rising["by_number"], weights=range(1, 8)) == pytest.approx(rising["percent"])
    assert rising["percent"] > 60
    assert sum(effect(seed, drift=0)["is_clear"] for seed in range(100)) <= 3


def test_coverage_counts_thin_and_missing_grades_only_where_staff_gave_none():
    staff = np.array([np.nan, np.nan, 5, 5, np.nan])
    submission = np.array([0, 2, *[4] * 30])
    coverage = coverage_of(simulated_round(10, staff, submission, np.arange(32), np.ones(32)))
    assert (coverage["thin"], coverage["ungraded"], coverage["most"]) == (1, 1, 30)
    assert coverage["counts"] == [2, 2, *[0] * 9, 1]


def test_plots_of_a_huge_class_stay_small_and_lose_nobody():
    x, y = np.random.default_rng(0).uniform(0, 10, (2, 20_000))
    dots = dots_of(x, y)
    assert len(dots) < 600
    assert sum(dot.points for dot in dots) == 20_000
    spans = intervals_of(x, x + 1)["spans"]
    assert (len(spans), spans[0].low, spans[-1].low) == (40, x.min(), x.max())


def test_a_plots_table_puts_a_grade_on_a_border_in_the_higher_band_and_full_marks_in_the_last():
    bands = bands_of(np.array([0.3, 0.39, 0.7, 1.0]), np.array([1.0, 2, 5, 7]), top=1)
    expected = [(0.3, 0.4, 2, 1.5, 1, 2), (0.7, 0.8, 1, 5, 5, 5), (0.9, 1, 1, 7, 7, 7)]
    assert np.array(bands) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("values", [[0], [10], [-0.3, 0.7], [0, 19_999], [7.25, 7.26], [-4, -4]])
def test_an_axis_takes_in_its_values_with_a_few_ticks(values):
    axis = Axis.around(values)
    assert all(0 <= axis.x(value) <= 360 for value in values)
    assert 2 <= len(axis.x_ticks()) <= 8
