"""Which processes are alive, and whether their hosts are set up alike."""

import os
import secrets
import socket
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from fairmark.common.outages import FileMissing, StorageFailure
from fairmark.operations.models import Pulse

INTERVAL = timedelta(seconds=10)
LIFE = timedelta(seconds=45)
MAX_CLOCK_SKEW = timedelta(seconds=10)  # between hosts
SWEEPS = "sweeps"  # beats when a sweep has gone all the way from a scheduler through the broker to a worker
_MARK = "site-mark"


def pulses_beat(roles: Iterable[str], *, set_up: str = "", now: datetime) -> None:
    Pulse.objects.bulk_create(
        [Pulse(role=role, host=socket.gethostname(), process=os.getpid(), set_up=set_up, at=now) for role in roles],
        update_conflicts=True,
        unique_fields=["role", "host", "process"],
        update_fields=["set_up", "at"],
    )


def pulses_end(*, now: datetime) -> None:
    """Remove this process's own, and those that stopped long ago."""
    own = Pulse.objects.filter(host=socket.gethostname(), process=os.getpid())
    (own | Pulse.objects.filter(at__lt=now - timedelta(days=1))).delete()


def live_pulses(now: datetime) -> QuerySet[Pulse]:
    """A heartbeat from the future predates a clock change, and does not show that its process is alive."""
    return Pulse.objects.filter(at__gt=now - LIFE, at__lte=now + MAX_CLOCK_SKEW)


def own_set_up() -> str:
    """A digest of this host's secret key and of a random mark among its files. Empty while those are out of reach."""
    with suppress(StorageFailure):
        try:
            with default_storage.open(_MARK) as mark:
                return salted_hmac("set-up", mark.read(), algorithm="sha256").hexdigest()
        except FileMissing:
            default_storage.save(_MARK, ContentFile(secrets.token_hex(16).encode()))
    return ""
