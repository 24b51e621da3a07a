"""What students are told about, as found in the data. Nothing else has to remember to send mail."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from django.db.models import Count, Exists, OuterRef, Q

from fairmark.appeals.models import Appeal
from fairmark.common.times import last_minute
from fairmark.courses.models import Assignment, Extension
from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase, Schedule, phase_at
from fairmark.grading.models import Publication
from fairmark.notices.recipients import mailing_courses

WARNING = timedelta(hours=24)
NEWS_FOR = timedelta(hours=24)
AMENDMENT_SEPARATOR = "."


class Kind(StrEnum):
    WORK_DUE = "work due"
    LATE_WORK_DUE = "late work due"
    REVIEWING_OPEN = "reviewing open"
    REVIEWS_DUE = "reviews due"
    PUBLISHED = "grades published"
    APPEAL_ANSWERED = "appeal answered"

    @property
    def is_reminder(self) -> bool:
        return self in (Kind.WORK_DUE, Kind.LATE_WORK_DUE, Kind.REVIEWS_DUE)


@dataclass(frozen=True)
class Event:
    kind: Kind
    assignment: Assignment
    occasion: str  # a date of the schedule, a publication's number, or an appeal's id and any amendment's number


def occasions(schedule: Schedule, now: datetime) -> dict[Kind, str]:
    """What there is to say now to someone with this schedule, if they have work left."""
    phase, found = phase_at(schedule, now), {}
    if phase is Phase.SUBMITTING and _warned_at(schedule.submissions_due_at) <= now < schedule.submissions_due_at:
        found[Kind.WORK_DUE] = schedule.submissions_due_at
    if phase is Phase.REVIEWING:
        if (late := schedule.late_until) and schedule.submissions_close_at < _warned_at(late) <= now < late:
            found[Kind.LATE_WORK_DUE] = late
        # When reviewing is shorter than the warning, the mail that opens it is reminder enough.
        if schedule.submissions_close_at < _warned_at(schedule.reviews_close_at) <= now:
            found[Kind.REVIEWS_DUE] = schedule.reviews_close_at
        elif now < schedule.submissions_close_at + NEWS_FOR:
            found[Kind.REVIEWING_OPEN] = schedule.submissions_close_at
    return {kind: f"{last_minute(end).astimezone(UTC):%Y-%m-%dT%H:%M}" for kind, end in found.items()}


def current_events(now: datetime) -> Iterator[tuple[Event, int | None]]:
    """Each with the one student whom it is for, or None if it is for the class."""
    courses = mailing_courses()
    extended = Exists(Extension.objects.filter(assignment=OuterRef("pk"), reviews_close_at__gt=now))
    running = Assignment.objects.filter(
        Q(reviews_close_at__gt=now) | extended, course__in=courses, opens_at__lte=now
    ).in_bulk()
    for assignment in running.values():
        for kind, occasion in occasions(assignment.schedule, now).items():
            yield Event(kind, assignment, occasion), None
    for extension in Extension.objects.filter(assignment__in=running).select_related("student"):
        seat = Seat(running[extension.assignment_id], extension.student, extension)
        for kind, occasion in occasions(seat.schedule, now).items():
            yield Event(kind, seat.assignment, occasion), extension.student_id

    publications = Publication.objects.filter(published_at__gt=now - NEWS_FOR, assignment__course__in=courses)
    for publication in publications.select_related("assignment"):
        yield Event(Kind.PUBLISHED, publication.assignment, str(publication.number)), None
    appeals = Appeal.objects.filter(answered_at__gt=now - NEWS_FOR, assignment__course__in=courses)
    for appeal in appeals.select_related("assignment").annotate(amendment_count=Count("superseded_answers")):
        occasion = (
            f"{appeal.pk}{AMENDMENT_SEPARATOR}{appeal.amendment_count}" if appeal.amendment_count else str(appeal.pk)
        )
        yield Event(Kind.APPEAL_ANSWERED, appeal.assignment, occasion), appeal.student_id


def _warned_at(end: datetime) -> datetime:
    return last_minute(end) - WARNING
