from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import NumberField
from fairmark.courses.models import Assignment
from fairmark.grading.consensus.review_grades import REVIEW_GRADES
from fairmark.grading.draft import Draft
from fairmark.grading.forms import METHOD_CHOICES, FinalGradeForm
from fairmark.reviews.allocation import MAX_REVIEWS_DUE


class GradingSettingsForm(forms.Form):
    """A field named after one of Assignment's is all that it takes to show, try and apply that setting."""

    method = forms.ChoiceField(label=_("How reviews become a grade"), choices=METHOD_CHOICES)
    review_grade_method = forms.ChoiceField(
        label=_("How reviewing is graded"), choices=[(name, one.label) for name, one in REVIEW_GRADES.items()]
    )
    review_percent = forms.IntegerField(label=_("Weight of reviewing (%)"), min_value=0, max_value=100)
    reviews_due = forms.IntegerField(label=_("Reviews by each student"), min_value=1, max_value=MAX_REVIEWS_DUE)
    rating_percent = forms.IntegerField(
        label=_("Weight of ratings (%)"),
        help_text=_("In the review grade of a student whose reviews staff rated."),
        min_value=0,
        max_value=100,
    )
    shifts_to_staff = forms.BooleanField(label=_("Shift peers to the staff's level"), required=False)


class TrialAnchorForm(FinalGradeForm):
    crowd_grade = NumberField(label=_("Crowd-grade"), required=False)
    final_grade = NumberField(label=_("Final grade"), required=False)

    def clean(self) -> None:
        empty = [name for name, value in self.cleaned_data.items() if value is None]
        if len(empty) == 1 and not self.errors:
            self.add_error(empty[0], _("An anchor needs both grades."))


class ApplyForm(forms.Form):
    trial_id = forms.IntegerField()


def current_settings(assignment: Assignment, draft: Draft | None) -> dict[str, Any]:
    """What a trial starts from. The draft may have been computed with another method than the assignment's."""
    settings = {name: getattr(assignment, name) for name in GradingSettingsForm.base_fields}
    return settings | {"method": draft.run.method} if draft else settings


def differences(current: Mapping[str, Any], tried: Mapping[str, Any]) -> list[tuple[str, str, str]]:
    """The settings that differ, each as its label and its two values in the form's own words."""
    return [
        (str(field.label), _in_words(field, current[name]), _in_words(field, tried[name]))
        for name, field in GradingSettingsForm.base_fields.items()
        if name in tried and tried[name] != current[name]
    ]


def _in_words(field: forms.Field, value: Any) -> str:
    if isinstance(value, bool):
        return gettext("yes") if value else gettext("no")
    return str(dict(getattr(field, "choices", ())).get(value, field.prepare_value(value)))
