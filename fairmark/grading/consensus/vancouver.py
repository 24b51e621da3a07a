"""Vancouver and its variants: reviewers count for more when they agree with the others.

Source: de Alfaro and Shavlovsky (2013), Technical Report UCSC-SOE-13-11, Algorithm 1 and section 6.4.
Every message of the algorithm travels along one review, so each is an array with a value per review.
"""

from dataclasses import dataclass

import numpy as np

from fairmark.grading.consensus.groups import group_mean, group_median, group_sum
from fairmark.grading.consensus.rounds import each_round_alone, review_counts
from fairmark.grading.consensus.types import Consensus, Floats, Ints, Round

ITERATIONS = 20
VARIANCE_FLOOR = 1e-4


class Neighbours:
    """The reviews that share a submission, or a reviewer. A review with no neighbour stands in for them."""

    def __init__(self, group: Ints) -> None:
        self.group = group
        self.alone = np.flatnonzero(np.bincount(group)[group] == 1)

    def sum(self, values: Floats) -> Floats:
        sums = group_sum(self.group, values).take(self.group)
        sums -= values
        sums[self.alone] = values[self.alone]
        return sums


@dataclass(frozen=True)
class Reputation:
    grade: Floats  # per review, less the reviewer's bias
    weight: Floats  # per review
    precision: Floats  # per reviewer
    bias: Floats | None  # per reviewer


def reputation(round_: Round, reviewers: int, *, debias: bool = False) -> Reputation:
    same_submission, same_reviewer = Neighbours(round_.submission), Neighbours(round_.reviewer)
    stand_ins = np.union1d(same_submission.alone, same_reviewer.alone)
    grade, variance = round_.grade, np.ones_like(round_.grade)
    for _ in range(ITERATIONS):
        # From submissions: what the other reviews say, and how surely.
        weight = 1 / (VARIANCE_FLOOR + variance)
        total = same_submission.sum(weight)
        gap = round_.grade - same_submission.sum(weight * grade) / total
        gap_variance = same_submission.sum(variance * weight * weight) / (total * total)

        # From reviewers: how far off they were on their other reviews.
        trust = 1 / (VARIANCE_FLOOR + gap_variance)
        total = same_reviewer.sum(trust)
        squared_gap = gap * gap
        # A review that is its own evidence can show a gap of 0, which would earn a near-infinite weight.
        squared_gap[stand_ins] = np.maximum(squared_gap[stand_ins], gap_variance[stand_ins])
        variance = same_reviewer.sum(trust * squared_gap) / total
        if debias:
            mean_gap = same_reviewer.sum(trust * gap) / total
            # Shrunk as if one more review had no gap: in full, the noise in a bias grows with every iteration.
            bias = mean_gap * (1 - 1 / np.bincount(round_.reviewer)[round_.reviewer])
            grade = round_.grade - bias
            variance += bias * (bias - 2 * mean_gap)  # now measured about the bias

    return Reputation(
        grade=grade,
        weight=1 / (VARIANCE_FLOOR + variance),
        precision=1 / (VARIANCE_FLOOR + group_mean(round_.reviewer, variance, reviewers)),
        bias=group_mean(round_.reviewer, round_.grade - grade, reviewers) if debias else None,
    )


def _weighted_mean(round_: Round, found: Reputation, kept: Floats | float = 1) -> Consensus:
    grade = group_mean(round_.submission, found.grade, len(round_.staff), found.weight * kept)
    return Consensus(grade, bias=found.bias, precision=found.precision)


@each_round_alone
def vancouver(round_: Round, reviewers: int) -> Consensus:
    return _weighted_mean(round_, reputation(round_, reviewers))


@each_round_alone
def debiased(round_: Round, reviewers: int) -> Consensus:
    return _weighted_mean(round_, reputation(round_, reviewers, debias=True))


@each_round_alone
def weighted_median(round_: Round, reviewers: int) -> Consensus:
    found = reputation(round_, reviewers)
    grade = group_median(round_.submission, round_.grade, len(round_.staff), found.weight)
    return Consensus(grade, precision=found.precision)


@each_round_alone
def maverage(round_: Round, reviewers: int) -> Consensus:
    return _weighted_mean(round_, reputation(round_, reviewers), kept=_kept_after_trimming(round_))


def _kept_after_trimming(round_: Round) -> Floats:
    """How much of each review is left once a submission with three or more has lost its highest and lowest grade.

    Reviews that tie for an end share the loss, so that no result depends on how the reviewers are numbered.
    """
    kept = np.ones_like(round_.grade)
    for signed in (round_.grade, -round_.grade):
        end = np.full(len(round_.staff), -np.inf)
        np.maximum.at(end, round_.submission, signed)
        at_end = np.flatnonzero(signed == end[round_.submission])
        kept[at_end] -= 1 / np.bincount(round_.submission[at_end])[round_.submission[at_end]]
    return np.where(review_counts(round_)[round_.submission] >= 3, kept, 1.0)
