"""A team change does not reopen the late window for a student who could read the model answer."""

from datetime import timedelta

import pytest
from django.utils import timezone

from fairmark.common.errors import Refused
from fairmark.workflows.extensions import extension_grant
from tests.app.cohort import OPENS
from tests.app.scoring import save_rubric
from tests.app.teaming import move

MODEL_ANSWER = "Induct on the height."
PREVIEW_WARNING = "will need an extension to submit"


@pytest.fixture
def cohort(make_cohort):
    """Students 0 and 1 have submitted as a team; student 2 has not submitted."""
    cohort = make_cohort(3, team_size=2, late_until=OPENS + timedelta(days=3))
    move(cohort, cohort.students[:2])
    cohort.submit(cohort.students[0])
    return cohort


def assert_late_submission_refused(cohort, student):
    assert "Hand in late" not in cohort.page(student)
    with pytest.raises(Refused, match="had access to the model answer"):
        cohort.submit(student, MODEL_ANSWER)


def test_student_moved_after_reading_model_answer_needs_an_extension(cohort):
    student = cohort.students[1]
    save_rubric(cohort, model_answer=MODEL_ANSWER)
    cohort.start_reviewing([])
    assert MODEL_ANSWER in cohort.page(student)

    assert PREVIEW_WARNING in move(cohort, [student])
    assert_late_submission_refused(cohort, student)

    now = timezone.now()
    deadline = now + timedelta(hours=1)
    extension_grant(
        cohort.seat(cohort.instructor), student, submissions_close_at=deadline, reviews_close_at=None, now=now
    )
    cohort.clock.move_to(deadline)
    assert cohort.submit(student).is_late


def test_restriction_covers_new_team_mates_and_survives_later_moves(cohort):
    student, team_mate = cohort.students[1:]
    save_rubric(cohort, model_answer=MODEL_ANSWER)
    cohort.start_reviewing([])
    move(cohort, [student, team_mate])
    assert_late_submission_refused(cohort, team_mate)
    assert MODEL_ANSWER in cohort.page(team_mate)

    move(cohort, [student])

    assert_late_submission_refused(cohort, student)
    assert_late_submission_refused(cohort, team_mate)


@pytest.mark.parametrize(("model_answer", "is_moved_after_deadline"), [(MODEL_ANSWER, False), ("", True)])
def test_student_who_had_no_access_can_submit_late(cohort, model_answer, is_moved_after_deadline):
    student = cohort.students[1]
    save_rubric(cohort, model_answer=model_answer)
    if is_moved_after_deadline:
        cohort.start_reviewing([])
    assert PREVIEW_WARNING not in move(cohort, [student])
    cohort.start_reviewing([])
    assert MODEL_ANSWER not in cohort.page(student)
    assert cohort.submit(student).is_late
