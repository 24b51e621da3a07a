"""What a student should do next, and by when."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from fairmark.accounts.models import User
from fairmark.courses.policy import Seat, seats
from fairmark.courses.schedule import Phase
from fairmark.grading.feedback import published_grade
from fairmark.grading.models import Grade
from fairmark.grading.rulings import excused_from
from fairmark.portal.reminders import NO_REMINDERS, Reminders, load_reminders
from fairmark.reviews.standing import Standing, standing
from fairmark.selfassessment.selectors import get_deadline
from fairmark.submissions.selectors import has_work, may_hand_in_late


@dataclass(frozen=True)
class Item:
    """One assignment as a member of its course finds it. Staff have only the phase."""

    seat: Seat
    phase: Phase
    has_submitted: bool = False
    standing: Standing | None = None
    grade: Grade | None = None
    is_late: bool = False  # with nothing handed in, and still in time for that
    is_excused: bool = False
    reminders: Reminders = NO_REMINDERS

    @property
    def can_submit_draft(self) -> bool:
        """Whether some draft's form is still open."""
        can_submit = self.phase is Phase.SUBMITTING or self.is_late
        return any(self.phase is Phase.REVIEWING if draft.review_id else can_submit for draft in self.reminders.drafts)

    @property
    def self_assessment_deadline(self) -> datetime:
        return get_deadline(self.seat)

    @property
    def deadline(self) -> datetime:
        schedule = self.seat.schedule
        if self.is_late and schedule.late_until:
            return schedule.late_until
        return schedule.submissions_due_at if self.phase is Phase.SUBMITTING else schedule.reviews_close_at

    @property
    def needs_doing(self) -> bool:
        if self.is_excused:
            return False
        if self.is_late:
            return True
        if self.standing:
            return not self.standing.duty.is_met and bool(self.standing.open_review or self.standing.can_start)
        return self.phase is Phase.SUBMITTING and not self.seat.member.is_staff and not self.has_submitted


def items_for(user: User, now: datetime, course_id: UUID | None = None) -> list[Item]:
    excused, own_seats = excused_from(user), seats(user, course_id)
    reminders = load_reminders(own_seats, now)
    return [
        replace(_item(seat, seat.assignment.pk in excused, now), reminders=reminders[seat.assignment.pk])
        for seat in own_seats
    ]


def _item(seat: Seat, is_excused: bool, now: datetime) -> Item:
    phase = seat.phase(now)
    if seat.member.is_staff:
        return Item(seat, phase)
    if may_hand_in_late(seat, now):
        return Item(seat, phase, is_late=True, is_excused=is_excused)
    return Item(
        seat,
        phase,
        has_submitted=phase is Phase.SUBMITTING and has_work(seat),
        standing=standing(seat, now) if phase is Phase.REVIEWING else None,
        grade=published_grade(seat) if phase is Phase.PUBLISHED else None,
        is_excused=is_excused,
    )


def to_do(items: list[Item]) -> list[Item]:
    """The most urgent first."""
    return sorted((item for item in items if item.needs_doing), key=lambda item: item.deadline)
