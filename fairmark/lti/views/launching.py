"""What the LMS calls."""

from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from fairmark.common.errors import Refused
from fairmark.common.http import site_link
from fairmark.lti.keys import public_keys
from fairmark.lti.launches import LAUNCH_LIFE, launch_accept, login_begin, platform_asking, proof
from fairmark.lti.views.choosing import choices_page
from fairmark.lti.views.framing import for_the_lms, framed

COOKIE = "lti_launch"
_ASKED = ("iss", "client_id", "login_hint", "lti_message_hint", "target_link_uri")


@login_not_required
@require_safe
def keys(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"keys": public_keys(timezone.now())})


@for_the_lms
@require_http_methods(["GET", "POST"])
def login(request: HttpRequest) -> HttpResponse:
    """In a frame our cookies may be blocked, so a launch that signs someone in starts again in a tab of its own."""
    sent = request.POST if request.method == "POST" else request.GET
    asked = {name: sent.get(name, "") for name in _ASKED if name in sent}
    platform = platform_asking(asked)
    is_choosing = asked.get("target_link_uri", "").partition("?")[0].endswith(reverse("lti-choose"))
    if _is_in_a_frame(request) and not is_choosing:
        return framed(request, "lti/open.html", {"url": f"{request.path}?{urlencode(asked)}"})
    nonce, url = login_begin(platform, asked, launch_url=site_link(request, reverse("lti-launch")))
    response = HttpResponseRedirect(url, headers={"Cross-Origin-Opener-Policy": "unsafe-none"})
    response.set_cookie(
        COOKIE,
        proof(nonce, "browser"),
        max_age=LAUNCH_LIFE,
        path=reverse("lti-enter", args=[nonce]),  # so that launches in two tabs keep apart
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


@for_the_lms
@require_POST
def launch(request: HttpRequest) -> HttpResponse:
    """A post from another site brings no cookies. The page that it leads to gets them, and checks the browser."""
    if error := request.POST.get("error_description") or request.POST.get("error"):
        raise Refused(
            _("The LMS did not confirm who you are (%(error)s). Reload its page to retry.")
            % {"error": Truncator(error).chars(100)}
        )
    accepted = launch_accept(
        state=request.POST.get("state", ""),
        token=request.POST.get("id_token", ""),
        launch_url=site_link(request, request.path),
        now=timezone.now(),
    )
    if accepted.message and accepted.message["return_url"]:
        return choices_page(request, accepted)
    if _is_in_a_frame(request):
        raise Refused(_("Fairmark needs a tab of its own. Set this link to open in a new window."))
    return HttpResponseRedirect(reverse("lti-enter", args=[accepted.nonce]), status=303)


def _is_in_a_frame(request: HttpRequest) -> bool:
    return request.headers.get("Sec-Fetch-Dest", "document") != "document"
