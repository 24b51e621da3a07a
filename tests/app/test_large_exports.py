"""R22: the grades of a large class, with 3 reviews each and 5 criteria."""

import csv
import io
import tracemalloc

import pytest
from django.db import OperationalError, connection
from django.urls import reverse

from fairmark.common.http import IN_MEMORY_BYTES, csv_download
from tests.app.cohort import browser
from tests.app.crowd import Crowd
from tests.app.visits import Visit, undone

BY_ASSIGNMENT = ("grades", "publish", "draft-csv", "published-csv", "reviews-csv")
BY_COURSE = ("gradebook", "gradebook-csv", "gradebook-xlsx")


def paths_of(crowd):
    return {
        **{route: reverse(route, args=[crowd.earlier.pk]) for route in BY_ASSIGNMENT},
        **{route: reverse(route, args=[crowd.course.pk]) for route in BY_COURSE},
        "lms-csv": reverse("lms-csv", args=[crowd.course.pk, "canvas"]),
    }


def queries_of(crowd):
    client, counts = browser(crowd.instructor), {}
    for route, path in paths_of(crowd).items():
        visit = Visit(route, "instructor", client, path)
        with visit.ready() as statements:
            assert visit.send().status_code == 200
        counts[route] = len(statements)
    return counts


def failing_at(number):
    left = iter(range(number, -1000, -1))

    def wrapper(execute, statement, *arguments):
        if statement.startswith("SELECT") and next(left) == 0:
            raise OperationalError("canceling statement due to statement timeout")
        return execute(statement, *arguments)

    return connection.execute_wrapper(wrapper)


@pytest.mark.slow
def test_a_thousand_students_take_as_many_queries_as_fifty_and_none_is_left_out(db, clock):
    with undone():
        usual = queries_of(Crowd(clock, 50))
    crowd = Crowd(clock, 1_000)
    assert queries_of(crowd) == usual
    client, paths = browser(crowd.instructor), paths_of(crowd)
    for route, rows in {
        "draft-csv": 1_000,
        "published-csv": 1_000,
        "gradebook-csv": 1_000,
        "reviews-csv": 3_000,
    }.items():
        assert len(list(csv.DictReader(io.StringIO(client.get(paths[route]).getvalue().decode())))) == rows


def test_a_query_that_fails_is_an_error_and_never_a_smaller_class(db, clock):
    crowd = Crowd(clock, 10)
    client = browser(crowd.instructor)
    client.raise_request_exception = False
    for route, count in queries_of(crowd).items():
        for number in (count // 2, count - 1):
            with undone(), failing_at(number):
                assert client.get(paths_of(crowd)[route]).status_code >= 500, (route, number)


def test_a_large_download_is_whole_before_it_is_sent_and_waits_on_disk():
    def rows(count):
        return ([number, "é" * 500] for number in range(count))

    def broken():
        yield from rows(1_000)
        raise OperationalError

    with pytest.raises(OperationalError):
        csv_download("grades", broken())
    tracemalloc.start()
    response = csv_download("grades", rows(10_000))
    sent = sum(map(len, response))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sent == int(response["Content-Length"]) > 10**7
    assert peak < 4 * IN_MEMORY_BYTES
