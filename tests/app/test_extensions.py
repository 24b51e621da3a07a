from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.courses.models import Team, TeamMember
from fairmark.courses.schedule import Phase
from fairmark.reviews.models import Review, StaffGrade
from fairmark.reviews.selectors import staff_queue
from tests.app.cohort import words

MONDAY, WEDNESDAY = datetime(2027, 3, 8, 17, tzinfo=UTC), datetime(2027, 3, 10, 17, tzinfo=UTC)
TUESDAY, THURSDAY = "2027-03-09T16:59", "2027-03-11T16:59"


@pytest.fixture
def cohort(make_cohort):
    return make_cohort(4, submissions_close_at=MONDAY, reviews_close_at=WEDNESDAY, reviews_due=3)


def extend(cohort, student, work="", reviews=""):
    return words(cohort.press("extension", student.pk, submissions_close_at=work, reviews_close_at=reviews))


def test_r4_extension_reaches_both_deadlines_and_warns(cohort):
    a, b, *others = cohort.students
    assert "after classmates have stopped reviewing" in extend(cohort, a, THURSDAY)
    assert cohort.seat(a).schedule.reviews_close_at == datetime(2027, 3, 13, 17, tzinfo=UTC)
    cohort.start_reviewing(others).clock.move_to(datetime(2027, 3, 11, 16, tzinfo=UTC))

    assert not cohort.submit(a).is_late
    with pytest.raises(Refused, match="has passed"):
        cohort.submit(b)

    cohort.clock.shift(timedelta(hours=1))
    assert cohort.review(a).state == Review.State.SUBMITTED
    assert list(staff_queue(cohort.seat(cohort.ta), timezone.now()).filter(team__students=a))


def test_work_that_can_still_change_is_kept_from_reviewers_and_staff_until_it_is_final(cohort):
    a, *others = cohort.students
    extend(cohort, a, TUESDAY)
    cohort.start_reviewing().review_all(reviewers=others)
    assert not cohort.submission_of(a).reviews.exists()
    assert "2 of 2" in cohort.page(others[0])
    with pytest.raises(Refused, match="Reviewing starts"):
        cohort.claim(a)
    with pytest.raises(Refused, match="can still replace"):
        cohort.staff_grade(a, 5)

    cohort.press("extension-finish", by=a)

    assert cohort.claim(others[0]).submission == cohort.submission_of(a)
    assert cohort.claim(a)
    with pytest.raises(Refused, match="has passed"):
        cohort.submit(a, "After a look at the others")


def test_nobody_owes_a_review_of_work_that_came_after_they_had_to_stop(cohort):
    a, *others = cohort.students
    extend(cohort, a, THURSDAY)
    cohort.start_reviewing().review_all(reviewers=others).clock.move_to(WEDNESDAY + timedelta(days=5))
    cohort.run()
    assert cohort.column("reviews_due") == ["3", "2", "2", "2"]
    assert cohort.column("reviews_done") == ["0", "2", "2", "2"]


def test_replacing_reviewed_work_withdraws_its_grades_and_reviewers_keep_credit(cohort):
    a, *others = cohort.students
    cohort.start_reviewing().review_all(lambda reviewer, author: 2 if author == 0 else 7).staff_grade(a, 1)
    page = extend(cohort, a, TUESDAY)
    assert "already seen classmates" in page
    assert "are withdrawn" in page

    cohort.clock.shift(timedelta(minutes=1))
    cohort.submit(a, "The right file this time")

    assert set(cohort.submission_of(a).reviews.values_list("state", flat=True)) == {Review.State.WITHDRAWN}
    assert (cohort.submission_of(a).likely_reviews, StaffGrade.objects.count()) == (0, 0)
    assert "3 of 3" in cohort.page(others[0])
    cohort.close().run()
    assert cohort.column("status") == ["pending", "graded", "graded", "graded"]
    assert cohort.column("reviews_done") == ["3"] * 4


def test_an_unused_extension_costs_no_review(cohort):
    cohort.start_reviewing().review_all()
    extend(cohort, cohort.students[0], TUESDAY)
    cohort.close().run()
    assert cohort.column("consensus") == ["7.00"] * 4


def test_one_long_extension_does_not_hold_up_the_class(cohort):
    a, *others = cohort.students
    extend(cohort, a, "2027-04-01T12:00")
    cohort.start_reviewing(others).review_all(reviewers=others).close().run()
    assert "1 can still hand in work" in cohort.page(cohort.instructor, "publish")
    cohort.press("rule-missing", kind="zero")
    cohort.publish()
    before = cohort.grades("published-csv")
    assert (before[0]["status"], before[0]["final_grade"]) == ("pending", "")

    cohort.clock.shift(timedelta(days=7))
    assert "Your work is in" in words(cohort.press("submit", by=a, text="Back from hospital"))
    cohort.press("extension-finish", by=a)
    with pytest.raises(Refused, match="Grades are published"):
        cohort.claim(a)
    cohort.staff_grade(a, 8)
    cohort.run()
    cohort.publish()

    after = cohort.grades("published-csv")
    assert (after[0]["final_grade"], after[0]["reviews_due"]) == ("8.00", "0")
    assert after[1:] == before[1:]


def test_grades_go_out_of_date_when_more_time_to_review_runs_out(cohort):
    a, *others = cohort.students
    extend(cohort, a, reviews=THURSDAY)
    cohort.start_reviewing().review_all(reviewers=others).close().run()
    assert cohort.seat(a).phase(timezone.now()) is Phase.REVIEWING
    assert "Publishing ends it" in cohort.page(cohort.instructor, "publish")

    cohort.clock.shift(timedelta(days=2))
    with pytest.raises(Refused, match="out of date"):
        cohort.publish()
    cohort.run()
    assert cohort.column("reviews_due")[0] == "3"


def test_published_work_cannot_be_reopened(cohort):
    cohort.start_reviewing().review_all().close().run()
    cohort.publish()
    assert "can no longer be replaced" in extend(cohort, cohort.students[0], THURSDAY)
    assert not cohort.assignment.extensions.exists()


def test_more_time_for_the_work_is_the_whole_teams(cohort):
    a, b, c, _ = cohort.students
    team = Team.objects.create(assignment=cohort.assignment)
    TeamMember.objects.bulk_create(TeamMember(team=team, assignment=cohort.assignment, student=one) for one in (a, b))
    assert "rest of the team" in extend(cohort, a, TUESDAY)
    cohort.clock.move_to(MONDAY)
    assert [cohort.seat(one).phase(MONDAY) for one in (a, b, c)] == ["submitting", "submitting", "reviewing"]

    cohort.press("extension-remove", b.pk)
    assert not cohort.assignment.extensions.exists()


@pytest.mark.parametrize(
    ("work", "reviews", "message"),
    [
        ("", "", "Enter a later deadline"),
        ("2027-03-02T10:00", "", "no later than the class"),
        ("", TUESDAY, "no later than the class"),
        (THURSDAY, TUESDAY, "Reviews must be due after the work"),
    ],
)
def test_an_extension_that_extends_nothing_is_refused(cohort, work, reviews, message):
    assert message in extend(cohort, cohort.students[0], work, reviews)
    assert not cohort.assignment.extensions.exists()
