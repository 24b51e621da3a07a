"""Accounts made from a join link without mail, whose email is only claimed: see `User.claimed_email`."""

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef

from fairmark.accounts.models import User, normal_login

MAX_CHECKED_CLAIMS = 3  # bounds the password hashes that one sign-in computes


def authenticate_claim(email: str, password: str) -> User | None:
    """The active account that claims `email` and has `password`. Enrolled accounts come first, then the newest."""
    is_enrolled = Exists(User.objects.filter(pk=OuterRef("pk"), enrolments__isnull=False))
    claimants = User.objects.filter(claimed_email=normal_login(email), is_active=True).exclude(claimed_email="")
    candidates = claimants.order_by(is_enrolled.desc(), "-pk")[:MAX_CHECKED_CLAIMS]
    return next((user for user in candidates if user.check_password(password)), None)


def confirm_claimed_email(user: User) -> bool:
    """Make `user.claimed_email`, if any, the login. Return False, and change nothing, if another account has it."""
    if user.claimed_email:
        try:
            with transaction.atomic():
                User.objects.filter(pk=user.pk).update(login=user.claimed_email, claimed_email="")
        except IntegrityError:
            return False
        user.login, user.claimed_email = user.claimed_email, ""
    return True
