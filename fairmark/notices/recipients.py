"""Who gets mail from a course, and where."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from fairmark.courses.models import Assignment, Course, Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.selectors import students_of
from fairmark.mail.addresses import is_address


def mailing_courses() -> QuerySet[Course]:
    return Course.objects.filter(is_demo=False, archived_at=None)


def address_of(place: Enrolment) -> str:
    """The class list's address, or else the account's. Empty if there is neither."""
    return next(filter(is_address, [place.email, place.user.login if place.user else ""]), "")


def has_opted_out(place: Enrolment) -> bool:
    return hasattr(place, "opt_out") and place.opt_out.address == address_of(place)


def listening_seats(assignment: Assignment, places: Collection[int] | None, *, is_reminder: bool) -> list[Seat]:
    """Of the given places or the whole class, the students who have joined, have an address and want such mail."""
    students = (
        students_of(assignment.course_id)
        .filter(Q() if places is None else Q(pk__in=places), user__is_active=True, user__is_vouched_for=True)
        .exclude(Q(user__preferences__wants_reminders=False) if is_reminder else Q(user__preferences__wants_news=False))
        .select_related("user", "opt_out")
    )
    extensions = {extension.student_id: extension for extension in assignment.extensions.all()}
    return [
        Seat(assignment, student, extensions.get(student.pk))
        for student in students
        if address_of(student) and not has_opted_out(student)
    ]
