from typing import Any

from django.urls import reverse
from rest_framework import serializers

from fairmark.accounts.models import ApiToken
from fairmark.api.operations import ApiRequest, operation, sent
from fairmark.api.shapes import Shape
from fairmark.common.http import site_link
from fairmark.mail.models import Preferences
from fairmark.notices.preferences import MailForm, calendar_replace, mail_choose


class AccountSerializer(Shape):
    login = serializers.CharField(source="user.sign_in_name")
    name = serializers.CharField(source="user.name")
    can_create_courses = serializers.BooleanField(source="user.can_create_courses")
    wants_reminders = serializers.BooleanField()
    wants_news = serializers.BooleanField()
    calendar_link = serializers.SerializerMethodField()

    def get_calendar_link(self, preferences: Preferences) -> str | None:
        return secret_link(self.context["request"], "calendar", preferences.calendar_code)


def secret_link(request: ApiRequest, route: str, code: str | None) -> str | None:
    """None for a token that can only read: whoever holds such a link can do more than that token, and for longer."""
    if not code or (isinstance(request.auth, ApiToken) and not request.auth.can_write):
        return None
    return site_link(request, reverse(route, args=[code]))


@operation(gives=AccountSerializer)
def read(request: ApiRequest) -> Preferences:
    """Your account."""
    return _preferences(request)


@operation(takes=MailForm, gives=AccountSerializer)
def choose_mail(request: ApiRequest) -> Preferences:
    """Choose which emails you get."""
    choices: dict[str, Any] = {name: getattr(_preferences(request), name) for name in MailForm.base_fields}
    mail_choose(request.user, **choices | sent(request))
    return _preferences(request)


@operation(gives=AccountSerializer)
def open_calendar(request: ApiRequest) -> Preferences:
    """Make a calendar link, unless you have one."""
    calendar_replace(request.user, shown="", is_wanted=True)
    return _preferences(request)


@operation()
def close_calendar(request: ApiRequest) -> None:
    """End your calendar link."""
    calendar_replace(request.user, shown=_preferences(request).calendar_code or "", is_wanted=False)


def _preferences(request: ApiRequest) -> Preferences:
    return Preferences.objects.filter(user=request.user).first() or Preferences(user=request.user)
