from fairmark.courses.models import AuditEntry
from fairmark.courses.policy import Seat


def audit(seat: Seat, action: str) -> None:
    """Record what a member of staff did, in the transaction that does it."""
    AuditEntry.objects.create(assignment=seat.assignment, actor=f"{seat.member} ({seat.member.login})", action=action)
