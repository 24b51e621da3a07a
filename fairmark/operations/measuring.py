"""Counting and logging requests."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from fairmark.operations.logs import route_of
from fairmark.operations.request_counts import RequestCounter, get_counts_directory

logger = logging.getLogger("fairmark.requests")


def measure(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    directory = get_counts_directory()
    counter = RequestCounter(directory) if directory else None

    def middleware(request: HttpRequest) -> HttpResponse:
        began = time.monotonic()
        response = respond(request)
        route, status, seconds = route_of(request), response.status_code, time.monotonic() - began
        if counter:
            counter.count_request(route, status, seconds)
        facts = {"route": route, "method": request.method, "status": status, "ms": round(1000 * seconds)}
        logger.info("Answered", extra=facts)
        return response

    return middleware
