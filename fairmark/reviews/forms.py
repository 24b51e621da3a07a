from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from fairmark.common.forms import MAX_COMMENT_CHARACTERS, MAX_REASON_CHARACTERS, LongTextField
from fairmark.common.numbers import exact
from fairmark.courses.models import Assignment
from fairmark.courses.scoring import FeedbackForm, GradeField
from fairmark.drafts.pages import Extras
from fairmark.reviews.models import Review


class RankingRow(NamedTuple):
    review: Review
    grade: forms.BoundField | None  # a total of several criteria is changed on its own page
    place: forms.BoundField


class ReviewForm(FeedbackForm):
    """The scores and feedback for one submission, with the places of all that the student has reviewed."""

    comment = LongTextField(
        label=_("Feedback for the author"),
        help_text=_("What works, and what would make it better? They read this without your name, so do not sign it."),
        max_length=MAX_COMMENT_CHARACTERS,
        rows=7,
    )

    def __init__(
        self, data: QueryDict | None, *, assignment: Assignment, review: Review, reviews: Sequence[Review]
    ) -> None:
        """`review` has its marks loaded."""
        self.review, self.grade_name = review, f"grade_{review.number}"
        given = [mark.points for mark in review.marks] or [review.grade]
        super().__init__(
            data,
            assignment=assignment,
            points=[points for points in given if points is not None],
            comments=[mark.comment for mark in review.marks],
            initial={"comment": review.overall_comment},
        )
        # A tab that was opened earlier knows nothing of reviews finished since, and leaves them alone.
        sent_as = "place" if self.criteria else "grade"
        others = [
            other
            for other in reviews
            if other != review and other.grade is not None and (data is None or f"{sent_as}_{other.number}" in data)
        ]
        self.ranked, self.regraded = [review, *others], [] if self.criteria else others
        self._add_grades(data)
        self._add_places()

    def _add_grades(self, data: QueryDict | None) -> None:
        if data:
            self.data = data = data.copy()
        for other in self.regraded:
            name = f"grade_{other.number}"
            label = gettext("Grade for %(work)s") % {"work": other.label}
            self.fields[name] = GradeField(label=label, top=self.top, initial=other.grade)
            # An older tab does not undo a grade that was revised since, unless the student retyped it.
            if data and other.grade is not None and data[name] == data.get(f"shown_{other.number}"):
                data[name] = exact(other.grade)

    def _add_places(self) -> None:
        for ranked in self.ranked:
            work = {"work": ranked.label}
            self.fields[f"place_{ranked.number}"] = forms.IntegerField(
                label=gettext("Place of %(work)s") % work,
                min_value=1,
                max_value=len(self.ranked),
                initial=ranked.rank,
                required=bool(self.regraded),
                error_messages={"required": gettext("Give %(work)s a place in your ranking.") % work},
            )

    def ranking_draft(self) -> Extras | None:
        """The places and the earlier grades. A draft must not undo what the student has handed in since."""
        if len(self.ranked) == 1:
            return None
        names = [f"place_{one.number}" for one in self.ranked] + [f"grade_{one.number}" for one in self.regraded]
        return Extras(names, basis=" ".join(f"{one.number}:{one.grade}:{one.rank}" for one in self.ranked))

    def rows(self) -> list[RankingRow]:
        """In the order of their places, with unplaced work first."""
        rows = [
            RankingRow(one, None if self.criteria else self[f"grade_{one.number}"], self[f"place_{one.number}"])
            for one in self.ranked
        ]
        return sorted(rows, key=lambda row: str(row.place.value() or "").zfill(3))

    def points(self) -> dict[int, list[Decimal]]:
        regraded = {one.number: [self.cleaned_data[f"grade_{one.number}"]] for one in self.regraded}
        return {self.review.number: self.given_points(), **regraded}

    def places(self) -> dict[int, int]:
        places = {one.number: self.cleaned_data[f"place_{one.number}"] for one in self.ranked}
        return places if len(places) > 1 and all(places.values()) else {}


class DeclineForm(forms.Form):
    reason = LongTextField(
        label=_("Why can you not review it?"), help_text=_("Only staff read this."), max_length=MAX_REASON_CHARACTERS
    )
