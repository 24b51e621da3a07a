"""The web server, in a thread of this process."""

import hashlib
import json
import os
import socket
import threading
from contextlib import ExitStack

import pytest
from django.core.wsgi import get_wsgi_application
from waitress import wasyncore

from fairmark.common.middleware import ARRIVAL_KEY
from fairmark.config.web import buffers, channel, parser, server
from tests.faults.raw_http import open_request, read_response, stall_uploads
from tests.services import wait_for

BODY = bytes(range(256)) * 4000


def describe_request(environ, start_response):
    if environ["PATH_INFO"] == "/endless":
        start_response("200 OK", [])
        return iter(lambda: BODY, None)
    description = {
        "digest": hashlib.sha256(environ["wsgi.input"].read()).hexdigest(),
        "arrival": environ[ARRIVAL_KEY],
        "forwarded": [environ.get("HTTP_X_FORWARDED_FOR"), environ.get("HTTP_X_FORWARDED_PROTO")],
    }
    start_response("200 OK", [])
    return [json.dumps(description).encode()]


@pytest.fixture
def start_server():
    def start(application=describe_request):
        web = server.WebServer(application, socket.create_server(("127.0.0.1", 0)))
        web.url, web.thread = f"http://127.0.0.1:{web.effective_port}", threading.Thread(target=web.run)
        web.thread.start()
        cleanup.callback(stop, web)
        return web

    def stop(web):
        web.request_stop()
        web.thread.join()
        wasyncore.close_all(web._dispatchers)
        web.task_dispatcher.shutdown()

    with ExitStack() as cleanup:
        yield start


def post_body(url, body=BODY, **headers):
    with open_request(url, {"Content-Length": len(body), **headers}, body) as connection:
        return read_response(connection)


def assert_body_arrives(web):
    status, description = post_body(f"{web.url}/")
    assert (status, json.loads(description)["digest"]) == (200, hashlib.sha256(BODY).hexdigest())


def test_request_is_served_beside_300_stalled_uploads(start_server):
    web = start_server()
    with stall_uploads(f"{web.url}/", 300):
        assert_body_arrives(web)
        assert len(web.active_channels) >= 300
    wait_for(lambda: parser.MEMORY_QUOTA.used_bytes == parser.DISK_QUOTA.used_bytes == 0)


@pytest.mark.parametrize(
    ("headers", "body"),
    [({"Content-Length": len(BODY) + 1}, BODY), ({"Transfer-Encoding": "chunked"}, b"4\r\ntext\r\n")],
    ids=["short", "chunked"],
)
def test_truncated_request_never_reaches_the_application(start_server, headers, body):
    calls = []
    web = start_server(lambda *arguments: calls.append(arguments))
    with open_request(f"{web.url}/", headers, body) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""
    assert (calls, parser.DISK_QUOTA.used_bytes) == ([], 0)


def test_proxy_headers_pass_through_and_no_header_sets_the_arrival(start_server):
    headers = {"X-Forwarded-For": "192.0.2.1, 192.0.2.2", "X-Forwarded-Proto": "https", ARRIVAL_KEY: "0"}
    description = json.loads(post_body(f"{start_server().url}/", b"", **headers)[1])
    assert description["forwarded"] == ["192.0.2.1, 192.0.2.2", "https"]
    assert 0 < description["arrival"][0] <= description["arrival"][1]


def test_oversized_request_gets_the_page_or_json_while_it_is_still_being_sent(start_server, settings):
    settings.MAX_REQUEST_BYTES = 1024**2
    web = start_server(get_wsgi_application())
    status, page = post_body(f"{web.url}/sign-in/", BODY * 20)
    assert (status, b"That was too large" in page) == (413, True)
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    for headers, body in [
        ({"Content-Length": 10**12}, b""),
        ({"Transfer-Encoding": "chunked"}, b"FFFFFF\r\n" + BODY * 2),
    ]:
        with open_request(f"{web.url}/api/v1/courses/", multipart | headers, body) as connection:
            assert read_response(connection) == (413, b'{"detail": "A request can be 1 MB at most."}')


def test_body_stays_in_memory_once_the_disk_quota_is_used(start_server, monkeypatch):
    monkeypatch.setattr(parser.DISK_QUOTA, "max_bytes", len(BODY) // 3)
    assert_body_arrives(start_server())


def test_body_that_fits_nowhere_gets_503_and_small_requests_are_served(start_server, monkeypatch):
    monkeypatch.setattr(parser.DISK_QUOTA, "max_bytes", 0)
    monkeypatch.setattr(parser.MEMORY_QUOTA, "max_bytes", 0)
    web = start_server(get_wsgi_application())
    status, page = post_body(f"{web.url}/sign-in/", **{"Content-Type": "multipart/form-data; boundary=b"})
    assert (status, b"send the form again" in page) == (503, True)
    assert post_body(f"{web.url}/api/v1/courses/", b"{}")[0] == 401


def test_spooled_body_has_no_name_and_only_its_owner_can_read_it():
    with buffers.BodyBuffer(disk_quota=buffers.Quota(10**7), memory_quota=buffers.Quota(0)) as buffer:
        buffer.append(BODY)
        status = os.fstat(buffer._file.fileno())
        assert (status.st_nlink, status.st_mode & 0o777, buffer.read()) == (0, 0o600, BODY)


def test_slow_readers_starve_nobody_and_are_bounded(start_server, monkeypatch):
    monkeypatch.setattr(server, "THREAD_COUNT", 2)
    monkeypatch.setattr(channel, "MAX_BLOCKED_THREADS", 3)
    web = start_server()
    with ExitStack() as readers:
        for _ in range(6):
            readers.enter_context(open_request(f"{web.url}/endless", {}, method="GET")).recv(1)
        assert_body_arrives(web)
        wait_for(lambda: len(web.active_channels) == 3)
        assert all(reader.total_outbufs_len < 3 * len(BODY) for reader in list(web.active_channels.values()))
        monkeypatch.setattr(server, "IDLE_TIMEOUT_SECONDS", 0)
        wait_for(lambda: not web.active_channels and len(web.task_dispatcher.threads) == 2)


def test_stalled_uploads_are_closed_to_admit_others_at_the_connection_limit(start_server, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 10)
    monkeypatch.setattr(server, "OVERLOAD_IDLE_TIMEOUT_SECONDS", 0)
    web = start_server()
    with stall_uploads(f"{web.url}/", 10) as connections:
        assert connections[0].recv(1) == b""
        assert_body_arrives(web)


def test_stop_finishes_a_request_that_is_still_arriving(start_server, monkeypatch):
    monkeypatch.setattr(server, "STOP_TIMEOUT_SECONDS", 90)
    web = start_server()
    with open_request(f"{web.url}/", {"Content-Length": 2}, b"a") as connection:
        wait_for(lambda: any(client.is_busy for client in list(web.active_channels.values())))
        web.request_stop()
        wait_for(lambda: not web.accepting)
        connection.sendall(b"b")
        assert read_response(connection)[0] == 200
    web.thread.join()
