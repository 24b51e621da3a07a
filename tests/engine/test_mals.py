from itertools import combinations, permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from fairmark.grading.consensus.mals import PRIOR_VARIANCE
from tests.engine.builders import last_result, round_of

GRADES = [{0: 9, 1: 7, 2: 7, 3: 2}, {1: 8, 2: 9, 4: 3}, {0: 5, 3: 6, 4: 5, 2: 6}, {4: 1, 1: 4}]  # by reviewer
REVIEWS = [(index, reviewer, grade) for reviewer, given in enumerate(GRADES) for index, grade in given.items()]


def loss_by_definition(score):
    def weight(order):
        return np.exp(-sum(max(0, score[below] - score[above]) for above, below in combinations(order, 2)))

    loss = score @ score / (2 * PRIOR_VARIANCE)
    for given in GRADES:
        orders = list(permutations(given))
        fitting = [order for order in orders if all(given[a] >= given[b] for a, b in combinations(order, 2))]
        loss -= np.log(sum(map(weight, fitting)) / sum(map(weight, orders)))
    return loss


def test_it_is_the_score_weighted_mallows_model_at_the_centre_and_spread_of_the_means():
    score = minimize(loss_by_definition, np.zeros(5)).x
    mean = last_result("mean", round_of(REVIEWS)).grade
    expected = mean.mean() + mean.std() * (score - score.mean()) / score.std()
    assert_allclose(last_result("mals", round_of(REVIEWS)).grade, expected, atol=1e-3)


@pytest.mark.parametrize(("rank", "order"), [([2, 1, 3], [2, 0, 1]), ([1, 2, 3], [2, 1, 0])])
def test_a_reviewers_ranks_decide_between_equal_grades(rank, order):
    grade = last_result("mals", round_of([(0, 0, 8), (1, 0, 8), (2, 0, 3)], rank=rank)).grade
    assert list(grade.argsort()) == order


def test_incomplete_ranks_give_way_to_the_grades():
    grade = last_result("mals", round_of([(0, 0, 4), (1, 0, 6), (2, 0, 5)], rank=[1, 2, np.nan])).grade
    assert list(grade.argsort()) == [0, 2, 1]


def test_a_reviewer_may_rank_the_whole_class():
    given = np.linspace(2, 8, 200)
    grade = last_result("mals", round_of([(index, 0, each) for index, each in enumerate(given)])).grade
    assert np.corrcoef(grade, given)[0, 1] > 0.95
