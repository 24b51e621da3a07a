"""The last hour before two deadlines, over HTTP on loopback, against a real `fairmark serve`.

    .venv/bin/python -m benchmarks.rush {sqlite,postgres} [--students 2000] [--at-once 16] [--pdf-share 0.1]

Each student signs in and uploads a file. Submissions then close, and each reads, autosaves and hands in five reviews.
All the while an instructor reloads the dashboard, and has the previous assignment graded again and again.
"""

import argparse
import os
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.rush_browser import Browser
from benchmarks.rush_student import Student
from fairmark.analysis.tables import aligned
from fairmark.config.startup import database_prepare
from tests.services import Postgres, Redis, wait_for
from tests.system.server import Server

ROOT = Path(__file__).parents[1]
DASHBOARD_SECONDS = 2
RUN_SECONDS = 20
EMPTY_PAGES = 150  # for each of those who are there at once


class Rush:
    def __init__(self, server, students, at_once, pdf_share):
        from benchmarks.invented_class import InventedClass
        from fairmark.portal.demo.coursework import work_create
        from fairmark.portal.demo.reviewing import reviews_create
        from fairmark.portal.demo.topics import topics

        invented, rng = InventedClass(students), Random(students)
        self.previous, self.assignment = invented.assignment(closes_in_days=-7), invented.assignment()
        works = work_create(self.previous, topics()["grading"], invented.students, rng)
        reviews_create(self.previous, works, invented.instructor, rng)
        self.url, self.at_once, self.seconds, self.errors = server.start().url, at_once, defaultdict(list), []
        self.students = [
            Student(self.url, self.record, person, self.assignment, sends_pdf=rng.random() < pdf_share)
            for person in invented.sign_ins
        ]
        self.staff = Browser(self.url, self.record)
        self.staff.sign_in(invented.instructor_sign_in)

    def record(self, label, seconds):
        self.seconds[label].append(seconds)

    def stage(self, title, action, students):
        """Print how it went, and return the requests a second."""

        def attempt(student):
            try:
                action(student)
            except Exception as error:
                self.errors.append(repr(error))
            student.browser.pause()

        self.seconds.clear()
        start = time.perf_counter()
        with ThreadPoolExecutor(self.at_once) as pool:
            list(pool.map(attempt, students))
        took, every = time.perf_counter() - start, [one for each in self.seconds.values() for one in each]
        rows = [
            [label, f"{len(each):,}", *(f"{1000 * one:,.0f}" for one in np.percentile(each, [50, 95, 99]))]
            for label, each in [*self.seconds.items(), ("all", every)]
        ]
        print(aligned([[title, "requests", "50th, ms", "95th", "99th"], *rows]))
        print(f"{len(every) / took:.0f} a second for {took:.0f} s, load average {os.getloadavg()[0]:.1f}\n", flush=True)
        return len(every) / took

    def empty_pages(self):
        def reload(student):
            for _ in range(EMPTY_PAGES):
                student.browser.get("empty page", "/empty/")

        return self.stage("Nothing else", reload, self.students[: self.at_once])

    def press(self, label, assignment, button, **fields):
        token = self.staff.cookies["csrftoken"].value
        self.staff.post(label, f"/assignments/{assignment.pk}/{button}/", {"csrfmiddlewaretoken": token, **fields})
        self.staff.pause()

    @contextmanager
    def watched(self):
        def watch():
            next_run = 0
            while not over.is_set():
                self.staff.get("staff: dashboard", f"/assignments/{self.assignment.pk}/")
                if time.monotonic() >= next_run:
                    self.press("staff: ask for a run", self.previous, "runs")
                    next_run = time.monotonic() + RUN_SECONDS
                self.staff.pause()
                over.wait(DASHBOARD_SECONDS)

        over = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            watching = pool.submit(watch)
            try:
                yield
            finally:
                over.set()
        watching.result()

    def run(self):
        from fairmark.jobs.models import PENDING, Job
        from fairmark.submissions.models import Copy

        with self.watched():
            rates = {"Handing in": self.stage("Handing in", Student.hand_in, self.students)}
        start = time.perf_counter()
        wait_for(lambda: not Job.objects.filter(state__in=PENDING).exists(), 3600)
        print(f"The last file was clean {time.perf_counter() - start:.0f} s after the last upload.\n")
        empty = [self.empty_pages()]
        self.press("staff: close submissions", self.assignment, "move-on", phase="submitting")
        with self.watched():
            rates["Reviewing"] = self.stage("Reviewing", Student.review, self.students)
        wait_for(lambda: not Job.objects.filter(state__in=PENDING).exists(), 3600)
        empty.append(self.empty_pages())
        for title, rate in rates.items():
            print(f"{title}: {rate / np.mean(empty):.2f} of the empty page's throughput")
        stored = Copy.objects.filter(files__version__submission__assignment=self.assignment).exclude(content="").count()
        reviews = self.assignment.reviews.filter(state="submitted").count()
        print(f"Stored: {stored:,} clean files, {reviews:,} reviews, {self.previous.runs.count()} runs")
        print(f"Files asked for again, as the server was busy: {sum(one.retries for one in self.students)}")
        self.errors += Job.objects.exclude(state="done").values_list("error", flat=True)
        if (stored, reviews) != (len(self.students), len(self.students) * self.assignment.reviews_due):
            self.errors.append("Not everything was stored.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--at-once", type=int, default=16, help="students with a request under way")
    parser.add_argument("--pdf-share", type=float, default=0.1, help="of the uploads; the others are plain text")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fairmark-rush-")))
        services = {"DATABASE_URL": Postgres, "REDIS_URL": Redis} if args.database == "postgres" else {}
        settings = {name: stack.enter_context(service()).url for name, service in services.items()}
        server = Server(folder, **{"DATABASE_URL": "", "REDIS_URL": ""} | settings)
        server.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each file's process compiles its code anew
        addresses = (ROOT / "benchmarks/rush_empty.py").read_text()
        stack.enter_context(server.extend({"extended.py": "ROOT_URLCONF = 'empty'", "empty.py": addresses}))
        os.environ.clear()  # this process builds the class in the server's database
        os.environ |= server.environment | {"DJANGO_SETTINGS_MODULE": "fairmark.config.settings"}
        database_prepare()
        rush = Rush(server, args.students, args.at_once, args.pdf_share)
        rush.run()
        rush.errors += [line for line in server.printed.splitlines() if line.startswith("{")]  # it logs only trouble
    print(f"Errors: {len(rush.errors)}", *sorted(set(rush.errors))[:20], sep="\n")
    sys.exit(bool(rush.errors))


if __name__ == "__main__":
    main()
