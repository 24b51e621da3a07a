"""Reading the mail settings. This runs before Django is set up."""

from contextlib import suppress
from email import policy
from email.errors import HeaderParseError, ObsoleteHeaderDefect
from email.headerregistry import Address
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.utils.encoding import punycode

# No smtps: to django-environ it means STARTTLS, and to most other software TLS from the first byte.
PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
TIMEOUT_SECONDS = 20
EXAMPLE = (
    "FAIRMARK_MAIL_URL must look like smtp+tls://user:password@mail.uni.example:587 (STARTTLS), smtp+ssl://… (TLS) "
    "or smtp://… (neither). Percent-encode any / ? # [ ] or % in the password."
)


def mail_settings(url: str, *, sender: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        port = parts.port or PORTS.get(parts.scheme)
    except ValueError:
        raise ImproperlyConfigured(EXAMPLE) from None  # the error would quote part of the password
    if parts.scheme not in PORTS or not parts.hostname or parts.path.strip("/") or parts.query or parts.fragment:
        raise ImproperlyConfigured(EXAMPLE)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if bool(user) != bool(password) or not (user + password).isascii():
        raise ImproperlyConfigured("FAIRMARK_MAIL_URL needs both a user and a password, in ASCII, or neither.")
    if password and parts.scheme == "smtp" and parts.hostname not in THIS_MACHINE:
        raise ImproperlyConfigured("FAIRMARK_MAIL_URL would send its password unencrypted. Use smtp+tls or smtp+ssl.")
    options = {
        "host": parts.hostname,
        "port": port,
        "username": user,
        "password": password,
        "use_tls": parts.scheme == "smtp+tls",
        "use_ssl": parts.scheme == "smtp+ssl",
        "timeout": TIMEOUT_SECONDS,
    }
    return {"MAILERS": {"default": {"OPTIONS": options}}, "DEFAULT_FROM_EMAIL": _normalize_sender(sender)}


def _normalize_sender(sender: str) -> str:
    """Return `sender` as one mailbox, with its name quoted where required and its domain in ASCII."""
    with suppress(ValueError, IndexError, HeaderParseError):
        header = policy.default.header_factory("From", sender)
        [mailbox] = header.addresses
        # An unquoted period in the name, as in "Univ. Grades", is obsolete syntax and not an error.
        is_valid = all(isinstance(defect, ObsoleteHeaderDefect) for defect in header.defects)
        if is_valid and sender.isprintable() and mailbox.username.isascii():
            return str(Address(mailbox.display_name, mailbox.username, punycode(mailbox.domain)))
    raise ImproperlyConfigured(
        "FAIRMARK_MAIL_FROM must look like Fairmark <grades@uni.example>. Put a name that has a comma in double quotes."
    )
