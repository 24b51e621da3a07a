"""One client connection."""

import socket
import threading
import time
from contextlib import suppress
from typing import Any

from waitress.channel import HTTPChannel
from waitress.task import ThreadedTaskDispatcher

from fairmark.config.web.parser import RequestParser, RequestTask

MAX_BLOCKED_THREADS = 32


class ThreadPool(ThreadedTaskDispatcher):  # type: ignore[misc]
    """Adds a thread for each one that waits for a slow reader, so that `base_count` remain for other requests."""

    def __init__(self, base_count: int) -> None:
        super().__init__()
        self.base_count = base_count
        self._blocked_channels: set[HTTPChannel] = set()
        self._resize_lock = threading.Lock()
        self.set_thread_count(base_count)

    def mark_blocked(self, channel: HTTPChannel) -> bool:
        """Returns False if `MAX_BLOCKED_THREADS` other channels are blocked."""
        with self._resize_lock:
            if channel not in self._blocked_channels and len(self._blocked_channels) < MAX_BLOCKED_THREADS:
                self._blocked_channels.add(channel)
                self.set_thread_count(self.base_count + len(self._blocked_channels))
            return channel in self._blocked_channels

    def unmark_blocked(self, channel: HTTPChannel) -> None:
        with self._resize_lock:
            if channel in self._blocked_channels:
                self._blocked_channels.remove(channel)
                self.set_thread_count(self.base_count + len(self._blocked_channels))


class Channel(HTTPChannel):  # type: ignore[misc]
    parser_class = RequestParser
    task_class = RequestTask
    will_close: bool
    has_unread_body = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.active_at = time.monotonic()  # waitress's `last_activity` follows the wall clock
        super().__init__(*args, **kwargs)

    @property
    def is_busy(self) -> bool:
        return bool(self.request or self.requests or self.total_outbufs_len)

    def get_idle_seconds(self) -> float:
        """For how long the server has been waiting for the client to send or read."""
        return 0 if self.requests and not self.total_outbufs_len else time.monotonic() - self.active_at

    def received(self, data: bytes) -> bool:
        if is_accepted := super().received(data):
            self.active_at = time.monotonic()
        return bool(is_accepted)

    def send(self, data: bytes, do_close: bool = True) -> int:
        if byte_count := super().send(data, do_close):
            self.active_at = time.monotonic()
        return int(byte_count)

    def service(self) -> None:
        self.has_unread_body = getattr(self.requests[0], "is_body_discarded", False)
        try:
            super().service()
        finally:
            self.server.task_dispatcher.unmark_blocked(self)

    def _flush_outbufs_below_high_watermark(self) -> None:
        is_backlogged = self.total_outbufs_len > self.adj.outbuf_high_watermark
        if is_backlogged and not self.server.task_dispatcher.mark_blocked(self):
            self.will_close, self.connected = True, False  # waitress then ends the task and closes the socket
            self.server.pull_trigger()
        else:
            super()._flush_outbufs_below_high_watermark()

    def handle_close(self) -> None:
        if self.has_unread_body and self.will_close and self.socket:
            # Closing with unread input resets the connection, and the client loses the response. Discard input first.
            self.has_unread_body = self.will_close = False
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                return
        if incomplete_request := self.request:
            incomplete_request.close()
        super().handle_close()
