import math
from itertools import combinations

import numpy as np
import pytest

from fairmark.analysis.metrics import kendall_distance, newer_ranked_higher, pearson, s_score, twin_gaps
from tests.engine.builders import round_of

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("levels", [1, 2, 5, 1000])
def test_kendall_distance_is_the_share_of_discordant_pairs(levels):
    estimate, truth = np.random.default_rng(levels).integers(0, levels, (2, 40)).astype(float)
    opposite = [(estimate[a] - estimate[b]) * (truth[a] - truth[b]) < 0 for a, b in combinations(range(40), 2)]
    assert kendall_distance(estimate, truth) == pytest.approx(np.mean(opposite))


def test_s_score_is_the_papers_definition():
    estimate, truth = np.array([1.0, 4, 5, 9]), np.array([3.0, 2, 7, 8])
    difference = (estimate - estimate.mean()) / estimate.std() - (truth - truth.mean()) / truth.std()
    assert s_score(estimate, truth) == pytest.approx(1 - difference.std() / math.sqrt(2))


def test_equal_grades_have_no_correlation():
    assert math.isnan(pearson(np.array([0.3, 0.1 + 0.2, 0.3]), np.array([1.0, 2, 3])))


def test_d_covers_every_graded_pair_of_identical_submissions_once():
    grade = np.array([5, 6, 8, 1, np.nan, 9])
    assert twin_gaps(grade, [(1, 0), (0, 1), (2, 0), (3, 4), (5, 5)]) == (pytest.approx(1 + 9 + 4), 3)


def test_f_h_counts_untied_pairs_within_each_reviewer():
    round_ = round_of([(0, 0, 9), (1, 0, 5), (2, 0, 7), (0, 1, 6), (1, 1, 6), (2, 1, 2), (3, 1, 9)])
    assert newer_ranked_higher(round_, np.array([2, 1, 3, 1, 2, 3, np.nan])) == (2, 5)
