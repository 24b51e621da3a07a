"""Links that show that their holder reads an address's mail. Only such a holder may learn whether it has an account."""

from datetime import datetime, timedelta

from django.conf import settings
from django.core import signing
from django.db import transaction

from fairmark.accounts.limits import LINK_MAILS, spend
from fairmark.accounts.mailed_links import link_mail_request
from fairmark.accounts.models import normal_login
from fairmark.courses.models import Course, Enrolment

ADDRESS_CHECK = "address check"
PARAMETER = "for"
GOOD_FOR = timedelta(days=60)


def needs_proof(course: Course) -> bool:
    """A demo course takes only invented addresses, which no mail reaches."""
    return settings.SENDS_MAIL and not course.is_demo


def proven_link(path: str, address: str) -> str:
    """To be mailed to the address, and shown nowhere."""
    return f"{settings.SITE_URL}{path}?{PARAMETER}={_signer(path).sign_object(normal_login(address))}"


def proven_address(path: str, proof: str) -> str:
    try:
        return str(_signer(path).unsign_object(proof, max_age=GOOD_FOR))
    except signing.BadSignature:
        return ""


@transaction.atomic
def proof_request(course: Course, place: Enrolment | None, address: str, *, client: str, now: datetime) -> None:
    """Mail the place's personal link, or else the join link, with a proof. Nothing here looks for an account."""
    spend((LINK_MAILS, place.invite_code if place else course.join_code), now=now)
    link_mail_request(
        ADDRESS_CHECK, address, client=client, now=now, about=course.pk.hex, place=place.pk if place else 0
    )


def _signer(path: str) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"address at {path}", sep=".")
