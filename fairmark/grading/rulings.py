"""The instructor's decisions about single students."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.common.errors import Invalid, Refused
from fairmark.common.numbers import exact, on_scale
from fairmark.common.query_cache import cached_select
from fairmark.courses.audit import audit
from fairmark.courses.models import Assignment, Enrolment
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.courses.selectors import students_of
from fairmark.courses.services.assignment import assignment_lock
from fairmark.grading.curving import final_top
from fairmark.grading.extended import extended_students
from fairmark.grading.feedback import published_grade
from fairmark.grading.models import Ruling


def without_work(assignment: Assignment) -> QuerySet[Enrolment]:
    authors = assignment.team_members.filter(team__submission__isnull=False).values("student")
    return students_of(assignment.course_id).exclude(pk__in=authors)


def excused_from(user: User) -> set[UUID]:
    """The assignments that ask nothing more of this student. They are told at once, to spare them the work."""
    return {assignment_id for (assignment_id,) in _excusals(user)}


@cached_select
def _excusals(user: User) -> QuerySet[Ruling, tuple[UUID]]:
    return Ruling.objects.filter(student__user=user, kind=Ruling.Kind.EXCUSED).values_list("assignment")


def sees_excusal_at_once(assignment: Assignment, student: Enrolment, now: datetime) -> bool:
    """True unless the student's page shows a published grade, which only a new publication changes."""
    seat = Seat(assignment, student, assignment.extensions.filter(student=student).first())
    return seat.phase(now) is not Phase.PUBLISHED or published_grade(seat) is None


@transaction.atomic
def ruling_set(
    seat: Seat, student: Enrolment, *, kind: Ruling.Kind | None, grade: Decimal | None = None, reason: str = ""
) -> None:
    """Decide a student's case, or with no kind return them to the computed grade."""
    assignment = seat.assignment
    assignment_lock(assignment)
    if kind is None:
        if assignment.rulings.filter(student=student).delete()[0]:
            audit(seat, _("Returned %(student)s to the computed grade.") % {"student": student})
        return
    if kind is Ruling.Kind.ZERO and not without_work(assignment).filter(pk=student.pk).exists():
        raise Invalid(_("%(student)s handed in work. Give a final grade instead.") % {"student": student}, field="kind")
    if kind is not Ruling.Kind.OVERRIDE:
        grade = None
    elif grade is None:
        raise Invalid(_("Enter the final grade."), field="grade")
    else:
        grade = on_scale(grade, final_top(assignment), field="grade")
    values = {"kind": kind, "grade": grade, "reason": reason}
    Ruling.objects.update_or_create(assignment=assignment, student=student, defaults=values)
    what = kind.label if grade is None else _("Give a final grade of %(grade)s") % {"grade": exact(grade)}
    # Erasing a student finds the reason in the history by this shape, so the shape is not translated.
    audit(seat, f"{student}: {what}. {reason}".strip())


@transaction.atomic
def missing_rule(seat: Seat, *, kind: Ruling.Kind, now: datetime) -> None:
    """Give `kind` to every student with no submission, no ruling, no running extension and no upload in progress."""
    assignment = seat.assignment
    assignment_lock(assignment)
    if now < assignment.submissions_close_at or assignment.schedule.is_in_late_window(now):
        raise Refused(_("Work can still be handed in, so nobody's is missing yet."))
    missing = without_work(assignment).exclude(pk__in=extended_students(assignment).writing)
    undecided = list(missing.exclude(pk__in=assignment.rulings.values("student")))
    if undecided:
        Ruling.objects.bulk_create(Ruling(assignment=assignment, student=one, kind=kind) for one in undecided)
        audit(seat, f"{', '.join(map(str, undecided))}: {kind.label}.")
