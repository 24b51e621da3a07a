"""What this app adds to the pages of those below it."""

from typing import Any

from django import template
from django.conf import settings
from django.template import RequestContext
from django.utils import timezone

from fairmark.courses.models import Course
from fairmark.mail.models import Preferences
from fairmark.notices.invitations import Invitations, invitations_of
from fairmark.notices.opting_out import opt_out_code
from fairmark.notices.preferences import MailForm, get_mail_choices
from fairmark.notices.recipients import has_opted_out

register = template.Library()


@register.simple_tag
def mailed_invitations(course: Course) -> Invitations | None:
    """None if the site sends no mail."""
    return invitations_of(course, timezone.now()) if settings.SENDS_MAIL else None


@register.inclusion_tag("notices/_account.html", takes_context=True)
def mail_and_calendar(context: RequestContext) -> dict[str, Any]:
    user = context["user"]
    chosen = Preferences.objects.filter(user=user).first() or Preferences()
    form = MailForm(initial=get_mail_choices(chosen))
    places = user.enrolments.filter(opt_out__isnull=False, dropped_at=None).select_related("course", "opt_out")
    return {
        "mail_form": form if settings.SENDS_MAIL and not user.is_demo else None,
        "opted_out": [(place, opt_out_code(place)) for place in places if has_opted_out(place)],
        "calendar_code": chosen.calendar_code,
    }
