"""What the compiled-query cache gains on each of a student's requests, and in each query that uses it.

    .venv/bin/python -m benchmarks.query_cache [STUDENTS]
    .venv/bin/python -m tests.services .venv/bin/python -m benchmarks.query_cache    # on PostgreSQL

Students follow the path of `benchmarks.student_path` in one class, alternately with the cache and with plain querysets.
On PostgreSQL, a third group uses the cache without server-side prepared statements.
"""

import argparse
import statistics
import time
from collections import defaultdict
from unittest.mock import patch

from django.db import connection

from benchmarks.student_path import Term, create_handler, create_temporary_site
from fairmark.analysis.tables import aligned
from fairmark.common.prepared_statement import PreparedStatement
from fairmark.common.query_cache import CachedQuery
from tests.uncached import run_uncached

TIMED_STUDENTS_PER_VARIANT = 30


class Variant:
    """One way of running the cached queries, with its samples by request and by query."""

    def __init__(self, name, run_query=CachedQuery.__call__, execute_statement=PreparedStatement.__call__):
        self.name, self.run_query, self.execute_statement = name, run_query, execute_statement
        self.request_samples, self.query_seconds = defaultdict(list), defaultdict(list)

    def follow_path(self, term, handler, student_index):
        def time_query(query, *arguments, **constants):
            start = time.perf_counter()
            result = self.run_query(query, *arguments, **constants)
            name = f"{query.__module__.removeprefix('fairmark.')}.{query.__name__}"
            self.query_seconds[name].append(time.perf_counter() - start)
            return result

        term.samples = self.request_samples
        with (
            patch.object(CachedQuery, "__call__", time_query),
            patch.object(PreparedStatement, "__call__", self.execute_statement),
        ):
            term.visit(handler, student_index)

    def get_request_ms(self, label):
        return 1000 * statistics.median(seconds for seconds, _ in self.request_samples[label])

    def get_query_ms(self, name):
        return 1000 * statistics.median(self.query_seconds[name])


def execute_unprepared(statement, execute, *arguments):
    return execute(*arguments)


def build_table(title, labels, get_ms, variants):
    cached, *others = variants
    yield [title, "cached, median ms", *(f"times faster than {other.name}" for other in others)]
    for label in labels:
        cached_ms = get_ms(cached, label)
        yield [label, f"{cached_ms:.2f}", *(f"{get_ms(other, label) / cached_ms:.2f}" for other in others)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("students", type=int, nargs="?", default=2000)
    student_count = parser.parse_args().students
    with create_temporary_site():
        variants = [Variant("cached"), Variant("plain", run_query=run_uncached)]
        if connection.vendor == "postgresql":
            variants.append(Variant("unprepared", execute_statement=execute_unprepared))
        timed_count = min(TIMED_STUDENTS_PER_VARIANT * len(variants), student_count // 2)
        term = Term(student_count, criteria=3, timed_count=timed_count)
        handler = create_handler()
        for student_index in range(timed_count):
            variants[student_index % len(variants)].follow_path(term, handler, student_index)
    print(
        aligned(list(build_table("request", variants[0].request_samples, Variant.get_request_ms, variants))), end="\n\n"
    )
    query_names = sorted(set.intersection(*(set(variant.query_seconds) for variant in variants)))
    print(aligned(list(build_table("query", query_names, Variant.get_query_ms, variants))))


if __name__ == "__main__":
    main()
