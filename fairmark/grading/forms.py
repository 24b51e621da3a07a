from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from fairmark.common.forms import EditingForm, LongTextField, NumberField
from fairmark.common.numbers import MAX_SCALE
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.models import Ruling

METHOD_CHOICES = [(name, method.label) for name, method in METHODS.items()]


def top_field(label: StrOrPromise) -> NumberField:
    return NumberField(label=label, min_value=Decimal(1), max_value=Decimal(MAX_SCALE), decimal_places=2)


class FinalGradeForm(EditingForm):
    """Has values on the scale of the final grades, so it is stale if `max_grade` changed. The API passes none."""

    def __init__(self, *args: Any, max_grade: Decimal | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.max_grade = max_grade

    def get_version_context(self) -> Mapping[Any, Any]:
        return {_("Top final grade"): self.max_grade}


class StudentAnchorForm(FinalGradeForm):
    final_grade = NumberField(label=_("Final grade"), required=False)


class AnchorForm(FinalGradeForm):
    crowd_grade = NumberField(label=_("Crowd-grade"))
    final_grade = NumberField(label=_("Final grade"))


class FinalScaleForm(EditingForm):
    top = top_field(_("Top final grade"))


class LettersForm(FinalGradeForm):
    written = LongTextField(
        label=_("Each letter, with the lowest final grade that earns it"),
        help_text=_("Such as “A 9, B 7.5, C 6, F 0”, or “A 90%, …”. Leave it empty for no letters."),
        required=False,
        max_length=2000,
        rows=2,
    )


class RulingForm(FinalGradeForm):
    kind = forms.TypedChoiceField(
        label=_("Decision"),
        choices=[("", _("Use the computed grade")), *Ruling.Kind.choices],
        coerce=Ruling.Kind,
        empty_value=None,
        required=False,
        widget=forms.RadioSelect,
    )
    grade = NumberField(label=_("Final grade"), required=False, help_text=_("Only this student's grade changes."))
    reason = LongTextField(label=_("Note to the student"), required=False, max_length=2000, rows=2)

    def clean(self) -> None:
        """Reject new input that `kind` would discard. The unchanged values of the previous ruling go with it."""
        if "kind" not in self.cleaned_data:
            return
        kind = self.cleaned_data["kind"]
        entered = {name for name in self.changed_data if self.cleaned_data.get(name) not in (None, "")}
        if "grade" in entered and kind is not Ruling.Kind.OVERRIDE:
            self.add_error("kind", _("To use the grade that you entered, choose “Give a final grade”."))
        if "reason" in entered and kind is None:
            self.add_error("reason", _("The computed grade has no note. Delete the note, or choose another decision."))


class MissingForm(forms.Form):
    kind = forms.TypedChoiceField(
        choices=[(kind.value, kind.label) for kind in (Ruling.Kind.ZERO, Ruling.Kind.EXCUSED)], coerce=Ruling.Kind
    )
