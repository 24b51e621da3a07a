"""A page's signed permission to write one draft. It needs no sign-in, and it cannot read."""

from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from typing import Self

from django.core import signing
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.common.errors import Refused
from fairmark.common.query_cache import cached_lookup
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat

TICKET_LIFE = timedelta(days=14)
_SALT = "draft ticket"


class TooOld(Refused):
    def __init__(self) -> None:
        super().__init__(_("This page can no longer save. Copy what you wrote, then reload it."))


@dataclass(frozen=True)
class Ticket:
    student: int
    assignment: str
    name: str
    fields: list[str]
    extras: list[str]  # kept along with the fields, though a form that has only these is empty
    user_mark: str
    ends: int  # seconds since the epoch

    def signed(self) -> str:
        return signing.dumps(astuple(self), salt=_SALT)

    @classmethod
    def read(cls, signed: str) -> Self | None:
        """However old: `require_valid` says whether it may still write."""
        try:
            return cls(*signing.loads(signed, salt=_SALT))
        except signing.BadSignature:
            return None

    def require_valid(self, now: datetime) -> None:
        user = next(iter(_active_holder(self.student)), None)
        if now.timestamp() > self.ends or user is None or user_mark(user) != self.user_mark:
            raise TooOld

    def secret(self, purpose: str) -> str:
        """The same on each of the student's visits to this form, and on no page of anyone else's."""
        return salted_hmac(purpose, f"{self.student} {self.assignment} {self.name}", algorithm="sha256").hexdigest()


@cached_lookup
def _active_holder(student_id: int) -> QuerySet[User]:
    place = Enrolment.objects.filter(pk=student_id, dropped_at=None, course__archived_at=None)
    return User.objects.filter(is_active=True, pk__in=place.values("user"))


def user_mark(user: User) -> str:
    """A new password ends the user's tickets, as it ends their sign-ins."""
    # SHA-1 is what the tickets in open pages hold; another algorithm would stop those pages from saving drafts.
    return salted_hmac(_SALT, f"{user.pk} {user.password}", algorithm="sha1").hexdigest()


def ticket_for(user: User, seat: Seat, *, name: str, fields: list[str], extras: list[str], now: datetime) -> Ticket:
    ends = int((now + TICKET_LIFE).timestamp())
    return Ticket(seat.member.pk, str(seat.assignment.pk), name, fields, extras, user_mark(user), ends)
