"""Queueing the mail that has fallen due."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta

from django.conf import settings

from fairmark.mail.models import Message
from fairmark.mail.outbox import messages_queue
from fairmark.notices.audience import audience
from fairmark.notices.events import NEWS_FOR, Event, Kind, current_events
from fairmark.notices.models import Noticed
from fairmark.notices.recipients import address_of

QUIET = timedelta(hours=12)


def notices_queue(*, now: datetime) -> None:
    """Events are marked even with no mail server, so that setting one up later sends no old news."""
    Noticed.objects.filter(created_at__lt=now - 2 * NEWS_FOR).delete()
    noticed = set(Noticed.objects.values_list("key", flat=True))
    fresh: dict[Event, dict[int | None, str]] = defaultdict(dict)
    for event, student in current_events(now):
        # Reminders are looked at each hour, for those who have since joined, come back or lost an extension.
        hour = f"{now:%d%H}" if event.kind.is_reminder else ""
        if (key := f"{event.kind}/{event.assignment.pk}/{event.occasion}/{student or 'class'}/{hour}") not in noticed:
            fresh[event][student] = key
    for event, keys in fresh.items():
        if settings.SENDS_MAIL:
            _announce(event, None if None in keys else [student for student in keys if student], now)
        # No transaction: if the worker dies here, the next sweep queues the same messages, which does nothing.
        Noticed.objects.bulk_create((Noticed(key, now) for key in keys.values()), ignore_conflicts=True)


def _announce(event: Event, places: Collection[int] | None, now: datetime) -> None:
    topic, told = str(event.assignment.pk), _just_told(event, now)
    messages = []
    for seat in audience(event, places, now):
        message = Message(kind=event.kind, topic=topic, occasion=event.occasion, place=seat.member.pk)
        if seat.member.pk in told:
            message.state = Message.State.SKIPPED  # its row keeps a later sweep from sending it after all
        else:
            message.to = address_of(seat.member)
        messages.append(message)
    messages_queue(messages, now=now)


def _just_told(event: Event, now: datetime) -> set[int]:
    """A date that slips by an hour is not worth a second mail. One that is brought forward is."""
    if event.kind in (Kind.PUBLISHED, Kind.APPEAL_ANSWERED):
        return set()
    earlier = Message.objects.filter(
        kind=event.kind, topic=str(event.assignment.pk), occasion__lt=event.occasion, sent_at__gt=now - QUIET
    )
    return set(earlier.values_list("place", flat=True))
