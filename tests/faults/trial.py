"""A class at work on a site that keeps failing. The seed fixes what people write and the order of the faults."""

import itertools
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.faults import audit
from tests.faults.faults import AWAITED, CLOCK_SET_BACK, TRAPS, get_faults
from tests.faults.instructor import Instructor
from tests.faults.ledger import Ledger
from tests.faults.sites import Restored
from tests.faults.student import Student
from tests.faults.visitor import Visitor
from tests.faults.watch import Watch, half_visible
from tests.services import wait_for

METHODS = ("mean", "calibrated")
SETTLING_SECONDS = 600  # the limit only keeps a broken trial from hanging


class Trial:
    """Goes on with new assignments, `at_once` at a time, until it has done its operations and met its faults."""

    def __init__(self, site, *, seed, students, at_once, operations, rounds, backs_up=False):
        self.site, self.seed, self.students, self.at_once, self.operations = site, seed, students, at_once, operations
        self.ledger, self.rng, self.met, self.backed_up = Ledger(), random.Random(seed), Counter(), None
        self.watch = Watch(site, self.ledger, students)
        kinds = [*get_faults(site), *([] if site.is_hurried else TRAPS)]
        self.plan = [kind for _ in range(rounds) for kind in self.rng.sample(kinds, len(kinds))]
        if backs_up:
            self.plan.insert(len(self.plan) // 2, "backup")

    def run(self):
        """Returns what went wrong."""
        self._enrol()
        for trap in TRAPS:  # at once, so that even one assignment meets them all
            self._inflict(trap)
        with ThreadPoolExecutor(self.at_once + 2) as pool:
            watching = pool.submit(self._or_stop, self.watch.keep)
            try:
                faults = pool.submit(self._or_stop, self._inflict_all)
                list(pool.map(lambda lane: self._or_stop(self._teach, lane, faults), range(self.at_once)))
                faults.result()
                self._settle()
            finally:
                self.ledger.over.set()
            watching.result()
        self.met -= Counter(TRAPS[trap.name] for trap in self.site.traps.iterdir())
        found = [*self.ledger.problems, *audit.audit(self.site, self.ledger, self.students)]
        return list(dict.fromkeys(found + (self._check_backup() if self.backed_up else [])))

    def _enrol(self):
        self.site.start()
        self.met[CLOCK_SET_BACK] += 1
        script = Path(__file__).with_name("enrolling.py").read_text()
        self.course = json.loads(self.site.hosts[0].shell(f"{script}\nenrol({self.students})"))
        for person in (self.course["instructor"], *self.course["students"]):
            Visitor(self.site, self.ledger, person, self.rng).sign_in()
        instructor = Instructor(self.site, self.ledger, self.course["instructor"], self.rng)
        self.always_open = instructor.set_assignment(self.course["course"], METHODS[0])

    def _or_stop(self, action, *arguments):
        try:
            action(*arguments)
        except InterruptedError:
            pass
        except Exception as error:
            self.ledger.problems.append(f"Stopped: {error!r}")
            self.ledger.over.set()

    def _teach(self, lane, faults):
        self._await_operations(lane * 7 * self.students)  # so that the assignments are in different phases
        for number in itertools.count(lane, self.at_once):
            rng = random.Random(f"{self.seed} {number}")
            instructor = Instructor(self.site, self.ledger, self.course["instructor"], rng)
            instructor.teach(self.course, method=METHODS[number % len(METHODS)])
            if (faults.done() or self.site.is_hurried) and self.ledger.counts["operations"] >= self.operations:
                return

    def _inflict_all(self):
        for number, kind in enumerate(self.plan, 1):
            self._await_operations(self.operations * number // (len(self.plan) + 1))
            self._inflict(kind)

    def _await_operations(self, count):
        while self.ledger.counts["operations"] < count:
            if self.ledger.over.wait(0.02):
                raise InterruptedError

    def _inflict(self, kind):
        if kind == "backup":
            self.backed_up = self.ledger.so_far()
            self.site.hosts[0].succeed("backup", str(self.site.folder / "site.zip"))
        elif kind not in TRAPS:
            self._hand_in_during(kind)
            self.met[kind] += 1
        elif not (self.site.traps / kind).exists():
            (self.site.traps / kind).touch()
            self.met[TRAPS[kind]] += 1

    def _hand_in_during(self, kind):
        """Whatever the class is at, one more student presses Hand in at the worst moment."""
        person = self.course["students"][self.met.total() % self.students]
        student = Student(self.site, self.ledger, person, random.Random(self.rng.random()), self.always_open)
        form = student.begin_work()
        with ThreadPoolExecutor(1) as pool, get_faults(self.site)[kind](self.site, self.rng):
            handing_in = pool.submit(student.hand_in, form, attaches=True)
            wait_for(lambda: kind not in AWAITED or student.was_told_to_retry or handing_in.done())
            time.sleep(0.3 if self.site.is_hurried else self.rng.uniform(1, 5))
        handing_in.result()

    def _settle(self):
        """Wait for the site to finish by itself."""
        ends = time.monotonic() + SETTLING_SECONDS
        while time.monotonic() < ends and not self.ledger.over.wait(0.5):
            [(busy, announced)] = self.site.query("""
                SELECT (SELECT count(*) FROM jobs_job WHERE state IN ('queued', 'running'))
                    + (SELECT count(*) FROM mail_message WHERE state = 'waiting'),
                    (SELECT count(DISTINCT topic) FROM mail_message WHERE kind = 'grades published')
            """)
            if not busy and announced == len(self.ledger.published):
                return
        self.ledger.problems.append("Unfinished: jobs or mail were still waiting at the end")

    def _check_backup(self):
        with Restored(self.site.folder / "restored") as site:
            site.hosts[0].succeed("restore", str(self.site.folder / "site.zip"))
            lost = audit.lost(audit.stored_work(site), audit.stored_reviews(site), self.backed_up, self.ledger)
            return [f"In the backup: {problem}" for problem in (*lost, *half_visible(site, self.students))]
