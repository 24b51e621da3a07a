"""Fairmark's own signing keys."""

import secrets
from datetime import datetime, timedelta
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db import transaction
from django.db.models import Q
from jwt.algorithms import RSAAlgorithm

from fairmark.lti.models import ToolKey

ALGORITHM = "RS256"
OVERLAP = timedelta(days=7)
TOKEN_LIFE = timedelta(minutes=5)


def current_key() -> ToolKey:
    """Made when it is first needed. If two hosts do so at once, the database keeps one."""
    return (
        ToolKey.objects.filter(is_current=True).first()
        or ToolKey.objects.get_or_create(is_current=True, defaults=_new_pair())[0]
    )


def public_keys(now: datetime) -> list[dict[str, str]]:
    current_key()
    keys = ToolKey.objects.filter(Q(is_current=True) | Q(published_until__gt=now)).order_by("-pk")
    return [{**key.public_jwk, "kid": key.kid, "alg": ALGORITHM, "use": "sig"} for key in keys]


@transaction.atomic
def key_rotate(kid: str, *, now: datetime) -> None:
    """Replace this key if it is still the one in use, so that a double click rotates once."""
    ToolKey.objects.filter(kid=kid, is_current=True).update(
        is_current=False, private_jwk={}, published_until=now + OVERLAP
    )
    current_key()


def signed(claims: dict[str, Any], *, now: datetime) -> str:
    key = current_key()
    stamps = {"iat": now, "exp": now + TOKEN_LIFE, "jti": secrets.token_hex(16)}
    return jwt.encode(claims | stamps, jwt.PyJWK(key.private_jwk, ALGORITHM), ALGORITHM, headers={"kid": key.kid})


def _new_pair() -> dict[str, Any]:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    jwk = RSAAlgorithm.to_jwk(key, as_dict=True)
    return {"private_jwk": jwk, "public_jwk": {name: jwk[name] for name in ("kty", "n", "e")}}
