"""The settings of single sign-on. Every start reads them, so this imports next to nothing."""

import os
import re
from dataclasses import dataclass, field

from django.core.exceptions import ImproperlyConfigured

from fairmark.language import gettext as _

_PRIVATE = re.compile(r"(https://[^/\s]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?")


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str
    scopes: tuple[str, ...]
    trusted_domains: tuple[str, ...]
    username_claim: str
    student_id_claim: str


def is_private_channel(url: str) -> bool:
    """TLS is what shows that an answer is the provider's. Only this machine can do without."""
    return bool(_PRIVATE.fullmatch(url))


def provider_setting(site_url: str) -> Provider | None:
    if not any(value for name, value in os.environ.items() if name.startswith("FAIRMARK_OIDC_")):
        return None
    for name in ("FAIRMARK_OIDC_ISSUER", "FAIRMARK_OIDC_CLIENT_ID", "FAIRMARK_OIDC_CLIENT_SECRET"):
        if not _text(name):
            raise ImproperlyConfigured(f"Single sign-on needs {name} as well.")
    if not site_url:
        raise ImproperlyConfigured("The provider sends people back to the site, so single sign-on needs FAIRMARK_URL.")
    if not is_private_channel(_text("FAIRMARK_OIDC_ISSUER")) or "/.well-known/" in _text("FAIRMARK_OIDC_ISSUER"):
        raise ImproperlyConfigured("FAIRMARK_OIDC_ISSUER must look like https://id.uni.example, without /.well-known/.")
    return Provider(
        issuer=_text("FAIRMARK_OIDC_ISSUER"),
        client_id=_text("FAIRMARK_OIDC_CLIENT_ID"),
        client_secret=_text("FAIRMARK_OIDC_CLIENT_SECRET"),
        name=_text("FAIRMARK_OIDC_NAME") or _("your campus account"),
        scopes=("openid", "profile", "email", *_words("FAIRMARK_OIDC_SCOPES")),
        trusted_domains=tuple(domain.lower().removeprefix("@") for domain in _words("FAIRMARK_OIDC_TRUSTED_DOMAINS")),
        username_claim=_text("FAIRMARK_OIDC_USERNAME_CLAIM"),
        student_id_claim=_text("FAIRMARK_OIDC_STUDENT_ID_CLAIM"),
    )


def passwords_setting(provider: Provider | None) -> bool:
    choice = _text("FAIRMARK_PASSWORDS").lower() or "on"
    if choice not in ("on", "off"):
        raise ImproperlyConfigured("FAIRMARK_PASSWORDS must be on or off.")
    if choice == "off" and provider is None:
        raise ImproperlyConfigured("With FAIRMARK_PASSWORDS=off and no FAIRMARK_OIDC_ISSUER, nobody could sign in.")
    return choice == "on"


def _text(name: str) -> str:
    return os.environ.get(name, "").strip()


def _words(name: str) -> list[str]:
    return _text(name).replace(",", " ").split()
