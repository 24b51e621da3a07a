from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from fairmark.appeals.models import Appeal
from fairmark.common.times import deadline
from fairmark.courses.policy import Seat, in_sight
from fairmark.grading.models import Grade
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import reviews_in_sight


@dataclass(frozen=True)
class Right:
    """A student's appeals so far, and whether they can make another."""

    appeals: list[Appeal]
    closes_at: datetime
    obstacle: str | None
    team_regrade: Appeal | None  # a team-mate's, if the work has its grade from that


def right_to_appeal(seat: Seat, grade: Grade, now: datetime) -> Right:
    """Each author can appeal a grade once. A later publication that lowers it gives them another appeal.

    A team-mate's appeal that lowers it gives time anew to those who have not used theirs.
    """
    submission_id = grade.result.submission_id
    team_appeals = Q() if submission_id is None else Q(submission=submission_id)
    own_appeals = Q(assignment=seat.assignment, student=seat.member)
    found = (
        Appeal.objects.filter(own_appeals | team_appeals)
        .select_related("against")
        .prefetch_related("superseded_answers")
    )
    appeals = [appeal for appeal in found if appeal.student_id == seat.member.pk]
    regrades = {one.answered_at: one for one in found if one.answered_at and one.new_grade is not None}
    since = max([grade.shown_since, *(at for at, appeal in regrades.items() if appeal.has_lowered)])
    closes_at = since.replace(second=0, microsecond=0) + timedelta(days=seat.assignment.appeal_days, minutes=1)
    latest = regrades[max(regrades)] if regrades else None
    obstacle = None
    if not seat.assignment.appeal_days:
        obstacle = _("This assignment takes no appeals.")
    elif grade.final_grade is None:
        obstacle = _("There is no grade to appeal.")
    elif any(appeal.answered_at is None or appeal.created_at >= grade.shown_since for appeal in appeals):
        obstacle = _("You have appealed this grade already.")
    elif now >= closes_at:
        obstacle = _("The time for appeals ended %(when)s.") % {"when": deadline(closes_at, seat.course.time_zone)}
    return Right(appeals, closes_at, obstacle, None if latest in appeals else latest)


def appeals_in_sight(seat: Seat) -> QuerySet[Appeal]:
    return seat.assignment.appeals.filter(in_sight(seat.member, "student__")).select_related("student")


def open_appeals(seat: Seat) -> QuerySet[Appeal]:
    """A student who has dropped the course waits for no answer, though staff can still give one."""
    return appeals_in_sight(seat).filter(answered_at=None, student__dropped_at=None)


def open_reports(seat: Seat) -> QuerySet[Review]:
    """The authors no longer see a review that was withdrawn."""
    reported = reviews_in_sight(seat).filter(reported_at__isnull=False, is_hidden=None)
    return reported.filter(state=Review.State.SUBMITTED).order_by("reported_at")
