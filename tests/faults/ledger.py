"""What the class was told had been saved, and what it met on the way."""

import threading
from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Work:
    text: str
    files: dict  # bytes by name


@dataclass(frozen=True)
class Verdict:
    assignment: str
    reviewer: str
    grade: int
    comment: str


@dataclass
class Ledger:
    assignments: dict = field(default_factory=dict)  # the method, by id
    work: dict = field(default_factory=dict)  # each version in turn, by assignment and author
    reviews: dict = field(default_factory=dict)  # each verdict in turn, by id
    published: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    problems: list = field(default_factory=list)
    over: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, what):
        with self.lock:
            self.counts[what] += 1

    def note(self, book, key, entry):
        with self.lock:
            book[key] = [*book.get(key, []), entry]

    def so_far(self):
        with self.lock:
            return Ledger(work=dict(self.work), reviews=dict(self.reviews))
