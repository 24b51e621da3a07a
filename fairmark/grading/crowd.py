"""The crowd-grade: the submission's grade and the student's reviewing, weighted together."""

import math
from decimal import Decimal

from fairmark.common.numbers import stored
from fairmark.courses.models import Assignment
from fairmark.grading.models import Result
from fairmark.reviews.duty import Duty
from fairmark.reviews.models import TOP_RATING


def review_grade(assignment: Assignment, accuracy: float, rating: Decimal | None, duty: Duty) -> Decimal:
    """r·G. `accuracy` is NaN if no review of the student's can be compared with anything: not their fault."""
    if math.isnan(accuracy):
        accuracy = 1 if duty.done or duty.is_met else 0
    share = Decimal(accuracy)
    if rating is not None:  # most reviewers are never rated, and are judged on accuracy alone
        share += (rating / TOP_RATING - share) * assignment.rating_percent / 100
    return stored(share * assignment.top)


def review_part(assignment: Assignment, review_grade: Decimal | None, duty: Duty) -> Decimal:
    """p · min(m, N) / N · r·G"""
    if review_grade is None:
        return Decimal(0)
    full = review_grade * assignment.review_percent / 100
    return stored(full if duty.is_met else full * duty.done / duty.due)


def get_submission_percent(result: Result, review_percent: int) -> int:
    """1 − p in percent, or 100 for a student who has no review grade."""
    return 100 if result.review_grade is None else 100 - review_percent


def crowd_grade(consensus: Decimal, result: Result, *, review_percent: int, top: Decimal) -> Decimal:
    """(1 − p) · q, plus the review part. Lateness costs only the work's share."""
    work = max(consensus - result.late_penalty, Decimal(0))
    return min(stored(work * get_submission_percent(result, review_percent) / 100 + result.review_part), top)
