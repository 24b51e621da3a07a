"""What someone chooses on their account page: kinds of mail, and a calendar feed."""

from django import forms
from django.utils.translation import gettext_lazy as _

from fairmark.accounts.models import User
from fairmark.common.forms import EditingForm
from fairmark.courses.services.course import new_code
from fairmark.mail.models import Preferences


class MailForm(EditingForm):
    wants_reminders = forms.BooleanField(
        required=False, label=_("A reminder the day before a deadline, if I have work left")
    )
    wants_news = forms.BooleanField(
        required=False, label=_("When reviewing opens, results are out or my appeal is answered")
    )


def get_mail_choices(preferences: Preferences | None) -> dict[str, bool]:
    """The `initial` of `MailForm`; the defaults if `preferences` is None."""
    return {name: getattr(preferences or Preferences(), name) for name in MailForm.base_fields}


def mail_choose(user: User, *, wants_reminders: bool, wants_news: bool) -> None:
    Preferences.objects.update_or_create(
        user=user, defaults={"wants_reminders": wants_reminders, "wants_news": wants_news}
    )


def calendar_replace(user: User, *, shown: str, is_wanted: bool) -> bool:
    """Make, replace or end the link, unless a second click or an older tab would undo one that it never showed."""
    Preferences.objects.get_or_create(user=user)
    as_shown = Preferences.objects.filter(user=user, calendar_code=shown or None)
    return bool(as_shown.update(calendar_code=new_code() if is_wanted else None))
