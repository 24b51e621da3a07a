"""Calling an LMS's services with an access token."""

import json
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.common.errors import Refused
from fairmark.lti.hosts import require_registered
from fairmark.lti.keys import signed
from fairmark.lti.models import AccessToken, Platform
from fairmark.lti.reading import as_object, as_text
from fairmark.lti.transport import Answer, Unavailable, bearer, fetch

MAX_PAGES = 1000
MAX_LIST_SECONDS = 600
TOKEN_SECONDS = 3600  # at most
TOKEN_MARGIN_SECONDS = 60


def call(platform: Platform, scope: str, url: str, media_type: str, data: Any = None) -> Answer:
    require_registered(url, platform.origins)
    headers = {"Accept": media_type} if data is None else {"Content-Type": media_type, "Accept": "*/*"}
    body = None if data is None else json.dumps(data)
    kept = platform.tokens.filter(scope=scope, expires_at__gt=timezone.now()).first()
    if kept:
        answer = fetch(url, platform.origins, headers=headers | bearer(kept.token), body=body)
        if answer.status != 401:
            return answer
    return fetch(url, platform.origins, headers=headers | bearer(_token_renew(platform, scope)), body=body)


def pages(platform: Platform, scope: str, url: str, media_type: str) -> Iterator[Any]:
    """Every page of a list. One that cannot be read to its end raises."""
    deadline, seen = time.monotonic() + MAX_LIST_SECONDS, set[str]()
    while url:
        if url in seen or len(seen) == MAX_PAGES or time.monotonic() > deadline:
            raise Refused(
                ngettext(
                    "The LMS's list had not ended after %(pages)s page.",
                    "The LMS's list had not ended after %(pages)s pages.",
                    len(seen),
                )
                % {"pages": len(seen)}
            )
        seen.add(url)
        answer = call(platform, scope, url, media_type)
        yield answer.json()
        url = answer.next_page()


def _token_renew(platform: Platform, scope: str) -> str:
    now = timezone.now()
    claims = {"iss": platform.client_id, "sub": platform.client_id, "aud": platform.audience or platform.token_url}
    form = {
        "grant_type": "client_credentials",
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "client_assertion": signed(claims, now=now),
        "scope": scope,
    }
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    answer = fetch(platform.token_url, platform.origins, headers=headers, body=urlencode(form))
    if not answer.is_success:  # no fault of the grade in hand, and the administrator may yet mend it
        raise Unavailable(_("Fairmark was given no access token. %(problem)s") % {"problem": answer.problem})
    grant = as_object(answer.json())
    token, stated = as_text(grant.get("access_token")), grant.get("expires_in")
    seconds = stated if isinstance(stated, int | float) and 0 < stated < TOKEN_SECONDS else TOKEN_SECONDS
    expires_at = now + timedelta(seconds=seconds - min(TOKEN_MARGIN_SECONDS, seconds / 2))
    bearer(token)  # refuses one that is not worth keeping
    AccessToken.objects.update_or_create(
        platform=platform, scope=scope, defaults={"token": token, "expires_at": expires_at}
    )
    return token
