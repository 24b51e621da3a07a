"""Stage 2: predict the grade that staff would give, weighing the two readings by the course's own staff grades."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from fairmark.grading.consensus.calibrated import readings
from fairmark.grading.consensus.calibrated.peers import PeerFit
from fairmark.grading.consensus.calibrated.regression import Inputs, Regression
from fairmark.grading.consensus.calibrated.reviews import Reviews
from fairmark.grading.consensus.types import Floats

# The standard deviation of peer grades in a usual class. It counts as one review, for classes with very few.
USUAL_SPREAD = 0.2
# The model reading's prior weight is 1/e when this share of grades is at an end of the scale, and falls fast after.
CROWDED_ENDS = 0.2
LEAST_PRIOR_WEIGHT = 1e-3  # staff grades can always overturn the choice of reading
# In standard deviations. Catches outliers that are not penalties, such as typing errors.
FURTHEST_STAFF_GRADE = 4
PRACTICE_NOISE = 0.3  # in spreads: how far a class's gap to staff on samples may be from its gap on real work
DEVIATIONS_PER_MEDIAN_DISTANCE = 1.48  # for a normal distribution


@dataclass(frozen=True)
class Prediction:
    mean: Floats
    deviation: Floats


class StaffScale:
    """Learns from one round after another."""

    def __init__(self) -> None:
        self._regressions = Regression(readings.MODEL_PRIOR), Regression(readings.MEAN_PRIOR)
        self._reviews = 0
        self._at_ends = 0
        self._scatter = 0.0
        self._has_staff_grades = False

    def grade(self, reviews: Reviews, fit: PeerFit, staff: Floats, *, is_practice: bool = False) -> Prediction:
        if not is_practice:  # the spread of samples is whatever staff chose
            self._reviews += len(reviews.grade)
            self._at_ends += int(np.count_nonzero(reviews.end))
            self._scatter += float(reviews.grade.var()) * len(reviews.grade)
        checked = not np.isnan(staff).all()
        self._has_staff_grades |= checked
        if not self._has_staff_grades:
            # Length could not move a grade yet, but the doubt about it would widen the intervals.
            reviews = replace(reviews, length=np.zeros_like(reviews.length))

        both = readings.model_reading(reviews, fit, self._spread), readings.mean_reading(reviews, fit, self._spread)
        for regression in self._regressions:
            regression.start_round()
        if checked:
            staff = staff if is_practice else _without_wild_grades(staff, self._predict(both))
            for regression, reading in zip(self._regressions, both, strict=True):
                inputs = _as_one_check(reading.inputs) if is_practice else reading.inputs
                regression.learn(inputs, (staff - reading.estimate) / self._spread)
        return self._predict(both)

    @property
    def _share_at_ends(self) -> float:
        return self._at_ends / max(self._reviews, 1)

    @property
    def _spread(self) -> float:
        """The unit of every prior width. Full marks hide differences, so they count as spread too."""
        seen = (self._scatter + USUAL_SPREAD**2) / (self._reviews + 1)
        return float(np.sqrt(seen + (USUAL_SPREAD * self._share_at_ends) ** 2))

    def _predict(self, both: tuple[readings.Reading, ...]) -> Prediction:
        model_weight = np.exp(-((self._share_at_ends / CROWDED_ENDS) ** 2))
        prior = np.array([model_weight, 1 - model_weight]).clip(min=LEAST_PRIOR_WEIGHT)
        weight = softmax(np.log(prior) + [regression.log_evidence for regression in self._regressions])
        means, variances = [], []
        for regression, reading in zip(self._regressions, both, strict=True):
            correction, variance = regression.predict(reading.inputs)
            means.append(reading.estimate + self._spread * correction)
            variances.append(self._spread**2 * variance)
        mean = weight @ means
        return Prediction(mean, np.sqrt(weight @ (variances + (means - mean) ** 2)))


def _as_one_check(samples: Inputs) -> Inputs:
    """Samples share their oddities, so together they are one loose check of the level, and say nothing else."""
    shift_alone = samples.features * (np.arange(samples.features.shape[1]) == 0)
    return Inputs(shift_alone, np.zeros_like(samples.noise_patterns), len(samples.features) * PRACTICE_NOISE**2)


def _without_wild_grades(staff: Floats, expected: Prediction) -> Floats:
    """Leave out a staff grade that is far from both what was expected and the round's other staff grades."""
    gap = staff - expected.mean
    distance = np.abs(gap - np.nanmedian(gap))
    deviation = np.maximum(expected.deviation, DEVIATIONS_PER_MEDIAN_DISTANCE * np.nanmedian(distance))
    return np.where(distance > FURTHEST_STAFF_GRADE * deviation, np.nan, staff)
