"""Two accounts of how staff grades follow from peer grades: a first estimate, and ways in which it may be off.

The *model* reading takes stage 1 at its word, which is best where reviewers behave as stage 1 assumes. The *mean*
reading stays near the plain mean, which is best in the real classes measured: there many grades are full marks,
and weighting reviewers by their agreement gains little or does harm.

Widths and noise are in units of the spread of the course's peer grades.
"""

from dataclasses import dataclass

import numpy as np

from fairmark.grading.consensus.calibrated.peers import PeerFit
from fairmark.grading.consensus.calibrated.regression import Inputs, Prior
from fairmark.grading.consensus.calibrated.reviews import Reviews
from fairmark.grading.consensus.types import Floats

# Widths of (shift, slope). Peers agree with staff or they do not; allowing for the first keeps a few noisy staff
# grades from moving a class that was right.
AGREEMENT = ((0.05, 0.04), (0.6, 0.2))
ROUND_SHIFT = (0.0, 0.1, 0.3)  # assignments shift alike, or each a little or a good deal on its own
LENGTH = (0.0, 0.4)  # the length of a review says nothing, or a good deal
BEND = 0.03  # for the cubic term
CORRECTION = 0.12  # for each of stage 1's two corrections to the mean
# The share of each of stage 1's two corrections that the mean reading applies before staff grades say more.
FIRST_TRUST = 0.05
# How much of the mean reading's noise grows with the points taken off: staff and peers agree best on flawless work.
GROWING_NOISE = (0.0, 0.5, 0.85)
STAFF_NOISE = (0.0, 0.1, 0.25, 0.6)  # what the model reading adds to stage 1's own error: staff are not exact either
SLIPS_IN_DISPUTE = (1.0, 1.5)  # between these expected numbers of slips, the model reading gives way to the mean
LARGEST_BENT_SCORE = 2.5  # a cubic would run away beyond this many standard deviations


def _prior(other_widths: tuple[float, ...], typical_noise: float, log_width: float, patterns: int) -> Prior:
    """Noise sizes are log-normal around `typical_noise`, on a grid that reaches three `log_width`s each way."""
    scores = np.linspace(-3, 3, 15)
    widths = [(*agreement, length, *other_widths) for agreement in AGREEMENT for length in LENGTH]
    return Prior(widths, ROUND_SHIFT, typical_noise * np.exp(log_width * scores), -0.5 * scores**2, patterns)


# Stage 1 knows its own error, so the model reading's noise patterns are already of about the right size.
MODEL_PRIOR = _prior((BEND,), typical_noise=1.0, log_width=0.25, patterns=len(STAFF_NOISE))
MEAN_PRIOR = _prior((CORRECTION, CORRECTION), typical_noise=0.55, log_width=0.5, patterns=len(GROWING_NOISE))


@dataclass(frozen=True)
class Reading:
    estimate: Floats  # per submission
    inputs: Inputs  # for predicting (staff grade - estimate) / spread


def model_reading(reviews: Reviews, fit: PeerFit, spread: float) -> Reading:
    quality = fit.beliefs.quality
    # One review may be overruled as a slip. More are a dispute, such as friends outvoting honest reviewers, and
    # stage 1 would simply side with the majority. Either way, staff might agree with those who were overruled.
    dispute = np.interp(reviews.submission_sum(fit.slip), SLIPS_IN_DISPUTE, (0, 1))
    mean = reviews.submission_mean(reviews.grade, _attentive(reviews, fit))
    estimate = (1 - dispute) * quality.mean + dispute * mean
    overruled = reviews.submission_mean(fit.slip * (reviews.grade - estimate[reviews.submission]) ** 2)
    length_effect = reviews.submission_sum(fit.pull * reviews.length)
    # Qualities are seldom normal. A cubic lets staff grades pull in or stretch the two tails.
    score = _centred(estimate) / np.sqrt(fit.population.quality_variance)
    score = score.clip(-LARGEST_BENT_SCORE, LARGEST_BENT_SCORE)
    features = _features(estimate / spread, length_effect / spread, score**3 - 2 * score)
    patterns = (quality.variance + overruled) / spread**2 + np.array(STAFF_NOISE)[:, None] ** 2
    return Reading(estimate, Inputs(features, patterns, _least_noise(reviews, spread)))


def mean_reading(reviews: Reviews, fit: PeerFit, spread: float) -> Reading:
    attentive = _attentive(reviews, fit)
    mean = reviews.submission_mean(reviews.grade, attentive)
    # Centred, because stage 1 lifts a class with many full marks: only staff grades may move the level.
    debiasing = _centred(-reviews.submission_mean(fit.beliefs.bias.mean[reviews.reviewer], attentive))
    to_quality = _centred(fit.beliefs.quality.mean.clip(0, 1) - mean)
    estimate = mean + FIRST_TRUST * (debiasing + to_quality)
    length_effect = reviews.submission_mean((reviews.grade - mean[reviews.submission]) * reviews.length, attentive)
    features = _features(estimate / spread, length_effect / spread, debiasing / spread, to_quality / spread)
    patterns = _noise_patterns(estimate, reviews.submission_sum(attentive))
    return Reading(estimate, Inputs(features, patterns, _least_noise(reviews, spread)))


def _attentive(reviews: Reviews, fit: PeerFit) -> Floats:
    """Per review, the chance that its reviewer is not careless. The floor leaves a plain mean where all of them are."""
    chance: Floats = fit.beliefs.kinds[:, :-1].sum(axis=1).clip(min=1e-6)
    return chance[reviews.reviewer]


def _features(estimate: Floats, length_effect: Floats, *others: Floats) -> Floats:
    """Columns in the order of `_prior`'s widths: shift, slope, length and the reading's own."""
    return np.column_stack([np.ones(len(estimate)), _centred(estimate), length_effect, *others])


def _least_noise(reviews: Reviews, spread: float) -> float:
    """Staff round as peers do. Otherwise a run of full marks from them would seem to fix the slope exactly."""
    return reviews.rounding_variance / spread**2


def _noise_patterns(estimate: Floats, review_count: Floats) -> Floats:
    taken_off = (1 - estimate).clip(min=0) + 0.01  # never 0, even where everyone has full marks
    growing = np.array(GROWING_NOISE)[:, None]
    # With the usual three reviews, half of the error is taken to be the kind that more reviews average away.
    for_count = (1 + 3 / review_count.clip(min=1)) / 2
    patterns: Floats = (1 - growing + growing * taken_off / taken_off.mean()) * for_count
    return patterns


def _centred(values: Floats) -> Floats:
    return values - float(values.mean())
