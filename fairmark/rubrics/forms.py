"""The rubric editor. Its buttons redraw the page, so that it needs no script."""

from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.errors import Invalid
from fairmark.common.forms import MAX_COMMENT_CHARACTERS, VERSION_TOKEN_FIELD, EditingForm, LongTextField, NumberField
from fairmark.common.numbers import MAX_SCALE
from fairmark.courses.models import Criterion
from fairmark.courses.rubrics import MAX_CRITERIA
from fairmark.rubrics.design import Design
from fairmark.rubrics.levels import MAX_LEVEL_CHARACTERS, MAX_LEVELS, level_rows_from, levels_as_text
from fairmark.submissions.limits import MAX_CHARACTERS

MAX_DESCRIPTION_CHARACTERS = 2_000
MAX_MIN_FEEDBACK = 5_000
_AMOUNT: dict[str, Any] = {"required": False, "min_value": Decimal("0.01"), "max_value": MAX_SCALE, "decimal_places": 2}
type Row = dict[str, Any]


class CriterionForm(forms.Form):
    id = forms.IntegerField(required=False, widget=forms.HiddenInput)  # tells a mended criterion from another one
    title = forms.CharField(label=_("Title"), max_length=200, required=False)
    top = NumberField(label=_("Points"), **_AMOUNT)
    weight = NumberField(label=_("Weight"), **_AMOUNT)
    description = LongTextField(
        label=_("What to look for"), required=False, max_length=MAX_DESCRIPTION_CHARACTERS, rows=2
    )
    levels = LongTextField(
        label=_("Levels"),
        help_text=_("One to a line, as in “4 Excellent: every step is justified”. The best level sets the points."),
        required=False,
        max_length=2 * MAX_LEVELS * MAX_LEVEL_CHARACTERS,
    )

    def clean_levels(self) -> list[list[str]]:
        try:
            return level_rows_from(self.cleaned_data["levels"])
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors or self.is_blank:
            return
        if not given["title"]:
            self.add_error("title", _("Give the criterion a title."))
        if given["levels"]:
            best = given["levels"][0][0]
            if given["top"] not in (None, Decimal(best)):
                self.add_error("top", _("The best level has %(points)s. Leave this empty.") % {"points": best})
            given["top"] = Decimal(best)
        elif given["top"] is None:
            self.add_error("top", _("Give points, or describe levels."))

    @property
    def is_blank(self) -> bool:
        return not any(value for name, value in self.cleaned_data.items() if name != "id")

    def criterion(self) -> Criterion:
        given = dict(self.cleaned_data)
        return Criterion(level_rows=given.pop("levels"), weight=given.pop("weight") or given["top"], **given)


class RubricForm(EditingForm):
    """Its version token is that of the whole stored design, since its criteria are separate forms."""

    min_feedback = forms.IntegerField(
        label=_("Shortest feedback, in characters"),
        help_text=_("Over all of a review's comments. A sentence has about 100."),
        required=False,
        min_value=0,
        max_value=MAX_MIN_FEEDBACK,
        widget=forms.NumberInput({"class": "number"}),
    )
    staff_notes = LongTextField(
        label=_("Grading notes"),
        help_text=_("For staff, beside the work that they grade. Students never see them. Markdown works."),
        required=False,
        max_length=MAX_COMMENT_CHARACTERS,
    )
    model_answer = LongTextField(
        label=_("Model answer"),
        help_text=_("A student sees it once their own work can no longer change. Markdown works."),
        required=False,
        max_length=MAX_CHARACTERS,
        rows=6,
    )

    def __init__(self, data: QueryDict | None, *, initial: Row, rows: list[Row], version_token: str) -> None:
        super().__init__(data, initial=initial)
        self.stamp = version_token
        self.rows = [CriterionForm(data, initial=row, prefix=f"c{index}") for index, row in enumerate(rows)]

    @property
    def is_stale(self) -> bool:
        """A missing token is outdated too, because an empty POST is a valid rubric with no criteria."""
        is_outdated = self.data.get(VERSION_TOKEN_FIELD, "") != self.stamp
        return is_outdated and (bool(self.errors) or self.design().stamp != self.stamp)

    def describe_stored_values(self) -> list[str]:
        return [gettext("The rubric is different: open this page in a new tab to see it")]

    def clean(self) -> None:
        if not all(row.is_valid() for row in self.rows):
            raise forms.ValidationError(_("Not saved yet. Fix the errors below."))
        if len({row.cleaned_data["weight"] is None for row in self.rows if not row.is_blank}) > 1:
            raise forms.ValidationError(_("Give every criterion a weight, or leave all the weights empty."))

    def design(self) -> Design:
        given, criteria = self.cleaned_data, [row.criterion() for row in self.rows if not row.is_blank]
        return Design(criteria, given["min_feedback"] or 0, given["staff_notes"], given["model_answer"])


def form_showing(design: Design, *, version_token: str) -> RubricForm:
    is_weighted = any(criterion.weight != criterion.top for criterion in design.criteria)
    rows = [
        {
            "id": one.pk,
            "title": one.title,
            "description": one.description,
            "top": None if one.level_rows else one.top,
            "weight": one.weight if is_weighted else None,
            "levels": levels_as_text(one),
        }
        for one in design.criteria
    ]
    initial = {**vars(design), "min_feedback": design.min_feedback or None}
    return RubricForm(None, initial=initial, rows=rows, version_token=version_token)


def form_sent(data: QueryDict, *, version_token: str = "") -> RubricForm:
    """`version_token` is that of the stored design. The API passes none, and leaves the check to the service."""
    return RubricForm(data, initial={}, rows=_typed_rows(data), version_token=version_token)


def form_rearranged(data: QueryDict) -> RubricForm:
    """What was typed, unchecked and unsaved, after a press of "add", "remove 2" or "up 2"."""
    rows, pressed = _typed_rows(data), data.get("rearrange")
    if pressed == "add" and len(rows) < MAX_CRITERIA:
        rows.append({})
    for index in range(len(rows)):
        if pressed == f"remove {index}":
            del rows[index]
        elif pressed == f"up {index}" and index > 0:
            rows.insert(index - 1, rows.pop(index))
    return RubricForm(None, initial=data.dict(), rows=rows, version_token=data.get(VERSION_TOKEN_FIELD, ""))


def _typed_rows(data: QueryDict) -> list[Row]:
    """One more than the limit is read, so that too many are refused and not cut off."""
    sent = [index for index in range(MAX_CRITERIA + 1) if f"c{index}-title" in data]
    count = max(sent, default=-1) + 1
    return [{name: data.get(f"c{index}-{name}") for name in CriterionForm.base_fields} for index in range(count)]
