"""Phases. They are computed from the clock, so nothing has to run for a deadline to pass."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _


class Phase(models.TextChoices):
    UPCOMING = "upcoming", _("Upcoming")
    SUBMITTING = "submitting", _("Submitting")
    REVIEWING = "reviewing", _("Reviewing")
    GRADING = "grading", _("Grading")
    PUBLISHED = "published", _("Published")


@dataclass(frozen=True)
class Schedule:
    """Closing times are exclusive: a deadline of 23:59 is stored as 00:00."""

    opens_at: datetime
    submissions_due_at: datetime  # what students are told
    submissions_close_at: datetime  # after the grace period
    late_until: datetime | None
    reviews_close_at: datetime
    is_published: bool

    def extended(self, submissions_close_at: datetime | None, reviews_close_at: datetime) -> Schedule:
        """An extension never shortens anything, whatever the class's dates. A late window that it covers is dropped."""
        own = submissions_close_at or self.opens_at
        return replace(
            self,
            submissions_due_at=max(self.submissions_due_at, own),
            submissions_close_at=max(self.submissions_close_at, own),
            late_until=self.late_until if self.late_until and self.late_until > own else None,
            reviews_close_at=max(self.reviews_close_at, reviews_close_at),
        )

    def is_in_late_window(self, now: datetime) -> bool:
        return self.late_until is not None and self.submissions_close_at <= now < self.late_until

    def days_late(self, received_at: datetime) -> int:
        """Each 24 hours or part of them, from the deadline. The grace period forgives all or nothing."""
        if received_at < self.submissions_close_at:
            return 0
        return (received_at - self.submissions_due_at) // timedelta(days=1) + 1


def phase_at(schedule: Schedule, now: datetime) -> Phase:
    if now < schedule.opens_at:
        return Phase.UPCOMING
    if now < schedule.submissions_close_at:
        return Phase.SUBMITTING  # an extension can outlast the publication of the others' grades
    if schedule.is_published:
        return Phase.PUBLISHED
    if now < schedule.reviews_close_at:
        return Phase.REVIEWING
    return Phase.GRADING


# The field that ends each phase that the clock ends.
PHASE_ENDS = {
    Phase.UPCOMING: "opens_at",
    Phase.SUBMITTING: "submissions_close_at",
    Phase.REVIEWING: "reviews_close_at",
}
