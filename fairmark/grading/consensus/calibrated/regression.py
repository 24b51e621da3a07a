"""Bayesian linear regression that learns round by round, averaged over a grid of hypotheses.

A hypothesis fixes the prior width of each coefficient, how far a single round may shift, and the size and pattern
of the noise. Given those the posterior is exact, and each hypothesis counts by how well it predicted the data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from fairmark.grading.consensus.types import Floats

NOISE_DRIFT = 0.2  # some assignments are harder to judge than others, by about a fifth
LEAST_WEIGHT = 1e-30  # no hypothesis is ruled out for good


@dataclass(frozen=True)
class Prior:
    """The hypotheses are all combinations of these. Every coefficient is centred on 0."""

    coefficient_widths: Sequence[Sequence[float]]  # each choice has a standard deviation for every feature
    round_shift_widths: Sequence[float]
    noise_sizes: Floats  # standard deviations
    noise_size_log_weights: Floats
    noise_patterns: int


@dataclass(frozen=True)
class Inputs:
    """One round's data, apart from the values to predict."""

    features: Floats  # a row per case
    noise_patterns: Floats  # a row per pattern: each case's relative noise variance
    least_noise_variance: float = 0.0


class Regression:
    def __init__(self, prior: Prior) -> None:
        # Hypotheses lie along two axes: (noise pattern and size, coefficient widths and round shift width).
        widths = np.array([(*row, shift) for row, shift in product(prior.coefficient_widths, prior.round_shift_widths)])
        noise_log_weights = np.tile(prior.noise_size_log_weights, prior.noise_patterns)
        self._noise_sizes = prior.noise_sizes
        self._round_shift_variance = widths[:, -1] ** 2
        self._log_weight = log_softmax(noise_log_weights[:, None] + np.zeros(len(widths)))
        self._mean = np.zeros((len(noise_log_weights), *widths.shape))
        self._covariance = (self._mean + widths**2)[..., None] * np.eye(widths.shape[1])

    @property
    def log_evidence(self) -> float:
        """How likely everything learned so far was, up to a constant that depends on the number of cases alone."""
        return float(logsumexp(self._log_weight))

    def start_round(self) -> None:
        """Start the round's own shift, the last coefficient, afresh, and let the size of the noise drift."""
        log_sizes = np.log(self._noise_sizes)
        drift = softmax(-0.5 * ((log_sizes[:, None] - log_sizes) / NOISE_DRIFT) ** 2, axis=0)
        weight = softmax(self._log_weight).reshape(-1, len(log_sizes), self._log_weight.shape[1])
        drifted = (drift @ weight).reshape(self._log_weight.shape)
        self._log_weight = self.log_evidence + np.log(drifted + LEAST_WEIGHT)
        self._mean[..., -1] = 0
        self._covariance[..., -1, :] = self._covariance[..., :, -1] = 0
        self._covariance[..., -1, -1] = self._round_shift_variance

    def learn(self, inputs: Inputs, values: Floats) -> None:
        """Update every hypothesis with the cases whose value is not NaN."""
        seen = ~np.isnan(values)
        x, y, weight = _design(inputs)[seen], values[seen], 1 / self._noise_variances(inputs)[:, seen]
        xx = np.einsum("hn,ni,nj->hij", weight, x, x)[:, None]
        xy = ((weight * y) @ x)[:, None]
        yy = (weight @ y**2)[:, None]
        # This form never inverts the prior covariance, so a width may be 0.
        gain = np.eye(x.shape[1]) + self._covariance @ xx
        self._covariance = np.linalg.solve(gain, self._covariance)
        unexplained = xy - np.vecdot(xx, self._mean[..., None, :])
        step = np.vecdot(self._covariance, unexplained[..., None, :])
        misfit = yy - np.vecdot(xy + unexplained, self._mean) - np.vecdot(unexplained, step)
        log_determinant = np.linalg.slogdet(gain).logabsdet - np.log(weight).sum(axis=1, keepdims=True)
        self._log_weight -= 0.5 * (misfit + log_determinant)
        self._mean += step

    def predict(self, inputs: Inputs) -> tuple[Floats, Floats]:
        """The mean and variance of each case's value, over all hypotheses."""
        weight = softmax(self._log_weight)
        mean = np.tensordot(weight, self._mean)
        offset = self._mean - mean
        covariance = np.tensordot(weight, self._covariance + offset[..., :, None] * offset[..., None, :])
        x = _design(inputs)
        return x @ mean, np.vecdot(x @ covariance, x) + weight.sum(axis=1) @ self._noise_variances(inputs)

    def _noise_variances(self, inputs: Inputs) -> Floats:
        """A row for each noise pattern and size."""
        variances: Floats = inputs.noise_patterns[:, None, :] * self._noise_sizes[:, None] ** 2
        return variances.reshape(-1, len(inputs.features)).clip(min=inputs.least_noise_variance)


def _design(inputs: Inputs) -> Floats:
    return np.column_stack([inputs.features, np.ones(len(inputs.features))])
