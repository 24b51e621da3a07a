from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, prefetch_related_objects

from fairmark.courses.models import TeamMember
from fairmark.courses.policy import Seat, in_sight
from fairmark.courses.schedule import Phase
from fairmark.selfassessment.models import SelfAssessment
from fairmark.submissions.models import Submission, Version


@dataclass(frozen=True)
class OwnAssessment:
    given: SelfAssessment | None
    is_open: bool
    deadline: datetime


def is_open(seat: Seat, now: datetime) -> bool:
    return seat.assignment.has_self_assessment and seat.phase(now) in (Phase.SUBMITTING, Phase.REVIEWING)


def get_deadline(seat: Seat) -> datetime:
    """Self-assessment closes with the student's reviewing, or with their submission if they cannot review."""
    return seat.review_deadline or seat.schedule.submissions_due_at


def find_unassessed_assignment_ids(seats: Sequence[Seat], now: datetime) -> set[UUID]:
    """The assignments of one user's `seats` with a submission whose self-assessment is open and missing."""
    open_seats = [seat for seat in seats if is_open(seat, now)]
    if not open_seats:
        return set()
    assessments = SelfAssessment.objects.filter(student=OuterRef("student"), submission__team=OuterRef("team"))
    memberships = TeamMember.objects.filter(
        ~Exists(assessments),
        student__in=[seat.member.pk for seat in open_seats],
        assignment__in=[seat.assignment.pk for seat in open_seats],
        team__submission__current__isnull=False,
    )
    return set(memberships.values_list("assignment", flat=True))


def own_assessment(seat: Seat, version: Version | None, now: datetime) -> OwnAssessment | None:
    """`version` is the student's own. None if there is nothing to show or to do."""
    if not seat.assignment.has_self_assessment or version is None:
        return None
    found = list(_readable().filter(submission=version.submission_id, student=seat.member))
    prefetch_related_objects(found, "rubric__criteria")
    if not found and not is_open(seat, now):
        return None
    return OwnAssessment(next(iter(found), None), is_open(seat, now), get_deadline(seat))


def self_assessments_of(seat: Seat, submission: Submission) -> list[SelfAssessment]:
    """For a member of staff: those of the work's present authors."""
    if not seat.assignment.has_self_assessment:
        return []
    given = (
        _readable()
        .filter(in_sight(seat.member, "student__"), submission=submission)
        .prefetch_related("rubric__criteria")
    )
    return list(given.filter(student__memberships__team=submission.team_id).order_by("student__name", "pk"))


def _readable() -> QuerySet[SelfAssessment]:
    return SelfAssessment.objects.select_related("student", "rubric", "submission__assignment")
