"""How a review scatters around the submission's quality plus the reviewer's bias.

A reviewer is of one *kind*: their noise has one of the standard deviations in `LEVELS`, or they are careless and
their grades say nothing about the work. A belief about a reviewer is a row of probabilities, the careless kind last.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, ndtr, softmax

from fairmark.grading.consensus.types import Floats

# Steps of a third: coarser ones cost accuracy in long courses, finer ones only time.
LEVELS = np.geomspace(2e-4, 1.0, 31)
LOG_LEVELS = np.log(LEVELS)
KINDS = len(LEVELS) + 1

CARELESS_SHARE = 0.01  # low, so that it takes several wild grades to be set aside
SLIP_SHARE = 0.01  # of anyone's reviews: a wrong click, a program that would not build
# A grade that ignores the work is full marks, or the lowest grade, this often each; otherwise it is anywhere between.
STRAY_AT_EACH_END = 0.25
STRAY_DEVIATION = 0.5  # the noise that is reported for a careless reviewer


@dataclass(frozen=True)
class Likelihood:
    """What some reviews say. Slope and curvature are of the log likelihood, as the expected grade moves."""

    slope: Floats
    curvature: Floats  # negated, so it is positive like a precision
    log_by_kind: Floats  # a row per review
    slip: Floats  # the chance that the review is a slip by a reviewer who is not careless


def likelihood(error: Floats, variance: Floats, end: Floats, kind_weights: Floats) -> Likelihood:
    """Judge reviews that lie `error` above an expected grade which is itself uncertain by `variance`.

    A grade at an `end` of the scale means "this or beyond". Rows of `kind_weights` need not add up to 1.
    """
    inverse_deviation = 1 / np.sqrt(variance[:, None] + LEVELS**2)
    z = error[:, None] * inverse_deviation
    # The chance of the grade at each noise level, and its first two derivatives.
    chance = np.exp(-0.5 * z * z) * inverse_deviation / np.sqrt(2 * np.pi)
    first = chance * z * inverse_deviation
    second = chance * (z * z - 1) * inverse_deviation**2
    # At an end the chance is the density's integral, so each derivative moves down one place.
    at_end = np.flatnonzero(end)
    sign = end[at_end, None]
    second[at_end] = sign * first[at_end]
    first[at_end] = sign * chance[at_end]
    chance[at_end] = ndtr(-sign * z[at_end])

    stray = np.where(end == 0, 1 - 2 * STRAY_AT_EACH_END, STRAY_AT_EACH_END)[:, None]
    by_kind = np.hstack([(1 - SLIP_SHARE) * chance + SLIP_SHARE * stray, stray])
    total = np.vecdot(kind_weights, by_kind)
    slip = SLIP_SHARE * stray[:, 0] * kind_weights[:, :-1].sum(axis=1) / total
    share = (1 - SLIP_SHARE) / total
    slope = share * np.vecdot(kind_weights[:, :-1], first)
    curvature = slope**2 - share * np.vecdot(kind_weights[:, :-1], second)
    # A surprising review can have a negative curvature, which could make a variance negative.
    return Likelihood(slope, curvature.clip(min=0), np.log(by_kind), slip)


def kind_probabilities(log_evidence: Floats, log_level_mean: float, log_level_variance: float) -> Floats:
    """Beliefs about reviewers from a class whose noise levels are log-normal."""
    levels = log_softmax(-0.5 * (LOG_LEVELS - log_level_mean) ** 2 / log_level_variance)
    log_prior = np.append(np.log1p(-CARELESS_SHARE) + levels, np.log(CARELESS_SHARE))
    probabilities: Floats = softmax(log_evidence + log_prior, axis=1)
    return probabilities


def typical_variance(kinds: Floats) -> Floats:
    """Each reviewer's noise variance, averaged as a logarithm so that an unlikely level cannot dominate."""
    variance: Floats = np.exp(2 * kinds @ np.append(LOG_LEVELS, np.log(STRAY_DEVIATION)))
    return variance
