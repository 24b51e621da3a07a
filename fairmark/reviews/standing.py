"""Where one student stands in their reviewing."""

from dataclasses import dataclass
from datetime import datetime

from fairmark.courses.policy import Seat
from fairmark.courses.schedule import Phase
from fairmark.practice.models import Sample
from fairmark.practice.selectors import own_practice
from fairmark.reviews.allocation import may_review_more
from fairmark.reviews.dues import own_reviews_due
from fairmark.reviews.duty import Duty, has_declined_too_much, reviews_done
from fairmark.reviews.eligibility import candidate_count
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import own_review_list
from fairmark.submissions.selectors import why_not_a_reviewer


@dataclass(frozen=True)
class Standing:
    reviews: list[Review]
    duty: Duty
    open_review: Review | None
    can_start: bool
    practice: list[Sample]
    obstacle: str | None  # why a student who handed in nothing cannot review

    @property
    def has_practice_left(self) -> bool:
        return any(getattr(sample, "given", None) is None for sample in self.practice)

    @property
    def uncounted_declines(self) -> int:
        return sum(review.finished_at is not None for review in self.reviews) - self.duty.done


def standing(seat: Seat, now: datetime) -> Standing:
    reviews = own_review_list(seat)
    assignment, done = seat.assignment, reviews_done(reviews)
    open_review = next((review for review in reviews if review.state == Review.State.OPEN), None)
    obstacle = None if reviews else why_not_a_reviewer(seat, now)
    may_start = (
        seat.phase(now) is Phase.REVIEWING
        and not open_review
        and not obstacle
        and may_review_more(seat, reviews, done)
        and not has_declined_too_much(assignment, reviews, done)
    )
    given = sum(review is open_review or review.finished_at is not None for review in reviews)
    left = 0
    if may_start or given < assignment.reviews_due:
        left = candidate_count(seat.member, assignment, now, most=max(assignment.reviews_due - given, 1))
    due = own_reviews_due(seat.member, assignment, done=done, within_reach=given + left)
    return Standing(reviews, Duty(done, due), open_review, may_start and left > 0, own_practice(seat), obstacle)


@dataclass(frozen=True)
class DeclineOutcome:
    """What declining the student's open review would do, unless staff or other reviewers confirm the decline."""

    counts: bool
    reaches_limit: bool  # `has_declined_too_much` would then be true
    has_replacement: bool


def predict_decline_outcome(seat: Seat, now: datetime) -> DeclineOutcome:
    reviews = own_review_list(seat)
    if all(review.state != Review.State.DECLINED for review in reviews):
        return DeclineOutcome(counts=True, reaches_limit=False, has_replacement=False)
    return DeclineOutcome(
        counts=False,
        # Subtracting 1 from `done` adds the uncounted decline.
        reaches_limit=has_declined_too_much(seat.assignment, reviews, reviews_done(reviews) - 1),
        has_replacement=candidate_count(seat.member, seat.assignment, now, most=1) > 0,
    )
