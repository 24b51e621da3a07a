"""Asking for a link that resets a password."""

from datetime import datetime

from fairmark.accounts.mailed_links import link_mail_request
from fairmark.accounts.models import User
from fairmark.mail.models import Preferences

RESET = "password reset"


def reset_request(address: str, *, client: str, now: datetime) -> None:
    """Only the worker looks for the account, so neither the answer nor the time that it takes tells of one."""
    link_mail_request(RESET, address, client=client, now=now)


def other_ways_in_revoke(user: User) -> None:
    """Whoever had the account before a reset, or made it in the owner's name, must not keep a way in."""
    user.tokens.all().delete()
    # What made the account, or vouched for its address, is the owner's. Anyone with the password could add the rest.
    user.lms_identities.filter(made_the_account=False).delete()
    user.provider_links.exclude(given_login=user.login).delete()
    Preferences.objects.filter(user=user).update(calendar_code=None)
