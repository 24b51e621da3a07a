"""Timing for `pages.py`."""

import gc
import re
import resource
import statistics
import time
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

EMPTY = "empty page"
REPEATS = 8
PATIENCE = 0.3  # in seconds: what has taken so long is not repeated again


class Kind(StrEnum):
    STUDENT = "student"
    STAFF = "staff"
    BULK = "bulk"  # a download, or a request that takes in or changes the whole class
    JOB = "job"
    COMMAND = "command"


@dataclass
class Timing:
    kind: Kind
    samples: list[float] = field(default_factory=list)
    queries: int = 0
    is_refused: bool = False
    empty: float | None = None  # the seconds of an empty page just after it, since a machine's speed drifts

    @property
    def seconds(self):
        return statistics.median(self.samples)


class Stopwatch:
    def __init__(self, only, cpu):
        self.timings, self.faults, self.only = {}, [], re.compile(only)
        self.clock, self.backend = self._processor_time if cpu else time.perf_counter, None

    def _processor_time(self):
        """Of this process, its finished children and, as Linux reports it, the PostgreSQL process that serves it."""
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        served = int(Path(f"/proc/{self.backend}/schedstat").read_text().split()[0]) / 1e9 if self.backend else 0
        return time.process_time() + children.ru_utime + children.ru_stime + served

    def wants(self, name):
        return bool(self.only.search(name))

    def time(self, action):
        """Returns the seconds and the outcome."""
        gc.collect()  # or one action would pay for the garbage of the one before
        start = self.clock()
        outcome = action()
        return self.clock() - start, outcome

    def note(self, name, kind, seconds):
        timing = self.timings.setdefault(name, Timing(kind))
        timing.samples.append(seconds)
        return timing
