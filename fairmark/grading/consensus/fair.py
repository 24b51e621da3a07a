"""The `fair` review grade: half for reviewing in earnest, half for being close and telling work apart.

Every yardstick is the class's own, so nothing changes when it uses a narrower part of the scale. Every yardstick
also leaves out the reviewer whom it measures, so nobody can move their own. docs/methods.md has the formulas.
"""

from dataclasses import dataclass

import numpy as np

from fairmark.grading.consensus.groups import group_mean, group_sum, ratio, sum_of_others
from fairmark.grading.consensus.rounds import comparable_reviews
from fairmark.grading.consensus.types import Consensus, Floats, Ints, Round

FULL_MISS = 2.0  # the squared miss, in yardsticks, at which a review earns nothing for closeness
ENOUGH_SLOPE = 0.6  # less than 1, since the differences that the other reviewers saw are partly noise
CLEAR_DIFFERENCE = 0.25  # of the class's variance: submissions that differ this much count half as evidence
WILD_FROM, WILD_MISS = 1.5, 3.0  # in yardsticks
ROUNDING = 1e-12  # a variance that counts as none, once the grades in use span 0..1


@dataclass(frozen=True)
class Comparison:
    """Per comparable review."""

    reviewer: Ints
    grade: Floats
    staff: Floats  # NaN where there is none
    reference: Floats  # how good the submission is, at the level at which peers grade
    miss: Floats  # in yardsticks
    class_variance: Floats


def fair(round_: Round, consensus: Consensus, reviewers: int) -> Floats:
    """Ignores `consensus`: that includes the review being judged, and some methods depend on the scale."""
    compared = _compare(round_)
    closeness = 1 - group_mean(compared.reviewer, np.minimum(compared.miss**2 / FULL_MISS, 1), reviewers)
    blindness = _blindness(compared, reviewers)
    # Counted as if there were one more review, a perfect one, so that a single slip is never wild.
    total_miss = group_sum(compared.reviewer, np.minimum(compared.miss, WILD_MISS), reviewers)
    wildness = (total_miss / (np.bincount(compared.reviewer, minlength=reviewers) + 1) - WILD_FROM).clip(0, 1)
    earned: Floats = 0.5 + 0.5 * (closeness * (1 - blindness) - wildness * blindness)
    return earned


def _compare(round_: Round) -> Comparison:
    submission, reviewer = round_.submission, round_.reviewer
    grade, staff = round_.grade, round_.staff[submission]
    checked = ~np.isnan(staff)
    in_use = np.concatenate([grade, staff[checked]])
    lowest, span = float(in_use.min()), float(np.ptp(in_use)) or 1.0
    grade, staff = (grade - lowest) / span, (staff - lowest) / span
    everyone = np.ones_like(grade)

    def rest_of_class(values: Floats, counted: Floats = everyone) -> Floats:
        total, count = group_sum(reviewer, values), group_sum(reviewer, counted)
        return ratio(total.sum() - total, count.sum() - count, otherwise=0)[reviewer]

    class_variance = np.maximum(rest_of_class(grade**2) - rest_of_class(grade) ** 2, 0) + ROUNDING
    staff_shift = rest_of_class(np.where(checked, staff - grade, 0), checked.astype(np.float64))

    others = np.maximum(sum_of_others(submission, everyone), 1)  # where there are none, `peers` goes unused
    peers = sum_of_others(submission, grade) / others
    disagreement = np.maximum(sum_of_others(submission, grade**2) - others * peers**2, 0)
    peers_variance = (disagreement + class_variance) / others**2

    # Where staff grade lower or higher than peers do, to grade like either of them is no miss.
    beyond_peers = grade - peers - (grade - peers).clip(np.minimum(staff_shift, 0), np.maximum(staff_shift, 0))
    error = np.where(checked, grade - staff, beyond_peers)
    yardstick = np.sqrt(class_variance + staff_shift**2 + np.where(checked, 0, peers_variance))
    reference = np.where(checked, staff - staff_shift, peers)
    miss, kept = np.abs(error) / yardstick, comparable_reviews(round_)
    return Comparison(reviewer[kept], grade[kept], staff[kept], reference[kept], miss[kept], class_variance[kept])


def _blindness(compared: Comparison, reviewers: int) -> Floats:
    """Near 1 where a reviewer's submissions clearly differ and their grades do not follow; 0 where they follow."""
    reviewer, grade, staff = compared.reviewer, compared.grade, compared.staff
    difference = compared.reference - group_mean(reviewer, compared.reference, reviewers)[reviewer]
    # Going past the staff's grade earns nothing, or moving toward it could cost something.
    credited = np.where(difference > 0, np.fmin(grade, staff), np.fmax(grade, staff))
    variation = group_sum(reviewer, difference**2, reviewers)
    slope = ratio(group_sum(reviewer, difference * credited, reviewers), variation, otherwise=1)
    evidence = variation / (variation + CLEAR_DIFFERENCE * group_mean(reviewer, compared.class_variance, reviewers))
    blindness: Floats = evidence * (1 - slope / ENOUGH_SLOPE).clip(0, 1)
    return blindness
