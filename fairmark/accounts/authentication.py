from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotFound, PermissionDenied, Throttled
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from fairmark.accounts.limits import TOKEN_REQUESTS, TooOften
from fairmark.accounts.models import ApiToken, User
from fairmark.accounts.rate import request_count
from fairmark.accounts.tokens import token_note_use, token_of

# From a place in a course to each kind of thing that a path of the API can name.
_WAY_TO = {
    "course_id": "course",
    "assignment_id": "course__assignments",
    "review_id": "course__assignments__reviews",
    "run_id": "course__assignments__runs",
}


class BearerAuthentication(TokenAuthentication):
    """Also holds a token to its scope and its rate, so that no endpoint can forget to."""

    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        found = super().authenticate(request)
        if found:
            _require_scope(found[1], request)
        return found

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token, now = token_of(key), timezone.now()
        if token is None:
            raise AuthenticationFailed(_("This token is unknown or has been revoked."))
        if token.expires_at and token.expires_at <= now:
            raise AuthenticationFailed(_("This token has expired. Make another on your account page."))
        try:
            request_count(TOKEN_REQUESTS, token.digest, now=now)
        except TooOften as excess:
            raise Throttled(excess.seconds, str(TOKEN_REQUESTS.problem)) from None
        token_note_use(token, now=now)
        return token.user, token


def _require_scope(token: ApiToken, request: Request) -> None:
    if not token.can_write and request.method not in SAFE_METHODS:
        raise PermissionDenied(_("This token can only read."))
    if token.course_id is None:
        return
    match = request.resolver_match
    assert match is not None
    named = {_WAY_TO[part]: value for part, value in match.kwargs.items() if part in _WAY_TO}
    if not named and match.url_name != "api-schema":
        raise PermissionDenied(_("This token is for one course, and this address is not within a course."))
    if not token.user.enrolments.filter(course_id=token.course_id).filter(**named).exists():
        raise NotFound


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}
