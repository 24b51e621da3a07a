from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.review_grades import (
    SIMULATED,
    as_given,
    change_when_narrowed,
    earned,
    loss_from_agreeing,
    planted,
    simulated_samples,
)
from fairmark.grading.consensus.review_grades import REVIEW_GRADES
from fairmark.grading.consensus.types import MethodError
from tests.engine.builders import round_of

pytestmark = pytest.mark.filterwarnings("error")
every_review_grade = pytest.mark.parametrize("name", REVIEW_GRADES)


@pytest.fixture(scope="module", params=SIMULATED)
def samples(request):
    return simulated_samples(request.param, 20, np.random.default_rng(5))


def everyone_reviews_everything(grades_by_reviewer, staff=None):
    return round_of(
        [(i, j, grade) for j, given in enumerate(grades_by_reviewer) for i, grade in enumerate(given)], staff
    )


def test_crowdgrader_is_the_papers_formula_against_staff_grades_where_there_are_any():
    round_ = everyone_reviews_everything([[8, 5], [4, 9]], {1: 5})
    assert earned(round_, "crowdgrader") == pytest.approx([1 - (2 / 32) ** 0.5, 1 - (10 / 32) ** 0.5])


def test_random_baseline_is_the_papers_formula():
    round_ = everyone_reviews_everything([[9, 1], [7, 3]])
    baseline = np.mean([(grade - consensus) ** 2 for grade in (9, 1, 7, 3) for consensus in (8, 2)])
    assert earned(round_, "random-baseline") == pytest.approx([1 - baseline**-0.5] * 2)


@every_review_grade
def test_only_reviews_that_can_be_compared_count(name):
    reviews = [(0, 0, 7), (1, 1, 4), (2, 2, 9), (2, 3, 9), (3, 3, 1)]
    assert_allclose(earned(round_of(reviews, {1: 4}), name), [np.nan, 1, 1, 1])
    assert_array_equal(earned(round_of(reviews[:2]), name), [np.nan, np.nan])


@every_review_grade
@pytest.mark.parametrize("grade", [10, 0.1])
def test_a_unanimous_class_is_right(name, grade):
    assert_allclose(earned(everyone_reviews_everything([[grade] * 3] * 3), name), 1, atol=1e-6)


def test_an_unknown_review_grade_is_refused():
    with pytest.raises(MethodError, match="no review grade 'kind'"):
        earned(round_of([(0, 0, 7)]), "kind")


def test_fair_does_not_change_on_a_narrower_part_of_the_scale_but_crowdgrader_does(samples):
    assert change_when_narrowed(samples, "fair") < 1e-6
    assert change_when_narrowed(samples, "crowdgrader") > 0.1


@pytest.mark.parametrize("strategy", ["all full", "all average", "drawn", "uniform", "all zero"])
def test_fair_gives_constant_and_random_graders_clearly_less(samples, strategy):
    assert planted(samples, "fair", strategy, np.random.default_rng(0)) < as_given(samples, "fair").mean() - 0.1


def test_fair_keeps_honest_reviewers_at_half_or_more_but_random_baseline_does_not(samples):
    assert np.mean(as_given(samples, "fair") < 0.5) <= 0.002
    assert np.mean(as_given(samples, "random-baseline") < 0.5) > 0.05


def test_fair_never_costs_anything_for_moving_toward_staff(samples):
    assert loss_from_agreeing(samples, "fair", np.random.default_rng(0), tries=30) < 1e-9


def test_fair_rewards_grading_as_staff_would_in_a_generous_class(samples):
    def generous(sample):
        return replace(sample, round=replace(sample.round, grade=np.minimum(sample.round.grade + 2, 10)))

    classes = [generous(sample) for sample in samples]
    assert planted(classes, "fair", "as staff", np.random.default_rng(0)) > as_given(classes, "fair").mean()


def test_fair_gives_full_credit_to_the_only_reviewer_who_agrees_with_staff():
    grades = earned(everyone_reviews_everything([[3, 8, 5], *[[10, 10, 10]] * 4], {0: 3, 1: 8, 2: 5}), "fair")
    assert grades[0] == pytest.approx(1)
    assert (grades[1:] < 0.6).all()


def test_fair_leaves_half_to_the_only_critic_in_a_class_that_gives_full_marks():
    grades = earned(everyone_reviews_everything([[6, 9, 7, 4, 8], *[[10] * 5] * 4]), "fair")
    assert grades[0] == pytest.approx(0.5)


def test_fair_gives_under_half_for_all_zeros_on_work_that_differs():
    grades = earned(everyone_reviews_everything([[0] * 5, *[[10, 9, 7, 8, 6]] * 8]), "fair")
    assert grades[0] < 0.1
    assert (grades[1:] > 0.9).all()


def test_fair_takes_its_yardstick_from_the_whole_class_when_each_submission_has_one_review():
    grades = earned(round_of([(0, 0, 8), (1, 1, 3), (2, 2, 10), (3, 3, 6)], {0: 8.5}), "fair")
    assert grades[0] > 0.95
    assert np.isnan(grades[1:]).all()
