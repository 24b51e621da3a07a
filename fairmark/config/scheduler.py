"""Celery beat's scheduler, on the monotonic clock. Celery's own pauses for as long as the wall clock was set back."""

import time
from typing import Any, cast

from celery.beat import Scheduler
from celery.schedules import schedule


class MonotonicScheduler(Scheduler):
    """Sends every entry at start, and then once in each of its intervals."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._next_run_times: dict[str, float] = {}
        super().__init__(*args, **kwargs)

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Returns the seconds until the next entry is due."""
        now = time.monotonic()
        for name, entry in self.schedule.items():
            if now >= self._next_run_times.get(name, now):
                self._next_run_times[name] = now + cast(schedule, entry.schedule).seconds
                self.apply_entry(entry, producer=self.producer)
        return min(self._next_run_times.values()) - time.monotonic()
