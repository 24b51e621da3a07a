"""API tokens."""

import hashlib
import secrets
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import OperationalError
from django.utils.translation import gettext as _

from fairmark.accounts.models import ApiToken, User
from fairmark.common.errors import Refused

MAX_TOKENS = 50


def token_draft(*, user: User, name: str, **scope: Any) -> tuple[ApiToken, str]:
    """Return an unsaved token and its secret."""
    secret = f"fm_{secrets.token_urlsafe(32)}"
    return ApiToken(user=user, name=name, digest=digest(secret), **scope), secret


def token_create(*, user: User, name: str, **scope: Any) -> str:
    if user.tokens.count() >= MAX_TOKENS:
        raise Refused(_("You have %(limit)d tokens, which is the limit. Revoke one first.") % {"limit": MAX_TOKENS})
    token, secret = token_draft(user=user, name=name, **scope)
    token.save()
    return secret


def token_of(secret: str) -> ApiToken | None:
    return ApiToken.objects.select_related("user").filter(digest=digest(secret), user__is_active=True).first()


def token_note_use(token: ApiToken, *, now: datetime) -> None:
    """Only the day is kept, so that all but one of a day's requests write nothing."""
    if token.last_used_on != now.date():
        with suppress(OperationalError):  # a full disk must not fail a read
            ApiToken.objects.filter(pk=token.pk).update(last_used_on=now.date())


def digest(secret: str) -> str:
    # The secret is random and long, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
