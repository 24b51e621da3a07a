"""What handing in late costs."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from fairmark.common.numbers import exact, stored
from fairmark.courses.models import Assignment, Extension
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Schedule
from fairmark.submissions.models import Submission, Version
from fairmark.submissions.selectors import may_hand_in_late


@dataclass(frozen=True)
class LateOffer:
    penalty: Decimal


def late_offer(seat: Seat, now: datetime) -> LateOffer | None:
    """What it would cost the student to hand in now, if they are late and still may."""
    return LateOffer(penalty_for(seat.assignment, seat.schedule, now)) if may_hand_in_late(seat, now) else None


def penalty_for(assignment: Assignment, schedule: Schedule, received_at: datetime) -> Decimal:
    """In points of the assignment's scale."""
    return stored(assignment.top * min(schedule.days_late(received_at) * assignment.late_percent, 100) / 100)


def late_penalties(assignment: Assignment) -> dict[int, Decimal]:
    """By submission, unless waived. An extension that is granted afterwards shortens or lifts the delay."""
    return _compute_penalties(assignment, assignment.submissions.all())


def get_late_penalty(version: Version) -> Decimal:
    """The points that `version` loses as extensions and waivers now stand; 0 if it is on time or was replaced."""
    if not version.is_late:
        return Decimal(0)
    submission = Submission.objects.filter(pk=version.submission_id, current=version)
    return _compute_penalties(version.submission.assignment, submission).get(version.submission_id, Decimal(0))


def describe_late_penalty(version: Version) -> str:
    """The sentence that follows a receipt; empty if `version` is on time."""
    if not version.is_late:
        return ""
    if penalty := get_late_penalty(version):
        values = {"penalty": exact(penalty), "max_grade": exact(version.submission.assignment.top)}
        return _("It is late, and loses %(penalty)s of its %(max_grade)s points.") % values
    if version.submission.team.is_penalty_waived:
        return _("It is late, but the penalty has been waived.")
    return _("It is late, but loses no points.")


def _compute_penalties(assignment: Assignment, submissions: QuerySet[Submission]) -> dict[int, Decimal]:
    late = submissions.filter(current__is_late=True, team__is_penalty_waived=False).order_by("pk")
    extensions = Extension.objects.filter(
        assignment=assignment, student__memberships__team__submission__in=late, submissions_close_at__isnull=False
    ).order_by("submissions_close_at")
    schedules = {
        submission: assignment.schedule.extended(work_by, reviews_by)
        for submission, work_by, reviews_by in extensions.values_list(
            "student__memberships__team__submission", "submissions_close_at", "reviews_close_at"
        )
    }
    return {
        pk: penalty_for(assignment, schedules.get(pk, assignment.schedule), received_at)
        for pk, received_at in late.values_list("pk", "current__received_at")
    }
