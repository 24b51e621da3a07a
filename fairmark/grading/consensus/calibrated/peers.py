"""Stage 1: grade = quality + the reviewer's bias + the reviewer's noise, fitted by expectation propagation.

Each review sends a message to its submission's quality, its reviewer's bias and its reviewer's kind. It is judged
against what all the *other* reviews say, so nobody looks precise by agreeing with themselves. All messages are
renewed at once, so no order and no random number enters the result.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from fairmark.grading.consensus.calibrated import noise
from fairmark.grading.consensus.calibrated.gaussian import Gaussian
from fairmark.grading.consensus.calibrated.population import Beliefs, Population
from fairmark.grading.consensus.calibrated.reviews import Reviews
from fairmark.grading.consensus.groups import group_median
from fairmark.grading.consensus.types import Floats

SWEEPS = 24  # fixed, so that grades do not jump where a test of convergence would flip
STEP = 0.6  # a message moves only this far to its new value, or neighbours would overshoot each other
BLOCK = 512  # reviews judged at a time: their tables fit the processor's cache, whatever the size of the class


@dataclass(frozen=True)
class ReviewerEvidence:
    """What reviews have shown of each reviewer. It holds no prior, since the priors are learned anew each round."""

    bias: Gaussian
    log_by_kind: Floats


@dataclass(frozen=True)
class PeerFit:
    population: Population
    beliefs: Beliefs
    evidence: ReviewerEvidence  # including this round
    pull: Floats  # per review: how fast the quality would rise if this review counted for more
    slip: Floats  # per review: the chance that it is a slip


def fit_peers(reviews: Reviews, past: ReviewerEvidence, progress: Callable[[float], None]) -> PeerFit:
    population = guess = Population.guess(reviews)
    messages = _Messages(reviews, past, guess)
    beliefs = messages.beliefs(population)
    for sweep in range(SWEEPS):
        messages.renew(beliefs)
        beliefs = messages.beliefs(population)
        population = population.refitted(beliefs, guess)
        progress((sweep + 1) / SWEEPS)
    reviewed, sent = beliefs.quality[reviews.submission], messages.to_quality
    pull = (sent.weighted_mean - sent.precision * reviewed.mean) * reviewed.variance
    return PeerFit(population, beliefs, messages.evidence, pull, messages.slip)


class _Messages:
    """What each review currently says about its submission and its reviewer."""

    def __init__(self, reviews: Reviews, past: ReviewerEvidence, guess: Population) -> None:
        count = len(reviews.grade)
        self.reviews, self.past, self.evidence = reviews, past, past
        self.end, self.rounding_variance = reviews.end, reviews.rounding_variance
        self.sum_by_reviewer = csr_array((np.ones(count), (reviews.reviewer, np.arange(count))))
        # Start from the median, so that where reviews conflict the first sweep doubts the odd one out.
        median = group_median(reviews.submission, reviews.grade, len(reviews.submission_ids), np.ones(count))
        precision = np.full(count, 1 / guess.quality_variance)
        self.to_quality = Gaussian(precision, precision * median[reviews.submission])
        self.to_bias = Gaussian.blank(count)
        self.to_kind = np.zeros((count, noise.KINDS))
        self.slip = np.zeros(count)

    def beliefs(self, population: Population) -> Beliefs:
        quality = self.to_quality.summed_by(self.reviews.submission)
        return population.beliefs(quality, self.evidence.bias, self.evidence.log_by_kind)

    def renew(self, beliefs: Beliefs) -> None:
        reviews = self.reviews
        # Take each review's own message out of the beliefs that it is judged by.
        quality = beliefs.quality[reviews.submission] - self.to_quality
        bias = beliefs.bias[reviews.reviewer] - self.to_bias
        error = reviews.grade - quality.mean - bias.mean
        variance = quality.variance + bias.variance + self.rounding_variance
        slope, curvature = np.empty_like(error), np.empty_like(error)
        for start in range(0, len(error), BLOCK):
            block = slice(start, start + BLOCK)
            kind_weights = beliefs.kinds[reviews.reviewer[block]] * np.exp(-self.to_kind[block])
            judged = noise.likelihood(error[block], variance[block], self.end[block], kind_weights)
            slope[block], curvature[block] = judged.slope, judged.curvature
            self.to_kind[block], self.slip[block] = judged.log_by_kind, judged.slip

        self.to_quality = self.to_quality * (1 - STEP) + _message(quality, slope, curvature) * STEP
        self.to_bias = self.to_bias * (1 - STEP) + _message(bias, slope, curvature) * STEP
        self.evidence = ReviewerEvidence(
            self.past.bias + self.to_bias.summed_by(reviews.reviewer),
            self.past.log_by_kind + self.sum_by_reviewer @ self.to_kind,
        )


def _message(belief: Gaussian, slope: Floats, curvature: Floats) -> Gaussian:
    """The normal evidence that gives `belief` the same mean and variance as the review's true likelihood would."""
    variance_left = 1 - belief.variance * curvature
    return Gaussian(curvature / variance_left, (slope + belief.mean * curvature) / variance_left)
