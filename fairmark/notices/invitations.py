"""Mailing people their personal links. These go to addresses that only an instructor has vouched for."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import MD5, Concat
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Course, Enrolment, Role
from fairmark.courses.services.course import course_lock
from fairmark.mail.models import UNDELIVERED, Message
from fairmark.mail.outbox import messages_queue
from fairmark.notices.recipients import mailing_courses

INVITATION = "invitation"
DAY = timedelta(days=1)
MAX_FOR_AN_INSTRUCTOR_A_DAY = 3_000  # across their courses
MAX_FOR_AN_ADDRESS_A_DAY = 5  # across the site
FAILURES_SHOWN = 100

_UNDER_WAY = Q(state__in=(Message.State.WAITING, Message.State.SENDING))
_WITHOUT_ADDRESS = Q(email="")
_OPTED_OUT = Q(opt_out__address=F("email"))
# Changes with the link and with the address. The link's code is random, so this gives neither away.
_STAMP = MD5(Concat("invite_code", Value(" "), "email"))


@dataclass(frozen=True)
class Invitations:
    """How far the invitations of those who have yet to join have got."""

    new: int  # their present link has not been mailed to their address
    repeatable: int  # it has, a day ago or more
    waiting: int
    sent: int
    failed: int
    without_address: int
    opted_out: int
    delay: str  # why those that wait have not gone out
    failures: list[Message]  # the first of them


def invited(course_id: UUID) -> QuerySet[Enrolment]:
    unused = Enrolment.objects.filter(course=course_id, user=None, dropped_at=None, invite_code__isnull=False)
    return unused.filter(course__in=mailing_courses()).select_related("opt_out").order_by("name", "pk")


def invitations_of(course: Course, now: datetime) -> Invitations:
    places = invited(course.pk).aggregate(
        total=Count("pk"),
        without_address=Count("pk", filter=_WITHOUT_ADDRESS),
        opted_out=Count("pk", filter=_OPTED_OUT),
    )
    latest = _latest_messages(course)
    counts = latest.aggregate(
        waiting=Count("pk", filter=_UNDER_WAY),
        sent=Count("pk", filter=Q(state=Message.State.SENT)),
        failed=Count("pk", filter=Q(state__in=UNDELIVERED)),
        repeatable=Count("pk", filter=_repeatable(now)),
    )
    reachable = places.pop("total") - places["without_address"] - places["opted_out"]
    delayed = latest.filter(_UNDER_WAY).exclude(error="").first() if counts["waiting"] else None
    failures = latest.filter(state__in=UNDELIVERED).order_by("to")[:FAILURES_SHOWN]
    return Invitations(
        new=reachable - counts["waiting"] - counts["sent"] - counts["failed"],
        delay=delayed.error if delayed else "",
        failures=list(failures) if counts["failed"] else [],
        **places,
        **counts,
    )


@transaction.atomic
def invitations_send(instructor: Enrolment, *, again: bool, now: datetime) -> tuple[int, int]:
    """Return how many were queued, and how many the daily limits held back."""
    course = instructor.course
    if not settings.SENDS_MAIL:
        raise Refused(_("This site sends no email. Give each person their link instead."))
    course_lock(course)
    mailed, places = _latest_messages(course), _reachable(course)
    if again:
        wanted = places.filter(pk__in=mailed.filter(_repeatable(now)).values("place"))
    else:
        wanted = places.exclude(pk__in=mailed.values("place"))

    today = Message.objects.filter(kind=INVITATION, created_at__gt=now - DAY)
    own_courses = Enrolment.objects.filter(user=instructor.user_id, role=Role.INSTRUCTOR).values_list("course")
    left = MAX_FOR_AN_INSTRUCTOR_A_DAY - today.filter(topic__in=[str(pk) for (pk,) in own_courses]).count()
    received = Counter(address.lower() for address in today.values_list("to", flat=True))
    messages: list[Message] = []
    recipients = list(wanted.values_list("pk", "email", _STAMP))
    for place, address, stamp in recipients:
        if len(messages) < left and received[address.lower()] < MAX_FOR_AN_ADDRESS_A_DAY:
            received[address.lower()] += 1
            occasion = f"{stamp}/{now:%Y-%m-%dT%H:%M:%S}"
            messages.append(Message(kind=INVITATION, topic=str(course.pk), occasion=occasion, place=place, to=address))
    messages_queue(messages, now=now)
    return len(messages), len(recipients) - len(messages)


def _reachable(course: Course) -> QuerySet[Enrolment]:
    return invited(course.pk).exclude(_WITHOUT_ADDRESS).exclude(_OPTED_OUT)


def _latest_messages(course: Course) -> QuerySet[Message]:
    """For each of `_reachable`, the last invitation with their present link to their present address, if any."""
    own = Message.objects.filter(
        kind=INVITATION, topic=str(course.pk), place=OuterRef("pk"), occasion__startswith=OuterRef("stamp")
    )
    last = own.exclude(state=Message.State.SKIPPED).order_by("-occasion").values("pk")[:1]
    return Message.objects.filter(pk__in=_reachable(course).alias(stamp=_STAMP).values(last=Subquery(last)))


def _repeatable(now: datetime) -> Q:
    return ~_UNDER_WAY & Q(created_at__lte=now - DAY)
