"""The rules that hold for every method."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fairmark.analysis.simulation import sabtxt_class
from fairmark.grading.consensus.methods import METHODS, grade_rounds, with_staff_grades
from fairmark.grading.consensus.review_grades import REVIEW_GRADES, review_grades
from fairmark.grading.consensus.types import Consensus, Course, MethodError, Options
from tests.engine.builders import course_of, last_result, rated_round, round_of

pytestmark = pytest.mark.filterwarnings("error")
# sabtxt-bert differs from sabtxt-bow only in its model, which has tests of its own.
every_method = pytest.mark.parametrize("method", [name for name in METHODS if name != "sabtxt-bert"])


def rated_history(method):
    return [rated_round()] if method == "sabtxt-bow" else []


@pytest.fixture(scope="module")
def course():
    rng = np.random.default_rng(3)
    simulated = sabtxt_class((0, 10), rng, students=20, assignments=3, reviews=4, with_text=True).course
    return replace(simulated, rounds=[replace(r, rating=rng.uniform(0, 10, len(r.grade))) for r in simulated.rounds])


@every_method
def test_the_order_of_the_rows_changes_nothing(method, course):
    def shuffled(round_):
        order = np.random.default_rng(0).permutation(len(round_.grade))
        columns = {name: getattr(round_, name)[order] for name in ("submission", "reviewer", "grade", "rank", "rating")}
        return replace(round_, text=[round_.text[index] for index in order], **columns)

    other = replace(course, rounds=[shuffled(round_) for round_ in course.rounds])
    for one, two in zip(grade_rounds(course, method), grade_rounds(other, method), strict=True):
        assert_array_equal(one.grade, two.grade)


@every_method
def test_later_work_never_moves_an_earlier_grade(method, course):
    so_far = grade_rounds(replace(course, rounds=course.rounds[:2]), method)
    for before, after in zip(so_far, grade_rounds(course, method)[:2], strict=True):
        assert_allclose(before.grade, after.grade, atol=1e-9)


@every_method
def test_asking_for_the_last_round_alone_gives_the_same_grades(method, course):
    shares = []
    (last,) = grade_rounds(course, method, Options(first=2, progress=shares.append))
    assert_allclose(last.grade, grade_rounds(course, method)[2].grade, atol=1e-9)
    assert shares == sorted(shares)
    assert 0 <= shares[0] <= shares[-1] == 1


@every_method
def test_a_method_says_truly_whether_history_matters(method, course):
    alone = last_result(method, course.rounds[2]).grade
    assert METHODS[method].uses_history != np.allclose(alone, grade_rounds(course, method)[2].grade)


@every_method
def test_rounds_without_reviews_have_no_grades_and_disturb_nothing(method, course):
    nothing, unreviewed = round_of([]), round_of([], {1: 6})
    results = grade_rounds(replace(course, rounds=[nothing, course.rounds[0], unreviewed]), method)
    assert [len(result.grade) for result in results] == [0, 20, 2]
    assert_allclose(results[1].grade, grade_rounds(course, method)[0].grade, atol=1e-9)
    assert_array_equal(with_staff_grades(unreviewed, results[2]).grade, [np.nan, 6])
    assert grade_rounds(Course([], 0), method) == []


@every_method
def test_a_class_that_gives_only_full_marks_gets_them(method):
    reviews = [(author, (author + step) % 6, 10) for author in range(6) for step in (1, 2, 3)]
    assert_allclose(last_result(method, *rated_history(method), round_of(reviews)).grade, 10)


@pytest.mark.slow
@every_method
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    reviews=st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), st.sampled_from([0, 0.3, 0.5, 0.9, 1])),
    staff=st.dictionaries(st.integers(0, 5), st.sampled_from([0, 0.5, 1])),
    scale=st.sampled_from([(0, 1), (0, 10), (1, 5), (-3, 3), (0, 10_000)]),
)
def test_any_class_gets_grades_on_the_scale_for_exactly_its_reviewed_work(method, reviews, staff, scale):
    bottom, top = scale
    round_ = round_of(
        [(*pair, bottom + share * (top - bottom)) for pair, share in reviews.items()],
        {index: bottom + share * (top - bottom) for index, share in staff.items()},
        submissions=6,
        bottom=bottom,
        top=top,
    )
    twice = course_of(*rated_history(method), round_, round_)
    result = grade_rounds(twice, method)[-1]
    reviewed = np.isin(np.arange(6), round_.submission)
    assert np.isnan(result.grade[~reviewed]).all()
    assert ((bottom <= result.grade) & (result.grade <= top))[reviewed].all()
    for name in REVIEW_GRADES:
        earned = review_grades(round_, result, twice.reviewers, name)
        assert not ((earned < 0) | (earned > 1)).any()


def test_mean_and_median_are_not_rounded():
    round_ = round_of([(0, 0, 7), (0, 1, 8), (0, 2, 8), (1, 0, 7), (1, 1, 8)])
    assert_allclose(last_result("mean", round_).grade, [23 / 3, 7.5])
    assert_array_equal(last_result("median", round_).grade, [8, 7.5])


def test_the_median_is_numpys_in_a_large_class_with_uneven_review_counts():
    rng = np.random.default_rng(0)
    grades = [rng.uniform(0, 10, count) for count in rng.integers(1, 12, 3_000)]
    reviews = [(index, reviewer, grade) for index, given in enumerate(grades) for reviewer, grade in enumerate(given)]
    assert_allclose(last_result("median", round_of(reviews)).grade, [np.median(given) for given in grades])


def test_a_staff_grade_replaces_the_estimate_and_its_interval():
    estimate = Consensus(np.array([5.0, 6.0]), low=np.array([4.0, 5.0]), high=np.array([6.0, 7.0]))
    result = with_staff_grades(round_of([(0, 0, 5), (1, 0, 6)], {1: 0}), estimate)
    assert_array_equal([result.grade, result.low, result.high], [[5, 0], [4, 0], [6, 0]])


def test_an_unknown_method_is_refused_with_the_choices(course):
    with pytest.raises(MethodError, match=r"no method 'best'.*vancouver"):
        grade_rounds(course, "best")


@pytest.mark.parametrize("command", ["aggregate", "evaluate", "reproduce"])
def test_starting_a_command_loads_nothing_heavy(command):
    script = f"import sys, fairmark.cli.{command}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert "fairmark.grading.consensus.methods" in loaded
    assert not {"django", "celery", "scipy", "torch", "matplotlib"} & set(loaded)
