"""Holding the addresses that an LMS supplies to the hosts that the administrator registered."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused

LONGEST_URL = 2000
LOOPBACK = ("localhost", "127.0.0.1")
# Stricter than any parser, so that no two of them can disagree about the host. It also keeps the CSP header whole.
_URL = re.compile(r"(https?)://([a-z0-9.-]+)(?::([0-9]{1,5}))?(?:[/?][!-\[\]-~]*)?", re.IGNORECASE | re.ASCII)
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def origin_of(url: str) -> str:
    """Scheme, host and port in their normal form, or nothing if this is not a plain web address."""
    found = _URL.fullmatch(url) if len(url) <= LONGEST_URL else None
    if not found:
        return ""
    scheme, host, port = found[1].lower(), found[2].lower(), found[3]
    return f"{scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[scheme]) else f":{port}")


def require_registered(url: str, origins: Collection[str]) -> str:
    origin = origin_of(url)
    if not origin:
        raise Refused(_("The LMS gave an address that is missing or malformed."))
    if origin not in origins:
        raise Refused(
            _(
                "The LMS gave an address at %(host)s, which is not one of its registered hosts. "
                "Fairmark's administrator can add it."
            )
            % {"host": origin}
        )
    return url


def validate_url(url: str) -> None:
    origin = urlsplit(origin_of(url))
    if origin.scheme != "https" and origin.hostname not in LOOPBACK:
        raise ValidationError(_("%(url)s is not an address like https://lms.uni.example."), params={"url": url})


def validate_hosts(lines: str) -> None:
    for line in lines.split():
        validate_url(line)
