from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import (
    Case,
    CharField,
    Count,
    Exists,
    IntegerField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextChoices,
    Value,
    When,
)

from fairmark.common.query_cache import cached_lookup
from fairmark.courses.models import Assignment
from fairmark.courses.policy import Seat
from fairmark.courses.selectors import named, students_in_sight
from fairmark.reviews.contested import find_contested_ids
from fairmark.reviews.models import Review
from fairmark.submissions.models import Submission, Version
from fairmark.submissions.selectors import is_settled, submissions_in_sight, work_in_sight


class QueueReason(TextChoices):
    """Why a submission is waiting for staff, in descending priority."""

    DECLINED = "declined"
    UNREVIEWED = "unreviewed"
    CONTRADICTORY = "contradictory"


class RowCount(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) counted)"
    output_field = IntegerField()


def own_reviews(seat: Seat) -> QuerySet[Review]:
    return Review.objects.filter(assignment=seat.assignment, reviewer=seat.member).order_by("number")


@cached_lookup
def own_review_list(seat: Seat, *, locked: bool = False) -> QuerySet[Review]:
    return own_reviews(seat).select_for_update(no_key=True) if locked else own_reviews(seat)


def reviewed_version(review: Review) -> Version:
    return _version(review.version_id)[0]


def reviews_in_sight(seat: Seat) -> QuerySet[Review]:
    """A TA who is limited to sections sees the reviews of their students' work."""
    return seat.assignment.reviews.filter(work_in_sight(seat, "submission__"))


def students_with_work(seat: Seat) -> QuerySet[Any]:
    """The students in sight, each with `submission_id`, `received_at` and `is_late`."""
    work = Submission.objects.filter(team__members__student=OuterRef("pk"), team__members__assignment=seat.assignment)
    return students_in_sight(seat.member).annotate(
        submission_id=Subquery(work.values("pk")),
        received_at=Subquery(work.values("current__received_at")),
        is_late=Exists(work.filter(current__is_late=True)),
    )


def by_authors_named(assignment: Assignment, words: Sequence[str], through: str = "") -> Q:
    """Matches the submissions with such an author, or rows that reach one `through` a relation."""
    if not words:
        return Q()
    return Q((f"{through}team__in", assignment.team_members.filter(named(words, "student__")).values("team")))


def reviews_for_staff(submission: Submission) -> QuerySet[Review]:
    return submission.reviews.select_related("reviewer").order_by("-state", "-grade", "pk")


def review_count(state: Review.State) -> RowCount:
    """For a query on submissions: how many of each one's reviews are in the state."""
    return RowCount(_its_reviews(state).values("state"))


def gradable(seat: Seat, now: datetime) -> QuerySet[Submission]:
    """The work that this member of staff could usefully grade now."""
    return submissions_in_sight(seat).filter(is_settled(seat.assignment, now), is_set_aside=False)


def annotate_queue_reason(submissions: QuerySet[Submission], assignment: Assignment, now: datetime) -> QuerySet[Any]:
    """Add `queue_reason`: a `QueueReason`, or None if the submission is not waiting for staff."""
    contested = find_contested_ids(assignment)
    is_gradable = is_settled(assignment, now) & Q(is_set_aside=False, staff_grade=None)
    conditions = {QueueReason.DECLINED: Q(pk__in=contested.mostly_declined)}
    if not assignment.published_at:  # a published grade is contested by an appeal instead
        conditions[QueueReason.CONTRADICTORY] = Q(pk__in=contested.contradictory)
    if now >= assignment.reviews_close_at:
        conditions[QueueReason.UNREVIEWED] = Q(~Exists(_its_reviews(Review.State.SUBMITTED)))
    cases = [When(is_gradable & condition, then=Value(reason.value)) for reason, condition in conditions.items()]
    return submissions.annotate(queue_reason=Case(*cases, default=None, output_field=CharField()))


def staff_queue(seat: Seat, now: datetime) -> QuerySet[Any]:
    """The submissions that need a staff grade regardless of the check budget, each with its `queue_reason`."""
    return annotate_queue_reason(submissions_in_sight(seat), seat.assignment, now).filter(queue_reason__isnull=False)


def get_queue_reasons(seat: Seat, now: datetime) -> dict[int, str]:
    """The `queue_reason` of `staff_queue` by submission id, in the order in which to grade them."""
    rows = staff_queue(seat, now).values_list("pk", "queue_reason")
    return dict(sorted(rows, key=lambda row: (QueueReason.values.index(row[1]), row[0])))


def coverage(seat: Seat) -> dict[int, int]:
    """How many submissions have each number of graded reviews."""
    graded = submissions_in_sight(seat).filter(is_set_aside=False).annotate(graded=review_count(Review.State.SUBMITTED))
    return dict(graded.values_list("graded").annotate(count=Count("*")).order_by("graded"))


def _its_reviews(state: Review.State) -> QuerySet[Review]:
    return Review.objects.filter(submission=OuterRef("pk"), state=state)


@cached_lookup
def _version(version_id: int) -> QuerySet[Version]:
    return Version.objects.filter(pk=version_id)
