"""What an open review counts for: the chance that it will be finished. However low, it can still be handed in."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from fairmark.common.query_cache import cached_select
from fairmark.courses.models import Assignment
from fairmark.reviews.allocation.counts import GRADED, likelihood_set
from fairmark.reviews.allocation.records import USUAL_FINISH_RATE
from fairmark.reviews.models import Review

STEP = 5  # coarse, so that an ageing review is seldom written
RECENT = 10  # hand-ins, which show the pace of an assignment's reviews
USUAL_TIME = timedelta(minutes=20)  # for a review, until there are that many
SHORTEST_USUAL_TIME = timedelta(minutes=5)  # a run of hasty reviews must not write off those who take care
TAIL = 1.5  # of the log-logistic times: one finished review in 30 takes ten times the median
OVERTAKEN = 30  # so that a submission which three reviewers walked away from is still a review short


def likelihood_at(finish_rate: float, age_in_usual_times: float = 0) -> int:
    """By Bayes' rule: a review that is still open is either a slow one, or one that will never come."""
    slow = finish_rate / (1 + age_in_usual_times**TAIL)
    # Always less than a graded review, so that among equals the submission that might be let down goes first.
    return min(STEP * round(GRADED / STEP * slow / (slow + 1 - finish_rate)), GRADED - STEP)


def holds_release(*, now: datetime) -> None:
    """Count on open reviews less as they age."""
    for assignment in Assignment.objects.filter(pk__in=_held().values("assignment")):
        times = sorted(finished - started for started, finished in _recent_hand_ins(assignment))
        usual = max(times[RECENT // 2], SHORTEST_USUAL_TIME) if len(times) == RECENT else USUAL_TIME
        held = _held().filter(assignment=assignment, assigned_at__lt=now)
        for pk, was, started, rate in held.values_list(
            "pk", "likelihood", "assigned_at", "reviewer__record__finish_rate"
        ):
            if (likelihood := likelihood_at(rate or USUAL_FINISH_RATE, (now - started) / usual)) < was:
                _lower(pk, likelihood)


def holds_release_overtaken(assignment: Assignment) -> None:
    """Doubt a review that is older than all the recent hand-ins. A quick class can be done before the next sweep."""
    starts = [started for started, _ in _recent_hand_ins(assignment)]
    if len(starts) == RECENT:
        for (pk,) in _held_since_before(assignment, min(starts)):
            _lower(pk, OVERTAKEN)


def _held() -> QuerySet[Review]:
    return Review.objects.filter(state=Review.State.OPEN, likelihood__gt=0)


@cached_select
def _held_since_before(assignment: Assignment, start: datetime) -> QuerySet[Review, tuple[UUID]]:
    overtaken = _held().filter(assignment=assignment, assigned_at__lt=start, likelihood__gt=OVERTAKEN)
    return overtaken.values_list("pk")[:RECENT]  # a student is waiting; the next one does more


@cached_select
def _recent_hand_ins(assignment: Assignment) -> QuerySet[Review, tuple[datetime, Any]]:
    finished = Review.objects.filter(assignment=assignment, finished_at__isnull=False).order_by("-finished_at")
    return finished.values_list("assigned_at", "finished_at")[:RECENT]


@transaction.atomic
def _lower(review_id: UUID, likelihood: int) -> None:
    # It waits for no lock, since the caller may hold another submission's. What is skipped is found again.
    higher = _held().filter(pk=review_id, likelihood__gt=likelihood).select_related("submission")
    for review in higher.select_for_update(skip_locked=True, no_key=True, of=["self", "submission"]):
        likelihood_set(review, likelihood)
