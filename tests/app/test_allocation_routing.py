"""Open reviews, reviewers' records and steering."""

import math
import random
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import Count
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from fairmark.courses.schedule import Phase
from fairmark.grading.check_order import check_order_for
from fairmark.grading.precision import WHILE_REVIEWS_ARRIVE
from fairmark.grading.tasks import sweep
from fairmark.jobs.models import Job
from fairmark.jobs.running import job_run
from fairmark.reviews.allocation import holds_release, records_update, review_claim
from fairmark.reviews.models import Review, ReviewerRecord
from fairmark.workflows.assignments import phase_end


def set_precision(cohort, precision):
    records_update(cohort.course, {student.pk: value for student, value in precision.items()}, now=timezone.now())


def sweep_and_work():
    """Returns how many updates of precision the sweep asked for."""
    sweep()
    queued = list(Job.objects.filter(kind="precision", state=Job.State.QUEUED))
    for job in queued:
        job_run(job.pk)
    assert not Job.objects.filter(kind="precision").exclude(state=Job.State.DONE).exists()
    return len(queued)


def likelihood_after(cohort, review, **time):
    holds_release(now=review.assigned_at + timedelta(**time))
    review.refresh_from_db()
    assert cohort.assignment.submissions.get(pk=review.submission_id).likely_reviews == review.likelihood
    return review.likelihood


def test_an_open_review_counts_for_less_as_it_ages_and_in_full_once_handed_in(make_cohort):
    cohort = make_cohort(3).start_reviewing()
    review = cohort.claim(cohort.students[0])
    assert [likelihood_after(cohort, review, hours=hours) for hours in (0.1, 2, 12, 47)] == [95, 55, 10, 0]
    cohort.hand_in(review, 7)
    assert likelihood_after(cohort, review, hours=47) == 100


def test_age_is_judged_by_how_long_the_assignments_reviews_take(make_cohort):
    cohort = make_cohort(12).start_reviewing()
    *others, last = cohort.students
    opened = [cohort.claim(student) for student in others]
    cohort.clock.shift(timedelta(hours=3))
    for review in opened:
        cohort.hand_in(review, 7)
    review = cohort.claim(last)
    holds_release(now=timezone.now() + timedelta(hours=2))
    review.refresh_from_db()
    assert review.likelihood == 90


def test_someone_who_has_walked_away_before_is_counted_on_less(make_cohort):
    cohort = make_cohort(4).start_reviewing()
    flaky, steady = cohort.students[:2]
    cohort.claim(flaky)
    cohort.review(steady)
    cohort.close().new_assignment()
    set_precision(cohort.start_reviewing(), {})
    assert (cohort.claim(flaky).likelihood, cohort.claim(steady).likelihood) == (75, 95)


def test_reviews_that_ten_later_ones_have_overtaken_are_doubted_before_any_sweep(make_cohort):
    cohort = make_cohort(14, reviews_due=1)
    left, other, *reviewers = cohort.students
    cohort.start_reviewing([left])
    abandoned = [cohort.claim(student) for student in reviewers[:2]]
    cohort.clock.shift(timedelta(milliseconds=1))
    cohort.review_all(reviewers=[other, *reviewers[2:10]])
    assert cohort.submission_of(left).likely_reviews == 9 * 100 + 2 * 95
    cohort.review(reviewers[10])
    assert cohort.submission_of(left).likely_reviews == 10 * 100 + 2 * 30
    cohort.hand_in(abandoned[0], 7)
    assert cohort.submission_of(left).likely_reviews == 11 * 100 + 30


@pytest.mark.parametrize("known_in_advance", [True, False])
@pytest.mark.parametrize(("precision", "joins_the_careless"), [(9, True), (math.nan, True), (0.2, False)])
def test_ties_pair_precise_reviewers_with_imprecise_ones(make_cohort, known_in_advance, precision, joins_the_careless):
    cohort = make_cohort(8, reviews_due=1)
    careful, careless, newcomer, *others = cohort.students
    cohort.start_reviewing(others[:2])
    known = {careful: 9, careless: 0.1, newcomer: precision, **dict.fromkeys(others, 1)}
    set_precision(cohort, known if known_in_advance else {})
    first = {student: cohort.review(student).submission for student in (careful, careless)}
    if not known_in_advance:
        set_precision(cohort, known)
    assert cohort.claim(newcomer).submission == first[careless if joins_the_careless else careful]


