"""Keep a form's input when its session has expired or its CSRF token is stale.

The response offers the form again, and only the owner's click sends it, with a valid CSRF token. Until the owner is
signed in, the page holds the input encrypted. They sign in on another tab, so every sign-in method works unchanged.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from fairmark.common.form_owner import OWNER_FIELD, get_form_owner_id
from fairmark.common.resubmission import Resubmission

ENCRYPTED_FIELD = "encrypted_form"
SIGN_IN_HEADER = "X-Sign-In-Required"  # read by site.js


class FormOwnerMiddleware(MiddlewareMixin):
    """Stop a form from reaching its view as anyone but its owner. It must precede `CsrfViewMiddleware`."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_arguments: Any) -> HttpResponse | None:
        if request.method != "POST" or request.path.startswith("/api/v1/"):
            return None
        if ENCRYPTED_FIELD in request.POST or (getattr(view, "login_required", True) and is_owner_signed_out(request)):
            return render_rejected_form(request)
        return None


def is_owner_signed_out(request: HttpRequest) -> bool:
    """Whether the posted form was rendered for a user other than the session's, who may be anonymous."""
    return get_form_owner_id(request) not in (None, request.user.pk)


def render_rejected_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The 403 page for a POST that was not processed. It is also `CSRF_FAILURE_VIEW`, which receives `reason`."""
    owner_id = get_form_owner_id(request)
    resubmission = _read_resubmission(request, owner_id) if owner_id and _is_same_origin(request) else None
    if owner_id is None or resubmission is None:
        return render(request, "403_csrf.html", status=403)
    if owner_id == request.user.pk:
        fields = resubmission.fields | {"csrfmiddlewaretoken": [get_token(request)]}
        context = replace(resubmission, fields=fields).get_template_context()
        response = render(request, "accounts/resubmit.html", context, status=403)
    else:
        ciphertext = resubmission.encrypt(owner_id, request.path)
        context = {"encrypted_fields": {OWNER_FIELD: request.POST[OWNER_FIELD], ENCRYPTED_FIELD: ciphertext}}
        response = render(request, "accounts/resubmit.html", context, status=403)
        response[SIGN_IN_HEADER] = "true"
    add_never_cache_headers(response)
    return response


def _read_resubmission(request: HttpRequest, owner_id: int) -> Resubmission | None:
    if ENCRYPTED_FIELD in request.POST:
        return Resubmission.decrypt(request.POST[ENCRYPTED_FIELD], owner_id, request.path)
    return Resubmission.from_request(request)


def _is_same_origin(request: HttpRequest) -> bool:
    """A browser that sends neither header is covered by the owner token, which another site cannot read."""
    allowed_origins = [None, f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS]
    return (
        request.headers.get("Sec-Fetch-Site") in (None, "same-origin", "none")
        and request.headers.get("Origin") in allowed_origins
    )
