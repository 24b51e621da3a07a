"""A staff grade that is a penalty sets its submission's grade and affects nothing else."""

import csv
import io
from dataclasses import astuple, replace

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal, assert_equal

from benchmarks.accuracy import add_penalties, simulate_staff_scale, staff_graded
from fairmark.analysis.evaluation import cross_validate, make_folds
from fairmark.analysis.simulation import whole_mark_class
from fairmark.cli import main
from fairmark.grading.consensus.checks import check_order
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.penalties import exclude_penalties, find_penalties
from fairmark.grading.consensus.review_grades import REVIEW_GRADES, review_grades
from fairmark.grading.consensus.rounds import gaps_to_staff, shifted_to_staff
from fairmark.grading.consensus.types import Options
from tests.engine.builders import course_of, last_result, round_of

pytestmark = pytest.mark.filterwarnings("error")


def simulate_round(student_count=60, check_count=9, seed=1):
    rng = np.random.default_rng(seed)
    return staff_graded(check_count / student_count, whole_mark_class(rng, student_count), rng).course.rounds[0]


def build_round(*submissions):
    """Each argument is a submission's (staff grade, peer grades)."""
    reviews = [(index, *review) for index, (_, grades) in enumerate(submissions) for review in enumerate(grades)]
    return round_of(reviews, {index: staff_grade for index, (staff_grade, _) in enumerate(submissions)})


def assert_results_equal(actual, expected):
    assert_equal([astuple(result) for result in actual], [astuple(result) for result in expected])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("student_count", "check_count"), [(20, 0), (20, 1), (40, 2), (100, 0), (100, 5), (100, 15), (300, 30)]
)
@pytest.mark.parametrize(("grade", "peer_mean", "count"), [(0, 8, 1), (0, 10, 2), (0, 5, 3), (0, 8, 5), (2, 9, 3)])
def test_penalties_change_no_estimate_in_this_round_or_the_next(student_count, check_count, grade, peer_mean, count):
    first, second = simulate_round(student_count, check_count), simulate_round(student_count, 0, seed=2)
    penalised = add_penalties(first, count, grade, peer_mean)
    assert find_penalties(penalised).sum() == count
    assert_results_equal(*(grade_rounds(course_of(round_, second), "calibrated") for round_ in (penalised, first)))


@pytest.mark.parametrize("method", ["calibrated", "sabtxt"])
@pytest.mark.parametrize("is_practice", [False, True])
def test_penalties_are_excluded_from_reviewer_history(method, is_practice):
    first, second = replace(simulate_round(), is_practice=is_practice), simulate_round(check_count=0, seed=2)
    penalised = add_penalties(first, 2, 0, 8)
    assert_results_equal([last_result(method, penalised, second)], [last_result(method, first, second)])


@pytest.mark.parametrize("check_count", [0, 9])
def test_penalties_are_excluded_from_the_shift_to_staff(check_count):
    round_ = simulate_round(check_count=check_count)
    penalised, peers = add_penalties(round_, 3, 0, 8), last_result("mean", round_)
    assert len(gaps_to_staff(penalised, peers)) == check_count
    assert_array_equal(shifted_to_staff(penalised, peers), shifted_to_staff(round_, peers))


@pytest.mark.parametrize("name", REVIEW_GRADES)
def test_penalties_change_no_review_grade(name):
    round_ = simulate_round()
    peers = last_result("mean", round_)
    actual = review_grades(add_penalties(round_, 3, 0, 8), peers, 60, name)
    assert_array_equal(actual, review_grades(round_, peers, 60, name))


def test_a_detected_penalty_affects_the_check_order_like_a_marked_one():
    round_ = simulate_round(check_count=2)
    penalised, estimate = add_penalties(round_, 3, 0, 8), last_result("calibrated", round_)
    marked = np.where(np.isnan(round_.staff), penalised.staff, np.nan)
    lots = np.random.default_rng(1).random(60)
    assert_array_equal(check_order(penalised, estimate, lots, 9, 3), check_order(round_, estimate, lots, 9, 3, marked))


def test_cross_validation_does_not_count_penalties_as_errors():
    round_ = simulate_round()
    courses = course_of(add_penalties(round_, 3, 0, 8)), course_of(round_)
    actual, expected = (cross_validate(c, make_folds(c, 3, 1, 0.05), "calibrated", Options()) for c in courses)
    assert_equal(astuple(actual), astuple(expected))


