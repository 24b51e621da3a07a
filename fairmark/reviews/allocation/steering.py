"""Giving each reviewer one of the submissions that staff will check at random."""

from fairmark.common.check_budget import check_budget, random_checks
from fairmark.courses.models import Assignment
from fairmark.courses.policy import Seat
from fairmark.reviews.models import Review
from fairmark.reviews.selectors import own_reviews
from fairmark.submissions.models import lot

FEWEST_DRAWN = 2  # the authors of one need another


def is_turn_to_steer(seat: Seat, done: int) -> bool:
    """Each of a student's reviews is as likely to be the one, so they cannot save their care for it."""
    if not seat.assignment.steers_to_checks:
        return False
    has_one = done and own_reviews(seat).filter(state=Review.State.SUBMITTED, submission__is_steered_to=True).exists()
    return not has_one and lot() * (seat.assignment.reviews_due - done) < 1


def checks_draw(assignment: Assignment) -> None:
    """Settle the random share of the spot checks, unless that has been done."""
    pool = assignment.submissions.filter(in_pool=True)
    if pool.filter(is_steered_to=True).exists():
        return
    budget = check_budget(assignment.submissions.count(), assignment.check_percent)
    lowest = pool.order_by("check_lot").values("pk")[: min(budget, max(random_checks(budget), FEWEST_DRAWN))]
    pool.filter(pk__in=lowest).update(is_steered_to=True)
