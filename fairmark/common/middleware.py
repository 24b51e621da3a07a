import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, QueryDict
from django.middleware.gzip import GZipMiddleware
from django.template.loader import render_to_string
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.cache import patch_cache_control
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRefresh

from fairmark.common.arrival import Arrival, get_credited_start
from fairmark.common.errors import Refused
from fairmark.common.http import back
from fairmark.common.outages import StorageFailure
from fairmark.common.request_body import get_content_length, load_body

# WSGI environ keys that `config.web` sets.
ARRIVAL_KEY = "fairmark.arrival"
BODY_ERROR_KEY = "fairmark.body_error"  # why the body could not be buffered, or None
# Only these routes count a request from its first byte, and only for the files in this field.
SUBMISSION_ROUTES = ("submit", "api-own-work")
SUBMISSION_FILES_FIELD = "uploads"


def receive(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[Any], HttpResponse]:
    """Refuse oversized and incomplete requests, and give the others the `received_at` by which deadlines judge them."""

    def middleware(request: Any) -> HttpResponse:
        if get_content_length(request) > settings.MAX_REQUEST_BYTES:
            if request.path.startswith("/api/"):
                detail = _("A request can be %(size)s MB at most.") % {"size": settings.MAX_REQUEST_BYTES // 1024**2}
                return JsonResponse({"detail": detail}, status=413)
            return HttpResponse(render_to_string("413.html", {"limit": settings.MAX_REQUEST_BYTES}), status=413)
        if body_error := request.META.get(BODY_ERROR_KEY):
            request.POST = QueryDict()  # the error page must not parse the discarded body
            raise StorageFailure("Cannot buffer the request body.") from body_error
        load_body(request)
        request.received_at = _get_received_at(request)
        response = respond(request)
        if request.headers.get("HX-Request") and response.status_code == 302:
            # htmx would follow it, to the sign-in page for one, and take that for a change that was saved.
            cookies, response = response.cookies, HttpResponseClientRefresh()
            response.cookies = cookies  # they hold the messages for the next page
        patch_cache_control(response, private=True, no_cache=True)
        return response

    return middleware


def _get_received_at(request: HttpRequest) -> datetime:
    """Time spent waiting for a thread never counts against a deadline."""
    arrival: Arrival | None = request.META.get(ARRIVAL_KEY)
    if arrival is None:
        return timezone.now()
    arrived_at = arrival.last_byte_at
    if arrival.started_at < arrival.last_byte_at and _is_submission(request):
        file_bytes = sum(file.size or 0 for file in request.FILES.getlist(SUBMISSION_FILES_FIELD))
        arrived_at = get_credited_start(arrival, file_bytes=file_bytes)
    return timezone.now() - timedelta(seconds=time.monotonic() - arrived_at)


def _is_submission(request: HttpRequest) -> bool:
    try:
        return request.method == "POST" and resolve(request.path_info).view_name in SUBMISSION_ROUTES
    except Resolver404:
        return False


class ShowRefusals(MiddlewareMixin):
    """Tell the user why a button did nothing. Forms show refusals themselves, beside the user's input."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refused):
            return None
        messages.error(request, str(exception))
        return back(request)


class CompressText(GZipMiddleware):
    """Compress everything but students' files and pictures, which are mostly compressed already."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if response.get("Content-Type", "").startswith(
            ("application/octet-stream", "image/png", "image/jpeg", "image/webp")
        ):
            return response
        return super().process_response(request, response)
