"""What the instructor chooses on the preview of a class list."""

from typing import Any

from django import forms
from django.utils.http import urlencode
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.courses.places import FIELDS, LABELS
from fairmark.rosters.matching import Doubt
from fairmark.rosters.plan import Answer, Choices, Drop
from fairmark.sheets.roster import Outline
from fairmark.sheets.roster_columns import Columns, not_student_values

COLUMNS = {"name": _("Full name"), "first_name": _("First name"), "last_name": _("Last name")} | {
    field: LABELS[own] for field, own in FIELDS.items() if field != "name"
}
SAME = (Answer.SAME, _("The same people: update them"))
NEW = (Answer.NEW, _("Other people: add them"))
SKIP = (Answer.SKIP, _("Leave these rows out"))
QUESTIONS = {
    Doubt.UNLIKE: (
        _("These rows share one identifier with someone in the course, but differ in the rest."),
        [SAME, SKIP],
    ),
    Doubt.ZEROS: (_("These IDs are in the course but for leading zeros, which Excel removes."), [SAME, NEW, SKIP]),
    Doubt.HANDLE: (_("The ID, username or start of the address is that of someone in the course."), [SAME, NEW, SKIP]),
    Doubt.NAMESAKE: (
        _(
            "These rows look like people in the course, but no address or ID links them, and a name is not enough. "
            "If they are the same, leave them out, then add the address or ID to each under People."
        ),
        [NEW, SKIP],
    ),
}


class PreviewForm(forms.Form):
    """Always bound. A choice that was not sent is the one that changes least."""

    with_marked = forms.BooleanField(label=_("Treat them as students all the same"), required=False)
    drop = forms.ChoiceField(
        label=_("What about them?"),
        choices=[
            (Drop.NOBODY, _("Keep them: this is part of the class")),
            (Drop.IN_ITS_SECTIONS, _("Drop those in the sections that this list has")),
            (Drop.EVERYONE, _("Drop them all: this is the whole class")),
        ],
        required=False,
        widget=forms.RadioSelect,
    )

    def __init__(self, sent: Any, *, roster: Outline) -> None:
        data = sent.copy()
        super().__init__(data)
        self.sent = data
        self.left_out = set(data.getlist("leave_out"))
        self.titles, self.recognised = roster.titles, roster.columns
        data.setdefault("drop", Drop.NOBODY)
        for doubt, (question, answers) in QUESTIONS.items():
            self.fields[doubt] = forms.ChoiceField(
                label=question, choices=answers, required=False, widget=forms.RadioSelect
            )
        # Columns that were chosen for another sheet or alphabet mean nothing in this one.
        self.table = f"{roster.sheet}/{roster.code_page}"
        is_same_table = data.get("table", self.table) == self.table
        offered = [("", _("None")), *((str(place), _described(roster, place)) for place in range(len(self.titles)))]
        for field, label in COLUMNS.items() if self.titles else []:
            name = f"column_{field}"
            self.fields[name] = forms.ChoiceField(label=label, choices=offered, required=False)
            if name not in data or not is_same_table:
                data[name] = str(roster.columns.get(field, ""))

    def column_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("column_")]

    def columns(self) -> Columns:
        chosen = {field: self.cleaned_data.get(f"column_{field}") for field in COLUMNS}
        return {field: int(place) for field, place in chosen.items() if place}

    def unread_titles(self) -> list[str]:
        read = {*self.columns().values(), *not_student_values(self.titles)}
        return [title for place, title in enumerate(self.titles) if title and place not in read]

    def has_doubtful_columns(self) -> bool:
        """Whether the instructor is choosing columns, or probably should."""
        has_names = bool({"name", "last_name"} & self.recognised.keys())
        return self.columns() != self.recognised or (len(self.titles) > len(self.recognised) and not has_names)

    def chosen(self) -> str:
        """As a query string, from which the same form can be made again."""
        names = {*self.fields, "leave_out"}
        return urlencode({name: self.sent.getlist(name) for name in names}, doseq=True)

    def choices(self) -> Choices:
        answers = {doubt: Answer(self.cleaned_data[doubt]) for doubt in Doubt if self.cleaned_data.get(doubt)}
        drop = Drop(self.cleaned_data.get("drop") or Drop.NOBODY)
        return Choices(self.left_out, self.cleaned_data["with_marked"], answers, drop)


def _described(roster: Outline, place: int) -> str:
    title = Truncator(roster.titles[place]).chars(40) or gettext("Column %(number)s") % {"number": place + 1}
    example = Truncator(roster.examples[place]).chars(30)
    return f"{title}: {example}" if example else title
