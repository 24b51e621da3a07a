"""Detect staff grades that are penalties, such as a 0 for plagiarism, rather than measurements of quality.

A penalty is still its submission's grade, but nothing learns from it. The rule reads one round and no method's
output, so every caller gets the same result. Grades here are fractions of the scale, and a gap is a submission's
peer mean minus its staff grade. docs/methods.md describes the rule.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairmark.grading.consensus.groups import group_mean, ratio
from fairmark.grading.consensus.types import Floats, Ints, Round

# A staff grade is a candidate if peer_mean >= MIN_PEER_MEAN + PEER_MEAN_SLOPE * staff_grade. Out of 10, that is
# a 0 against a peer mean of 3.5, a 1 against 5.5, a 2 against 7.5, or a 3 against 9.5.
MIN_PEER_MEAN = 0.35
PEER_MEAN_SLOPE = 2.0
# Replaces MIN_PEER_MEAN in a practice round, where staff often include a sample that deserves 0.
MIN_PRACTICE_PEER_MEAN = 0.5
# If at least this share of peer grades is the scale's minimum, the scale may be coarse, such as pass/fail.
COARSE_SCALE_SHARE = 0.05
MIN_GAP_IN_STEPS = 1.25  # a one-step disagreement on a coarse scale is never a penalty
MAX_GAP_Z_SCORE = 2.5
# A priori, a round's gaps have mean 0 and this standard deviation. The weight is in degrees of freedom.
PRIOR_GAP_DEVIATION = 0.1
PRIOR_GAP_WEIGHT = 2
MIN_GAP_COUNT = 3  # one or two large gaps may be noise, and would let penalties pass as measurements
TOLERANCE = 1e-9  # keeps rounding error, which depends on row order and scale, from deciding a tie
MAX_PENALTY_GRADE = (1 - MIN_PEER_MEAN) / PEER_MEAN_SLOPE + TOLERANCE  # no higher staff grade is a candidate


def find_penalties(round_: Round) -> NDArray[np.bool_]:
    """Return, per submission, whether its staff grade is treated as a penalty."""
    span = round_.top - round_.bottom
    peer_grades, staff_grades = (round_.grade - round_.bottom) / span, (round_.staff - round_.bottom) / span
    return find_penalties_in_grades(staff_grades, round_.submission, peer_grades, is_practice=round_.is_practice)


def find_penalties_in_grades(
    staff_grades: Floats, submission: Ints, peer_grades: Floats, *, is_practice: bool = False
) -> NDArray[np.bool_]:
    """Apply the rule to fractions of the scale. `submission` has each peer grade's index into `staff_grades`.

    A candidate at the scale's minimum is always a penalty. A higher candidate is a measurement if its gap is
    consistent with the gaps of the measurements accepted so far, which start as the non-candidates. Penalties never
    enter that comparison, so they cannot mask each other, however many there are.
    """
    if not len(peer_grades):
        return np.zeros(len(staff_grades), dtype=np.bool_)
    peer_means, mean_variances = _estimate_peer_means(submission, peer_grades, len(staff_grades))
    gaps = peer_means - staff_grades
    # NaN, for no staff grade or no review, compares as False.
    min_peer_means = _get_min_peer_mean(peer_grades, is_practice=is_practice) + PEER_MEAN_SLOPE * staff_grades
    is_penalty: NDArray[np.bool_] = peer_means + TOLERANCE >= min_peer_means
    while True:
        gap_mean, gap_variance = _estimate_gap_distribution(gaps[~is_penalty & ~np.isnan(gaps)])
        max_gaps = gap_mean + MAX_GAP_Z_SCORE * np.sqrt(gap_variance + mean_variances)
        is_accepted = is_penalty & (staff_grades > TOLERANCE) & (gaps <= max_gaps + TOLERANCE)
        if not is_accepted.any():
            return is_penalty
        is_penalty &= ~is_accepted


def exclude_penalties(round_: Round) -> Round:
    """Return the round with NaN for each staff grade that is a penalty. Idempotent."""
    return replace(round_, staff=np.where(find_penalties(round_), np.nan, round_.staff))


def _estimate_peer_means(submission: Ints, peer_grades: Floats, submission_count: int) -> tuple[Floats, Floats]:
    """Return each submission's peer mean and its squared standard error, which is 0 for a single review."""
    means = group_mean(submission, peer_grades, submission_count)
    variances = group_mean(submission, (peer_grades - means[submission]) ** 2, submission_count)
    return means, ratio(variances, np.bincount(submission, minlength=submission_count) - 1, otherwise=0)


def _get_min_peer_mean(peer_grades: Floats, *, is_practice: bool) -> float:
    """Return the lowest peer mean at which a staff grade at the scale's minimum is a penalty."""
    min_peer_mean = MIN_PRACTICE_PEER_MEAN if is_practice else MIN_PEER_MEAN
    if np.mean(peer_grades <= TOLERANCE) < COARSE_SCALE_SHARE:
        return min_peer_mean
    step = float(np.diff(np.union1d(peer_grades, [0, 1])).min())
    return max(min_peer_mean, MIN_GAP_IN_STEPS * step)


def _estimate_gap_distribution(gaps: Floats) -> tuple[float, float]:
    """Return the mean of `gaps` and their variance pooled with the prior, or the prior alone if there are too few."""
    if len(gaps) < MIN_GAP_COUNT:
        return 0.0, PRIOR_GAP_DEVIATION**2
    sum_of_squares = len(gaps) * gaps.var() + PRIOR_GAP_WEIGHT * PRIOR_GAP_DEVIATION**2
    return float(gaps.mean()), float(sum_of_squares / (len(gaps) - 1 + PRIOR_GAP_WEIGHT))
