"""Queueing mail, and keeping the outbox in order."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from fairmark.jobs.models import PENDING, Job
from fairmark.jobs.services import job_enqueue
from fairmark.mail.models import UNDELIVERED, Message

TRIED_FOR = timedelta(hours=24)
KEPT_FOR = timedelta(days=90)
CUT_OFF = _("Sending was cut off before the mail server confirmed it.")


@transaction.atomic
def messages_queue(messages: Iterable[Message], *, now: datetime, tried_for: timedelta = TRIED_FOR) -> None:
    """Queue those that have not been queued before. Without a mail server, nothing is."""
    if not settings.SENDS_MAIL:
        return
    messages = list(messages)
    for message in messages:
        message.created_at, message.due_at, message.expires_at = now, now, now + tried_for
    Message.objects.bulk_create(messages, ignore_conflicts=True, batch_size=1000)
    sending_request(now=now)


def due_messages(now: datetime) -> QuerySet[Message]:
    return Message.objects.filter(state=Message.State.WAITING, due_at__lte=now, expires_at__gt=now)


def sending_request(*, now: datetime, unless: Iterable[Job.State] = PENDING) -> None:
    """One job at a time sends, so a slow mail server holds one of the worker's threads and no more."""
    if (
        settings.SENDS_MAIL
        and due_messages(now).exists()
        and not Job.objects.filter(kind="mail", state__in=unless).exists()
    ):
        job_enqueue("mail")


def messages_retry(messages: QuerySet[Message], *, now: datetime) -> int:
    count = messages.filter(state__in=UNDELIVERED).update(
        state=Message.State.WAITING, due_at=now, expires_at=now + TRIED_FOR
    )
    sending_request(now=now)
    return count


def outbox_tend(*, now: datetime) -> None:
    """Settle what a dead worker left, give up on what is too late, forget what is old, and send what is due."""
    # The server may have taken it. Missing one notice does less harm than a mail that comes again and again.
    Message.objects.filter(state=Message.State.SENDING, due_at__lte=now).update(
        state=Message.State.UNCONFIRMED, error=CUT_OFF
    )
    expired = Message.objects.filter(state=Message.State.WAITING, expires_at__lte=now)
    expired.filter(error="").update(error=_("No worker took it in time."))
    expired.update(state=Message.State.FAILED)
    Message.objects.filter(created_at__lt=now - KEPT_FOR).delete()
    Job.objects.filter(kind="mail", state=Job.State.DONE).delete()  # the messages are the record
    sending_request(now=now)
