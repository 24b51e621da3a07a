"""The grace period, the late window, and who may review without having handed in."""

from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.courses.models import Assignment
from fairmark.reviews.selectors import coverage
from fairmark.submissions.selectors import work_is_final
from fairmark.workflows.extensions import extension_grant
from tests.app.cohort import OPENS, api, browser, words
from tests.app.test_assignments import create, edit

DUE = OPENS + timedelta(days=1)
LATE = {"late_until": DUE + timedelta(hours=40), "late_percent": 10}


def test_r18_grace_accepts_work_and_holds_back_reviewing(make_cohort):
    cohort = make_cohort(2)
    create(cohort, submissions_close_at="2027-03-02T16:59", grace_minutes=5)
    cohort.assignment = Assignment.objects.get(title="Limits")
    first, second = cohort.students
    assert "Tue 2 Mar 2027, 16:59" in cohort.page(first)

    cohort.clock.move_to(datetime(2027, 3, 2, 17, 0, 30, tzinfo=UTC))
    assert "Your work is in. Its receipt" in words(cohort.press("submit", by=first, text="Just made it"))
    with pytest.raises(Refused, match="Reviewing starts"):
        cohort.claim(second)

    cohort.clock.move_to(datetime(2027, 3, 2, 17, 5, tzinfo=UTC))
    refused = words(cohort.press("submit", by=second, text="Kept on screen"))
    assert "The deadline, Tue 2 Mar 2027, 16:59 UTC, has passed" in refused
    assert "Kept on screen" in refused


def test_changing_the_grace_leaves_the_deadline_alone(make_cohort):
    cohort = make_cohort(0)
    for minutes in (10, 3):
        edit(cohort, grace_minutes=minutes)
        cohort.assignment.refresh_from_db()
        schedule = cohort.assignment.schedule
        assert (schedule.submissions_due_at, schedule.submissions_close_at) == (DUE, DUE + timedelta(minutes=minutes))
    cohort.clock.shift(timedelta(hours=1))
    cohort.press("move-on", phase="submitting")
    cohort.assignment.refresh_from_db()
    assert cohort.assignment.schedule.submissions_due_at == timezone.now()


@pytest.mark.parametrize("until", ["2027-03-01T12:00", "2027-04-01T12:00"])
def test_late_window_lies_between_the_two_deadlines(make_cohort, until):
    assert "Late work must end after the deadline" in words(edit(make_cohort(0), late_until=until))


def test_r3_late_work_is_handed_out_next_and_its_author_reviews_at_once(make_cohort):
    cohort = make_cohort(6, reviews_due=2, **LATE)
    *early, late = cohort.students
    cohort.start_reviewing(early)
    for student in early:
        cohort.review(student)
    cohort.clock.shift(timedelta(hours=2))
    assert "Hand in “Induction” late" in words(browser(late).get(reverse("home")))
    assert "loses 1 of its 10 points" in cohort.page(late, "submit")

    assert "Your work is in, late." in words(cohort.press("submit", by=late, text="Sorry"))

    assert cohort.claim(late).submission != cohort.submission_of(late)
    assert cohort.claim(early[0]).submission == cohort.submission_of(late)


def test_r2_work_that_comes_after_the_reviews_is_flagged_and_waits(make_cohort):
    cohort = make_cohort(10, reviews_due=3, **LATE)
    *early, late = cohort.students
    cohort.start_reviewing(early).review_all(reviewers=early)
    cohort.submit(late)

    assert f"{late} 0 of 3" in cohort.page(cohort.ta, "submissions")
    assert coverage(cohort.seat(cohort.ta))[0] == 1
    run = cohort.run()
    assert (cohort.grades()[-1]["status"], cohort.grades()[-1]["final_grade"]) == ("pending", "")
    assert sum(run.histogram) == 9

    cohort.press("extra-reviews")
    assert cohort.claim(early[0]).submission == cohort.submission_of(late)


def test_late_upload_never_replaces_work_that_was_on_time(make_cohort):
    cohort = make_cohort(2, **LATE).start_reviewing()
    student = cohort.students[0]
    page = words(cohort.press("submit", by=student, text="Second thoughts"))
    assert "Your earlier work stands" in page
    assert "Second thoughts" in page
    assert cohort.submission_of(student).current.text == "Proof number 0."


def test_late_work_is_handed_in_once_and_a_double_click_is_harmless(make_cohort):
    cohort = make_cohort(1, **LATE).start_reviewing([])
    [student] = cohort.students
    assert cohort.submit(student, "Late") == cohort.submit(student, "Late")
    with pytest.raises(Refused, match="earlier work stands"):
        cohort.submit(student, "Later still")


def test_nobody_reads_first_and_hands_in_afterwards(make_cohort):
    cohort = make_cohort(3, **LATE)
    *early, late = cohort.students
    cohort.start_reviewing(early)
    assert not work_is_final(cohort.seat(late), timezone.now())
    assert api(late).post(cohort.url("api-next-review")).status_code == 409
    assert "Start a review" not in cohort.page(late)

    cohort.clock.move_to(LATE["late_until"])
    assert work_is_final(cohort.seat(late), timezone.now())
    with pytest.raises(Refused, match="has passed"):
        cohort.submit(late)
    assert cohort.claim(late)


