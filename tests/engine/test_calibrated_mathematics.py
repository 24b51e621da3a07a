"""The closed forms inside `calibrated`, against slow and obvious ways to get the same numbers."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from fairmark.grading.consensus.calibrated import noise
from fairmark.grading.consensus.calibrated.regression import Inputs, Prior, Regression


@pytest.mark.parametrize("end", [-1.0, 0.0, 1.0])
def test_slope_and_curvature_are_those_of_the_log_likelihood(end):
    error, step = np.linspace(-0.6, 0.6, 25), 1e-4
    kinds = noise.kind_probabilities(np.zeros((len(error), noise.KINDS)), np.log(0.1), 0.4)

    def judged(expected):
        return noise.likelihood(error - expected, np.full_like(error, 0.003), np.full_like(error, end), kinds)

    below, at, above = (logsumexp(judged(shift).log_by_kind, b=kinds, axis=1) for shift in (-step, 0, step))
    np.testing.assert_allclose(judged(0).slope, (above - below) / (2 * step), atol=1e-3)
    np.testing.assert_allclose(judged(0).curvature, ((2 * at - above - below) / step**2).clip(min=0), atol=1e-2)


def test_the_chances_of_all_grades_add_up_to_one_for_every_kind_of_reviewer():
    between = (np.arange(2000) + 0.5) / 2000
    grade, end = np.r_[0, between, 1], np.r_[-1, np.zeros(2000), 1]
    judged = noise.likelihood(grade - 0.8, np.full(2002, 0.01), end, np.ones((2002, noise.KINDS)))
    chance = np.exp(judged.log_by_kind)
    np.testing.assert_allclose(chance[0] + chance[1:-1].mean(axis=0) + chance[-1], 1, atol=1e-5)


def test_learning_round_by_round_equals_one_big_normal_distribution():
    rng = np.random.default_rng(1)
    features, pattern, values = rng.normal(size=(12, 2)), rng.uniform(0.5, 2, 12), rng.normal(1, 1, 12)
    round_of_case, seen = np.repeat([0, 1], 6), np.arange(12) < 9
    widths, shifts, size = [(0.0, 0.3), (1.0, 0.5)], [0.0, 0.8], 0.7

    regression = Regression(Prior(widths, shifts, np.array([size]), np.zeros(1), 1))
    for cases in (slice(0, 6), slice(6, 12)):
        inputs = Inputs(features[cases], pattern[None, cases])
        regression.start_round()
        regression.learn(inputs, np.where(seen, values, np.nan)[cases])
    mean, variance = (each[3:] for each in regression.predict(inputs))

    evidence, means, variances = [], [], []
    for width in widths:
        for shift in shifts:
            joint = features * np.square(width) @ features.T + np.diag(size**2 * pattern)
            joint += shift**2 * np.equal.outer(round_of_case, round_of_case)
            gain = joint[9:, :9] @ np.linalg.inv(joint[:9, :9])
            evidence.append(multivariate_normal(cov=joint[:9, :9]).logpdf(values[:9]))
            means.append(gain @ values[:9])
            variances.append(np.diag(joint[9:, 9:] - gain @ joint[:9, 9:]))
    weight = softmax(evidence)
    np.testing.assert_allclose(mean, weight @ means)
    np.testing.assert_allclose(variance, weight @ (variances + np.square(means)) - mean**2)
    assert regression.log_evidence == pytest.approx(logsumexp(evidence) - np.log(4) + 4.5 * np.log(2 * np.pi))
