"""Submissions that most reviewers declined, or whose reviews contradict each other."""

import io
from unittest.mock import patch

import numpy as np
import pytest
from django.utils import timezone

from fairmark.grading.inputs import inputs_load
from fairmark.grading.models import RunInput
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import staff_queue
from fairmark.reviews.services import review_decline
from fairmark.reviews.withdrawing import reviews_withdraw
from tests.app.cohort import api, browser, words
from tests.app.test_checks import take


def assign_review(cohort, reviewer, author):
    """Create an open review without the allocator."""
    submission = cohort.submission_of(author)
    return Review.objects.create(
        assignment=cohort.assignment,
        submission=submission,
        version=submission.current,
        reviewer=reviewer,
        number=reviewer.reviews.count() + 1,
        assigned_at=timezone.now(),
        likelihood=0,
    )


def add_reviews(cohort, author, grades):
    """The students after `author` give `grades`, in which None is a decline."""
    index = cohort.students.index(author)
    reviewers = cohort.students[index + 1 :] + cohort.students[:index]
    for reviewer, grade in zip(reviewers, grades, strict=False):
        review = assign_review(cohort, reviewer, author)
        if grade is None:
            review_decline(cohort.seat(reviewer), review.number, reason="It is empty.", now=timezone.now())
        else:
            cohort.hand_in(review, grade)


@pytest.fixture
def build_class(make_cohort):
    """Return a factory of closed classes in which the last student's submission has the given reviews."""

    def build(grades, **settings):
        cohort = make_cohort(7, reviews_due=2, check_percent=0, **settings).start_reviewing()
        for index, author in enumerate(cohort.students[:-1]):
            add_reviews(cohort, author, [4 + index, 5 + index])
        add_reviews(cohort, cohort.students[-1], grades)
        return cohort.close()

    return build


@pytest.mark.slow
@pytest.mark.parametrize(
    ("grades", "reason", "label", "status"),
    [
        ([8, None, None, None, None, None], "declined", "Most reviewers declined", "pending"),
        ([8, 9, 1], "contradictory", "Reviews contradict each other", "graded"),
    ],
)
def test_contested_submission_leads_the_queue_beyond_the_budget(build_class, grades, reason, label, status):
    cohort = build_class(grades)
    author, client = cohort.students[-1], api(cohort.ta)
    submission_id, url = cohort.submission_of(author).pk, f"/api/v1/assignments/{cohort.assignment.pk}/"

    assert f"{author.name} {label}" in words(browser(cohort.ta).get(cohort.url("submissions"), {"show": "queue"}))
    assert f"{label} 1" in cohort.page(cohort.ta, "checks")
    [row] = client.get(f"{url}submissions/", {"needs_staff": True}).json()["results"]
    assert (row["id"], row["queue_reason"]) == (str(submission_id), reason)
    check = take(cohort, cohort.ta)
    assert check.submission_id == submission_id
    assert label in cohort.page(cohort.ta, "check", check.pk)
    assert client.post(f"{url}checks/next/", {}).json()["queue_reason"] == reason
    cohort.run()
    assert cohort.column("status")[-1] == status

    cohort.staff_grade(author, 1)
    cohort.run()
    assert cohort.column("consensus")[-1] == "1.00"
    assert client.get(f"{url}submissions/", {"needs_staff": True}).json()["results"] == []


def test_half_declined_is_not_contested(build_class):
    cohort = build_class([8, 7, None, None])
    cohort.run()
    assert cohort.column("consensus")[-1] == "7.50"
    assert take(cohort, cohort.ta) is None


def test_lone_guess_and_its_staff_grade_teach_nothing(build_class):
    baseline = build_class([], method="calibrated", review_grade_method="fair")
    baseline.run()
    cohort = build_class([8, None, None], method="calibrated", review_grade_method="fair")
    cohort.staff_grade(cohort.students[-1], 5)
    cohort.run()
    assert cohort.column("consensus")[:-1] == baseline.column("consensus")[:-1]
    assert cohort.column("review_grade")[:3] == baseline.column("review_grade")[:3]


def test_lone_guess_is_not_rewarded(make_cohort):
    cohort = make_cohort(4, reviews_due=1)
    author = cohort.students[0]
    add_reviews(cohort.start_reviewing([author]), author, [8, None, None])
    cohort.close().run()
    assert cohort.column("review_grade")[1:] == ["5.00", "10.00", "10.00"]
    cohort.staff_grade(author, 0)
    cohort.run()
    assert cohort.column("review_grade")[1:] == ["2.00", "10.00", "10.00"]


def test_grades_published_before_the_rule_do_not_move(build_class):
    cohort = build_class([8, None, None], method="calibrated")
    with patch("fairmark.grading.inputs.find_mostly_declined_ids", return_value=set()):
        run = cohort.run()
    # Release 0.1.0 stored no `withheld_ids` array.
    buffer = io.BytesIO()
    np.savez_compressed(buffer, reviewer_ids=np.arange(7))
    RunInput.objects.filter(run=run).update(arrays=buffer.getvalue())
    cohort.publish()
    expected = cohort.column("final_grade")
    assert all(expected)

    cohort.run()
    assert cohort.column("final_grade") == expected
    cohort.new_assignment()
    assert len(inputs_load(cohort.assignment, with_history=True).withheld_ids) == 1


def test_published_grade_survives_a_withdrawal_that_leaves_mostly_declines(build_class):
    cohort = build_class([8, 8, None, None])
    cohort.run()
    cohort.publish()
    reviews_withdraw(cohort.submission_of(cohort.students[-1]).reviews.filter(reviewer=cohort.students[0]))
    cohort.run()
    assert cohort.column("consensus")[-1] == "8.00"


def test_pending_submission_stays_pending_after_publication(build_class):
    cohort = build_class([8, None, None])
    cohort.run()
    cohort.publish()
    cohort.run()
    assert cohort.column("status")[-1] == "pending"


def test_contradictory_submission_leaves_the_queue_on_publication(build_class):
    cohort = build_class([8, 9, 1])
    cohort.run()
    assert staff_queue(cohort.seat(cohort.ta), timezone.now()).count() == 1
    cohort.publish()
    assert staff_queue(cohort.seat(cohort.ta), timezone.now()).count() == 0
