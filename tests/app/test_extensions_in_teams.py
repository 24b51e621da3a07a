"""Where extensions and late penalties meet teams, dropping and publication."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from fairmark.appeals.services import appeal_answer, appeal_create
from fairmark.common.errors import Refused
from fairmark.courses.models import Rubric
from fairmark.grading.feedback import published_grade
from fairmark.workflows.dropping import students_drop, students_restore
from fairmark.workflows.handing_in import work_hand_in
from tests.app.cohort import browser, words
from tests.app.teaming import move, pair_up
from tests.app.test_assignments import edit
from tests.app.test_extensions import extend
from tests.app.test_late_work import LATE

WEDNESDAY, NEXT_WEEK = "2027-03-03T08:59", "2027-03-11T08:59"


def march(day):
    return datetime(2027, 3, day, 9, tzinfo=UTC)


def review_deadlines(cohort):
    return [cohort.seat(one).schedule.reviews_close_at for one in cohort.students]


def drop(cohort, student):
    students_drop(cohort.course, [student], now=timezone.now())


def restore(cohort, student):
    students_restore(cohort.course, [student])


def regrade(cohort, student, grade):
    appeal_create(cohort.seat(student), reason="Look again.", now=timezone.now())
    appeal = cohort.assignment.appeals.get()
    appeal_answer(
        cohort.seat(cohort.instructor), appeal, answer="Agreed.", new_grade=Decimal(grade), now=timezone.now()
    )


def test_mending_a_mistyped_extension_mends_it_for_the_whole_team(make_cohort):
    cohort = pair_up(make_cohort(2, team_size=2))
    extend(cohort, cohort.students[0], "2028-03-03T08:59")
    extend(cohort, cohort.students[0], WEDNESDAY)
    assert review_deadlines(cohort) == [march(5), march(5)]


@pytest.mark.parametrize("work", [WEDNESDAY, "2027-03-20T08:59"])
def test_a_team_mates_own_time_to_review_outlives_the_teams_extension(make_cohort, work):
    cohort = pair_up(make_cohort(2, team_size=2))
    one, mate = cohort.students
    extend(cohort, mate, reviews=NEXT_WEEK)
    extend(cohort, one, work)
    assert review_deadlines(cohort)[1] >= march(11)
    cohort.press("extension-remove", one.pk)
    assert review_deadlines(cohort) == [march(4), march(11)]


def test_more_time_to_review_is_one_students_even_in_a_team_with_an_extension(make_cohort):
    cohort = pair_up(make_cohort(2, team_size=2))
    extend(cohort, cohort.students[0], WEDNESDAY)
    extend(cohort, cohort.students[0], WEDNESDAY, NEXT_WEEK)
    assert review_deadlines(cohort) == [march(11), march(5)]


def test_a_move_warns_that_a_team_gets_more_time(make_cohort):
    cohort = make_cohort(3, team_size=3)
    one, mate, extended = cohort.students
    assert "extension" not in move(cohort, [one, mate])
    extend(cohort, extended, WEDNESDAY)
    assert f"These students get a team-mate's extension: {one}, {mate}." in move(cohort, [extended], one)


def test_a_waiver_is_no_extension(make_cohort):
    cohort = make_cohort(3, reviews_due=2, review_percent=50, **LATE)
    *early, late = cohort.students
    cohort.start_reviewing(early).submit(late)
    cohort.review_all(lambda reviewer, author: 8, reviewers=early)
    cohort.press("penalty-waive", late.pk)
    cohort.clock.shift(timedelta(hours=1))
    cohort.press("move-on", phase="reviewing")
    cohort.run()
    assert cohort.column("final_grade")[2] == "4.00"

    cohort.press("penalty-waive", late.pk, undo="")
    cohort.run()
    assert cohort.column("final_grade")[2] == "3.50"


def test_a_waiver_stays_with_the_work_that_it_was_for(make_cohort):
    cohort = pair_up(make_cohort(4, team_size=3, review_percent=0, **LATE)).start_reviewing([])
    forgiven, mover, other, _ = cohort.students
    for student in (other, forgiven):
        cohort.submit(student)
        cohort.staff_grade(student, 8)
    cohort.press("penalty-waive", forgiven.pk)
    move(cohort, [mover], other)
    cohort.close().run()
    assert cohort.column("final_grade") == ["8.00", "7.00", "7.00", "7.00"]


def test_an_extension_cannot_be_given_up_before_it_has_begun(make_cohort):
    cohort = make_cohort(1)
    [student] = cohort.students
    extend(cohort, student, WEDNESDAY)
    cohort.submit(student)
    cohort.press("extension-finish", by=student)
    assert cohort.seat(student).schedule.submissions_close_at == march(3)


def test_published_work_cannot_be_reopened_through_a_team_mate_who_was_away(make_cohort):
    cohort = pair_up(make_cohort(4, team_size=2))
    away = cohort.students[1]
    cohort.start_reviewing().review_all().close()
    drop(cohort, away)
    cohort.run()
    cohort.publish()
    restore(cohort, away)
    assert "can no longer be replaced" in extend(cohort, away, NEXT_WEEK)


def test_work_that_was_graded_on_appeal_cannot_be_reopened(make_cohort):
    cohort = make_cohort(1).start_reviewing().close()
    [student] = cohort.students
    cohort.press("ruling", student.pk, kind="override", grade=5)
    cohort.run()
    cohort.publish()
    regrade(cohort, student, 9)
    assert "can no longer be replaced" in extend(cohort, student, NEXT_WEEK)


def test_an_appeal_reaches_a_student_who_was_away_for_the_latest_publication(make_cohort):
    cohort = make_cohort(3, review_percent=0).start_reviewing().review_all().close()
    away = cohort.students[0]
    for change in (drop, restore):
        cohort.run()
        cohort.publish()
        change(cohort, away)
    regrade(cohort, away, 9)
    assert published_grade(cohort.seat(away)).final_grade == 9


def test_nobody_reads_the_reviews_of_work_that_they_can_still_replace(make_cohort):
    cohort = make_cohort(2).start_reviewing().review_all()
    student = cohort.students[0]
    extend(cohort, student, NEXT_WEEK)
    cohort.close().run()
    cohort.publish()
    assert browser(student).get(cohort.url("review-report", 1)).status_code == 404


def test_instructors_are_told_when_they_reopen_work_after_the_model_answer_was_shown(make_cohort):
    cohort = make_cohort(2)
    Rubric.objects.update(model_answer="By induction.")
    assert "model answer" not in extend(cohort, cohort.students[0], WEDNESDAY)
    cohort.start_reviewing([])
    assert "may have seen the model answer" not in extend(cohort, cohort.students[0], NEXT_WEEK)
    assert "may have seen the model answer" in extend(cohort, cohort.students[1], WEDNESDAY)


@pytest.mark.parametrize("field", ["late_until", "submissions_close_at"])
def test_reopening_for_the_class_warns_of_the_model_answer_too(make_cohort, field):
    cohort = make_cohort(1).start_reviewing([])
    Rubric.objects.update(model_answer="By induction.")
    assert "may have seen the model answer" in words(edit(cohort, **{field: WEDNESDAY}))


def test_an_upload_that_ends_after_its_author_was_dropped_stays_out_of_the_pool(make_cohort):
    cohort = make_cohort(1)
    seat = cohort.seat(cohort.students[0])
    drop(cohort, seat.member)
    with pytest.raises(Refused, match="no longer in this course"):
        work_hand_in(seat, text="A slow upload", now=timezone.now())


def test_an_excused_student_who_had_handed_in_is_told_too(make_cohort):
    cohort = make_cohort(2).start_reviewing()
    cohort.press("ruling", cohort.students[0].pk, kind="excused")
    assert ["You are excused" in cohort.page(one) for one in cohort.students] == [True, False]
