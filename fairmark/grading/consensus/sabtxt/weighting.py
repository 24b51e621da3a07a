"""Equations 1 to 3, which all forms of SABTXT share. They differ in how they judge a review's text."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fairmark.grading.consensus.groups import group_mean
from fairmark.grading.consensus.rounds import wanted_rounds
from fairmark.grading.consensus.types import Consensus, Course, Floats, Options, Round

TAU = 0.1
WILDEST_PRACTICE_GAP = 0.4  # of the scale. Practice earns nothing, so some students type anything to get past it

# From the earlier rounds and the current one, a value in -1..1 for each current review.
type Thoroughness = Callable[[Sequence[Round], Round, Options], Floats]


def gap_to_staff(round_: Round) -> Floats:
    """Per review, as a fraction of the scale; NaN where staff gave no grade."""
    gap = (round_.grade - round_.staff[round_.submission]) / (round_.top - round_.bottom)
    if not round_.is_practice:
        return gap
    gap = np.where(np.isin(round_.reviewer, round_.reviewer[np.abs(gap) > WILDEST_PRACTICE_GAP]), np.nan, gap)
    # The gap that the whole class shares may be the samples' doing, so half of it is left out.
    shared = group_mean(round_.submission[~np.isnan(gap)], gap[~np.isnan(gap)], len(round_.staff))
    return gap - shared[round_.submission] / 2


def bias_from_history(earlier: Sequence[Round], reviewers: int) -> Floats:
    """Each reviewer's mean gap to staff, as a fraction of the scale; 0 without history."""
    if not earlier:
        return np.zeros(reviewers)
    gap = np.concatenate([gap_to_staff(past) for past in earlier])
    reviewer = np.concatenate([past.reviewer for past in earlier])
    checked = ~np.isnan(gap)
    return np.nan_to_num(group_mean(reviewer[checked], gap[checked], reviewers))


def weighted_grades(round_: Round, bias: Floats, thoroughness: Floats) -> Floats:
    # The paper divides by the number of reviews, which would move a grade for the length of its reviews alone.
    corrected = round_.grade - bias[round_.reviewer]
    return group_mean(round_.submission, corrected, len(round_.staff), 1 + TAU * thoroughness)


def estimate(course: Course, options: Options, thoroughness: Thoroughness) -> Iterator[Consensus]:
    for index, round_options in wanted_rounds(course, options):
        earlier, current = course.rounds[:index], course.rounds[index]
        bias = bias_from_history(earlier, course.reviewers) * (current.top - current.bottom)
        yield Consensus(weighted_grades(current, bias, thoroughness(earlier, current, round_options)), bias=bias)
