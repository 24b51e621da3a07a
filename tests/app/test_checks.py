from datetime import timedelta

import pytest
from django.utils import timezone

from fairmark.checks.models import Check, CheckPlan
from fairmark.checks.queue import HOLD
from fairmark.grading.check_order import check_order_for
from fairmark.jobs.running import job_run
from fairmark.jobs.services import due_jobs
from fairmark.reviews.models import StaffGrade
from tests.app.cohort import browser, words


def work_off_jobs():
    for job in due_jobs(timezone.now()):
        job_run(job.pk)


@pytest.fixture
def cohort(make_cohort):
    """Twelve submissions, with a budget of three."""
    cohort = make_cohort(12, reviews_due=3, check_percent=25).start_reviewing()
    return cohort.review_all(lambda reviewer, author: (author + reviewer % 3) % 11).close()


def take(cohort, by, **data):
    """Press "next", wait if asked to, and return the check that it led to."""
    page = cohort.press("check-next", by=by, **data)
    if "Working out" in page.text:
        client, headers = browser(by), {"HX-Request": "true"}
        assert client.post(cohort.url("check-next"), data, headers=headers).status_code == 204
        work_off_jobs()
        page = client.get(client.post(cohort.url("check-next"), data, headers=headers)["HX-Redirect"])
    return page.context.get("check")


def grade(cohort, check, given=5, **data):
    return cohort.press("check", check.pk, by=check.checker, grade=given, **data)


def test_staff_share_one_queue_in_its_order_until_the_budget_is_spent(cohort):
    order = check_order_for(cohort.assignment)
    first, second = take(cohort, cohort.ta), take(cohort, cohort.instructor)
    assert [first.submission_id, second.submission_id] == order[:2]
    assert take(cohort, cohort.ta) == first

    third = grade(cohort, first, next="").context["check"]
    assert third.submission_id == order[2]
    assert "nothing more in the queue" in words(grade(cohort, second, next=""))
    grade(cohort, third)
    assert "3 of 3 checked" in cohort.page(cohort.ta, "checks")
    assert take(cohort, cohort.ta, beyond="").submission_id not in order[:3]


def test_order_is_renewed_as_staff_grades_arrive(cohort):
    check = take(cohort, cohort.ta)
    grade(cohort, check)
    work_off_jobs()
    assert CheckPlan.objects.get().order == check_order_for(cohort.assignment)
    assert check.submission_id not in CheckPlan.objects.get().order


def test_peer_grades_are_hidden_until_the_checker_has_graded(cohort):
    check = take(cohort, cohort.ta)
    before = cohort.page(cohort.ta, "check", check.pk) + words(grade(cohort, check, 11))
    assert "Clear enough" not in before
    assert "Surname" not in before
    assert words(grade(cohort, check)).count("Clear enough") == check.submission.reviews.count()


def test_work_with_no_grade_comes_first_even_with_no_budget(make_cohort):
    cohort = make_cohort(3, reviews_due=1, check_percent=0).start_reviewing()
    reviewed = cohort.review(cohort.students[0]).submission_id
    cohort.close()
    while check := take(cohort, cohort.ta):
        grade(cohort, check)
    assert set(cohort.assignment.submissions.filter(staff_grade=None).values_list("pk", flat=True)) == {reviewed}


def test_skipped_work_goes_to_a_colleague(cohort):
    skipped = take(cohort, cohort.ta)
    following = cohort.press("check-skip", skipped.pk, by=cohort.ta).context["check"]
    assert following.submission_id != skipped.submission_id
    assert take(cohort, cohort.instructor).submission_id == skipped.submission_id


def test_skipped_work_comes_back_last_and_can_still_be_graded(make_cohort):
    cohort = make_cohort(2, check_percent=0).start_reviewing().close()
    first = take(cohort, cohort.ta)
    second = cohort.press("check-skip", first.pk, by=cohort.ta).context["check"]
    again = grade(cohort, second, next="").context["check"]
    assert again.submission_id == first.submission_id
    grade(cohort, first, 3)  # from the tab that was skipped
    assert StaffGrade.objects.get(submission=first.submission).grade == 3


def test_abandoned_check_is_taken_over_and_never_graded_twice(cohort):
    abandoned = take(cohort, cohort.ta)
    cohort.clock.shift(HOLD + timedelta(minutes=1))
    taken_over = take(cohort, cohort.instructor)
    assert taken_over.submission_id == abandoned.submission_id

    late = grade(cohort, abandoned, 2, comment="My long comment")
    assert "has taken this one over" in words(late)
    assert "My long comment</textarea>" in late.text
    for _ in range(2):
        grade(cohort, taken_over, 8)
    assert "has graded this in the meantime" in words(grade(cohort, abandoned, 2))
    assert StaffGrade.objects.get().grade == 8
    assert cohort.assignment.audit_entries.filter(action__startswith="Gave").count() == 1


def test_slow_check_that_nobody_took_over_can_be_finished(cohort):
    check = take(cohort, cohort.ta)
    cohort.clock.shift(3 * HOLD)
    grade(cohort, check)
    assert Check.objects.get().state == "done"


def get_version_token(cohort, member, route, pk):
    return browser(member).get(cohort.url(route, pk)).context["form"].stamp


@pytest.mark.slow
@pytest.mark.parametrize("is_namesake", [False, True])
def test_colleagues_grade_is_attributed_and_not_overwritten_unseen(cohort, is_namesake):
    colleague = cohort.enrol(cohort.ta.name if is_namesake else "Cora Colleague", "ta")
    check = take(cohort, cohort.ta)
    assert ("You gave 5" in words(grade(cohort, check))) != is_namesake
    old_token = get_version_token(cohort, cohort.ta, "check", check.pk)
    cohort.press("submission", check.submission_id, by=colleague, grade=9)

    page = cohort.page(cohort.ta, "check", check.pk)
    assert f"{colleague.name} gave 9" in page
    assert "You gave" not in page
    assert "has graded this in the meantime" in words(grade(cohort, check, 6))
    rejected = grade(cohort, check, 6, stamp=old_token)
    assert "Grade: 9" in words(rejected)
    assert StaffGrade.objects.get().grade == 9

    grade(cohort, check, 6, stamp=rejected.context["form"].stamp)
    assert StaffGrade.objects.get().grade == 6


@pytest.mark.parametrize(("route", "data"), [("submission", {"grade": 2}), ("staff-grade-remove", {})])
def test_stale_submission_page_keeps_the_newer_grade(cohort, route, data):
    student = cohort.students[0]
    submission_id = cohort.submission_of(student).pk
    cohort.staff_grade(student, 5)
    old_token = get_version_token(cohort, cohort.instructor, "submission", submission_id)
    cohort.staff_grade(student, 9)

    rejected = cohort.press(route, submission_id, stamp=old_token, **data)
    assert "changed after you opened the page" in words(rejected)
    assert StaffGrade.objects.get().grade == 9

    cohort.press(route, submission_id, stamp=rejected.context["form"].stamp, **data)
    assert StaffGrade.objects.values_list("grade", flat=True).first() == data.get("grade")


def test_penalty_from_the_check_screen_does_not_use_the_budget(cohort):
    page = words(grade(cohort, take(cohort, cohort.ta), 0, is_penalty="on"))
    assert "0 of 3 checked" in page
    assert "You gave 0. It is marked as a penalty." in page
