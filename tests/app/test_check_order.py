import pytest

from fairmark.grading.check_order import check_order_for


@pytest.mark.parametrize("method", ["calibrated", "mean", "sabtxt-bow"])
def test_there_is_an_order_at_every_stage_whatever_the_method(make_cohort, method):
    cohort = make_cohort(8, reviews_due=3, method=method)
    assert check_order_for(cohort.assignment) == []

    work = cohort.start_reviewing().assignment.submissions.values_list("pk", flat=True)
    assert sorted(check_order_for(cohort.assignment)) == sorted(work)

    cohort.review_all(reviewers=cohort.students[:1])
    assert set(check_order_for(cohort.assignment)[:5]) == set(work.filter(reviews=None))

    cohort.review_all().staff_grade(cohort.students[0], 6)
    assert sorted(check_order_for(cohort.assignment)) == sorted(work.filter(staff_grade=None))


def test_any_submission_can_be_drawn_for_a_check_within_the_budget(make_cohort):
    cohort = make_cohort(20, reviews_due=2).start_reviewing().review_all(lambda reviewer, author: 5 + reviewer % 3)
    safest = check_order_for(cohort.assignment)[-1]
    cohort.assignment.submissions.filter(pk=safest).update(check_lot=0)
    assert safest in check_order_for(cohort.assignment)[:3]
