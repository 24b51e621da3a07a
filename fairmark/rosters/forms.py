"""Adding and editing people."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.accounts.models import NAME_LENGTH
from fairmark.common.forms import EditingForm, LongTextField
from fairmark.courses.models import Enrolment, Role
from fairmark.courses.places import FIELDS, LABELS
from fairmark.rosters.selectors import sections_of
from fairmark.sheets.reading import SheetError
from fairmark.sheets.roster import MAX_MEGABYTES, open_roster, pasted
from fairmark.sheets.roster_people import LONGEST_VALUE, Person, as_address, tidy

PASTED = _("The pasted text")


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("A class list"),
        required=False,
        max_length=255,
        help_text=_(
            "A file from Canvas (Grades, then Export), Moodle, Blackboard, D2L or Google Classroom, or a spreadsheet."
        ),
    )
    text = LongTextField(
        label=_("Or paste"),
        required=False,
        rows=3,
        help_text=_("Addresses, with names if you like (Ada Okoro <ada@uni.example>), or rows of a spreadsheet."),
    )

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        too_much = gettext("Choose one file of up to %(megabytes)s MB.") % {"megabytes": MAX_MEGABYTES}
        limits = {"data-max-megabytes": str(MAX_MEGABYTES), "data-too-much": too_much}
        self.fields["file"].widget.attrs |= limits

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["file"]) == bool(self.cleaned_data["text"]):
            raise forms.ValidationError(_("Choose a file or paste a list: one of the two."))

    def content(self) -> dict[str, Any]:
        if file := self.cleaned_data["file"]:
            return {"name": file.name, "data": file.read(MAX_MEGABYTES * 10**6 + 1)}
        # As it was sent: a row of a spreadsheet can begin with an empty cell.
        return {"name": str(PASTED), "data": pasted(self.data["text"])}


class StaffForm(forms.Form):
    people = LongTextField(label=_("Email addresses"), rows=2, help_text=_("One to a line, or separated by commas."))
    role = forms.TypedChoiceField(
        label=_("Add them as"), choices=[(role.value, role.label) for role in (Role.TA, Role.INSTRUCTOR)], coerce=Role
    )

    def clean_people(self) -> list[Person]:
        try:
            people = open_roster(str(PASTED), pasted(self.cleaned_data["people"])).people()
        except SheetError as error:
            raise forms.ValidationError(str(error)) from None
        if lacking := [person for person in people if not person.email]:
            raise forms.ValidationError(gettext("Line %(line)s has no email address.") % {"line": lacking[0].line})
        return [Person(person.email, person.name) for person in people]


class PersonForm(EditingForm):
    def __init__(self, data: Any, *, place: Enrolment) -> None:
        names = ["name", "email"] if place.is_staff else list(FIELDS.values())
        super().__init__(data, initial={name: getattr(place, name) for name in names})
        for name in names:
            longest = NAME_LENGTH if name == "name" else LONGEST_VALUE
            self.fields[name] = forms.CharField(label=LABELS[name], required=False, max_length=longest)
        self.fields["email"].help_text = (
            _("Course mail goes here. Changing it does not change who signs in, or how.")
            if place.user_id
            else _("Changing it makes a new personal link, and the old one stops working.")
        )
        # A section that has emptied or been renamed stays on offer, or saving would lift the limit unasked.
        if place.role == Role.TA and (sections := sorted({*sections_of(place.course), *place.only_sections})):
            self.initial = {**self.initial, "only_sections": place.only_sections}
            self.fields["only_sections"] = forms.MultipleChoiceField(
                label=_("Sees only these sections (tick none for the whole class)"),
                choices=[(section, section) for section in sections],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def clean_email(self) -> str:
        text = tidy(self.cleaned_data["email"])
        if text and not as_address(text):
            raise forms.ValidationError(_("This is not a complete email address."))
        return as_address(text)

    def values(self) -> dict[str, str]:
        return {name: tidy(value) for name, value in self.cleaned_data.items() if name in LABELS}