def test_precision_never_comes_before_coverage(make_cohort):
    cohort = make_cohort(12, reviews_due=2).start_reviewing()
    set_precision(cohort, {student: 4.0**number for number, student in enumerate(cohort.students)})
    cohort.review_all(reviewers=cohort.students[::3])
    assert len(set(Review.objects.values_list("submission"))) == 8


def test_precision_from_history_is_in_place_when_reviewing_is_opened_by_hand(make_cohort):
    cohort = make_cohort(12).start_reviewing()
    assert sweep_and_work() == 0
    cohort.review_all(lambda reviewer, author: 3 + author % 5 + (random.choice([-3, 2]) if reviewer == 0 else 0))
    cohort.close().run()
    cohort.new_assignment()
    assert sweep_and_work() == 1
    assert sweep_and_work() == 0
    phase_end(cohort.seat(cohort.instructor), phase=Phase.SUBMITTING, now=timezone.now())
    assert ReviewerRecord.objects.order_by("edge")[0].reviewer == cohort.students[0]
    assert cohort.ta.record.edge == 0


def test_precision_is_renewed_after_a_run_and_now_and_then_while_reviews_arrive(make_cohort):
    cohort = make_cohort(5).start_reviewing()
    cohort.review(cohort.students[0])
    assert sweep_and_work() == 1
    cohort.clock.shift(timedelta(minutes=1))
    cohort.review(cohort.students[1])
    assert sweep_and_work() == 0
    cohort.clock.shift(WHILE_REVIEWS_ARRIVE)
    assert sweep_and_work() == 1
    cohort.clock.shift(WHILE_REVIEWS_ARRIVE)
    assert sweep_and_work() == 0
    cohort.run()
    assert sweep_and_work() == 1


def test_steering_gives_every_reviewer_work_that_staff_will_check(make_cohort):
    cohort = make_cohort(30, reviews_due=3, steers_to_checks=True).start_reviewing()
    cohort.review_all(lambda reviewer, author: 4 + author % 5 + reviewer % 2, cohort.students[:25])
    steered = Review.objects.filter(submission__is_steered_to=True)
    assert {review.reviewer for review in steered} == set(cohort.students[:25])
    assert {review.number for review in steered} == {1, 2, 3}  # so that no student can tell which one it is

    others = cohort.assignment.submissions.filter(is_steered_to=False).annotate(count=Count("reviews"))
    assert len(others) == 28
    assert max(work.count for work in others) - min(work.count for work in others) <= 1
    assert {review.submission_id for review in steered} <= set(check_order_for(cohort.assignment)[:5])


@pytest.mark.parametrize(("students", "percent"), [(2, 15), (4, 0)])
def test_nobody_is_stuck_when_there_is_nothing_to_steer_to(make_cohort, students, percent):
    cohort = make_cohort(students, reviews_due=1, steers_to_checks=True, check_percent=percent)
    cohort.start_reviewing().review_all()
    assert Review.objects.count() == students


@pytest.mark.parametrize(
    ("precision", "steers", "index"),
    [(9, False, "next_to_review"), (0.1, False, "next_for_the_imprecise"), (1, True, "next_to_steer_to")],
)
def test_a_first_pick_is_six_queries_and_sorts_nothing(make_cohort, precision, steers, index):
    cohort = make_cohort(20, reviews_due=1, steers_to_checks=steers).start_reviewing()
    student, other, *_ = cohort.students
    set_precision(cohort, dict.fromkeys(cohort.students, 1) | {student: precision})
    cohort.review(other)
    seat = cohort.seat(student)
    with CaptureQueriesContext(connection) as queries:
        review_claim(seat, now=timezone.now())
    statements = [query["sql"] for query in queries if "SAVEPOINT" not in query["sql"]]
    assert len(statements) == 6  # only the first checks for a pending submission
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL enable_sort = off")  # it would rather sort so small a class
        cursor.execute(f"{connection.ops.explain_query_prefix()} {statements[3]}")
        plan = str(cursor.fetchall())
    assert index in plan
    assert "Sort" not in plan
    assert "TEMP B-TREE" not in plan
