"""The part of a form that scores work by a rubric. `rubrics/_scoring.html` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from fairmark.common.errors import Invalid
from fairmark.common.forms import MAX_COMMENT_CHARACTERS, LongTextField, NumberField
from fairmark.common.numbers import exact, on_scale
from fairmark.courses.models import Assignment, Criterion
from fairmark.courses.rubrics import (
    MAX_CRITERION_COMMENT_CHARACTERS,
    Mark,
    all_words,
    shown_criteria,
    with_shares,
)


class GradeField(NumberField):
    def __init__(self, *, top: Decimal, **options: Any) -> None:
        super().__init__(**options)
        self.top = top

    def clean(self, value: Any) -> Decimal:
        try:
            return on_scale(super().clean(value), self.top)
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None


class BareRadios(forms.RadioSelect):
    """The page draws each label, so a button skips the two templates of Django's that would."""

    option_template_name = "django/forms/widgets/input.html"


@dataclass(frozen=True)
class ScoringRow:
    criterion: Criterion
    share: Decimal
    points: forms.BoundField
    comment: forms.BoundField

    @property
    def choices(self) -> list[tuple[Any, Any]]:
        """Each level with its radio button."""
        return list(zip(self.criterion.levels, self.points, strict=True))


class ScoringForm(forms.Form):
    """Points and a comment for each criterion, or one field for a rubric of one grade.

    Fields are named by their criterion's id, so a page that was drawn for an earlier rubric cannot score this one.
    """

    grade_name = "grade"

    def __init__(
        self,
        data: QueryDict | None,
        *,
        assignment: Assignment,
        points: Sequence[Decimal] = (),
        comments: Sequence[str] = (),
        **options: Any,
    ) -> None:
        """`points` and `comments` are what was given before, in the order of the criteria."""
        super().__init__(data, **options)
        self.rubric, self.top = assignment.rubric, assignment.top
        self.criteria = shown_criteria(self.rubric)
        self._points = [f"points_{criterion.pk}" for criterion in self.criteria] or [self.grade_name]
        self._comments = [f"comment_{criterion.pk}" for criterion in self.criteria]
        if not self.criteria:
            self.fields[self.grade_name] = GradeField(label=_("Grade"), top=self.top)
        for criterion in self.criteria:
            self.fields[f"points_{criterion.pk}"] = _points_field(criterion)
            self.fields[f"comment_{criterion.pk}"] = LongTextField(
                label=_("Comment on %(criterion)s") % {"criterion": criterion.title},
                required=False,
                max_length=MAX_CRITERION_COMMENT_CHARACTERS,
                rows=2,
            )
            self.fields[f"comment_{criterion.pk}"].widget.attrs["placeholder"] = _("Comment (optional)")
        given = zip(self._points, map(exact, points), strict=False)
        self.initial = {**self.initial, **dict(given), **dict(zip(self._comments, comments, strict=False))}

    def get_version_context(self) -> Mapping[Any, Any]:
        """For subclasses that are also an `EditingForm`."""
        return {_("Top grade"): self.top}

    @property
    def grade(self) -> forms.BoundField:
        return self[self.grade_name]

    def scoring_rows(self) -> list[ScoringRow]:
        return [
            ScoringRow(criterion, share, self[f"points_{criterion.pk}"], self[f"comment_{criterion.pk}"])
            for criterion, share in with_shares(self.criteria)
        ]

    def given_points(self) -> list[Decimal]:
        return [self.cleaned_data[name] for name in self._points]

    def given_comments(self) -> list[str]:
        return [self.cleaned_data[name] for name in self._comments]


class FeedbackForm(ScoringForm):
    """Scores with words for the author, which may stand under the criteria, at the end, or both."""

    comment = LongTextField(label=_("Comment"), max_length=MAX_COMMENT_CHARACTERS, rows=7)

    def __init__(self, data: QueryDict | None, **options: Any) -> None:
        super().__init__(data, **options)
        comment = self.fields["comment"]
        if self.criteria:
            comment.required = False
            comment.widget.attrs["rows"] = 4
        if self.rubric.min_feedback:
            least = self.rubric.min_feedback
            advice = ngettext(
                "Write at least %(least)s character in all.", "Write at least %(least)s characters in all.", least
            )
            comment.help_text = f"{comment.help_text} {advice % {'least': least}}"

    @property
    def answer_names(self) -> list[str]:
        """The fields that a draft keeps."""
        return [*(name for name in self.fields if name in self._points + self._comments), "comment"]

    def answers(self) -> list[forms.BoundField]:
        return [self[name] for name in self.answer_names]

    def clean(self) -> None:
        if not self.errors and not all_words(self.given_comments(), self.cleaned_data["comment"]):
            self.add_error("comment", _("Write some feedback, here or under a criterion."))


def marks_of(criteria: Sequence[Criterion], points: Sequence[Decimal | str], comments: Sequence[str]) -> list[Mark]:
    """For `rubrics/_marks.html`, from what a ScoringForm gave."""
    return [Mark(one, Decimal(given), said) for one, given, said in zip(criteria, points, comments, strict=False)]


def _points_field(criterion: Criterion) -> forms.Field:
    if not criterion.levels:
        return GradeField(label=criterion.title, top=criterion.top)
    return forms.TypedChoiceField(
        label=criterion.title,
        choices=[(exact(level.points), level.name) for level in criterion.levels],
        coerce=Decimal,
        widget=BareRadios,
        error_messages={"required": _("Choose a level.")},
    )
