"""What a class is like as a whole: the priors for its submissions and reviewers, learned from the class itself."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from fairmark.grading.consensus.calibrated.gaussian import Gaussian
from fairmark.grading.consensus.calibrated.noise import LOG_LEVELS, kind_probabilities
from fairmark.grading.consensus.calibrated.reviews import Reviews
from fairmark.grading.consensus.types import Floats

# How the variance of the grades is first divided. With one review per submission the data cannot say otherwise.
QUALITY_SHARE, BIAS_SHARE, NOISE_SHARE = 0.75, 0.05, 0.2
# Reviewers' noise levels differ by a factor of about two, a guess that is worth three reviewers.
LOG_LEVEL_VARIANCE = 0.6**2
GUESS_IN_REVIEWERS = 3
SMALLEST_VARIANCE = 1e-10  # as good as 0, but it can be divided by
# A few submissions are nothing like the rest. Without this, three reviewers who agree that a file is empty would be
# taken for three slips.
EXCEPTIONAL_SHARE = 0.02
EXCEPTIONAL_DEVIATION = 0.5


@dataclass(frozen=True)
class Beliefs:
    quality: Gaussian  # per submission, on the peers' scale; it can lie beyond the ends
    ordinary: Floats  # per submission, the chance that it is not exceptional
    bias: Gaussian  # per reviewer, against the other reviewers
    kinds: Floats  # a row per reviewer


@dataclass(frozen=True)
class Population:
    """Ordinary qualities, biases and the logarithms of noise levels are each normal. Biases are centred on 0."""

    quality_mean: float
    quality_variance: float
    bias_variance: float
    log_level_mean: float
    log_level_variance: float

    @classmethod
    def guess(cls, reviews: Reviews) -> Self:
        variance = float(reviews.grade.var()) + reviews.rounding_variance + SMALLEST_VARIANCE
        return cls(
            quality_mean=float(reviews.grade.mean()),
            quality_variance=QUALITY_SHARE * variance,
            bias_variance=BIAS_SHARE * variance,
            log_level_mean=0.5 * np.log(NOISE_SHARE * variance),
            log_level_variance=LOG_LEVEL_VARIANCE,
        )

    def beliefs(self, quality: Gaussian, bias: Gaussian, log_by_kind: Floats) -> Beliefs:
        """Join the reviews' evidence with these priors."""
        usual = self._log_evidence(quality, self.quality_variance) + np.log1p(-EXCEPTIONAL_SHARE)
        exceptional_variance = self.quality_variance + EXCEPTIONAL_DEVIATION**2
        ordinary = expit(usual - self._log_evidence(quality, exceptional_variance) - np.log(EXCEPTIONAL_SHARE))
        prior_variance = 1 / (ordinary / self.quality_variance + (1 - ordinary) / exceptional_variance)
        return Beliefs(
            quality=quality.with_prior(self.quality_mean, prior_variance),
            ordinary=ordinary,
            bias=bias.with_prior(0, self.bias_variance),
            kinds=kind_probabilities(log_by_kind, self.log_level_mean, self.log_level_variance),
        )

    def refitted(self, beliefs: Beliefs, guess: Population) -> Population:
        """One step towards the priors that best explain these beliefs.

        The variances follow MacKay's rule, which divides by how many values the data pin down. Unlike plain EM, it
        reaches "no bias at all" in a few steps. `guess` counts as one more submission, which steadies a tiny class.
        """
        quality, ordinary, bias = beliefs.quality, beliefs.ordinary, beliefs.bias
        known_qualities = ordinary @ (1 - quality.variance / self.quality_variance).clip(min=0) + 1
        known_biases = np.sum(1 - bias.variance / self.bias_variance) + 1
        offset = quality.mean - self.quality_mean
        step = (ordinary @ offset + guess.quality_mean - self.quality_mean) / (ordinary.sum() + 1)

        at_level = beliefs.kinds[:, :-1].sum(axis=0)
        log_level_mean = (at_level @ LOG_LEVELS + guess.log_level_mean) / (at_level.sum() + 1)
        scatter = at_level @ (LOG_LEVELS - log_level_mean) ** 2 + GUESS_IN_REVIEWERS * guess.log_level_variance
        return Population(
            quality_mean=self.quality_mean + step,
            quality_variance=(ordinary @ offset**2 + guess.quality_variance) / known_qualities,
            bias_variance=np.sum(bias.mean**2) / known_biases + SMALLEST_VARIANCE,
            log_level_mean=log_level_mean,
            log_level_variance=scatter / (at_level.sum() + GUESS_IN_REVIEWERS),
        )

    def _log_evidence(self, quality: Gaussian, prior_variance: float) -> Floats:
        """How well a prior of this width explains each submission's reviews, up to a term that all widths share."""
        gain = 1 + prior_variance * quality.precision
        pull = quality.weighted_mean - quality.precision * self.quality_mean
        log_evidence: Floats = 0.5 * (prior_variance * pull**2 / gain - np.log(gain))
        return log_evidence
