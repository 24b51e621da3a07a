"""What a student sees of a publication.

Nothing is shown of a single reviewer but their grade and words: a bias or a weight would mark them out again.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from fairmark.common.numbers import rounded, stored
from fairmark.courses.models import Criterion, Rubric, TeamMember
from fairmark.courses.policy import Seat
from fairmark.courses.rubrics import Mark, criteria_of, overall_words, with_shares
from fairmark.grading.calculation import Calculation, build_calculation
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.consensus.review_grades import REVIEW_GRADES
from fairmark.grading.letters import Threshold
from fairmark.grading.models import Grade, Result, Run
from fairmark.reviews.decline_credit import filter_capping_declines
from fairmark.reviews.duty import filter_unconfirmed_first_declines
from fairmark.reviews.models import Review, Score
from fairmark.reviews.selectors import own_reviews

STEPS_ON_SCALE = 20  # how finely a reviewer is told what a classmate's work got
CLOSE_STEPS = 2  # a grade this near to that is called close


@dataclass(frozen=True)
class Received:
    """A review as its authors see it. Nothing here leads back to the reviewer."""

    grade: Decimal | None  # None where it is held back
    comment: str
    is_hidden: bool
    is_helpful: bool
    is_reported: bool
    marks: Sequence[Mark]


@dataclass(frozen=True)
class CriterionAverage:
    criterion: Criterion
    share: Decimal  # of the grade, in percent
    points: Decimal


@dataclass(frozen=True)
class Given:
    """One of the student's own reviews, beside roughly what that work got."""

    review: Review
    result: Decimal | None
    verdict: str


@dataclass(frozen=True)
class Feedback:
    grade: Grade
    received: list[Received]  # whole; what is shown of them is `shown_reviews`
    given: list[Given]
    has_only_declined: bool = False
    has_half_credit_decline: bool = False
    is_review_grade_capped: bool = False

    @property
    def run(self) -> Run:
        return self.grade.publication.run

    @property
    def shows_steps(self) -> bool:
        """Whether there is a reckoning to show."""
        return self.grade.shows_calculation

    @cached_property
    def calculation(self) -> Calculation | None:
        return build_calculation(self.grade)

    @property
    def thresholds(self) -> list[Threshold]:
        return self.grade.publication.thresholds() if self.grade.letter else []

    @property
    def staff_comment(self) -> str:
        return self.grade.staff_comment

    @cached_property
    def average(self) -> Decimal | None:
        return _average([one.grade for one in self.received]) if self.received else None

    @property
    def moved_by(self) -> Decimal | None:
        """From the average of the reviews to the work's grade, both as shown."""
        if self.average is None or self.grade.consensus is None:
            return None
        return rounded(self.grade.consensus) - rounded(self.average)

    @cached_property
    def shows_grades(self) -> bool:
        """A lone reviewer's grade beside the result would give away their bias, which is the same every time."""
        result = self.grade.result
        return len(self.received) != 1 or result.is_from_staff or rounded(result.consensus) == rounded(self.average)

    @property
    def shown_reviews(self) -> list[Received]:
        """Points add up to the reviewer's grade, so they are held back whenever it is."""
        if self.shows_grades:
            return self.received
        return [
            replace(one, grade=None, marks=[replace(mark, points=None) for mark in one.marks if mark.comment])
            for one in self.received
        ]

    @property
    def criteria(self) -> list[CriterionAverage]:
        if len(self.received) < 2:
            return []
        columns = list(zip(*(one.marks for one in self.received), strict=True))
        shares = with_shares([marks[0].criterion for marks in columns])
        return [
            CriterionAverage(criterion, share, _average([mark.points for mark in marks]))
            for (criterion, share), marks in zip(shares, columns, strict=True)
        ]

    @property
    def lost_to_lateness(self) -> Decimal:
        """No more than the work had."""
        return min(self.grade.result.late_penalty, self.grade.consensus or Decimal(0))

    @property
    def method_explanation(self) -> str:
        return METHODS[self.run.method].explanation

    @property
    def review_grade_explanation(self) -> str:
        return REVIEW_GRADES[self.run.parameters["review_grade_method"]].explanation


