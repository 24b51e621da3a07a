from datetime import date

from django import forms
from django.http import QueryDict
from django.utils.formats import date_format
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.courses.models import Course, Enrolment
from fairmark.terms.shifting import first_day


class CopyForm(forms.Form):
    title = forms.CharField(label=_("Title of the new course"), max_length=200)
    starts_on = forms.DateField(label=_("The first assignment opens on"), widget=forms.DateInput({"type": "date"}))
    with_staff = forms.BooleanField(label=_("Keep the other instructors and teaching assistants"), required=False)

    def __init__(self, data: QueryDict | None, course: Course) -> None:
        super().__init__(data, initial={"title": course.title})
        self.started_on = first_day(course)
        if self.started_on:
            self.fields["starts_on"].help_text = gettext(
                "In this course it opened on %(day)s. Every date moves by as many days, and keeps its time of day."
            ) % {"day": date_format(self.started_on, "l j F Y")}
        else:
            del self.fields["starts_on"]

    def clean_starts_on(self) -> date:
        day: date = self.cleaned_data["starts_on"]
        if not 2000 <= day.year <= 2100:
            raise forms.ValidationError(gettext("Check the year: it reads %(year)s.") % {"year": day.year})
        return day


class EraseForm(forms.Form):
    login = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"}))

    def __init__(self, data: QueryDict | None, student: Enrolment) -> None:
        super().__init__(data)
        self.student = student
        self.fields["login"].label = gettext("To confirm, type %(login)s") % {"login": student.login}

    def clean_login(self) -> None:
        if self.cleaned_data["login"].casefold() != self.student.login.casefold():
            fault = gettext("That is not %(login)s. Nothing has been erased.")
            raise forms.ValidationError(fault % {"login": self.student.login})
