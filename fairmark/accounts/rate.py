"""The rate of requests. Each process counts in memory and reports in batches, so ordinary use costs no query."""

import threading
from collections import Counter
from contextlib import suppress
from datetime import datetime

from django.db import OperationalError

from fairmark.accounts.limits import MINUTE, Charge, Limit, TooOften, spend

BATCH = 200


class Meter:
    """What this process has seen in the present minute of the clock."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.minute: datetime | None = None
        self.counts: Counter[Charge] = Counter()
        self.used_up: set[Charge] = set()

    def count(self, limit: Limit, subject: object, now: datetime) -> None:
        minute = now.replace(second=0, microsecond=0)
        charge = (limit, (subject, minute.timestamp()))
        with self.lock:
            if minute != self.minute:
                self.minute, self.counts, self.used_up = minute, Counter(), set()
            self.counts[charge] += 1
            is_batch_full = self.counts[charge] % BATCH == 0
        if is_batch_full and charge not in self.used_up:
            try:
                with suppress(OperationalError):  # a full disk must not fail a read
                    spend(charge, now=now, amount=BATCH)
            except TooOften:
                self.used_up.add(charge)
        if charge in self.used_up:
            raise TooOften(limit, minute + MINUTE - now)


_meter = Meter()


def request_count(limit: Limit, subject: object, *, now: datetime) -> None:
    _meter.count(limit, subject, now)
