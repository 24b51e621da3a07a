from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import MAX_COMMENT_CHARACTERS, EditingForm, LongTextField, NumberField
from fairmark.reviews.models import TOP_RATING, StaffGrade
from fairmark.reviews.staff_services import replaced_unseen
from fairmark.submissions.models import Submission


class ShownVersionField(forms.IntegerField):
    """Renders the current version's number even if the form is bound, because the page shows the current version."""

    widget = forms.HiddenInput

    def bound_data(self, data: Any, initial: Any) -> Any:
        return initial

    def has_changed(self, initial: Any, data: Any) -> bool:
        return False


class StaffGradeForm(EditingForm):
    grade = NumberField(label=_("Grade"))
    comment = LongTextField(
        label=_("Comment"),
        help_text=_("The authors read it once grades are published."),
        max_length=MAX_COMMENT_CHARACTERS,
        required=False,
    )
    is_penalty = forms.BooleanField(
        label=_("This grade is a penalty"),
        help_text=_("For plagiarism, for example. It affects no other grade, and does not count as a spot check."),
        required=False,
    )
    version = ShownVersionField(
        label=_("Version"),
        help_text=_("The number of the one that you read. A replaced one is refused."),
        required=False,
    )

    def __init__(self, data: QueryDict | None, *, given: StaffGrade | None, work: Submission | None = None) -> None:
        initial: dict[str, Any] = {}
        if given:
            initial = {"grade": given.grade, "comment": given.comment, "is_penalty": given.is_penalty}
        super().__init__(data, initial=initial)
        self.fields["version"].initial = work.current.number if work and work.current else None

    def clean(self) -> None:
        if self.cleaned_data.pop("version", None) not in (None, self.fields["version"].initial):
            raise forms.ValidationError(replaced_unseen())


class RatingForm(forms.Form):
    rating = forms.IntegerField(min_value=0, max_value=TOP_RATING, required=False)
