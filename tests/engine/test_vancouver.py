import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.engine import plain_vancouver
from fairmark.analysis.simulation import allocate, crowdgrader_class
from fairmark.grading.consensus.groups import group_median
from fairmark.grading.consensus.vancouver import reputation
from tests.engine.builders import last_result, round_of


def noisy_reviews(seed=0, students=30, bias=0.0):
    rng = np.random.default_rng(seed)
    submission, reviewer = allocate(students, 6, rng)
    truth, biases = rng.uniform(4, 6, students), rng.uniform(-bias, bias, students)
    grade = rng.normal(truth[submission] + biases[reviewer], 0.3)
    return list(zip(submission, reviewer, grade, strict=True)), truth, biases


@pytest.mark.parametrize("shape", [2, 3])
def test_it_is_algorithm_1(shape):
    (round_,) = crowdgrader_class(shape, np.random.default_rng(shape)).course.rounds
    expected = plain_vancouver(round_)
    assert_allclose(last_result("vancouver", round_).grade, [expected[index] for index in range(50)], atol=1e-8)


def test_it_is_algorithm_1_with_uneven_review_counts():
    round_ = round_of([review for index, review in enumerate(noisy_reviews()[0]) if index % 7])
    expected = plain_vancouver(round_)
    assert_allclose(last_result("vancouver", round_).grade, [expected[index] for index in range(30)], atol=1e-8)


def test_one_review_that_happens_to_match_earns_no_huge_weight():
    reviews = noisy_reviews()[0]
    lucky = (0, 30, last_result("vancouver", round_of(reviews)).grade[0])
    round_ = round_of([*reviews, lucky])
    weight = reputation(round_, 31).weight
    assert weight[-1] <= 1.01 * weight[:-1][round_.submission[:-1] == 0].sum()


def test_being_the_only_reviewer_of_one_submission_earns_no_say_over_another():
    reviews, truth, _ = noisy_reviews()
    grade = last_result("vancouver", round_of([*reviews, (30, 30, 5), (0, 30, 10)])).grade
    assert grade[0] == pytest.approx(truth[0], abs=0.5)
    assert grade[30] == pytest.approx(5)


@pytest.mark.parametrize("method", ["vancouver", "vancouver-debiased", "weighted-median", "maverage"])
def test_an_erratic_reviewer_is_found_and_hardly_counts(method):
    reviews, truth, _ = noisy_reviews()
    erratic = [(index, 30, 10 * (index % 2)) for index in range(30)]
    result = last_result(method, round_of(reviews + erratic))
    assert result.precision.argmin() == 30
    assert np.abs(result.grade - truth).mean() < 0.2


def test_debiasing_finds_generous_and_harsh_reviewers():
    reviews, truth, biases = noisy_reviews(students=60, bias=2)
    plain, debiased = (last_result(method, round_of(reviews)) for method in ("vancouver", "vancouver-debiased"))
    assert np.corrcoef(debiased.bias, biases)[0, 1] > 0.95
    assert np.std(debiased.grade - truth) < 0.6 * np.std(plain.grade - truth)


@pytest.mark.parametrize(
    ("grades", "expected"), [([1, 6, 10], 6), ([0, 5, 5, 10], 5), ([10, 10, 4], 10), ([4, 4, 4], 4), ([3, 7], 5)]
)
def test_maverage_drops_one_highest_and_one_lowest_of_three_or_more(grades, expected):
    round_ = round_of([(0, reviewer, grade) for reviewer, grade in enumerate(grades)])
    assert last_result("maverage", round_).grade[0] == pytest.approx(expected)


@pytest.mark.parametrize(("weights", "expected"), [([1, 1, 1], 5), ([1, 1, 3], 9), ([1, 1, 2], 7), ([5, 1, 1], 2)])
def test_a_weighted_median_has_half_of_the_weight_on_either_side(weights, expected):
    assert group_median(np.zeros(3, int), np.array([2.0, 5, 9]), 1, np.array(weights, float)) == [expected]