@pytest.mark.parametrize(("slope", "shift"), [(1, -1.4), (1, -3), (1, -5), (0.3, 0), (0.5, 0), (1.5, -5)])
def test_a_real_gap_is_learned_despite_penalties(slope, shift):
    errors = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        simulated = staff_graded(0.15, simulate_staff_scale(slope, shift, rng), rng)
        round_ = add_penalties(simulated.course.rounds[0], 3, 0, 8)
        errors.append(last_result("calibrated", round_).grade - simulated.truth[0])
    assert abs(np.mean(errors)) < 0.3
    assert np.std(errors) < 1.1


@pytest.mark.parametrize(
    ("staff_grade", "peer_grades", "expected"),
    [
        (0, [8], True),
        (0, [3, 4], True),
        (0, [10, 9, 0], True),
        (1, [9, 8, 10], True),
        (2, [9, 8, 10], True),
        (0, [2, 3, 4], False),
        (0, [0, 1, 0], False),
        (2, [3, 9, 10], False),
        (2, [3, 10, 10], False),
        (4, [10, 10, 10], False),
        (10, [0, 1, 0], False),
        (0, [], False),
        (np.nan, [8, 8], False),
    ],
)
def test_a_single_staff_grade_is_classified_by_its_reviews(staff_grade, peer_grades, expected):
    assert find_penalties(build_round((staff_grade, peer_grades))).tolist() == [expected]


def test_a_low_grade_is_a_measurement_only_if_three_other_gaps_support_it():
    supporting = [(3, [8, 8]), (4, [10, 10]), (3, [9, 9])]
    assert find_penalties(build_round((2, [9, 9]), (0, [6, 6]), *supporting)).tolist() == [False, True, *[False] * 3]
    assert find_penalties(build_round((2, [9, 9]), *supporting[:2])).tolist() == [True, False, False]


def test_a_practice_zero_is_a_measurement_if_peers_gave_under_half_marks():
    round_ = replace(build_round((0, [4, 5]), (0, [8, 8])), is_practice=True)
    assert find_penalties(round_).tolist() == [False, True]


def test_a_fail_on_a_pass_fail_scale_is_a_measurement():
    assert not find_penalties(build_round((0, [10, 10, 10]), (0, [10, 0, 10]), (10, [10, 10, 10]))).any()


def test_a_zero_is_a_penalty_when_every_peer_grade_is_full_marks():
    assert find_penalties(build_round((0, [10, 10]), (10, [10, 10]))).tolist() == [True, False]


def test_empty_submissions_do_not_hide_a_penalty():
    assert find_penalties(build_round((0, [0, 0]), (0, [0, 0]), (0, [8, 8]))).tolist() == [False, False, True]


@pytest.mark.parametrize(("bottom", "top"), [(0, 1), (1, 5), (50, 100), (-3, 3), (0, 0.7)])
def test_detection_is_idempotent_and_independent_of_scale_and_row_order(bottom, top):
    round_ = build_round((0, [3.1, 3.3, 4.1]), (0, [3, 3]), (1, [9, 9]), (7, [8, 7]), (5, [5, 6]), (9, [9, 9]))
    step = (top - bottom) / 10
    transformed = replace(
        round_,
        bottom=bottom,
        top=top,
        staff=bottom + step * round_.staff,
        submission=round_.submission[::-1],
        grade=bottom + step * round_.grade[::-1],
    )
    assert np.flatnonzero(find_penalties(transformed)).tolist() == [0, 2]
    assert not find_penalties(exclude_penalties(transformed)).any()


def test_aggregate_applies_and_reports_a_penalty(tmp_path):
    round_ = simulate_round(check_count=0)
    reviews_path, staff_path, reviewers_path = (tmp_path / name for name in ("reviews.csv", "staff.csv", "output.csv"))
    rows = zip(round_.submission, round_.reviewer, round_.grade + 1, strict=True)
    reviews_path.write_text("submission,reviewer,grade\n" + "".join(f"s{s},r{r},{grade}\n" for s, r, grade in rows))
    staff_path.write_text("submission,grade\ns3,1\n")

    def run_aggregate(*options):
        arguments = ["aggregate", reviews_path, "--scale", "1:11", "--reviewers", reviewers_path, *options]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        grades = {row[1]: row[2:5] for row in csv.reader(io.StringIO(result.stdout))}
        return grades, reviewers_path.read_text(), result.stderr

    baseline_grades, baseline_reviewers, _ = run_aggregate()
    grades, reviewers, stderr = run_aggregate("--staff", staff_path)
    assert grades == baseline_grades | {"s3": ["1.000000"] * 3}
    assert reviewers == baseline_reviewers
    assert "Staff grades treated as penalties, which affect no other grade: s3.\n" in stderr
