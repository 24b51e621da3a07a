"""Places are taken when their holder comes by. An import takes none, or it would show who has an account."""

from collections.abc import Callable
from dataclasses import asdict

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from fairmark.accounts.models import User
from fairmark.sso.claims import Claims
from fairmark.sso.places import places_take

View = Callable[[HttpRequest], HttpResponse]
CLAIMS_SESSION_KEY = "claims of the provider"


def claims_keep(request: HttpRequest, user: User, claims: Claims) -> None:
    """Only for this session, since an address or a username can pass to someone else."""
    request.session[CLAIMS_SESSION_KEY] = {"user": user.pk, "claims": asdict(claims)}


def take_places(get_response: View) -> View:
    """On the home page, on a join link, and where a link into a course would lead nowhere. No other page pays."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "GET":
            return get_response(request)
        if request.path == reverse("home"):
            _take(request)
        response, route = get_response(request), request.resolver_match
        if route and (response.status_code == 404 or route.url_name == "join") and _take(request):
            return get_response(request)
        return response

    return middleware


def _take(request: HttpRequest) -> bool:
    kept, user = request.session.get(CLAIMS_SESSION_KEY), request.user
    if kept and isinstance(user, User) and user.pk == kept["user"]:
        return places_take(user, Claims(**kept["claims"]))
    return False
