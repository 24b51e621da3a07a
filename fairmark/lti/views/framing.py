"""The few pages that an LMS shows in a frame. They read no session and set none, so they need no cookie."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csp import csp_override
from django.views.decorators.csrf import csrf_exempt

from fairmark.common.errors import Refused

type View = Callable[..., HttpResponse]


def for_the_lms(view: View) -> View:
    """A view that is reached from another site, and shows its refusals where the LMS can frame them."""

    @wraps(view)
    def showing_refusals(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except Refused as refusal:
            return framed(request, "lti/refused.html", {"reason": str(refusal)}, status=400)

    return login_not_required(csrf_exempt(xframe_options_exempt(showing_refusals)))


def framed(
    request: HttpRequest, template: str, context: dict[str, Any], *, by: Collection[str] = (), status: int = 200
) -> HttpResponse:
    """A page with a form may be framed only `by` the LMS's hosts. One without may be framed anywhere."""
    directives = {"frame-ancestors": sorted(by) or ["*"], "form-action": ["'self'", *sorted(by)] if by else ["'none'"]}
    # Django's default would cut a window off from the LMS that opened it and waits for its answer.
    headers = {"Cross-Origin-Opener-Policy": "unsafe-none"}
    page = HttpResponse(render_to_string(template, context), status=status, headers=headers)
    return csp_override(settings.SECURE_CSP | directives)(lambda _: page)(request)  # the only API is a view decorator
