"""How far the class average may be from the one that staff would give, before and after spot checks."""

import math
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Exists, OuterRef, Q

from fairmark.common.numbers import stored
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.models import Run
from fairmark.reviews.models import Review

# Standard deviations of (staff grade − peer mean) as fractions of the scale. They were chosen on nine real
# assignments, and have not been validated on any other.
CLASS_GAP_DEVIATION = 0.10  # of an assignment's mean gap, around 0
SUBMISSION_GAP_DEVIATION = 0.20  # of one submission's gap around that mean, in the noisiest assignment
Z_SCORE_90 = 1.645
MIN_SUFFICIENT_CHECK_COUNT = 10


@dataclass(frozen=True)
class LevelUncertainty:
    check_count: int
    unchecked_count: int
    margin: Decimal  # half of a 90% interval for the unchecked submissions' average, on the assignment's scale

    @property
    def needs_checks(self) -> bool:
        return self.check_count < MIN_SUFFICIENT_CHECK_COUNT


def estimate_level_uncertainty(run: Run) -> LevelUncertainty | None:
    """Return None if no submission has its grade from peers. Checks on earlier assignments are not counted."""
    has_reviews = Exists(Review.objects.filter(submission=OuterRef("submission"), state=Review.State.SUBMITTED))
    # A staff grade of 0 may be an unmarked penalty, from which no method learns.
    is_check = Q(has_reviews, is_from_staff=True, consensus__gt=0, submission__staff_grade__is_penalty=False)
    counts = run.results.aggregate(
        check_count=Count("submission", distinct=True, filter=is_check),
        unchecked_count=Count("submission", distinct=True, filter=Q(is_from_staff=False, consensus__isnull=False)),
    )
    if not counts["unchecked_count"]:
        return None
    has_prior = METHODS[run.method].on_staff_scale or not counts["check_count"]
    margin = compute_margin(**counts, has_prior=has_prior) * float(run.parameters["top"])
    uncorrected_gap = abs((run.staff_gap or 0) - run.shift)
    return LevelUncertainty(**counts, margin=min(stored(margin) + uncorrected_gap, Decimal(run.parameters["top"])))


def compute_margin(*, check_count: int, unchecked_count: int, has_prior: bool = True) -> float:
    """As a fraction of the scale. Without `has_prior`, the gap is estimated from the checks alone."""
    precision = check_count / SUBMISSION_GAP_DEVIATION**2 + has_prior / CLASS_GAP_DEVIATION**2
    return Z_SCORE_90 * math.sqrt(1 / precision + SUBMISSION_GAP_DEVIATION**2 / unchecked_count)
