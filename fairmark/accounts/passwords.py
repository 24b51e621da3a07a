"""Which limits a try at a password counts against."""

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from fairmark.accounts import limits
from fairmark.accounts.clients import client_of, known_browser
from fairmark.accounts.models import User, normal_login


def sign_in_charges(request: HttpRequest, typed_login: str) -> list[limits.Charge]:
    """The same whether or not there is such an account. Nobody else can use up a known browser's tries."""
    login, client = normal_login(typed_login), client_of(request)
    if mark := known_browser(request, login):
        return [(limits.KNOWN_BROWSER_PASSWORDS, mark)]
    return [
        (limits.CLIENT_ACCOUNT_PASSWORDS, (client, login)),
        (limits.ACCOUNT_PASSWORDS, login),
        (limits.CLIENT_PASSWORDS, client),
    ]


def password_confirm(user: User, password: str) -> None:
    with limits.counted_if_it_fails((limits.OWN_PASSWORDS, user.pk), now=timezone.now()):
        if not user.check_password(password):
            raise ValidationError(_("That password is not right."))
