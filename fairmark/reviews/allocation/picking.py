"""Which submission a student reviews next: the one with the fewest likely reviews."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from fairmark.common.errors import Refused
from fairmark.common.query_cache import cached_lookup, cached_select
from fairmark.courses.models import Enrolment
from fairmark.courses.policy import Seat, require_reviewing
from fairmark.courses.services.teams import NO_LONGER_ENROLLED
from fairmark.practice.selectors import require_practice_done
from fairmark.reviews.allocation.counts import recount
from fairmark.reviews.allocation.holds import likelihood_at
from fairmark.reviews.allocation.records import USUAL_FINISH_RATE
from fairmark.reviews.allocation.steering import checks_draw, is_turn_to_steer
from fairmark.reviews.duty import has_declined_too_much, reviews_done
from fairmark.reviews.eligibility import SectionKeys, candidates, small_section_keys
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import own_review_list
from fairmark.submissions.models import Submission
from fairmark.submissions.selectors import require_may_start_reviewing

MAX_REVIEWS_DUE = 30
MAX_REVIEWS = 100  # per student and assignment, with extra ones

type Pick = tuple[int, int]  # a submission's id, and its current version's


@transaction.atomic
def review_claim(seat: Seat, *, now: datetime) -> Review | None:
    """Return the student's open review, or a new one, or None if there is nothing for them to review."""
    require_reviewing(seat, now)
    edge, finish_rate = _lock_and_record(seat.member)
    reviews = own_review_list(seat)
    if reviews and reviews[-1].state == Review.State.OPEN:
        return reviews[-1]
    if not reviews:
        require_may_start_reviewing(seat, now)
    require_practice_done(seat)
    done = reviews_done(reviews)
    if not may_review_more(seat, reviews, done):
        return None
    if has_declined_too_much(seat.assignment, reviews, done):
        raise Refused(_("Staff need to look at the reasons for your declines before you can be given more work."))
    picked = _pick_steered(seat, now) if is_turn_to_steer(seat, done) else None
    # Imprecise reviewers take ties from the other end, or the work that needs a precise one would get whoever came.
    picked = picked or _pick(seat, now, "-tiebreak" if edge < 0 else "tiebreak")
    if picked is None:
        return None
    submission_id, version_id = picked
    review = Review.objects.create(
        assignment=seat.assignment,
        submission_id=submission_id,
        version_id=version_id,
        reviewer=seat.member,
        number=reviews[-1].number + 1 if reviews else 1,
        assigned_at=now,
        likelihood=likelihood_at(finish_rate),
    )
    recount(submission_id, review.likelihood)
    return review


def may_review_more(seat: Seat, reviews: Sequence[Review], done: int) -> bool:
    return done < seat.assignment.reviews_due or (seat.assignment.allows_extra_reviews and len(reviews) < MAX_REVIEWS)


def _lock_and_record(member: Enrolment) -> tuple[float, float]:
    """Takes the lock of `member_lock`, and reads the reviewer's edge and finish rate in the same query."""
    [(dropped_at, edge, finish_rate)] = _record_locked(member)
    if dropped_at:
        raise Refused(str(NO_LONGER_ENROLLED))
    return (0, USUAL_FINISH_RATE) if edge is None else (edge, finish_rate)


@cached_lookup
def _record_locked(member: Enrolment) -> QuerySet[Enrolment, tuple[Any, ...]]:
    locked = Enrolment.objects.select_for_update(no_key=True, of=["self"]).filter(pk=member.pk)
    return locked.values_list("dropped_at", "record__edge", "record__finish_rate")


def _pick_steered(seat: Seat, now: datetime) -> Pick | None:
    # The first reviewer to need the draw makes it, so it is there however and whenever reviewing began.
    if picked := _pick(seat, now, "tiebreak", only_drawn=True):
        return picked
    checks_draw(seat.assignment)
    return _pick(seat, now, "tiebreak", only_drawn=True)


def _pick(seat: Seat, now: datetime, tiebreak: str, *, only_drawn: bool = False) -> Pick | None:
    keys = small_section_keys(seat.member, seat.assignment)
    first = partial(_first_locked, seat, now, keys, tiebreak=tiebreak, only_drawn=only_drawn)
    # If other reviewers have every candidate locked, wait for them before saying that nothing is left.
    return next(iter(first(skip_locked=True) or first(skip_locked=False)), None)


@cached_select
def _first_locked(
    seat: Seat, now: datetime, keys: SectionKeys, *, tiebreak: str, only_drawn: bool, skip_locked: bool
) -> QuerySet[Submission, Pick]:
    among = candidates(seat.member, seat.assignment, now, keys)
    if skip_locked:
        # PostgreSQL sorts by the counts as they were, and tests this again once it has the lock. That passes over
        # work which another reviewer has taken in between.
        as_sorted = Submission.objects.filter(pk=OuterRef("pk")).values("likely_reviews")
        among = among.filter(likely_reviews__lte=Subquery(as_sorted))
    fewest_first = (among.filter(is_steered_to=True) if only_drawn else among).order_by("likely_reviews", tiebreak)
    locked = fewest_first.select_for_update(skip_locked=skip_locked, no_key=True, of=["self"])
    return locked.values_list("pk", "current")[:1]
