"""Limits on how often things are tried. They are counted in the database, which every process and host shares."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.forms import BaseForm
from django.http import HttpResponse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django_stubs_ext import StrOrPromise

from fairmark.accounts.models import Tally

MINUTE, QUARTER, HOUR, DAY = timedelta(minutes=1), timedelta(minutes=15), timedelta(hours=1), timedelta(days=1)


@dataclass(frozen=True, eq=False)  # a key at every request, so hashing it must not translate `problem`
class Limit:
    name: str
    most: int
    period: timedelta  # from the first that counts
    problem: StrOrPromise

    def key(self, subject: object) -> str:
        return salted_hmac(f"limit on {self.name}", repr(subject), algorithm="sha256").hexdigest()


# A "client" is a network address, which a whole lecture hall may share.
_GUESSES, _WRONG_CODES = _("Too many wrong passwords."), _("Too many wrong codes.")
KNOWN_BROWSER_PASSWORDS = Limit("passwords from a known browser", 10, QUARTER, _GUESSES)
CLIENT_ACCOUNT_PASSWORDS = Limit("passwords of an account from a client", 10, QUARTER, _GUESSES)
ACCOUNT_PASSWORDS = Limit("passwords of an account", 100, HOUR, _GUESSES)
CLIENT_PASSWORDS = Limit("passwords from a client", 2_000, QUARTER, _("Too many wrong passwords from your network."))
OWN_PASSWORDS = Limit("passwords while signed in", 10, QUARTER, _GUESSES)
CODES = Limit("codes", 5, QUARTER, _WRONG_CODES)
CODES_A_DAY = Limit("codes a day", 30, DAY, _WRONG_CODES)
_MAILS = _("Too many emails have been asked for.")
CLIENT_MAILS = Limit("mails for a client", 1_500, HOUR, _MAILS)
LINK_MAILS = Limit("mails by way of a link", 5_000, DAY, _MAILS)
MAIL_PAUSE = Limit("mails in a row", 1, 2 * MINUTE, _MAILS)
ADDRESS_MAILS = Limit("mails to an address", 5, DAY, _MAILS)
NEW_ACCOUNTS = Limit("accounts by a link from a client", 1_500, HOUR, _("Too many tries at joining from your network."))
PROVIDER_SIGN_INS = Limit("single sign-ons from a client", 5_000, QUARTER, _("Too many sign-ins from your network."))
DEAD_LINKS = Limit("dead links from a client", 100, QUARTER, _("Too many links that do not work."))
USER_REQUESTS = Limit("requests of a user", 6_000, MINUTE, _("Too many requests have come from your account."))
TOKEN_REQUESTS = Limit("requests with a token", 12_000, MINUTE, _("Too many requests have come with this token."))

type Charge = tuple[Limit, object]  # and whom or what it is counted against


class TooOften(ValidationError):
    """A form shows it like any other error, and `with_retry_after` then makes the page a 429."""

    def __init__(self, limit: Limit, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        super().__init__(f"{limit.problem} {_when_to_try_again(self.seconds)}")


def _when_to_try_again(seconds: int) -> str:
    minutes, hours = math.ceil(seconds / 60), math.ceil(seconds / 3600)
    if minutes <= 90:
        return ngettext("Try again in %(count)d minute.", "Try again in %(count)d minutes.", minutes) % {
            "count": minutes
        }
    return ngettext("Try again in %(count)d hour.", "Try again in %(count)d hours.", hours) % {"count": hours}


def spend(*charges: Charge, now: datetime, amount: int = 1) -> None:
    """Count against all of the limits or, if one is used up, against none. Callers keep to one order of limits."""
    with transaction.atomic():
        for limit, subject in charges:
            fresh = {"ends_at": now + limit.period}
            tally, _is_new = Tally.objects.select_for_update().get_or_create(fresh, key=limit.key(subject))
            if tally.ends_at <= now or not tally.count:  # or the wait would show when its owner last signed in
                tally.count, tally.ends_at = 0, now + limit.period
            if tally.count + amount > limit.most:
                raise TooOften(limit, tally.ends_at - now)
            tally.count += amount
            tally.save(force_update=True)


@transaction.atomic
def refund(*charges: Charge) -> None:
    for limit, subject in charges:
        Tally.objects.filter(key=limit.key(subject), count__gt=0).update(count=F("count") - 1)


@contextmanager
def counted_if_it_fails(*charges: Charge, now: datetime) -> Iterator[None]:
    """Counted first and given back after, so that guesses sent all at once cannot slip past together."""
    spend(*charges, now=now)
    yield
    refund(*charges)


@contextmanager
def excess_shown_in(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except TooOften as excess:
        form.add_error(None, excess)


def with_retry_after(response: HttpResponse, form: BaseForm) -> HttpResponse:
    for errors in form.errors.as_data().values():
        for error in errors:
            if isinstance(error, TooOften):
                response.status_code, response["Retry-After"] = 429, error.seconds
    return response


def tallies_expire(*, now: datetime) -> None:
    Tally.objects.filter(ends_at__lte=now - HOUR).delete()  # not those that a request may be renewing
