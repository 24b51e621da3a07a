"""What `calibrated` promises, on simulated classes."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmark.analysis.simulation import SABTXT_BIASES, crowdgrader_class, sabtxt_class, whole_mark_class
from fairmark.grading.consensus.calibrated import calibrated
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Options
from tests.engine.builders import course_of, last_result, round_of

SYMMETRIC = SABTXT_BIASES["syn-symbias"]


def graded(*rounds, **options):
    """Straight from the estimator, without the sorting and clipping that `grade_rounds` adds."""
    return list(calibrated(course_of(*rounds), Options(**options)))


def whole_marks(seed=1, **options):
    simulated = whole_mark_class(np.random.default_rng(seed), **options)
    return simulated.course.rounds[0], simulated.truth[0]


def unchecked(round_):
    return replace(round_, staff=np.full_like(round_.staff, np.nan))


def regraded(round_, where, grade):
    return replace(round_, grade=np.where(where, grade, round_.grade))


def errors(simulated, method):
    return np.concatenate([each.grade for each in grade_rounds(simulated.course, method)]) - np.ravel(simulated.truth)


def share_held(results, truth):
    return np.mean([(each.low <= true) & (true <= each.high) for each, true in zip(results, truth, strict=True)])


def assert_same(result, other, tolerance=0.0):
    for ours, theirs in zip(astuple(result), astuple(other), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


@pytest.fixture(scope="module")
def rounds():
    return sabtxt_class(SYMMETRIC, np.random.default_rng(1), 40, 3, with_text=True).course.rounds


@pytest.mark.slow
@pytest.mark.parametrize("name", SABTXT_BIASES)
def test_it_halves_the_error_of_sabtxt_with_honest_intervals(name):
    classes = [sabtxt_class(SABTXT_BIASES[name], np.random.default_rng(seed)) for seed in range(2)]
    ours, theirs = (np.mean([errors(each, method) ** 2 for each in classes]) for method in ("calibrated", "sabtxt"))
    assert ours < 0.5 * theirs
    assert 0.87 < share_held(graded(*classes[0].course.rounds), classes[0].truth) < 0.93


@pytest.mark.slow
@pytest.mark.parametrize("shape", [2, 3])
def test_it_beats_vancouver_on_vancouvers_own_classes(shape):
    classes = [crowdgrader_class(shape, np.random.default_rng(seed)) for seed in range(100)]
    ours, theirs = (sum(errors(each, method).std() for each in classes) for method in ("calibrated", "vancouver"))
    assert ours < 0.9 * theirs


@pytest.mark.slow
@pytest.mark.parametrize("full_marks", [0.0, 0.5])
def test_intervals_hold_nine_times_in_ten_with_whole_marks(full_marks):
    classes = [whole_marks(seed, full_marks=full_marks) for seed in range(20)]
    assert 0.85 < share_held([graded(round_)[0] for round_, _ in classes], [truth for _, truth in classes]) < 0.95


def test_only_staff_grades_move_the_level_of_a_generous_class():
    honest, truth = whole_marks()
    generous = replace(honest, grade=(honest.grade + 2).clip(max=10))
    assert graded(unchecked(generous))[0].grade.mean() == pytest.approx(generous.grade.mean(), abs=0.1)
    result = graded(generous)[0]
    assert result.grade.mean() == pytest.approx(truth.mean(), abs=0.3)
    assert result.bias.mean() == pytest.approx(generous.grade.mean() - truth.mean(), abs=0.3)


def test_the_staffs_scale_carries_over_to_a_round_that_they_have_not_checked():
    simulated = sabtxt_class((8, 12), np.random.default_rng(1), 90, 4)
    *earlier, last = simulated.course.rounds
    assert abs(np.mean(graded(*earlier, unchecked(last))[-1].grade - simulated.truth[-1])) < 1.5


def test_one_round_can_be_marked_harder_than_the_others():
    simulated = sabtxt_class((0, 0), np.random.default_rng(1), 90, 4)
    *earlier, last = simulated.course.rounds
    harder = replace(last, staff=last.staff - 10)
    assert np.mean(graded(*earlier, harder)[-1].grade - simulated.truth[-1]) == pytest.approx(-10, abs=3)


def test_a_zero_for_plagiarism_does_not_move_the_rest_of_the_class():
    round_, _ = whole_marks()
    copied = np.arange(len(round_.staff)) == np.nanargmax(round_.staff)
    zero, skipped = (replace(round_, staff=np.where(copied, grade, round_.staff)) for grade in (0, np.nan))
    np.testing.assert_allclose(graded(zero)[0].grade, graded(skipped)[0].grade, atol=0.02)


def test_a_run_of_full_marks_from_staff_does_not_lift_weak_work():
    round_, truth = whole_marks(seed=64, full_marks=0.8)
    assert np.nanmin(round_.staff) == 10
    assert np.mean((graded(round_)[0].grade - truth)[truth <= 6]) < 1.2


def test_it_finds_each_reviewers_bias_and_precision_in_points():
    rng = np.random.default_rng(1)
    simulated = sabtxt_class((0, 0), rng, 60, 12)
    bias, deviation = rng.uniform(-8, 8, 60), rng.uniform(2, 8, 60)
    lower = [
        replace(
            r, staff=r.staff - 25, grade=rng.normal(truth[r.submission] - 25 + bias[r.reviewer], deviation[r.reviewer])
        )
        for r, truth in zip(simulated.course.rounds, simulated.truth, strict=True)
    ]
    result = graded(*lower)[-1]
    assert np.mean(np.abs(result.bias - bias)) < 1
    assert np.mean(np.abs(result.precision**-0.5 / deviation - 1)) < 0.15


def test_a_reviewers_record_helps_in_later_rounds():
    simulated = sabtxt_class(SYMMETRIC, np.random.default_rng(1), 90, 8)
    every = [unchecked(round_) for round_ in simulated.course.rounds]
    with_record, without = (np.var(graded(*some)[-1].grade - simulated.truth[-1]) for some in (every, every[-1:]))
    assert with_record < 0.85 * without


@pytest.mark.slow
@pytest.mark.parametrize(("telling", "least", "most"), [("long", 0.7, 0.96), ("short", 0.7, 0.96), (None, 0.99, 1.01)])
def test_length_counts_as_far_as_staff_grades_support_it(telling, least, most):
    rng = np.random.default_rng(1)
    simulated = sabtxt_class(SYMMETRIC, rng, 90, 20, with_text=True)
    rewrite = {"long": list, "short": lambda texts: ["x" * (40_000 // len(t)) for t in texts], None: rng.permutation}

    def error_with(change):
        changed = simulated.with_rounds(replace(r, text=change(r.text)) for r in simulated.course.rounds)
        return np.mean(errors(changed, "calibrated") ** 2)

    assert least < error_with(rewrite[telling]) / error_with(lambda texts: [""] * len(texts)) < most


def test_length_counts_for_nothing_before_any_staff_grade(rounds):
    wordy = unchecked(rounds[0])
    assert_same(graded(wordy)[0], graded(replace(wordy, text=[""] * len(wordy.text)))[0])


def test_a_class_of_three_keeps_its_order_and_stays_near_its_means():
    result = graded(round_of([(0, 1, 9), (0, 2, 8), (1, 0, 6), (1, 2, 7), (2, 0, 3), (2, 1, 4)]))[0]
    np.testing.assert_allclose(result.grade, [8.5, 6.5, 3.5], atol=0.4)
    assert np.all(result.high - result.low > 2)


def test_a_single_review_is_mostly_believed_but_gives_a_wider_interval():
    single, several = (unchecked(whole_marks(reviews=count)[0]) for count in (1, 5))
    result, surer = graded(single)[0], graded(several)[0]
    assert np.corrcoef(result.grade, single.grade)[0, 1] > 0.98
    assert np.abs(result.grade - single.grade).mean() < 0.5
    assert np.mean(result.high - result.low) > np.mean(surer.high - surer.low)


def test_full_marks_from_everyone_stand_until_staff_disagree():
    round_, truth = whole_marks()
    full = regraded(round_, True, 10.0)
    result = graded(unchecked(full))[0]
    np.testing.assert_allclose(result.grade, 10)
    assert np.all(result.low < 9)
    np.testing.assert_allclose(graded(full)[0].grade, truth.mean(), atol=1)


@pytest.mark.parametrize("full_marks", [0.0, 0.8])
def test_a_reviewer_who_gives_all_zeros_is_set_aside(full_marks):
    honest = unchecked(whole_marks(full_marks=full_marks)[0])
    hostile = regraded(honest, honest.reviewer == 0, 0.0)
    result, victims = graded(hostile)[0], honest.submission[honest.reviewer == 0]
    # The mean would take about a fifth of each victim's grade.
    assert np.mean((graded(honest)[0].grade - result.grade)[victims]) < 0.4
    assert result.bias.argmin() == result.precision.argmin() == 0


def test_reviewers_who_always_give_full_marks_do_not_look_precise():
    honest, _ = whole_marks()
    result = graded(regraded(honest, honest.reviewer < 30, 10.0))[0]
    assert result.precision[:30].mean() < 0.75 * result.precision[30:].mean()
    assert result.bias[:30].mean() > result.bias[30:].mean() + 2


def ring_of_friends(friends):
    """Five more students, whose work deserves a 4. Each gets five reviews, `friends` of them a 10 from the ring."""
    honest = sabtxt_class((0, 0), np.random.default_rng(1), 40, 1)
    round_, truth = honest.course.rounds[0], honest.truth[0]
    grade = np.random.default_rng(2).normal(truth[round_.submission] / 10 - 1, 0.7).round()
    reviews = list(zip(round_.submission, round_.reviewer, grade, strict=True))
    for member in range(5):
        reviews += [(40 + member, 40 + (member + 1 + step) % 5, 10) for step in range(friends)]
        reviews += [(40 + member, 5 * member + step, 4) for step in range(5 - friends)]
    return round_of(reviews)


def test_a_ring_of_friends_in_the_minority_gains_little():
    assert last_result("calibrated", ring_of_friends(2)).grade[40:].max() < 5  # the mean gives 6.4


def test_a_ring_of_friends_in_the_majority_is_a_dispute_with_a_wide_interval():
    result = last_result("calibrated", ring_of_friends(3))
    width = result.high - result.low
    assert result.grade[40:].mean() < 8  # the mean gives 7.6, the median 10
    assert width[40:].min() > width[:40].max()


def test_reviewers_who_agree_that_one_submission_failed_are_believed():
    reviews = [(work, (work + step) % 60, 7 + work % 3) for work in range(60) for step in (1, 2, 3)]
    round_ = round_of(reviews)
    assert graded(regraded(round_, round_.submission == 0, 1.0))[0].grade[0] < 2


def test_neither_row_order_nor_numbering_shows(rounds):
    rng = np.random.default_rng(1)
    work, person, rows = rng.permutation(40), rng.permutation(40), rng.permutation(len(rounds[0].grade))
    renumbered = [
        replace(
            r,
            staff=r.staff[np.argsort(work)],
            submission=work[r.submission][rows],
            reviewer=person[r.reviewer][rows],
            grade=r.grade[rows],
            text=[r.text[row] for row in rows],
        )
        for r in rounds
    ]
    result, other = graded(*rounds)[-1], graded(*renumbered)[-1]
    restored = [values[work] for values in astuple(other)[:3]] + [other.bias[person], other.precision[person]]
    assert_same(result, type(other)(*restored, other.second_opinion[work]), 1e-8)


def test_a_round_is_the_same_whatever_else_is_asked_for(rounds):
    every = graded(*rounds)
    assert_same(graded(*rounds[:2])[1], every[1])
    (last,) = graded(*rounds, first=2)
    assert_same(last, every[2])


def test_rounds_may_have_any_scale(rounds):
    def from_one_to_five(points):
        return 1 + points / 25

    small = replace(
        rounds[1], bottom=1, top=5, grade=from_one_to_five(rounds[1].grade), staff=from_one_to_five(rounds[1].staff)
    )
    usual, mixed = graded(*rounds), graded(rounds[0], small, rounds[2])
    grades = [from_one_to_five(values) for values in astuple(usual[1])[:3]]
    reviewers = usual[1].bias / 25, usual[1].precision * 25**2
    assert_same(mixed[1], type(usual[1])(*grades, *reviewers, from_one_to_five(usual[1].second_opinion)), 1e-8)
    assert_same(mixed[2], usual[2], 1e-8)


def test_an_empty_round_has_no_grades_and_changes_nothing(rounds):
    results = graded(round_of([], {0: 5}, submissions=2), *rounds)
    assert np.isnan(np.concatenate(astuple(results[0]))).all()
    assert_same(results[-1], graded(*rounds)[-1])


def test_progress_rises_through_the_history_to_one(rounds):
    shares = []
    graded(*rounds, first=2, progress=shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < 0.1
    assert shares[-1] == 1


GRADES = st.sampled_from([0.0, 10.0, 7.0]) | st.floats(0, 10)
ROUNDS = st.builds(
    lambda reviews, staff: round_of([(*pair, grade) for pair, grade in reviews.items()], staff, submissions=6),
    st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), GRADES, max_size=24),
    st.dictionaries(st.integers(0, 5), GRADES),
)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(st.lists(ROUNDS, min_size=1, max_size=3))
def test_any_course_gets_ordered_intervals_for_exactly_its_reviewed_work(course):
    result, reviewed = graded(*course)[-1], np.isin(np.arange(6), course[-1].submission)
    grade, low, high = (values[reviewed] for values in astuple(result)[:3])
    assert np.isnan(result.grade[~reviewed]).all()
    assert np.all((low >= 0) & (low <= grade) & (grade <= high) & (high <= 10) & (low < high))
    active = np.isin(np.arange(len(result.bias)), np.concatenate([round_.reviewer for round_ in course]))
    assert np.array_equal(np.isfinite(result.bias), active)
    assert np.array_equal(result.precision > 0, active)
