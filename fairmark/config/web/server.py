"""The event loop. It does all socket I/O, so a request takes a thread only once it has arrived whole."""

import resource
import socket
import sys
import time
from typing import Any
from wsgiref.types import WSGIApplication

from django.conf import settings
from waitress import wasyncore
from waitress.server import TcpWSGIServer

from fairmark.config.roles import BACKLOG
from fairmark.config.web.channel import Channel, ThreadPool
from fairmark.config.web.parser import DISK_QUOTA, MEMORY_QUOTA

THREAD_COUNT = 16
MAX_CONNECTIONS = 2000
FILES_PER_CONNECTION = 2  # the socket, and a request body or a download
RESERVED_FILES = 256
IDLE_TIMEOUT_SECONDS = 120
OVERLOAD_IDLE_TIMEOUT_SECONDS = 15
STOP_TIMEOUT_SECONDS = 6


class WebServer(TcpWSGIServer):  # type: ignore[misc]
    channel_class = Channel
    active_channels: dict[int, Channel]
    is_stopping = False

    def __init__(self, application: WSGIApplication, listener: socket.socket) -> None:
        self._dispatchers: dict[int, Any] = {}
        super().__init__(
            application,
            map=self._dispatchers,
            _sock=listener,
            dispatcher=ThreadPool(THREAD_COUNT),
            bind_socket=False,
            sockinfo=(listener.family, listener.type, listener.proto, listener.getsockname()),
            sockets=[listener],
            backlog=BACKLOG,
            connection_limit=(_raise_open_file_limit() - RESERVED_FILES) // FILES_PER_CONNECTION,
            asyncore_use_poll=True,
            recv_bytes=64 * 1024,
            max_request_header_size=64 * 1024,
            max_request_body_size=2 * settings.MAX_REQUEST_BYTES,  # with chunk framing; the parser limits the content
            outbuf_high_watermark=1024**2,
            outbuf_overflow=sys.maxsize,  # responses never go to disk, which may be full
            clear_untrusted_proxy_headers=False,  # FAIRMARK_URL and FAIRMARK_PROXIES decide what Django trusts
        )

    def run(self) -> None:
        """Serve until `request_stop`, then finish the requests in progress."""
        next_check_at = 0.0
        while not self.is_stopping:
            self._poll_once()
            if time.monotonic() >= next_check_at:
                self.close_idle_channels()
                next_check_at = time.monotonic() + 1
        self.accepting = False
        deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
        while time.monotonic() < deadline and any(channel.is_busy for channel in self.active_channels.values()):
            self._poll_once()

    def request_stop(self) -> None:
        self.is_stopping = True
        self.pull_trigger()

    def maintenance(self, now: float) -> None:
        """Replaced by `close_idle_channels`: waitress's follows the wall clock, and skips stalled downloads."""

    def close_idle_channels(self) -> None:
        is_overloaded = self.in_connection_overflow or any(
            quota.free_bytes < quota.max_bytes / 4 for quota in (DISK_QUOTA, MEMORY_QUOTA)
        )
        timeout = OVERLOAD_IDLE_TIMEOUT_SECONDS if is_overloaded else IDLE_TIMEOUT_SECONDS
        for channel in list(self.active_channels.values()):
            # waitress acts on `will_close` only when the socket is writable, which a stalled reader's never is.
            if channel.will_close or channel.get_idle_seconds() > timeout:
                channel.handle_close()

    def _poll_once(self) -> None:
        wasyncore.loop(timeout=1, use_poll=True, map=self._dispatchers, count=1)


def _raise_open_file_limit() -> int:
    """Returns how many files the server may use. The usual soft limit, 1,024, is too low for `MAX_CONNECTIONS`."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    file_count = MAX_CONNECTIONS * FILES_PER_CONNECTION + RESERVED_FILES
    if hard_limit != resource.RLIM_INFINITY:
        file_count = min(file_count, hard_limit)
    if soft_limit != resource.RLIM_INFINITY and soft_limit < file_count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (file_count, hard_limit))
    return file_count
