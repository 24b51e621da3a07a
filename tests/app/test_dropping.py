import pytest
from django.urls import reverse
from django.utils import timezone

from fairmark.reviews.selectors import coverage
from fairmark.workflows.dropping import students_drop, students_restore
from tests.app.cohort import api, browser, csv_rows, words


def drop(cohort, student):
    students_drop(cohort.course, [student], now=timezone.now())


def test_r8_a_dropped_student_leaves_the_pool_and_their_finished_review_stands(make_cohort):
    cohort = make_cohort(10, reviews_due=9).start_reviewing()
    d, thorough, *rest = cohort.students
    finished, held = cohort.review(d, 3), cohort.claim(d)
    cohort.review_all(reviewers=[thorough])
    likely = type(held.submission).objects.get(pk=held.submission_id).likely_reviews

    drop(cohort, d)

    assert "Handed in 9 of 9".replace(" ", "") in cohort.page(cohort.ta).replace(" ", "")
    assert sum(coverage(cohort.seat(cohort.ta)).values()) == 9
    held.submission.refresh_from_db()
    assert held.submission.likely_reviews == likely - held.likelihood
    cohort.review_all(reviewers=rest)
    assert [review.reviewer for review in cohort.assignment.reviews.filter(version__sent_by=d)] == [thorough]
    run = cohort.close().run()
    rows = {row["login"]: row for row in csv_rows(browser(cohort.instructor).get(cohort.url("draft-csv")))}
    assert d.login not in rows
    assert sum(run.histogram) == 9
    assert rows[finished.version.sent_by.login]["consensus"] == "6.56"  # eight 7s and the 3
    assert (rows[thorough.login]["reviews_done"], rows[thorough.login]["reviews_due"]) == ("9", "9")
    assert {(rows[one.login]["reviews_done"], rows[one.login]["reviews_due"]) for one in rest} == {("8", "8")}


@pytest.mark.parametrize("within_section", [False, True])
def test_leaving_after_reviews_have_closed_lowers_nobodys_duty(make_cohort, within_section):
    cohort = make_cohort(4, reviews_due=3, reviews_within_section=within_section).start_reviewing().close()
    drop(cohort, cohort.students.pop())
    cohort.run()
    assert cohort.column("reviews_due") == ["3"] * 3


def test_a_dropped_student_reaches_nothing_and_is_told_why(make_cohort):
    cohort = make_cohort(3).start_reviewing()
    student = cohort.students[0]
    review = cohort.review(student)
    drop(cohort, student)
    for path in (
        cohort.url("assignment"),
        reverse("course", args=[cohort.course.pk]),
        reverse("review", args=[review.pk]),
    ):
        assert browser(student).get(path).status_code == 404
    assert api(student).post(cohort.url("api-next-review")).status_code == 404
    assert "You are no longer in Proofs" in words(browser(student).get(reverse("home")))


def test_dropping_moves_nobody_elses_grade_and_restoring_undoes_it(make_cohort):
    cohort = make_cohort(8, reviews_due=3, method="calibrated", review_grade_method="fair").start_reviewing()
    cohort.review_all(lambda reviewer, author: (author + reviewer % 3) % 11).close().run()
    before = cohort.grades()
    leaver = cohort.students.pop()

    drop(cohort, leaver)
    assert "out of date" in cohort.page(cohort.instructor, "publish")
    cohort.run()
    assert cohort.grades() == before[:-1]
    assert str(leaver) not in cohort.page(cohort.ta, "submissions")

    students_restore(cohort.course, [leaver])
    cohort.students.append(leaver)
    cohort.run()
    assert cohort.grades() == before
    assert cohort.submission_of(leaver).in_pool
