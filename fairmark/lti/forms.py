from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from fairmark.courses.models import Course
from fairmark.lti.members import Finding

SAME, NEW = "same", "new"


class ExistingCourseForm(forms.Form):
    def __init__(self, data: Any, courses: QuerySet[Course]) -> None:
        super().__init__(data)
        self.fields["course"] = forms.ModelChoiceField(courses, label=_("Course"), empty_label=_("Choose a course"))


class DoubtsForm(forms.Form):
    """A choice for each person in doubt, and one for all those who are left undecided."""

    rest = forms.ChoiceField(
        label=_("Those left undecided on this page"),
        choices=[("", _("Can wait")), (SAME, _("Are the students they resemble")), (NEW, _("Are new to the course"))],
        required=False,
    )

    def __init__(self, data: Any, doubts: Sequence[Finding]) -> None:
        super().__init__(data)
        self.doubts = {f"member_{one.member.pk}": one for one in doubts}
        for name, one in self.doubts.items():
            same = [
                (str(place.pk), _("Is %(name)s (%(login)s)") % {"name": place, "login": place.login})
                for place in one.candidates
            ]
            choices = [("", _("Undecided")), *same, (NEW, _("Is new to the course"))]
            self.fields[name] = forms.ChoiceField(
                label=one.person.name or _("No name"), choices=choices, required=False
            )

    def rows(self) -> list[tuple[Finding, forms.BoundField]]:
        return [(one, self[name]) for name, one in self.doubts.items()]

    def decisions(self) -> dict[int, int | None]:
        """Of those whom the page showed: others may have arrived since."""
        decided: dict[int, int | None] = {}
        for name, one in self.doubts.items():
            choice = (self.cleaned_data[name] or self.cleaned_data["rest"]) if name in self.data else ""
            if choice == NEW:
                decided[one.member.pk] = None
            elif choice == SAME and len(one.candidates) == 1:
                decided[one.member.pk] = one.candidates[0].pk
            elif choice.isdecimal():
                decided[one.member.pk] = int(choice)
        return decided
