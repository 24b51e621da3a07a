"""What other weights make of the scores that were given."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Case, F, FloatField, OuterRef, Subquery, Sum, When
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from fairmark.common.numbers import stored
from fairmark.courses.models import Assignment, Criterion
from fairmark.courses.rubrics import rubric_grade, with_shares
from fairmark.reviews.models import Review, Score
from fairmark.reviews.ranking import places_after_regrading
from fairmark.rubrics.design import Design, design_of

UPDATE_BATCH = 5_000  # well within the parameters that SQLite takes
NOISE = 1e-8  # a preview adds up in floating point. Saving works in decimals.


@dataclass(frozen=True)
class Regraded:
    review: UUID
    grade: Decimal
    rank: int
    new_grade: Decimal
    new_rank: int

    @property
    def has_changed(self) -> bool:
        return (self.grade, self.rank) != (self.new_grade, self.new_rank)


@dataclass(frozen=True)
class Moved:
    """The average of the reviews of one submission."""

    authors: str
    before: Decimal
    after: Decimal

    @property
    def by(self) -> Decimal:
        return self.after - self.before


@dataclass(frozen=True)
class Preview:
    reviews: int
    changed_reviews: int
    changed_rankings: int
    moved: list[Moved]  # the furthest first
    unlisted: int = 0  # submissions that move less than those


class _Tried(NamedTuple):
    reviewer: int
    submission: int
    rank: int
    before: float
    after: float


def regraded(assignment: Assignment, criteria: Sequence[Criterion]) -> list[Regraded]:
    graded = assignment.reviews.filter(state=Review.State.SUBMITTED)
    rows: list[Any] = list(graded.values_list("pk", "reviewer", "grade", "rank", named=True))
    points = defaultdict(list)
    scores = Score.objects.filter(review__assignment=assignment).order_by("criterion__position")
    for review, given in scores.values_list("review", "points"):
        points[review].append(given)
    grade_of = cache(lambda given: rubric_grade(criteria, given, assignment.top))  # the same points come up often
    by_reviewer, result = defaultdict(list), []
    for row in rows:
        by_reviewer[row.reviewer].append(row)
    for own in by_reviewer.values():
        grades = {index: grade_of(tuple(points[row.pk])) for index, row in enumerate(own)}
        places = places_after_regrading(grades, {index: row.rank for index, row in enumerate(own)})
        result += [Regraded(row.pk, row.grade, row.rank, grades[index], places[index]) for index, row in enumerate(own)]
    return result


def preview_of(assignment: Assignment, design: Design, *, most_listed: int | None = None) -> Preview | None:
    """None unless saving the design would move a review's grade. It takes no lock, so hand-ins go on meanwhile."""
    current = design_of(assignment.rubric)
    if assignment.published_at or design.structure != current.structure or design.weights == current.weights:
        return None
    reviews = _tried(assignment, design.criteria)
    changed = [one.submission for one in reviews if abs(one.after - one.before) > NOISE]
    if not changed:
        return None
    moved = _moved(assignment, reviews, set(changed), most_listed)
    reranked = {one.reviewer for one, following in pairwise(reviews) if _change_places(one, following)}
    return Preview(len(reviews), len(changed), len(reranked), moved, unlisted=len(set(changed)) - len(moved))


def _tried(assignment: Assignment, criteria: Sequence[Criterion]) -> list[_Tried]:
    """Each reviewer's reviews, best first. The database does what `rubric_grade` does, and many times faster."""
    worth_of_a_point = Case(
        *(
            When(criterion=one.pk, then=float(assignment.top * share / 100 / one.top))
            for one, share in with_shares(criteria)
        )
    )
    scores = Score.objects.filter(review=OuterRef("pk")).values("review")
    after = scores.annotate(total=Sum(Cast("points", FloatField()) * worth_of_a_point)).values("total")
    graded = assignment.reviews.filter(state=Review.State.SUBMITTED).order_by("reviewer", "rank")
    rows = graded.values_list("reviewer", "submission", "rank", Cast("grade", FloatField()), Subquery(after))
    return list(map(_Tried._make, rows))


def _change_places(one: _Tried, following: _Tried) -> bool:
    """Whether a tie in a ranking is broken, or the one that follows overtakes."""
    gain = following.after - one.after
    return one.reviewer == following.reviewer and (abs(gain) if one.rank == following.rank else gain) > NOISE


def _moved(assignment: Assignment, reviews: Sequence[_Tried], changed: set[int], most: int | None) -> list[Moved]:
    before, after = defaultdict(list), defaultdict(list)
    for review in reviews:
        before[review.submission].append(review.before)
        after[review.submission].append(review.after)
    listed = sorted(changed, key=lambda pk: (-abs(fmean(after[pk]) - fmean(before[pk])), pk))[:most]
    members = assignment.team_members.select_related("student").order_by("student__name")
    if most:
        members = members.filter(team__submission__in=listed)
    names = defaultdict(list)
    for member in members.annotate(work=F("team__submission")):
        names[member.work].append(str(member.student))
    return [
        Moved(", ".join(names[pk]) or _("No author left"), stored(fmean(before[pk])), stored(fmean(after[pk])))
        for pk in listed
    ]


def regrades_store(reviews: Sequence[Regraded]) -> None:
    """Points take few values, so there are far fewer outcomes to write than reviews."""
    alike = defaultdict(list)
    for review in reviews:
        alike[review.new_grade, review.new_rank].append(review.review)
    for (grade, rank), ids in alike.items():
        for start in range(0, len(ids), UPDATE_BATCH):
            # One that has been withdrawn meanwhile must stay without a grade.
            batch = Review.objects.filter(pk__in=ids[start : start + UPDATE_BATCH], state=Review.State.SUBMITTED)
            batch.update(grade=grade, rank=rank, revision=F("revision") + 1)
