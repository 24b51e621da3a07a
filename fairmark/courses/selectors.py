from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from fairmark.accounts.models import User
from fairmark.common.searching import having_words
from fairmark.courses.models import Assignment, Enrolment, Extension, Role
from fairmark.courses.policy import INSTRUCTORS, Seat, in_sight, seat_or_404

SEARCHED = ("name", "login", "email", "student_id", "lms_login")


def students_of(course_id: UUID) -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(course=course_id, role=Role.STUDENT, dropped_at=None).order_by("name", "pk")


def students_in_sight(member: Enrolment) -> QuerySet[Enrolment]:
    return students_of(member.course_id).filter(in_sight(member))


def seat_and_student_or_404(user: User, assignment_id: UUID, student_id: int) -> tuple[Seat, Enrolment]:
    """An instructor's seat, and one of their students."""
    seat = seat_or_404(user, assignment_id, INSTRUCTORS)
    return seat, get_object_or_404(students_of(seat.course.pk), pk=student_id)


def still_writing(assignment: Assignment, now: datetime) -> QuerySet[Extension, int]:
    """The ids of students whose extension to hand in is running."""
    return Extension.objects.filter(assignment=assignment, submissions_close_at__gt=now).values_list(
        "student", flat=True
    )


def named(words: Iterable[str], through: str = "") -> Q:
    """Matches enrolments, or rows that reach one `through` a relation, that have every word in a name or an id."""
    return having_words(words, *(through + field for field in SEARCHED))
