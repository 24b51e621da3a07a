from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import MAX_COMMENT_CHARACTERS, EditingForm, LongTextField
from fairmark.courses.models import Assignment
from fairmark.courses.scoring import FeedbackForm, ScoringForm
from fairmark.practice.models import Sample
from fairmark.submissions.limits import MAX_MEGABYTES


class SampleGradeForm(ScoringForm):
    reasons = LongTextField(
        label=_("Your reasons"),
        help_text=_("Students read them, and your grade, once they have given theirs."),
        max_length=MAX_COMMENT_CHARACTERS,
    )

    def grading(self) -> dict[str, Any]:
        reasons = self.cleaned_data["reasons"]
        return {"points": self.given_points(), "comments": self.given_comments(), "reasons": reasons}


class SampleRegradeForm(SampleGradeForm, EditingForm):
    def __init__(self, data: QueryDict | None, *, assignment: Assignment, sample: Sample) -> None:
        points = [sample.grade] if assignment.rubric.is_one_grade else list(map(Decimal, sample.points))
        initial = {"reasons": sample.reasons}
        super().__init__(data, assignment=assignment, points=points, comments=sample.comments, initial=initial)


class SampleForm(SampleGradeForm):
    text = LongTextField(label=_("The work"), required=False, rows=6, strip=False)
    upload = forms.FileField(label=_("A file"), required=False)

    def __init__(self, data: QueryDict | None, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["upload"].help_text = _("Up to %(megabytes)s MB.") % {"megabytes": MAX_MEGABYTES}


class AttemptForm(FeedbackForm):
    comment = LongTextField(label=_("The feedback that you would give"), max_length=MAX_COMMENT_CHARACTERS, rows=7)
