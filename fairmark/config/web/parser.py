"""Receiving one request, and describing it to `common.middleware.receive` through the WSGI environ."""

import io
import time
from typing import Any

from django.conf import settings
from waitress.parser import HTTPRequestParser
from waitress.task import WSGITask

from fairmark.common.arrival import Arrival, record_chunk
from fairmark.common.middleware import ARRIVAL_KEY, BODY_ERROR_KEY
from fairmark.config.web.buffers import BodyBuffer, Quota

DISK_QUOTA = Quota(4 * 1024**3)
MEMORY_QUOTA = Quota(256 * 1024**2)


class RequestParser(HTTPRequestParser):  # type: ignore[misc]
    """A request that is too large, or cannot be buffered, goes to Django without its body, for the error page."""

    arrival: Arrival | None = None
    body_error: OSError | None = None
    body_rcv: Any
    content_length: int
    is_body_discarded = False

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.content_length > settings.MAX_REQUEST_BYTES:
            self._discard_body()
        elif self.body_rcv is not None:
            self.body_rcv.buf = BodyBuffer(disk_quota=DISK_QUOTA, memory_quota=MEMORY_QUOTA)

    def received(self, data: bytes) -> int:
        self.arrival = record_chunk(self.arrival, byte_count=len(data), now=time.monotonic())
        try:
            consumed = super().received(data)
        except OSError as error:
            self.body_error, consumed = error, len(data)
            self._discard_body()
        if self.chunked and self.body_rcv is not None and len(self.body_rcv) > settings.MAX_REQUEST_BYTES:
            self.headers["CONTENT_LENGTH"] = str(len(self.body_rcv))
            self._discard_body()
        return int(consumed)

    def _discard_body(self) -> None:
        self.close()
        self.body_rcv, self.content_length = None, 0  # Django reads the declared length from `headers`
        self.is_body_discarded = self.completed = self.connection_close = True

    def get_body_stream(self) -> io.BufferedIOBase:
        return io.BytesIO() if self.body_rcv is None else io.BufferedReader(self.body_rcv.getfile())


class RequestTask(WSGITask):  # type: ignore[misc]
    request: RequestParser

    def get_environment(self) -> dict[str, Any]:
        """No header can set these keys: waitress gives each header's key the prefix `HTTP_`."""
        return {**super().get_environment(), ARRIVAL_KEY: self.request.arrival, BODY_ERROR_KEY: self.request.body_error}
