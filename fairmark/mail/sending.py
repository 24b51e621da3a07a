"""The job that sends: one batch over one connection, and then another job for the rest."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import F, Max, Min
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.jobs.models import Job
from fairmark.jobs.running import unexpected
from fairmark.mail import smtp
from fairmark.mail.addresses import is_address
from fairmark.mail.models import Message
from fairmark.mail.outbox import CUT_OFF, due_messages, sending_request
from fairmark.mail.writing import Letter, as_bytes, letters_for

BATCH = 100
BATCH_SECONDS = 20  # also bounds how old the facts in a letter can be
LEASE = timedelta(minutes=5)
SHORTEST_WAIT, LONGEST_WAIT = timedelta(minutes=1), timedelta(minutes=30)

State = Message.State
logger = logging.getLogger(__name__)


def message_send(*, progress: Callable[[float], None]) -> None:
    if not settings.SENDS_MAIL:
        return
    if letters := _next_letters(timezone.now()):
        _send_batch(letters, progress)
    sending_request(now=timezone.now(), unless=[Job.State.QUEUED])


def _next_letters(now: datetime) -> dict[Message, Letter]:
    """Write the most pressing messages, and close those that are no longer needed."""
    groups = defaultdict(list)
    for message in due_messages(now).order_by("expires_at", "place")[:BATCH]:
        groups[message.kind, message.topic, message.occasion].append(message)
    letters: dict[Message, Letter] = {}
    for alike in groups.values():
        try:
            letters |= letters_for(alike, now)
        except Exception as error:  # or it would head every batch, and stop all other mail
            logger.exception("Could not write a %s mail", alike[0].kind)
            for message in alike:
                _defer(message, State.WAITING, unexpected(error))
        else:
            needless = [message.pk for message in alike if message not in letters]
            due_messages(now).filter(pk__in=needless).update(state=State.SKIPPED, to="", error="")
    return letters


def _send_batch(letters: dict[Message, Letter], progress: Callable[[float], None]) -> None:
    ends, tried = time.monotonic() + BATCH_SECONDS, 0
    try:
        with smtp.connected() as session:
            for message, letter in letters.items():
                _send(session, message, letter)
                tried += 1
                progress(tried / len(letters))
                if time.monotonic() > ends:
                    break
    except smtp.Unavailable as trouble:
        # A server that hangs up after some messages only limits each connection, and the next job goes on at once.
        if not tried:
            _pause(str(trouble))


def _send(session: smtp.Session, message: Message, letter: Letter) -> None:
    if not is_address(letter.to):
        _record(message, State.WAITING, state=State.FAILED, error=_("This is not an address that mail can go to."))
        return
    content, state = as_bytes(message, letter), State.WAITING
    try:
        session.address(letter.to)
        # Claimed as late as can be: a worker that dies before this line has sent nothing, and the message still waits.
        now = timezone.now()
        if due_messages(now).filter(pk=message.pk).update(state=State.SENDING, due_at=now + LEASE, to=letter.to):
            state = State.SENDING
            session.hand_over(content)
            _record(message, state, state=State.SENT, error="", sent_at=timezone.now())
    except smtp.Rejected as rejection:
        if rejection.is_permanent:
            logger.warning("Mail %s was refused. %s", message.pk, rejection)
            _record(message, state, state=State.FAILED, error=str(rejection))
        else:
            _defer(message, state, str(rejection))
    except smtp.CutOff:
        _record(message, state, state=State.UNCONFIRMED, error=CUT_OFF)
        raise
    except smtp.Unavailable as trouble:
        if session.is_midway:  # this message may be the cause, so it waits longer than the rest
            again = _next_attempt(message.created_at) + SHORTEST_WAIT
            _record(message, state, state=State.WAITING, error=str(trouble), due_at=again)
        raise


def _pause(error: str) -> None:
    """Let everything wait for the server."""
    logger.warning("Mail is waiting. %s", error)
    now = timezone.now()
    oldest = due_messages(now).aggregate(at=Min("created_at"))["at"] or now
    last_sent = Message.objects.aggregate(at=Max("sent_at"))["at"] or oldest
    again = _next_attempt(max(oldest, last_sent))
    due_messages(now).update(due_at=again, error=error, attempts=F("attempts") + 1)


def _defer(message: Message, was: State, error: str) -> None:
    _record(message, was, state=State.WAITING, error=error, due_at=_next_attempt(message.created_at))


def _next_attempt(failing_since: datetime) -> datetime:
    """Waiting for as long as it has failed doubles the wait each time."""
    now = timezone.now()
    return now + min(max(now - failing_since, SHORTEST_WAIT), LONGEST_WAIT)


def _record(message: Message, was: State, **outcome: Any) -> None:
    """Changes nothing if another worker has got further with the message."""
    Message.objects.filter(pk=message.pk, state=was).update(attempts=F("attempts") + 1, **outcome)
