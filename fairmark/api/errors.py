from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from fairmark.common.api import NOT_FOUND

PREFIX = "/api/v1/"


def in_one_format(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: what Django itself turns away under the API's address gets the API's format too."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith(PREFIX):
            return respond(request)
        length, limit = request.META.get("CONTENT_LENGTH") or "", settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if request.content_type != "multipart/form-data" and length.isdecimal() and int(length) > limit:
            detail = _("A body can have %(most)s bytes, unless it is an upload.") % {"most": f"{limit:,}"}
            return JsonResponse({"detail": detail}, status=413)
        response = respond(request)
        if response.status_code == 301:  # a client would follow it with a GET, and take that for its write's success
            return JsonResponse({"detail": _("Not found. This path ends in a slash.")}, status=404)
        if response.status_code < 400 or response.get("Content-Type") == "application/json":
            return response
        if response.status_code == 400:
            detail = _("The request cannot be read: its host is unknown, or its upload is malformed or too large.")
            return JsonResponse({"detail": detail, "fields": {}}, status=400)
        detail = str(NOT_FOUND) if response.status_code == 404 else f"{response.reason_phrase}."
        return JsonResponse({"detail": detail}, status=response.status_code)

    return middleware
