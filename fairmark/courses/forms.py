from functools import cache
from zoneinfo import available_timezones

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import EditingForm


@cache
def time_zone_choices() -> list[tuple[str, str]]:
    # Names of places only: one such as EST or Etc/GMT+5 would not follow daylight saving.
    # IANA names start with a capital; available_timezones() also lists stray files such as build/etc/localtime.
    places = sorted(
        name for name in available_timezones() if "/" in name and name[0].isupper() and not name.startswith("Etc/")
    )
    return [("", gettext("Choose a time zone")), *((name, name.replace("_", " ")) for name in ["UTC", *places])]


class CourseForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=200)
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=time_zone_choices,
        help_text=_("Deadlines are entered and shown in this zone. Changing it later moves no deadline."),
        widget=forms.Select({"data-suggest-time-zone": True}),
    )


class CourseSettingsForm(CourseForm, EditingForm):
    """Edits an existing course."""
