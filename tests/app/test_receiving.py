"""What `common.middleware.receive` lets through, and the time that it gives a request."""

import io
import time
from datetime import timedelta

import pytest
from django.http import HttpResponse
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone

from fairmark.common.arrival import MAX_TRANSFER_SECONDS, Arrival, record_chunk
from fairmark.common.middleware import ARRIVAL_KEY, receive
from fairmark.common.request_body import IncompleteBodyError, VerifiedStream
from fairmark.submissions.models import Version
from tests.app.cohort import api, browser, upload

SUBMIT_ROUTES = [("submit", browser), ("api-own-work", api)]


def build_chunks(*, start=0, seconds, bytes_per_second, interval=1):
    """Pairs of a time and a byte count."""
    return [(start + offset, bytes_per_second * interval) for offset in range(interval, seconds + 1, interval)]


@pytest.mark.parametrize(
    ("chunks", "expected_start"),
    [
        pytest.param(build_chunks(seconds=144, bytes_per_second=62_500), 0, id="9 MB at 0.5 Mbit/s"),
        pytest.param(build_chunks(seconds=1667, bytes_per_second=30_000), 0, id="50 MB at 30 kB/s"),
        pytest.param(build_chunks(seconds=1667, bytes_per_second=30_000, interval=2), 0, id="in bursts"),
        pytest.param([(1, 200_000), (15, 200_000), (29, 200_000)], 0, id="short stalls"),
        pytest.param([(5, 9_000_000)], 5, id="headers only, then the content"),
        pytest.param([*build_chunks(seconds=60, bytes_per_second=10), (61, 9_000_000)], 60, id="trickle"),
        pytest.param([(1, 100_000_000), (17, 1000)], 17, id="a burst pays for no long stall"),
        pytest.param([*build_chunks(seconds=900, bytes_per_second=30_000), (960, 1000)], 960, id="nor does a long run"),
        pytest.param(build_chunks(start=60, seconds=99, bytes_per_second=30_000), 61, id="counts from resuming"),
        pytest.param(build_chunks(seconds=9000, bytes_per_second=9000), 9000 - MAX_TRANSFER_SECONDS, id="the limit"),
    ],
)
def test_transfer_starts_after_its_last_interruption(chunks, expected_start):
    arrival = record_chunk(None, byte_count=500, now=0)
    for now, byte_count in chunks:
        arrival = record_chunk(arrival, byte_count=byte_count, now=now)
    assert arrival.started_at == expected_start


def build_environ(transfer_seconds):
    now = time.monotonic()
    return {ARRIVAL_KEY: Arrival(now - transfer_seconds, now, 0)}


@pytest.mark.parametrize(("route", "create_client"), SUBMIT_ROUTES)
@pytest.mark.parametrize(
    ("field", "transfer_seconds", "is_accepted"),
    [("uploads", 144, True), ("uploads", 1, False), ("padding", 144, False)],
)
def test_upload_counts_from_its_first_byte(make_cohort, route, create_client, field, transfer_seconds, is_accepted):
    cohort = make_cohort(1)
    cohort.clock.move_to(cohort.assignment.submissions_close_at + timedelta(seconds=129))
    data = {"text": "Proof", field: upload("data.txt", b"1 2\n" * 300_000)}
    client = create_client(cohort.students[0])
    client.post(cohort.url(route), data, content_type=MULTIPART_CONTENT, **build_environ(transfer_seconds))
    assert list(Version.objects.values_list("is_late", flat=True)) == ([False] if is_accepted else [])


@pytest.mark.parametrize("event", ["later version", "publication"])
def test_slow_upload_does_not_undo_what_happened_while_it_arrived(make_cohort, event):
    cohort = make_cohort(1)
    deadline = cohort.assignment.submissions_close_at
    cohort.clock.move_to(deadline - timedelta(seconds=5 if event == "later version" else 500))
    current = cohort.submit(cohort.students[0], "Current")
    cohort.clock.move_to(deadline + timedelta(seconds=129))
    if event == "publication":
        cohort.course.assignments.update(published_at=timezone.now())
    data = {"text": "Slow", "uploads": upload("data.txt", b"1 2\n" * 300_000)}
    url = cohort.url("api-own-work")
    response = api(cohort.students[0]).post(url, data, content_type=MULTIPART_CONTENT, **build_environ(144))
    assert (response.status_code, list(Version.objects.all())) == (409, [current])


@pytest.mark.parametrize(("overrun_seconds", "entry_count"), [(-1, 0), (129, 1)])
def test_history_records_a_multipart_upload_that_ended_after_the_deadline(make_cohort, overrun_seconds, entry_count):
    cohort = make_cohort(1)
    cohort.clock.move_to(cohort.assignment.submissions_close_at + timedelta(seconds=overrun_seconds))
    data = {"uploads": upload("data.txt", b"1 2\n" * 300_000)}
    api(cohort.students[0]).post(cohort.url("api-own-work"), data, content_type=MULTIPART_CONTENT, **build_environ(144))
    assert not Version.objects.get().is_late
    assert cohort.page(cohort.instructor, "history").count(f"finished {overrun_seconds} seconds after") == entry_count


def test_other_routes_count_from_the_last_byte(rf, make_cohort):
    cohort = make_cohort(1)
    request = rf.post(cohort.url("api-next-review"), {"uploads": upload("a", bytes(10**7))}, **build_environ(1000))
    receive(lambda _: HttpResponse())(request)
    assert request.received_at > timezone.now() - timedelta(seconds=500)


@pytest.mark.parametrize(("route", "create_client"), SUBMIT_ROUTES)
@pytest.mark.parametrize("fault", ["short body", "no closing boundary", "cut chunks"])
@pytest.mark.parametrize("missing_bytes", [4, 100, 5050])
def test_truncated_upload_leaves_the_current_version(make_cohort, route, create_client, fault, missing_bytes):
    cohort = make_cohort(1)
    earlier = cohort.submit(cohort.students[0], "Earlier", upload("proof.txt"))
    body = encode_multipart(BOUNDARY, {"text": "Later", "uploads": upload("proof.txt", b"a" * 5000)})
    environ = {"wsgi.input": io.BytesIO(body[:-missing_bytes])} | {
        "short body": {},
        "no closing boundary": {"CONTENT_LENGTH": str(len(body) - missing_bytes)},
        "cut chunks": {"CONTENT_LENGTH": "", "HTTP_TRANSFER_ENCODING": "chunked"},
    }[fault]
    response = create_client(cohort.students[0]).generic("POST", cohort.url(route), body, MULTIPART_CONTENT, **environ)
    assert (response.status_code, list(Version.objects.all())) == (400, [earlier])


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencoded"])
def test_short_body_reaches_no_view(rf, method, content_type):
    request = rf.generic(method, "/", b"grade=10", content_type, **{"wsgi.input": io.BytesIO(b"grade=1")})
    with pytest.raises(IncompleteBodyError):
        receive(pytest.fail)(request)


@pytest.mark.parametrize("read_size", [1, 3, 100])
def test_closing_boundary_is_found_across_reads(read_size):
    body = b"--b\r\n\r\ntext\r\n--b--\r\n"
    stream = VerifiedStream(io.BytesIO(body), length=len(body), terminator=b"--b--")
    assert b"".join(iter(lambda: stream.read(read_size), b"")) == body
