"""Students who leave the course. What they did is kept, so that they can come back."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from fairmark.courses.models import Course, Enrolment, Role, TeamMember
from fairmark.courses.services.course import course_lock
from fairmark.courses.services.teams import members_lock
from fairmark.reviews.dues import dues_note
from fairmark.reviews.models import Review
from fairmark.reviews.withdrawing import reviews_withdraw
from fairmark.submissions.models import Submission
from fairmark.submissions.pool import pool_settle


@transaction.atomic
def students_drop(course: Course, students: Collection[Enrolment], *, now: datetime) -> None:
    """Their finished reviews stand, and so does the credit of those who reviewed their work."""
    leaving = _held(course, students)
    leaving.filter(dropped_at=None).update(dropped_at=now)
    reviews_withdraw(Review.objects.filter(reviewer__in=leaving, state=Review.State.OPEN))
    pool_settle(_work_of(leaving))


@transaction.atomic
def students_restore(course: Course, students: Collection[Enrolment]) -> None:
    returning = _held(course, students)
    returning.update(dropped_at=None)
    pool_settle(_work_of(returning))


def _held(course: Course, students: Collection[Enrolment]) -> QuerySet[Enrolment]:
    """Waits for what they are claiming or handing in, and for a team-mate who is being dropped at the same time."""
    course_lock(course)
    held = course.enrolments.filter(role=Role.STUDENT, pk__in=[student.pk for student in students])
    members_lock(held)
    if students:
        dues_note(course.assignments.filter(published_at=None))
    return held


def _work_of(students: QuerySet[Enrolment]) -> QuerySet[Submission]:
    return Submission.objects.filter(team__in=TeamMember.objects.filter(student__in=students).values("team"))
