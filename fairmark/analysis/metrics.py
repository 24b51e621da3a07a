"""The measures of de Alfaro and Shavlovsky (2013), sections 4.2, 6.2 and 6.3. An undefined one is NaN."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import kendalltau

from fairmark.grading.consensus.groups import group_mean, group_sum
from fairmark.grading.consensus.rounds import places
from fairmark.grading.consensus.types import Floats, Round

SAME_GRADE_PLACES = 9  # grades that differ by rounding error alone are ties


def pearson(estimate: Floats, truth: Floats) -> float:
    if min(np.ptp(estimate), np.ptp(truth)) < 10**-SAME_GRADE_PLACES:
        return math.nan
    return float(np.corrcoef(estimate, truth)[0, 1])


def s_score(estimate: Floats, truth: Floats) -> float:
    """1 - s/√2, where s is the deviation of the difference of the standardised grades; s² is 2(1 - ρ)."""
    return 1 - math.sqrt(abs(1 - pearson(estimate, truth)))


def kendall_distance(estimate: Floats, truth: Floats) -> float:
    """The share of all pairs that the two put in opposite orders."""
    both = np.column_stack([estimate, truth]).round(SAME_GRADE_PLACES)
    pairs = math.comb(len(both), 2)
    if pairs == 0:
        return math.nan
    untied_estimate, untied_truth = (pairs - _tied_pairs(column) for column in both.T)
    if untied_estimate == 0 or untied_truth == 0:
        return 0.0
    # Tau-b takes n log n, and gives concordant less discordant pairs; the ties give their sum.
    surplus = kendalltau(*both.T).statistic * math.sqrt(untied_estimate * untied_truth)
    ordered_by_both = untied_estimate + untied_truth - (pairs - _tied_pairs(both))
    return round(float(ordered_by_both - surplus) / 2) / pairs


def _tied_pairs(values: Floats) -> int:
    counts = np.unique(values, axis=0, return_counts=True)[1]
    return int(np.sum(counts * (counts - 1) // 2))


def twin_gaps(grade: Floats, same_as: Sequence[tuple[int, int]]) -> tuple[float, int]:
    """For D: the summed squared difference over all graded pairs of identical submissions, and their number."""
    if not same_as:
        return 0.0, 0
    links = coo_array((np.ones(len(same_as)), np.transpose(same_as)), shape=(len(grade), len(grade)))
    groups, group = connected_components(links, directed=False)
    group, grade = group[~np.isnan(grade)], grade[~np.isnan(grade)]
    size = np.bincount(group, minlength=groups)
    scatter = group_sum(group, (grade - group_mean(group, grade, groups)[group]) ** 2, groups)
    return float(size @ scatter), int(np.sum(size * (size - 1) // 2))


def newer_ranked_higher(round_: Round, order: Floats) -> tuple[int, int]:
    """For f_h: the pairs of one reviewer's submissions in which the newer ranks higher, and all untied pairs."""
    known = np.flatnonzero(~np.isnan(order))
    known = known[np.lexsort((order[known], round_.reviewer[known]))]
    reviewer, place, order = round_.reviewer[known], places(round_)[known], order[known]
    higher = pairs = 0
    for lag in range(1, np.bincount(reviewer).max(initial=0)):
        counted = (reviewer[lag:] == reviewer[:-lag]) & (order[lag:] > order[:-lag]) & (place[lag:] != place[:-lag])
        higher += int(np.sum(counted & (place[lag:] < place[:-lag])))
        pairs += int(np.sum(counted))
    return higher, pairs
