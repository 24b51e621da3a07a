"""Codes from an authenticator app (RFC 6238), and the recovery codes that stand in for them."""

import re
from datetime import datetime

import pyotp
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils.crypto import constant_time_compare, get_random_string
from django.utils.translation import gettext as _

from fairmark.accounts.limits import CODES, CODES_A_DAY, counted_if_it_fails
from fairmark.accounts.models import SecondFactor, User
from fairmark.accounts.tokens import digest
from fairmark.common.errors import Invalid, Refused

RECOVERY_CODES = 10
STEP_SECONDS = 30
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def may_have_second_factor(user: User) -> bool:
    return user.is_admin or user.can_create_courses or user.enrolments.exclude(role="student").exists()


def second_factor_start(user: User, *, secret: str, code: str, password: str | None, now: datetime) -> list[str]:
    """Return the recovery codes. The password is stored afresh, which ends the sign-ins that gave no code."""
    step = _step_of(secret, _bare(code), now)
    if step is None:
        raise Invalid(_("That code is not right. Check the time on your phone."), field="code")
    hashed = make_password(password)
    with transaction.atomic():
        _factor, is_new = SecondFactor.objects.get_or_create({"secret": secret, "last_step": step}, user=user)
        if not is_new:
            raise Refused(_("Two-factor sign-in is on already."))
        user.password = hashed
        user.save(update_fields=["password"])
        return recovery_codes_renew(user)


def recovery_codes_renew(user: User) -> list[str]:
    codes = [get_random_string(16, _UNMISTAKABLE) for _code in range(RECOVERY_CODES)]
    SecondFactor.objects.filter(user=user).update(recovery_digests=[digest(code) for code in codes])
    return ["-".join(re.findall("....", code)) for code in codes]


def code_spend(user: User, code: str, *, now: datetime) -> None:
    """Take a code of either kind, once."""
    code = _bare(code)
    with counted_if_it_fails((CODES, user.pk), (CODES_A_DAY, user.pk), now=now), transaction.atomic():
        factor = SecondFactor.objects.select_for_update().filter(user=user).first()
        if factor is None:
            raise Refused(_("Two-factor sign-in has been turned off. Sign in again."))
        step = _step_of(factor.secret, code, now)
        if digest(code) in factor.recovery_digests:
            factor.recovery_digests.remove(digest(code))
        elif step is None:
            raise Invalid(_("That code is not right."), field="code")
        elif step <= factor.last_step:
            raise Invalid(_("That code has been used. Wait for the next one."), field="code")
        else:
            factor.last_step = step
        factor.save()


def _step_of(secret: str, code: str, now: datetime) -> int | None:
    """A step either way allows for slow typing and a clock that is a little off."""
    app, present = pyotp.HOTP(secret), int(now.timestamp()) // STEP_SECONDS
    return next(
        (step for step in (present + 1, present, present - 1) if constant_time_compare(app.at(step), code)), None
    )


def _bare(code: str) -> str:
    return re.sub(r"[\s-]", "", code).lower()
