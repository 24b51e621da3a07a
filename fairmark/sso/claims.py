"""What the provider says of a person."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from fairmark.accounts.models import NAME_LENGTH
from fairmark.sso.configuration import Provider


@dataclass(frozen=True)
class Claims:
    issuer: str
    subject: str
    name: str
    address: str  # empty unless it is verified
    username: str
    student_id: str


def claims_read(said: Mapping[str, Any], provider: Provider) -> Claims:
    name = _text(said.get("name")) or f"{_text(said.get('given_name'))} {_text(said.get('family_name'))}"
    return Claims(
        issuer=said["iss"],
        subject=said["sub"],
        name=" ".join(name.split())[:NAME_LENGTH],
        address=_verified_address(said, provider),
        username=_text(said.get(provider.username_claim)),
        student_id=_text(said.get(provider.student_id_claim)),
    )


def _verified_address(said: Mapping[str, Any], provider: Provider) -> str:
    address = _text(said.get("email"))
    # Beyond ASCII, folding the case can turn one person's address into another's.
    if not address.isascii() or len(address) > 254:
        return ""
    try:
        validate_email(address)
    except ValidationError:
        return ""
    address = address.lower()
    verdict = said.get("email_verified", address.rpartition("@")[2] in provider.trusted_domains)
    return address if str(verdict).lower() == "true" else ""  # some providers send it as text


def _text(value: object) -> str:
    """A directory's attribute may come as a list of one, and an id as a number."""
    if isinstance(value, list) and len(value) == 1:
        (value,) = value
    return str(value).replace("\0", "").strip() if type(value) in (str, int) else ""
