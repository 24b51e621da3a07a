"""What a student owes in a class so small that there is less to review than the assignment asks."""

from datetime import timedelta

import pytest
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.courses.models import Enrolment
from fairmark.teams.bars import Bar, bar_add, bar_remove
from fairmark.workflows.dropping import students_drop, students_restore
from tests.app.test_assignments import edit
from tests.app.test_extensions import extend

NEXT_WEEK = "2027-03-11T12:00"


def owed(cohort):
    cohort.run()
    return [f"{row['reviews_done']} of {row['reviews_due']}" for row in cohort.grades()]


def test_a_student_who_comes_back_after_the_close_adds_to_nobodys_duty(make_cohort):
    cohort = make_cohort(4, reviews_due=3).start_reviewing()
    *stayed, left = cohort.students
    students_drop(cohort.course, [left], now=timezone.now())
    cohort.review_all(reviewers=stayed).close()
    students_restore(cohort.course, [left])
    assert owed(cohort)[:3] == ["2 of 2"] * 3
    assert "2 of 2" in cohort.page(stayed[0])


def test_a_bar_that_is_lifted_after_the_close_adds_to_nobodys_duty(make_cohort):
    cohort = make_cohort(4, reviews_due=3)
    bar_add(cohort.instructor, *cohort.students[:2])
    cohort.start_reviewing().review_all().close()
    bar_remove(cohort.instructor, Bar.objects.first().pk)
    assert owed(cohort) == ["2 of 2", "2 of 2", "3 of 3", "3 of 3"]


def test_a_change_of_section_after_the_close_adds_to_nobodys_duty(make_cohort):
    cohort = make_cohort(4, reviews_due=3, reviews_within_section=True)
    Enrolment.objects.filter(pk=cohort.students[3].pk).update(section="Evening")
    cohort.start_reviewing().review_all().close().run()
    Enrolment.objects.update(section="")
    assert owed(cohort) == ["2 of 2", "2 of 2", "2 of 2", "0 of 0"]


def test_an_extension_that_is_taken_back_after_the_close_adds_to_nobodys_duty(make_cohort):
    cohort = make_cohort(4, reviews_due=3)
    *others, extended = cohort.students
    extend(cohort, extended, NEXT_WEEK)
    cohort.start_reviewing().review_all(reviewers=others).close()
    cohort.press("extension-remove", extended.pk)
    assert owed(cohort)[:3] == ["2 of 2"] * 3


def test_a_student_with_more_time_owes_no_review_of_work_that_has_left(make_cohort):
    cohort = make_cohort(4, reviews_due=3)
    slow = cohort.students[0]
    extend(cohort, slow, reviews=NEXT_WEEK)
    cohort.start_reviewing().close().clock.shift(timedelta(hours=1))
    students_drop(cohort.course, [cohort.students.pop()], now=timezone.now())
    cohort.review_all(reviewers=[slow]).clock.shift(timedelta(days=30))
    assert owed(cohort) == ["2 of 2", "0 of 3", "0 of 3"]


def test_reviewing_that_reopens_asks_for_what_there_is_now(make_cohort):
    cohort = make_cohort(3, reviews_due=2)
    bar_add(cohort.instructor, *cohort.students[:2])
    assert owed(cohort.start_reviewing().review_all().close()) == ["1 of 1", "1 of 1", "2 of 2"]
    bar_remove(cohort.instructor, Bar.objects.first().pk)
    edit(cohort, reviews_close_at=NEXT_WEEK)
    cohort.assignment.refresh_from_db()
    assert owed(cohort.close()) == ["1 of 2", "1 of 2", "2 of 2"]


def test_a_run_from_before_a_change_of_duty_cannot_be_published(make_cohort):
    cohort = make_cohort(3, reviews_due=2).start_reviewing()
    cohort.run()
    bar_add(cohort.instructor, *cohort.students[:2])
    with pytest.raises(Refused, match="out of date"):
        cohort.close().publish()


def test_an_extension_after_publication_gives_no_credit_for_reviews_left_undone(make_cohort):
    cohort = make_cohort(4, reviews_due=2)
    idle, *others = cohort.students
    cohort.start_reviewing(others).review_all(reviewers=others).close().run()
    cohort.press("rule-missing", kind="zero")
    cohort.publish()

    assert "credit for reviewing stays as it is" in extend(cohort, idle, NEXT_WEEK)
    cohort.submit(idle)
    cohort.press("extension-finish", by=idle)
    cohort.staff_grade(idle, 8)

    assert owed(cohort)[0] == "0 of 2"
    assert cohort.column("final_grade")[0] == "6.00"


def test_reviewing_that_publication_cut_short_stays_forgiven(make_cohort):
    cohort = make_cohort(3, reviews_due=2)
    slow, *others = cohort.students
    extend(cohort, slow, reviews=NEXT_WEEK)
    cohort.start_reviewing().review_all(reviewers=others).close().run()
    cohort.publish()
    cohort.press("extension-remove", slow.pk)
    assert "out of date" not in cohort.page(cohort.instructor, "publish")
    assert owed(cohort)[0] == "0 of 0"


def test_a_student_who_may_not_review_earns_nothing_for_owing_nothing(make_cohort):
    cohort = make_cohort(3, reviews_due=1, only_authors_review=True)
    idle, *others = cohort.students
    extend(cohort, idle, reviews=NEXT_WEEK)
    cohort.start_reviewing(others).review_all(reviewers=others).close().run()
    cohort.press("rule-missing", kind="zero")
    assert cohort.column("final_grade")[0] == "0.00"