def published_grade(seat: Seat) -> Grade | None:
    own = Grade.objects.filter_published().filter(publication__assignment=seat.assignment, student=seat.member)
    return own.select_related("publication__run", "result").first()


def received_reviews(grade: Grade) -> list[Review]:
    """Reviews cannot change once grades are published. Their ids are random, so this order tells nothing."""
    reviews = Review.objects.filter(submission=grade.result.submission_id, state=Review.State.SUBMITTED)
    return list(reviews.order_by("pk"))


def feedback_for(seat: Seat) -> Feedback | None:
    grade = published_grade(seat)
    if grade is None:
        return None
    marks = _marks_by_review(grade, seat.assignment.rubric)
    received = [_received(review, marks.get(review.pk, [])) for review in received_reviews(grade)]
    own = _own_reviews_with_results(seat, grade.publication.run)
    step = seat.assignment.top / STEPS_ON_SCALE
    given = [_given(review, step) for review in own if review.grade is not None and review.result is not None]
    states = {review.state for review in own}
    has_only_declined = Review.State.DECLINED in states and Review.State.SUBMITTED not in states
    has_half_credit_decline = (
        {Review.State.DECLINED, Review.State.SUBMITTED} <= states
        and grade.result.reviews_done < grade.result.reviews_due
        and filter_unconfirmed_first_declines(own_reviews(seat).filter(state=Review.State.DECLINED)).exists()
    )
    is_capped = (
        Review.State.DECLINED in states
        and filter_capping_declines(seat.assignment).filter(reviewer=seat.member).exists()
    )
    return Feedback(grade, received, given, has_only_declined, has_half_credit_decline, is_capped)


def _marks_by_review(grade: Grade, rubric: Rubric) -> dict[UUID, list[Mark]]:
    if rubric.is_one_grade:
        return {}
    criteria, marks = {one.pk: one for one in criteria_of(rubric)}, defaultdict(list)
    scores = Score.objects.filter(review__submission=grade.result.submission_id, review__state=Review.State.SUBMITTED)
    rows = scores.order_by("criterion__position").values_list("review", "criterion", "points", "comment")
    for review, criterion, points, comment in rows:
        marks[review].append(Mark(criteria[criterion], points, comment))
    return marks


def _received(review: Review, marks: Sequence[Mark]) -> Received:
    is_hidden = bool(review.is_hidden)
    comment = "" if is_hidden else overall_words(review.comment, (mark.comment for mark in marks))
    marks = [replace(mark, comment="") for mark in marks] if is_hidden else marks
    return Received(review.grade, comment, is_hidden, review.is_helpful, bool(review.report), marks)


def _own_reviews_with_results(seat: Seat, run: Run) -> QuerySet[Any]:
    """Each has the `result` that the work got. Results are indexed by student, so they are found by its authors."""
    authors = TeamMember.objects.filter(team__submission=OuterRef(OuterRef("submission"))).values("student")
    results = Result.objects.filter(run=run, student__in=authors, submission=OuterRef("submission"))
    return own_reviews(seat).annotate(result=Subquery(results.values("consensus")[:1]))


def _given(review: Any, step: Decimal) -> Given:
    roughly = (stored(review.result) / step).quantize(Decimal(1), ROUND_HALF_UP) * step
    gap = review.grade - roughly
    if abs(gap) <= CLOSE_STEPS * step:
        return Given(review, roughly, "close")
    return Given(review, roughly, "higher" if gap > 0 else "lower")


def _average(values: Sequence[Decimal | None]) -> Decimal:
    return sum(filter(None, values), Decimal(0)) / len(values)
