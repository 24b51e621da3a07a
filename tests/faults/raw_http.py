"""HTTP on a bare socket, for requests that no client library would send."""

import socket
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 90  # only keeps a broken test from hanging


def open_request(url, headers, body=b"", *, method="POST"):
    """Send the headers and `body`, which may be less than they declare. Returns the open socket."""
    parts = urlsplit(url)
    lines = [f"{method} {parts.path} HTTP/1.1", f"Host: {parts.netloc}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    connection = socket.create_connection((parts.hostname, parts.port), TIMEOUT_SECONDS)
    connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
    return connection


def read_response(connection):
    """Returns the status and the body."""
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


@contextmanager
def stall_uploads(url, count):
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": 9_000_000}
    with ExitStack() as connections:
        yield [connections.enter_context(open_request(url, headers, bytes(1000))) for _ in range(count)]
