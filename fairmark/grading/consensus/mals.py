"""`mals`: Raman and Joachims's score-weighted Mallows model, which reads rankings and not grades.

A ranking is less likely by exp(-d), where d adds up the score gaps of the pairs that it puts the wrong way round.
Up to a factor that all orders of the same submissions share, that is exp(-sum(score * position)). So a ranking's
likelihood is the share of that quantity held by the orders which fit it, of which there are several if it has ties.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from scipy.optimize import minimize

from fairmark.grading.consensus.groups import group_mean, group_sum
from fairmark.grading.consensus.rounds import each_round_alone, places, review_counts
from fairmark.grading.consensus.types import Consensus, Floats, Ints, Round

PRIOR_VARIANCE = 1.0
LONGEST_RANKING = 6  # every order is enumerated, so a longer ranking is dealt into shorter ones
BATCH = 2_000  # rankings whose orders are held in memory at once


@dataclass(frozen=True)
class Rankings:
    """Rankings of the same length with ties in the same places."""

    submissions: Ints  # a row per ranking, best first
    tiers: tuple[int, ...]  # per column; equal for a tie


@each_round_alone
def mals(round_: Round, reviewers: int) -> Consensus:
    size, reviewed = len(round_.staff), review_counts(round_) > 0
    score: Floats = minimize(
        _loss,
        np.zeros(size),
        args=(_rankings(round_),),
        jac=True,
        method="L-BFGS-B",
        options={"ftol": 1e-12, "gtol": 1e-7},
    ).x
    mean = group_mean(round_.submission, round_.grade, size)
    spread = score[reviewed].std()
    if spread < 1e-6:  # no ranking tells any two submissions apart
        return Consensus(mean)
    return Consensus(mean[reviewed].mean() + (score - score[reviewed].mean()) / spread * mean[reviewed].std())


def _rankings(round_: Round) -> list[Rankings]:
    place = places(round_)
    order = np.lexsort((place, round_.reviewer))
    alike: defaultdict[tuple[int, ...], list[Ints]] = defaultdict(list)
    for reviews in np.split(order, np.flatnonzero(np.diff(round_.reviewer[order])) + 1):
        hands = math.ceil(len(reviews) / LONGEST_RANKING)
        for hand in (reviews[start::hands] for start in range(hands)):
            tiers = tuple(np.searchsorted(place[hand], place[hand]).tolist())
            if any(tiers):
                alike[tiers].append(round_.submission[hand])
    return [
        Rankings(np.array(rows[start : start + BATCH]), tiers)
        for tiers, rows in alike.items()
        for start in range(0, len(rows), BATCH)
    ]


def _loss(score: Floats, rankings: list[Rankings]) -> tuple[float, Floats]:
    """The negative log posterior and its gradient."""
    loss, gradient = float(score @ score) / (2 * PRIOR_VARIANCE), score / PRIOR_VARIANCE
    for batch in rankings:
        scores = score[batch.submissions]
        log_fitting, fitting_position = _weigh_orders(scores, batch.tiers)
        log_all, any_position = _weigh_orders(scores, (0,) * len(batch.tiers))
        loss += log_all - log_fitting
        gradient += group_sum(batch.submissions.ravel(), (fitting_position - any_position).ravel(), len(score))
    return loss, gradient


def _weigh_orders(scores: Floats, tiers: tuple[int, ...]) -> tuple[float, Floats]:
    """Over the orders that fit `tiers`: the log of their total weight, and each submission's expected position."""
    positions = _orders(tiers)
    exponent = -scores @ positions.T
    peak = exponent.max(axis=1, keepdims=True)
    weight = np.exp(exponent - peak)
    total = weight.sum(axis=1, keepdims=True)
    return float(np.sum(peak + np.log(total))), weight @ positions / total


@cache
def _orders(tiers: tuple[int, ...]) -> Floats:
    positions = np.array(list(permutations(range(len(tiers)))))
    return np.array(positions[np.all(np.array(tiers)[positions] == tiers, axis=1)], dtype=np.float64)
