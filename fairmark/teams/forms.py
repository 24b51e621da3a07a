from collections.abc import Iterable
from html import escape
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import EditingForm, LongTextField
from fairmark.courses.models import Assignment, Course
from fairmark.courses.models.team import TEAM_NAME_LENGTH
from fairmark.courses.selectors import students_of
from fairmark.rosters.forms import PASTED
from fairmark.sheets.roster import MAX_MEGABYTES, pasted
from fairmark.sheets.roster_people import tidy
from fairmark.teams.grouping import Proposal, teams_as_in, teams_at_random, teams_from_roster
from fairmark.teams.importing import teams_from_file
from fairmark.teams.names import free_names
from fairmark.teams.planning import Group


def options_html(choices: Iterable[tuple[int | None, str]]) -> SafeString:
    """For a long list, which takes a template's loop ten times as long."""
    return SafeString("".join(f'<option value="{pk:d}">{escape(label)}</option>' for pk, label in choices))


class GroupingForm(forms.Form):
    """One way to say who goes with whom."""

    def __init__(self, assignment: Assignment, data: QueryDict | None = None, files: Any = None) -> None:
        super().__init__(data, files, auto_id=f"{type(self).__name__}_%s")
        self.assignment = assignment
        self.prepare()

    def prepare(self) -> None:
        """Fit the fields to the assignment."""

    def proposal(self) -> Proposal:
        raise NotImplementedError


class MoveForm(GroupingForm):
    to = forms.RegexField(r"^(new|alone|[0-9]{1,15})$", error_messages={"required": _("Choose where they go.")})

    def prepare(self) -> None:
        self.fields["students"] = forms.ModelMultipleChoiceField(
            students_of(self.assignment.course_id),
            error_messages={
                "required": _("Tick the students to move."),
                "invalid_choice": _("One of those students is no longer in the course."),
            },
        )

    def proposal(self) -> Proposal:
        students, to = [student.pk for student in self.cleaned_data["students"]], self.cleaned_data["to"]
        if to == "alone":
            return Proposal([Group([student]) for student in students])
        if to == "new":
            return Proposal([Group(students, next(free_names(self.assignment)))])
        return Proposal([Group(students, team=int(to))])


class RandomForm(GroupingForm):
    def prepare(self) -> None:
        most = self.assignment.team_size
        self.fields = {
            "size": forms.IntegerField(label=_("Students in a team"), min_value=2, max_value=most, initial=most),
            "within_sections": forms.BooleanField(label=_("Keep to sections"), required=False, initial=True),
            "everyone": forms.BooleanField(label=_("Also break up the teams that exist"), required=False),
        }

    def proposal(self) -> Proposal:
        return teams_at_random(self.assignment, **self.cleaned_data)


class FileForm(GroupingForm):
    file = forms.FileField(label=_("A CSV file or a workbook"), required=False)
    rows = LongTextField(label=_("Or paste the rows, with their headings"), required=False, strip=False, rows=3)

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["file"]) == bool(self.cleaned_data["rows"].strip()):
            raise forms.ValidationError(_("Choose a file or paste rows, one of the two."))

    def proposal(self) -> Proposal:
        if file := self.cleaned_data["file"]:
            return teams_from_file(self.assignment.course, file.name, file.read(MAX_MEGABYTES * 10**6 + 1))
        return teams_from_file(self.assignment.course, str(PASTED), pasted(self.cleaned_data["rows"]))


class RosterForm(GroupingForm):
    within_sections = forms.BooleanField(label=_("Each section names its own groups"), required=False)

    def proposal(self) -> Proposal:
        return teams_from_roster(self.assignment, **self.cleaned_data)


class EarlierForm(GroupingForm):
    def prepare(self) -> None:
        others = self.assignment.course.assignments.exclude(pk=self.assignment.pk).filter(team_size__gt=1)
        self.fields["earlier"] = forms.ModelChoiceField(others.reverse(), label=_("Assignment"), empty_label=None)

    def proposal(self) -> Proposal:
        return teams_as_in(self.cleaned_data["earlier"])


class NameForm(EditingForm):
    name = forms.CharField(label=_("Name"), help_text=_("Its members and staff see it."), max_length=TEAM_NAME_LENGTH)

    def clean_name(self) -> str:
        return str(self.fields["name"].clean(tidy(self.cleaned_data["name"])))


class InvitationForm(forms.Form):
    address = forms.CharField(
        label=_("Invite a classmate"),
        help_text=_("Ask them for the address that their team page shows. They join when they accept."),
        max_length=254,
        widget=forms.TextInput({"inputmode": "email", "autocapitalize": "none", "autocomplete": "off"}),
    )


class PairForm(forms.Form):
    def __init__(self, course: Course, data: QueryDict) -> None:
        super().__init__(data)
        errors = {
            "required": _("Choose a student in each list."),
            "invalid_choice": _("That student is not in the course."),
        }
        for name in ("one", "other"):
            self.fields[name] = forms.ModelChoiceField(students_of(course.pk), error_messages=errors)
