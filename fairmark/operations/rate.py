from collections.abc import Callable
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils import timezone

from fairmark.accounts.limits import USER_REQUESTS, TooOften
from fairmark.accounts.rate import request_count
from fairmark.common.resubmission import get_retry_context


def limit_requests(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[Any], HttpResponse]:
    """Middleware: hold each signed-in user to their rate. A token has its own, which its authentication applies."""

    def middleware(request: Any) -> HttpResponse:
        if user_id := request.session.get(SESSION_KEY):
            try:
                request_count(USER_REQUESTS, user_id, now=timezone.now())
            except TooOften as excess:
                return _too_many(request, excess)
        return respond(request)

    return middleware


def _too_many(request: HttpRequest, excess: TooOften) -> HttpResponse:
    headers = {"Retry-After": str(excess.seconds)}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": excess.message}, status=429, headers=headers)
    context = {"is_too_often": True, "is_post": request.method == "POST"}
    return HttpResponse(render_to_string("503.html", context | get_retry_context(request)), status=429, headers=headers)
