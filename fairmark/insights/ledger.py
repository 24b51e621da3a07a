"""An assignment's finished reviews as plain values, so that looking through them takes no more queries."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import FloatField
from django.db.models.functions import Cast

from fairmark.courses.models import Assignment
from fairmark.reviews.models import Review, StaffGrade


@dataclass(frozen=True, slots=True)
class Graded:
    submission: int
    reviewer: int
    number: int
    grade: float
    comment: str
    seconds: float  # from being handed the work to first handing in the review


@dataclass(frozen=True, slots=True)
class Declined:
    submission: int
    reviewer: int
    reason: str
    is_accepted: bool


@dataclass(frozen=True)
class Ledger:
    top: float
    graded: Sequence[Graded]
    declined: Sequence[Declined]
    staff: Mapping[int, float]  # by submission; without penalties
    authors: Mapping[int, Sequence[int]]
    set_aside: frozenset[int] = frozenset()  # work that nobody is graded on
    penalised: frozenset[int] = frozenset()  # submissions whose staff grade is marked as a penalty

    @cached_property
    def by_submission(self) -> dict[int, list[Graded]]:
        return grouped(self.graded, lambda review: review.submission)

    @cached_property
    def by_reviewer(self) -> dict[int, list[Graded]]:
        return grouped(self.graded, lambda review: review.reviewer)

    def second_opinion(self, review: Graded) -> float | None:
        """The staff's grade of the same work, or else the average of its other reviews."""
        if review.submission in self.staff:
            return self.staff[review.submission]
        others = len(self.by_submission[review.submission]) - 1
        return (self._totals[review.submission] - review.grade) / others if others else None

    @cached_property
    def _totals(self) -> dict[int, float]:
        return {work: sum(review.grade for review in reviews) for work, reviews in self.by_submission.items()}


def grouped[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def ledger_load(assignment: Assignment) -> Ledger:
    reviews = assignment.reviews.order_by("reviewer", "number")
    graded = reviews.filter(state=Review.State.SUBMITTED).values_list(
        "submission", "reviewer", "number", Cast("grade", FloatField()), "comment", "assigned_at", "finished_at"
    )
    declined = reviews.filter(state=Review.State.DECLINED).values_list(
        "submission", "reviewer", "decline_reason", "decline_accepted"
    )
    staff = StaffGrade.objects.filter(submission__assignment=assignment)
    members = assignment.team_members.filter(team__submission__isnull=False).values_list("team__submission", "student")
    authors = defaultdict(list)
    for work, student in members:
        authors[work].append(student)
    return Ledger(
        top=float(assignment.top),
        graded=[
            Graded(work, reviewer, number, grade, comment, (ended - began).total_seconds())
            for work, reviewer, number, grade, comment, began, ended in graded
        ],
        declined=[Declined(*row) for row in declined],
        staff=dict(staff.filter(is_penalty=False).values_list("pk", Cast("grade", FloatField()))),
        penalised=frozenset(staff.filter(is_penalty=True).values_list("pk", flat=True)),
        authors=dict(authors),
        set_aside=frozenset(assignment.submissions.filter(is_set_aside=True).values_list("pk", flat=True)),
    )