@pytest.mark.parametrize(
    ("after", "given", "final"),
    [
        (timedelta(0), 8, "7.00"),
        (timedelta(hours=23), 8, "7.00"),
        (timedelta(hours=24), 8, "6.00"),
        (timedelta(hours=24), 1, "0.00"),
    ],
)
def test_penalty_counts_each_day_begun_and_stops_at_zero(make_cohort, after, given, final):
    cohort = make_cohort(2, review_percent=0, **LATE)
    early, late = cohort.students
    cohort.start_reviewing([early]).clock.shift(after)
    cohort.submit(late)
    cohort.review_all(lambda reviewer, author: given).close().run()
    assert cohort.column("consensus") == [f"{given}.00"] * 2
    assert cohort.column("final_grade") == [f"{given}.00", final]


def test_penalty_spares_the_credit_for_reviewing_and_can_be_waived(make_cohort):
    cohort = make_cohort(3, review_percent=50, **LATE)
    *early, late = cohort.students
    cohort.start_reviewing(early).submit(late)
    cohort.review_all(lambda reviewer, author: 8).close().run()
    assert cohort.column("final_grade") == ["9.00", "9.00", "8.50"]

    cohort.press("penalty-waive", late.pk)
    assert "out of date" in cohort.page(cohort.instructor, "publish")
    cohort.run()
    assert cohort.column("final_grade") == ["9.00"] * 3


def test_moving_a_past_deadline_earlier_makes_nobody_late(make_cohort):
    cohort = make_cohort(2, review_percent=0, **LATE)
    cohort.clock.shift(timedelta(hours=20))
    cohort.start_reviewing().review_all()
    edit(cohort, submissions_close_at="2027-03-01T12:00")
    cohort.close().run()
    assert cohort.column("final_grade") == ["7.00", "7.00"]


def test_a_setting_keeps_reviewing_to_those_who_handed_in(make_cohort):
    cohort = make_cohort(3, only_authors_review=True)
    *authors, idle = cohort.students
    cohort.start_reviewing(authors)
    with pytest.raises(Refused, match="only those who handed in"):
        cohort.claim(idle)
    assert "only those who handed in work can review" in cohort.page(idle)
    assert "Nothing is waiting for you" in words(browser(idle).get(reverse("home")))
    assert cohort.claim(authors[0])


def test_keeping_reviewing_to_authors_after_a_run_outdates_it_and_is_explained(make_cohort):
    cohort = make_cohort(1).start_reviewing([]).close()
    cohort.run()
    edit(cohort, only_authors_review=True)
    assert "out of date" in cohort.page(cohort.instructor, "publish")

    cohort.run()
    cohort.press("rule-missing", kind="zero")
    cohort.publish()
    assert cohort.column("final_grade") == ["0.00"]
    assert "Only those who handed in work could review" in cohort.page(cohort.students[0])


def test_an_excused_student_is_told_at_once_and_asked_for_nothing(make_cohort):
    cohort = make_cohort(1)
    [student] = cohort.students
    cohort.press("ruling", student.pk, kind="excused")
    assert "Nothing is waiting for you" in words(browser(student).get(reverse("home")))
    assert "You are excused" in cohort.page(student)


def test_late_receipt_states_its_penalty_as_extensions_and_waivers_change(make_cohort):
    cohort = make_cohort(1, **LATE).start_reviewing([])
    [student] = cohort.students
    cohort.clock.shift(timedelta(hours=25))
    [message] = cohort.press("submit", by=student, text="Sorry").context["messages"]
    assert "loses 2 of its 10 points" in str(message)

    def assert_penalty(sentence, points):
        assert sentence in cohort.page(student)
        assert sentence in cohort.page(cohort.ta, "submission", cohort.submission_of(student).pk)
        assert api(student).get(cohort.url("api-own-work")).json()["late_penalty"] == points

    assert_penalty("loses 2 of its 10 points", 2)
    extend_deadline(cohort, student, timedelta(hours=12))
    assert_penalty("loses 1 of its 10 points", 1)
    cohort.press("penalty-waive", student.pk)
    assert_penalty("the penalty has been waived", 0)


@pytest.mark.parametrize(
    ("extension", "expected"),
    [
        (timedelta(hours=12), "Days count from your own deadline, Tue 2 Mar 2027, 20:59 UTC"),
        (timedelta(days=5), "No work is taken after your deadline, Sun 7 Mar 2027, 08:59 UTC"),
    ],
)
def test_student_with_an_extension_sees_their_own_late_rule(make_cohort, extension, expected):
    cohort = make_cohort(1, **LATE)
    extend_deadline(cohort, cohort.students[0], extension)
    for route in ("assignment", "submit"):
        assert expected in cohort.page(cohort.students[0], route)


def extend_deadline(cohort, student, duration):
    deadline, seat = cohort.assignment.submissions_close_at + duration, cohort.seat(cohort.instructor)
    extension_grant(seat, student, submissions_close_at=deadline, reviews_close_at=None, now=timezone.now())
