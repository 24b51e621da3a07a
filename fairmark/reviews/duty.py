"""How much of their reviewing each student has done."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, Expression, OuterRef, Q, QuerySet
from django.utils import timezone

from fairmark.courses.models import Assignment, Enrolment
from fairmark.reviews.dues import lowered_dues
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import RowCount

MIN_CONFIRMING_DECLINES = 3
MAX_GRADES_WHEN_CONFIRMING = 1
MOST_LISTED = 500  # for more students, reading the whole class is quicker than naming them in a query


@dataclass(frozen=True)
class Duty:
    done: int  # graded reviews, and declines that count
    due: int  # lower than the assignment asks if there was not that much to review

    @property
    def is_met(self) -> bool:
        return self.done >= self.due


def declines(assignment: Assignment) -> QuerySet[Review]:
    return assignment.reviews.filter(state=Review.State.DECLINED)


def confirms_declines(declined_count: int, graded_count: int) -> bool:
    """Whether a submission with these review counts is evidently unreviewable, so that all of its declines count.

    Two declines are not enough: allocation gives a declined submission to the next reviewer, who may also decline
    everything.
    """
    return declined_count >= MIN_CONFIRMING_DECLINES and graded_count <= MAX_GRADES_WHEN_CONFIRMING


def declines_that_do_not_count(declined: QuerySet[Review]) -> QuerySet[Review]:
    """The unconfirmed declines after each reviewer's first."""
    return _filter_unconfirmed_declines(declined.filter(_has_earlier_decline()))


def filter_unconfirmed_first_declines(declined: QuerySet[Review]) -> QuerySet[Review]:
    """The declines that count only because each is its reviewer's first."""
    return _filter_unconfirmed_declines(declined.filter(~_has_earlier_decline()))


def _filter_unconfirmed_declines(declined: QuerySet[Review]) -> QuerySet[Review]:
    """Exclude declines that staff accepted, that other reviewers confirmed, or that release 0.1.0 counted."""
    # A withdrawn review keeps `confirms_declines`, which must not apply to the version that replaced its own.
    confirming = Review.objects.filter(
        submission=OuterRef("submission"), version=OuterRef("version"), confirms_declines=True
    )
    return declined.filter(
        ~Exists(confirming), ~_is_confirmed_at_close(), decline_accepted=False, is_legacy_decline=False
    )


def count_declines_confirmed_at_close(assignment: Assignment) -> int:
    return declines(assignment).filter(_is_confirmed_at_close(), is_legacy_decline=False).count()


def _is_confirmed_at_close() -> Q:
    """Match a decline if reviewing closed with another decline of its submission and no graded review.

    A small class or section may not have `MIN_CONFIRMING_DECLINES` reviewers for a submission.
    """
    reviews = Review.objects.filter(submission=OuterRef("submission"))
    return Q(
        Exists(reviews.filter(state=Review.State.DECLINED).exclude(reviewer=OuterRef("reviewer"))),
        ~Exists(reviews.filter(state=Review.State.SUBMITTED)),
        assignment__reviews_close_at__lte=timezone.now(),
    )


def _has_earlier_decline() -> Exists:
    reviews = Review.objects.filter(reviewer=OuterRef("reviewer"), assignment=OuterRef("assignment"))
    return Exists(reviews.filter(state=Review.State.DECLINED, number__lt=OuterRef("number")))


def reviews_done(reviews: Sequence[Review]) -> int:
    """How many of one student's loaded reviews count toward their duty."""
    declined = [review.pk for review in reviews if review.state == Review.State.DECLINED]
    finished = sum(review.finished_at is not None for review in reviews)
    if len(declined) <= 1:
        return finished
    return finished - declines_that_do_not_count(Review.objects.filter(pk__in=declined)).count()


def has_declined_too_much(assignment: Assignment, reviews: Sequence[Review], done: int) -> bool:
    """Without a limit, a student could decline their way through the class to a friend's work."""
    return sum(review.finished_at is not None for review in reviews) - done >= assignment.reviews_due


def duties(assignment: Assignment, student_ids: Collection[int]) -> dict[int, Duty]:
    """The duties of a page of students or of a whole class, in the same few queries whatever its size."""
    if not student_ids:
        return {}
    theirs = Q(reviewer__in=student_ids) if len(student_ids) <= MOST_LISTED else Q()
    done = Counter(dict(_finished(assignment).filter(theirs).values_list("reviewer").annotate(count=Count("*"))))
    done.subtract(declines_that_do_not_count(declines(assignment).filter(theirs)).values_list("reviewer", flat=True))
    lowered = lowered_dues(assignment, {student for student in student_ids if done[student] < assignment.reviews_due})
    dues = {student: max(due, done[student]) for student, due in lowered.items()}
    return {student: Duty(done[student], dues.get(student, assignment.reviews_due)) for student in student_ids}


def with_reviews_left(assignment: Assignment, students: QuerySet[Enrolment]) -> QuerySet[Enrolment]:
    """Those whose duty is not met. For all but a few, the database can tell by counting their reviews."""
    unusual = {
        *lowered_dues(assignment, list(students.order_by().values_list("pk", flat=True))),
        *declines_that_do_not_count(declines(assignment)).values_list("reviewer", flat=True),
    }
    behind = [student for student, duty in duties(assignment, unusual).items() if not duty.is_met]
    counted = _finished(assignment).values("reviewer").annotate(count=Count("*"))
    done = counted.filter(count__gte=assignment.reviews_due).values("reviewer")
    return students.filter(Q(pk__in=behind) | (~Q(pk__in=unusual) & ~Q(pk__in=done)))


def done_count(assignment: Assignment) -> Expression:
    """For a query on enrolments: each one's `Duty.done`."""
    theirs = Review.objects.filter(assignment=assignment, reviewer=OuterRef("pk"))
    uncounted = declines_that_do_not_count(theirs.filter(state=Review.State.DECLINED))
    return RowCount(theirs.exclude(finished_at=None).values("number")) - RowCount(uncounted.values("number"))


def _finished(assignment: Assignment) -> QuerySet[Review]:
    return assignment.reviews.filter(finished_at__isnull=False)
