"""What each of a student's requests costs, in empty signed-in pages, with and without the settings that add work.

    .venv/bin/python -m benchmarks.student_path [--complicated] [--sections] [--criteria 0] [--cpu] [STUDENTS ...]
    .venv/bin/python -m tests.services .venv/bin/python -m benchmarks.student_path    # on PostgreSQL

Requests go through all of Django's handling, but no socket. The classes share a throwaway database and take turns.
"""

import argparse
import io
import os
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from random import Random

from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.test import RequestFactory, override_settings
from lxml import html

from benchmarks.rush_browser import form_with
from benchmarks.rush_student import FEEDBACK
from fairmark.analysis.tables import aligned
from fairmark.config.startup import database_prepare

TIMED_STUDENTS = 12
SECTION = 50
EMPTY = "empty page"


class Visitor:
    """Django's test client is left out: it copies the context of every template."""

    clock = time.perf_counter

    def __init__(self, handler, user, samples):
        from django.test import Client

        client = Client()
        client.force_login(user)
        self.handler, self.samples = handler, samples
        self.requests = RequestFactory(SERVER_NAME="localhost", headers={"Accept-Encoding": "identity"})
        self.requests.cookies = client.cookies

    def __call__(self, label, path, fields=None, expected=302):
        request = self.requests.get(path) if fields is None else self.requests.post(path, fields)
        queries = []

        def counted(execute, statement, *arguments):
            queries.append(statement)
            return execute(statement, *arguments)

        with connection.execute_wrapper(counted):
            start = self.clock()
            response = self.handler(request.environ, lambda *_: None)
            self.samples[label].append((self.clock() - start, len(queries)))
        assert response.status_code == (200 if fields is None else expected), f"{label}: {response.status_code}"
        self.requests.cookies.update(response.cookies)
        return html.fromstring(response.content) if fields is None else response.get("Location")


