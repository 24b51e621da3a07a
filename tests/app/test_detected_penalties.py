"""A staff 0 that nobody marked as a penalty affects only its own submission."""

import pytest

from fairmark.grading.inputs import inputs_load
from fairmark.insights.ledger import ledger_load
from fairmark.insights.penalties import mark_detected_penalties


def create_reviewed_cohort(make_cohort, **settings):
    cohort = make_cohort(6, reviews_due=3, **settings).start_reviewing()
    return cohort.review_all(lambda reviewer, author: 6 + author % 3 + reviewer % 2).close()


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "calibrated", "review_grade_method": "fair"},
        {"method": "mean", "review_grade_method": "crowdgrader", "shifts_to_staff": True},
    ],
)
def test_a_zero_changes_no_other_grade_and_no_review_grade(make_cohort, settings):
    cohort = create_reviewed_cohort(make_cohort, **settings)
    cohort.run()
    grades, review_grades = cohort.column("consensus"), cohort.column("review_grade")

    cohort.staff_grade(cohort.students[0], "0")
    cohort.run()

    assert cohort.column("consensus") == ["0.00", *grades[1:]]
    assert cohort.column("review_grade") == review_grades


def test_flags_do_not_compare_reviews_with_a_penalty(make_cohort):
    cohort = create_reviewed_cohort(make_cohort)
    cohort.staff_grade(cohort.students[0], "0")
    cohort.staff_grade(cohort.students[1], "7")

    inputs = inputs_load(cohort.assignment, with_history=True)
    ledger = mark_detected_penalties(ledger_load(cohort.assignment), inputs)

    assert ledger.penalised == {cohort.submission_of(cohort.students[0]).pk}
    assert ledger.staff == {cohort.submission_of(cohort.students[1]).pk: 7}
