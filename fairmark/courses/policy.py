"""Who may do what in a course."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import F, FilteredRelation, Q, QuerySet
from django.http import Http404
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.common.http import get_first_or_404
from fairmark.common.query_cache import cached_lookup, cached_select
from fairmark.common.times import deadline
from fairmark.courses.archive import refuse_writes_if_archived
from fairmark.courses.models import Assignment, Course, Enrolment, Extension, Role
from fairmark.courses.schedule import Phase, Schedule, phase_at
from fairmark.courses.sections import in_any_section

ANYONE = frozenset(Role)
STUDENTS = frozenset({Role.STUDENT})
STAFF = frozenset({Role.TA, Role.INSTRUCTOR})
INSTRUCTORS = frozenset({Role.INSTRUCTOR})


@dataclass(frozen=True)
class Seat:
    """One member of a course, at one of its assignments."""

    assignment: Assignment
    member: Enrolment
    extension: Extension | None = None

    @property
    def course(self) -> Course:
        return self.assignment.course

    @property
    def schedule(self) -> Schedule:
        schedule, own = self.assignment.schedule, self.extension
        return schedule.extended(own.submissions_close_at, own.reviews_close_at) if own else schedule

    @property
    def review_deadline(self) -> datetime | None:
        """The end of this member's reviewing, to show them; None if their extension leaves no time to review.

        Publication ends reviewing for everyone, whatever date an extension gives.
        """
        schedule, published_at = self.schedule, self.assignment.published_at
        if self.extension is None:
            return schedule.reviews_close_at
        if published_at and schedule.submissions_close_at >= self.assignment.reviews_close_at:
            return None
        end = min(schedule.reviews_close_at, published_at or schedule.reviews_close_at)
        return end if end > schedule.submissions_close_at else None

    @property
    def can_publication_end_reviewing(self) -> bool:
        """Whether staff may publish before `review_deadline`, because it is later than the class's."""
        return not self.assignment.published_at and self.schedule.reviews_close_at > self.assignment.reviews_close_at

    def phase(self, now: datetime) -> Phase:
        return phase_at(self.schedule, now)


def member_or_404(user: User, course_id: UUID, roles: Collection[Role]) -> Enrolment:
    member = get_first_or_404(_member(user, course_id))
    _require_role(member, roles)
    refuse_writes_if_archived(member.course)
    return member


def seats(user: User, course_id: UUID | None = None) -> list[Seat]:
    """The user's seats in one course, or in all that are not archived, in one query and without the instructions."""
    return [_seat(row) for row in _seated_in(user, course_id)]


def seat_or_404(user: User, assignment_id: UUID, roles: Collection[Role]) -> Seat:
    seat = _seat(get_first_or_404(_seated_at(user, assignment_id)))
    _require_role(seat.member, roles)
    refuse_writes_if_archived(seat.course)
    return seat


def require_reviewing(seat: Seat, now: datetime) -> None:
    phase = seat.phase(now)
    if phase in (Phase.UPCOMING, Phase.SUBMITTING):
        raise Refused(_("Reviewing starts when submissions close."))
    if phase is Phase.PUBLISHED:
        raise Refused(_("Grades are published, so reviewing has ended. The reviews that you handed in before stand."))
    if phase is not Phase.REVIEWING:
        closed = deadline(seat.schedule.reviews_close_at, seat.course.time_zone)
        raise Refused(
            _("The review deadline, %(when)s, has passed. The reviews that you handed in before it stand.")
            % {"when": closed}
        )


def in_sight(member: Enrolment, through: str = "") -> Q:
    """Matches the enrolments that a member of staff may see, or rows that reach one `through` a relation."""
    return in_any_section(f"{through}section", member.only_sections) if member.only_sections else Q()


def _require_role(member: Enrolment, roles: Collection[Role]) -> None:
    """Staff are told that they lack the right. A student, like an outsider, does not learn that the thing exists."""
    if member.role not in roles:
        raise PermissionDenied if member.is_staff else Http404


@cached_lookup
def _member(user: User, course_id: UUID) -> QuerySet[Enrolment]:
    return Enrolment.objects.select_related("course").filter(user=user, course=course_id, dropped_at=None)


@cached_select
def _seated_in(user: User, course_id: UUID | None) -> QuerySet[Assignment]:
    among = Q(course__archived_at=None) if course_id is None else Q(course=course_id)
    return _seated(user).filter(among).defer("instructions")


@cached_lookup
def _seated_at(user: User, assignment_id: UUID) -> QuerySet[Assignment]:
    return _seated(user).filter(pk=assignment_id).order_by()


def _seated(user: User) -> QuerySet[Assignment]:
    return (
        Assignment.objects.annotate(
            member=FilteredRelation("course__enrolments", condition=Q(course__enrolments__user=user)),
            extension=FilteredRelation("extensions", condition=Q(extensions__student=F("member__pk"))),
        )
        .filter(member__isnull=False, member__dropped_at=None)
        .select_related("course", "rubric", "member", "extension")  # type: ignore[misc]  # the stubs miss filtered relations
    )


def _seat(row: Any) -> Seat:
    return Seat(row, row.member, getattr(row, "extension", None))