class Term:
    """One assignment that is open, and one that is being reviewed. All but the timed students have done their part."""

    def __init__(self, students, criteria, *, complicated=False, sections=False, timed_count=TIMED_STUDENTS):
        from benchmarks.invented_class import InventedClass
        from fairmark.portal.demo.coursework import work_create
        from fairmark.portal.demo.reviewing import reviews_create
        from fairmark.portal.demo.topics import topics

        invented, rng, topic = InventedClass(students), Random(students), topics()["grading"]
        topic = replace(topic, parts=(topic.parts * criteria)[:criteria]) if criteria else topic
        settings = {"team_size": 2, "has_extensions": True} if complicated else {}
        settings["reviews_within_section"] = sections
        self.open, self.reviewed = (
            invented.assignment(criteria=criteria, closes_in_days=days, **settings) for days in (1, -1)
        )
        self.timed = invented.students[1 :: students // timed_count // 2 * 2][:timed_count]
        authors = invented.students[::2] if complicated else invented.students
        work_create(self.open, topic, [one for one in authors if one not in self.timed], rng)
        works = work_create(self.reviewed, topic, authors, rng)
        reviews_create(
            self.reviewed,
            [one for one in works if one.version.sent_by_id not in {each.pk for each in self.timed}],
            invented.instructor,
            rng,
        )
        if complicated:
            self._complicate(invented.students)
        for start in range(0, students, SECTION) if sections else ():
            section = [one.pk for one in invented.students[start : start + SECTION]]
            invented.course.enrolments.filter(pk__in=section).update(section=start)
        self.samples = defaultdict(list)

    def _complicate(self, students):
        """Teams of two, two bars for every student, and an extension for one team in ten."""
        from fairmark.courses.models import Enrolment, Extension, TeamMember

        bar = Enrolment.barred.through
        pairs = zip(students, students[3:], strict=False)
        bar.objects.bulk_create(bar(from_enrolment=a, to_enrolment=b) for pair in pairs for a, b in (pair, pair[::-1]))
        for assignment in (self.open, self.reviewed):
            team_of = dict(assignment.team_members.values_list("student", "team"))
            TeamMember.objects.bulk_create(
                TeamMember(assignment=assignment, team_id=team_of[author.pk], student=mate)
                for author, mate in zip(students[::2], students[1::2], strict=False)
            )
            later = assignment.submissions_close_at + timedelta(days=2)
            dates = {"submissions_close_at": later, "reviews_close_at": later + timedelta(days=5)}
            extended = [one for one in students[10::20] + students[11::20] if one not in self.timed]
            Extension.objects.bulk_create(Extension(assignment=assignment, student=one, **dates) for one in extended)

    def visit(self, handler, index):
        visit = Visitor(handler, self.timed[index].user, self.samples)
        open_, reviewed = (f"/assignments/{one.pk}/" for one in (self.open, self.reviewed))
        visit("home", "/")
        visit("course", f"/courses/{self.open.course_id}/")
        fields = form_with(visit("hand-in page", f"{open_}submit/"), "text")
        visit("hand in text", f"{open_}submit/", fields | {"text": FEEDBACK})
        upload = io.BytesIO(FEEDBACK.encode())
        upload.name = "essay.txt"
        fields = form_with(visit("hand-in page", f"{open_}submit/"), "text")
        visit("hand in a file", f"{open_}submit/", fields | {"uploads": upload})
        visit("assignment, handing in", open_)
        token = {"csrfmiddlewaretoken": fields["csrfmiddlewaretoken"]}
        for _ in range(self.reviewed.reviews_due):
            visit(EMPTY, "/empty/")
            visit("assignment, reviewing", reviewed)
            path = visit("start a review", f"{reviewed}next-review/", token)
            page = visit("review page", path)
            visit("review, by API", f"/api/v1{path}")
            fields = form_with(page, "comment") | {"comment": FEEDBACK, "draft_count": 1}
            fields |= dict.fromkeys(page.xpath("//@name[starts-with(., 'points_') or starts-with(., 'grade_')]"), 3)
            fields |= dict.fromkeys(page.xpath("//@name[starts-with(., 'place_')]"), 1)
            visit("autosave", "/drafts/", fields, expected=200)
            visit("hand in a review", path, fields)

    def median(self, label, measure=0):
        return statistics.median(sample[measure] for sample in self.samples[label])


def table(sizes, terms):
    small, large = terms[0], terms[-1]
    yield [
        f"in empty pages of {1000 * small.median(EMPTY):.2f} ms",
        *(f"{size:,}" for size in sizes),
        "growth",
        "queries",
    ]
    for label in sorted(small.samples, key=large.median, reverse=True):
        costs = (f"{term.median(label) / term.median(EMPTY):.1f}" for term in terms)
        yield [label, *costs, f"{large.median(label) / small.median(label):.2f}", f"{large.median(label, 1):.0f}"]


@contextmanager
def create_temporary_site():
    """Set up Django on a temporary data directory, with the empty page among its URLs."""
    with tempfile.TemporaryDirectory(prefix="fairmark-student-") as data_directory:
        os.environ |= {"FAIRMARK_DATA_DIR": data_directory, "FAIRMARK_FILES": "", "REDIS_URL": ""}
        database_prepare()
        with override_settings(ROOT_URLCONF="benchmarks.rush_empty"):
            yield


def create_handler():
    """Call it once the classes exist, so that PostgreSQL has their statistics."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum does
    return WSGIHandler()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("students", type=int, nargs="*", default=[200, 2000, 20000])
    parser.add_argument("--criteria", type=int, default=0, help="0 is one overall grade")
    parser.add_argument("--complicated", action="store_true", help="teams, bars and extensions")
    parser.add_argument("--sections", action="store_true", help=f"reviews stay within sections of {SECTION}")
    parser.add_argument("--cpu", action="store_true", help="time this process alone: for SQLite on a busy machine")
    args = parser.parse_args()
    if args.cpu:
        Visitor.clock = time.thread_time
    with create_temporary_site():
        terms = [
            Term(size, args.criteria, complicated=args.complicated, sections=args.sections) for size in args.students
        ]
        handler = create_handler()
        for index in range(TIMED_STUDENTS):
            for term in terms:
                term.visit(handler, index)
        print(aligned(list(table(args.students, terms))))


if __name__ == "__main__":
    main()
