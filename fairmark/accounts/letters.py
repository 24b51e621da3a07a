from collections.abc import Sequence
from datetime import datetime

from django.conf import settings
from django.utils.translation import gettext as _

from fairmark.accounts.models import User
from fairmark.accounts.resetting import RESET
from fairmark.accounts.services import password_link_path
from fairmark.mail.models import Message
from fairmark.mail.writing import Letter, site_host, writes


@writes(RESET)
def reset_letters(messages: Sequence[Message], now: datetime) -> dict[Message, Letter]:
    """To the account's own address alone: one from a class list would let an instructor take the account."""
    (message,) = messages
    user = User.objects.filter(login=message.to, is_active=True, is_demo=False).first()
    if user is None:
        return {}
    # It leaves out the account's name, which a stranger may have typed.
    paragraphs = [
        _("Someone asked to reset the password of %(login)s at %(site)s. To choose a new one, open this link:")
        % {"login": user.login, "site": site_host()},
        settings.SITE_URL + password_link_path(user),
        _("It works once, for three days. If you did not ask for it, do nothing: your password stays as it is."),
    ]
    return {message: Letter(user.login, _("Reset your Fairmark password"), paragraphs)}
