"""Moving an assignment's dates by whole days, so that 23:59 stays 23:59 whatever the clocks have done."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from fairmark.common.times import last_minute
from fairmark.courses.models import Assignment, Course

MINUTE = timedelta(minutes=1)


def first_day(course: Course) -> date | None:
    """When its first assignment opened."""
    first = course.assignments.order_by("opens_at").first()
    return first.opens_at.astimezone(ZoneInfo(course.time_zone)).date() if first else None


def shifted_dates(assignment: Assignment, days: int, zone: str) -> dict[str, datetime | None]:
    """By field. A time that the clocks skip moves an hour on, and takes along any that must come after it."""

    def moment(when: datetime) -> datetime:
        local = when.astimezone(ZoneInfo(zone)).replace(second=0, microsecond=0)
        return (local + timedelta(days=days)).astimezone(UTC)

    def deadline(end: datetime, *, after: datetime) -> datetime:
        return max(moment(last_minute(end)), after) + MINUTE

    opens = moment(assignment.opens_at)
    close = deadline(assignment.schedule.submissions_due_at, after=opens) + assignment.grace_minutes * MINUTE
    late_until = assignment.late_until and deadline(assignment.late_until, after=close)
    reviews_close = max(deadline(assignment.reviews_close_at, after=close), late_until or close)
    return {
        "opens_at": opens,
        "submissions_close_at": close,
        "late_until": late_until,
        "reviews_close_at": reviews_close,
    }
