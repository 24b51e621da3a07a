"""Statistics of reviews, grouped by submission or by reviewer. An empty group gives NaN."""

import numpy as np

from fairmark.grading.consensus.types import Floats, Ints


def ratio(numerator: Floats, denominator: Floats | Ints, otherwise: float = np.nan) -> Floats:
    quotient: Floats = np.divide(numerator, denominator, out=np.full_like(numerator, otherwise), where=denominator > 0)
    return quotient


def group_sum(group: Ints, values: Floats, groups: int = 0) -> Floats:
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def group_mean(group: Ints, values: Floats, groups: int, weights: Floats | None = None) -> Floats:
    if weights is None:
        return ratio(group_sum(group, values, groups), np.bincount(group, minlength=groups))
    return ratio(group_sum(group, values * weights, groups), group_sum(group, weights, groups))


def sum_of_others(group: Ints, values: Floats) -> Floats:
    """For each member, the sum over the rest of its group."""
    return group_sum(group, values).take(group) - values


def group_median(group: Ints, values: Floats, groups: int, weights: Floats) -> Floats:
    """The value with half of the weight on either side; the midpoint of two where the halves meet between them."""
    order = np.lexsort((values, group))
    group, values, weights = group[order], values[order], weights[order]
    share = weights / group_sum(group, weights)[group]
    # Taking 1 off as each later group starts restarts the running sum, and keeps it exact enough to see a tie.
    share_up_to = np.cumsum(share - (np.diff(group, prepend=group[:1]) > 0))
    middle = (share_up_to > 0.5 - 1e-9) & (share_up_to - share < 0.5 + 1e-9)
    return group_mean(group[middle], values[middle], groups)
