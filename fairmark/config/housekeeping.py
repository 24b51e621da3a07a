"""What `fairmark serve` does for its own host, in a thread, while its children do the work."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from django.db import connection
from django.utils import timezone

from fairmark.operations.caches import caches_tidy
from fairmark.operations.pulses import INTERVAL, own_set_up, pulses_beat, pulses_end
from fairmark.operations.readiness import hosts_agree
from fairmark.operations.storage_marker import initialize_storage

TIDY_SECONDS = 600
LAST_WORD_SECONDS = 4  # a database that hangs must not keep the command from stopping

logger = logging.getLogger(__name__)


@contextmanager
def housekeeping(roles: Collection[str]) -> Iterator[None]:
    over = threading.Event()
    thread = threading.Thread(target=_keep_house, args=(roles, over), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(LAST_WORD_SECONDS)


def _keep_house(roles: Collection[str], over: threading.Event) -> None:
    next_tidy = time.monotonic()
    while not over.is_set():
        _attempt(initialize_storage)
        _attempt(lambda: _beat(roles))
        if time.monotonic() >= next_tidy:
            _attempt(lambda: caches_tidy(now=timezone.now()))
            next_tidy = time.monotonic() + TIDY_SECONDS
        over.wait(INTERVAL.total_seconds())
    _attempt(lambda: pulses_end(now=timezone.now()))


def _beat(roles: Collection[str]) -> None:
    pulses_beat(roles, set_up=own_set_up(), now=timezone.now())
    if not hosts_agree(timezone.now()):
        logger.error("The hosts do not all have the same secret key and the same folder or bucket of files.")


def _attempt(chore: Callable[[], None]) -> None:
    try:
        chore()
    except Exception:
        logger.warning("Housekeeping failed, and will be tried again", exc_info=True)
    finally:
        connection.close()
