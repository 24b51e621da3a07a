"""The two halves of a launch: the login that issues a nonce, and the token that spends it."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from urllib.parse import urlencode

from django.core import signing
from django.db import IntegrityError, transaction
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.courses.models import Role
from fairmark.courses.services.course import new_code
from fairmark.lti.hosts import origin_of
from fairmark.lti.message import Message, message_of
from fairmark.lti.models import Launch, Platform
from fairmark.lti.reading import as_object, as_text
from fairmark.lti.verifying import refusal, verified_claims
from fairmark.lti.vocabulary import CORE
from fairmark.sheets.roster_people import Person

LOGIN_LIFE = timedelta(minutes=10)
LAUNCH_LIFE = timedelta(minutes=30)  # longer, so a nonce is remembered for as long as it could be accepted
_SALT = "lti login"


def platform_asking(asked: Mapping[str, str]) -> Platform:
    if not asked.get("iss") or not asked.get("login_hint"):
        raise Refused(_("This address is for an LMS to use. Open Fairmark from your course there."))
    platforms = Platform.objects.filter(is_active=True, issuer=as_text(asked["iss"]))
    found = list(platforms.filter(client_id=as_text(asked["client_id"])) if asked.get("client_id") else platforms)
    if not found:
        raise Refused(_("This LMS is not registered with Fairmark. Its administrator can do that."))
    if len(found) > 1:
        raise Refused(_("The LMS sent no client ID, and its issuer has several registrations."))
    return found[0]


def login_begin(platform: Platform, asked: Mapping[str, str], *, launch_url: str) -> tuple[str, str]:
    """A nonce, and where to send the browser. Nothing is stored, since anyone may ask."""
    nonce = new_code()
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": signing.dumps([platform.pk, nonce], salt=_SALT),
        "nonce": nonce,
        **{hint: asked[hint] for hint in ("login_hint", "lti_message_hint") if hint in asked},
    }
    return nonce, f"{platform.login_url}{'&' if '?' in platform.login_url else '?'}{urlencode(query)}"


def launch_accept(*, state: str, token: str, launch_url: str, now: datetime) -> Launch:
    try:
        platform_id, nonce = signing.loads(state, salt=_SALT, max_age=LOGIN_LIFE)
        platform = Platform.objects.get(pk=platform_id, is_active=True)
    except signing.BadSignature, Platform.DoesNotExist:
        raise refusal(_("It answers no recent request.")) from None
    claims = verified_claims(platform, token, now=now)
    if claims["nonce"] != nonce:
        raise refusal(_("It answers another request."))
    if origin_of(as_text(claims.get(f"{CORE}target_link_uri", launch_url))) != origin_of(launch_url):
        raise refusal(_("It is addressed to another site."))
    message = asdict(message_of(platform, claims))
    try:
        with transaction.atomic():
            return Launch.objects.create(nonce=nonce, platform=platform, message=message, created_at=now)
    except IntegrityError:
        raise refusal(_("It has been used already.")) from None


def proof(nonce: str, purpose: str) -> str:
    """A secret for the one browser that may go on with a launch. The LMS knows the nonce, but not this."""
    return salted_hmac(f"lti {purpose}", nonce, algorithm="sha256").hexdigest()


def open_launch(nonce: str, purpose: str, given: str, *, now: datetime) -> Launch | None:
    if not constant_time_compare(given, proof(nonce, purpose)):
        return None
    launches = Launch.objects.filter(platform__is_active=True, message__isnull=False, created_at__gt=now - LAUNCH_LIFE)
    return launches.select_related("platform").filter(pk=nonce).first()


def launch_spend_sign_in(launch: Launch) -> bool:
    """True once, so that the browser's history signs nobody in after they have signed out."""
    return bool(Launch.objects.filter(pk=launch.pk, has_signed_in=False).update(has_signed_in=True))


def launch_finish(launch: Launch) -> None:
    Launch.objects.filter(pk=launch.pk).update(message=None)


def message_in(launch: Launch) -> Message:
    stored = as_object(launch.message)
    return replace(Message(**stored), role=Role(stored["role"]), person=Person(**stored["person"]))
