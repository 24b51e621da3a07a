"""Checking that a token is from a platform, for us, and fresh."""

from datetime import datetime, timedelta
from typing import Any

import jwt
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.errors import Refused
from fairmark.lti.keys import ALGORITHM
from fairmark.lti.models import Platform
from fairmark.lti.reading import as_list, as_object
from fairmark.lti.transport import Unavailable, fetch

CLOCK_SKEW = timedelta(seconds=60)
KEYS_FRESH = timedelta(hours=1)
KEYS_USABLE = timedelta(days=1)  # while the platform does not answer
REFETCH_PAUSE = timedelta(seconds=10)  # so that invented key ids cannot make us flood the platform
MAX_KEYS = 100

_REASONS = {
    jwt.ExpiredSignatureError: _("It has expired."),
    jwt.ImmatureSignatureError: _("It is dated in the future, so one server's clock is wrong."),
    jwt.InvalidAudienceError: _("It is meant for another tool."),
    jwt.InvalidIssuerError: _("It is from another LMS."),
    jwt.InvalidSignatureError: _("Its signature is wrong."),
    jwt.MissingRequiredClaimError: _("It is incomplete."),
}


def refusal(reason: object) -> Refused:
    return Refused(
        gettext("The LMS's message was refused. %(reason)s Open Fairmark from your course again.") % {"reason": reason}
    )


def verified_claims(platform: Platform, token: str, *, now: datetime) -> dict[str, Any]:
    try:
        key = _key(platform, jwt.get_unverified_header(token).get("kid"), now)
        claims: dict[str, Any] = jwt.decode(
            token,
            key,
            algorithms=[ALGORITHM],
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=CLOCK_SKEW,
            options={"require": ["exp", "iat", "sub", "nonce"]},
        )
    except (jwt.PyJWTError, ValueError, TypeError) as error:
        raise refusal(_REASONS.get(type(error), _("It is malformed."))) from error
    only_audience = claims["aud"] in (platform.client_id, [platform.client_id])
    if claims.get("azp", platform.client_id if only_audience else None) != platform.client_id:
        raise refusal(_REASONS[jwt.InvalidAudienceError])
    return claims


def _key(platform: Platform, kid: str | None, now: datetime) -> jwt.PyJWK:
    age = now - platform.keys_fetched_at if platform.keys_fetched_at else KEYS_USABLE
    if age > (KEYS_FRESH if _named(platform, kid) else REFETCH_PAUSE):
        try:
            _keys_fetch(platform, now)
        except Unavailable:
            if age >= KEYS_USABLE or not _named(platform, kid):
                raise
    if not (key := _named(platform, kid)):
        raise refusal(_("It is not signed with one of the LMS's keys."))
    return jwt.PyJWK(key, ALGORITHM)


def _named(platform: Platform, kid: str | None) -> dict[str, Any] | None:
    return next((key for key in platform.keys if key.get("kid") == kid), None)


def _keys_fetch(platform: Platform, now: datetime) -> None:
    answer = fetch(platform.keys_url, platform.origins, headers={"Accept": "application/json"})
    keys = [as_object(key) for key in as_list(as_object(answer.json()).get("keys"))[:MAX_KEYS]]
    platform.keys = [key for key in keys if key.get("kty") == "RSA" and key.get("use", "sig") == "sig"]
    platform.keys_fetched_at = now
    platform.save(update_fields=["keys", "keys_fetched_at"])
