from uuid import UUID

from django.shortcuts import get_object_or_404

from fairmark.accounts.models import User
from fairmark.checks.models import Check
from fairmark.checks.queue import checks_of
from fairmark.courses.policy import STAFF, Seat, seat_or_404
from fairmark.submissions.selectors import work_in_sight


def own_check_or_404(user: User, assignment_id: UUID, check_id: int) -> tuple[Seat, Check]:
    seat = seat_or_404(user, assignment_id, STAFF)
    checks = checks_of(seat.assignment).filter(work_in_sight(seat, "submission__"))
    return seat, get_object_or_404(checks, pk=check_id, checker=seat.member)
