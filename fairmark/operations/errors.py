"""What a user sees when a request fails. None of it touches the database."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from fairmark.common.outages import is_outage
from fairmark.common.resubmission import get_retry_context

RETRY = {"Retry-After": "5"}


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, wherever in a view or a middleware that arose."""
    if is_outage(sys.exception()):
        status, headers, detail = 503, RETRY, _("Fairmark is unavailable for a moment. Try again.")
    else:
        status, headers, detail = 500, {}, _("Something went wrong on our side.")
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    page = render_to_string(f"{status}.html", {"is_post": request.method == "POST"} | get_retry_context(request))
    return HttpResponse(page, status=status, headers=headers)
