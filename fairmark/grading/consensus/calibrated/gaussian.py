"""Normal distributions, many at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairmark.grading.consensus.groups import group_sum
from fairmark.grading.consensus.types import Floats, Ints


@dataclass(frozen=True)
class Gaussian:
    """Beliefs or evidence in the form in which independent pieces add up. Zeros say nothing at all."""

    precision: Floats  # 1 / variance
    weighted_mean: Floats  # precision * mean

    @classmethod
    def blank(cls, size: int) -> Self:
        return cls(np.zeros(size), np.zeros(size))

    @property
    def mean(self) -> Floats:
        return self.weighted_mean / self.precision

    @property
    def variance(self) -> Floats:
        return 1 / self.precision

    def __add__(self, other: Gaussian) -> Gaussian:
        return Gaussian(self.precision + other.precision, self.weighted_mean + other.weighted_mean)

    def __sub__(self, other: Gaussian) -> Gaussian:
        return Gaussian(self.precision - other.precision, self.weighted_mean - other.weighted_mean)

    def __mul__(self, weight: float) -> Gaussian:
        return Gaussian(self.precision * weight, self.weighted_mean * weight)

    def __getitem__(self, index: Ints) -> Gaussian:
        return Gaussian(self.precision[index], self.weighted_mean[index])

    def __setitem__(self, index: Ints, other: Gaussian) -> None:
        self.precision[index] = other.precision
        self.weighted_mean[index] = other.weighted_mean

    def summed_by(self, group: Ints) -> Gaussian:
        return Gaussian(group_sum(group, self.precision), group_sum(group, self.weighted_mean))

    def with_prior(self, mean: float, variance: Floats | float) -> Gaussian:
        return Gaussian(self.precision + 1 / variance, self.weighted_mean + mean / variance)
