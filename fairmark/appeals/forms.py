from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import MAX_COMMENT_CHARACTERS, MAX_REASON_CHARACTERS, EditingForm, LongTextField, NumberField
from fairmark.common.numbers import rounded
from fairmark.grading.models import Grade


class AppealForm(forms.Form):
    reason = LongTextField(
        label=_("What did your reviewers miss or get wrong?"),
        help_text=_("Only staff read this. They look at your work again, and its grade can go up or down."),
        max_length=MAX_COMMENT_CHARACTERS,
        rows=6,
    )


class AnswerForm(EditingForm):
    """`grade` is the appellant's published grade, which a publication or a team-mate's appeal can change."""

    answer = LongTextField(label=_("Your answer"), max_length=MAX_COMMENT_CHARACTERS)
    new_grade = NumberField(
        label=_("New grade for the work"),
        required=False,
        help_text=_("Leave it empty to keep the work's current grade. A new one moves no other work's."),
    )

    def __init__(self, *args: Any, grade: Grade | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.grade = grade

    def get_version_context(self) -> Mapping[Any, Any]:
        if self.grade is None:
            return {}
        return {_("The work's grade"): rounded(self.grade.consensus), _("Top final grade"): self.grade.publication.top}

    @property
    def is_stale(self) -> bool:
        """A repeated submit carries a token from before its own regrade, but changes nothing."""
        return super().is_stale and self.has_changed()


class ReportForm(forms.Form):
    reason = LongTextField(
        label=_("What is wrong with it?"),
        help_text=_("Only staff read this. To question your grade, appeal instead."),
        max_length=MAX_REASON_CHARACTERS,
    )
