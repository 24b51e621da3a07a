"""Rules that send a submission to staff regardless of the check budget. docs/allocation.md has the measurements."""

import numpy as np
from numpy.typing import NDArray

from fairmark.grading.consensus.groups import group_mean
from fairmark.grading.consensus.types import Floats, Ints, Round

MIN_OUTLIER_DISTANCE = 0.5  # as a fraction of the scale
# Times the upper quartile of the class's distances. It keeps the rule selective if reviewers are noisy or the scale
# is coarse.
QUARTILE_FACTOR = 2.25
# Included in the quartile, so that the outliers of a very small class do not set their own threshold.
PRIOR_DISTANCES = (0.1,) * 8
TOLERANCE = 1e-9  # SQL and NumPy round the mean differently


def is_mostly_declined(declined_count: int, graded_count: int) -> bool:
    """If true, the submission's graded reviews are withheld from every method and only staff can grade it."""
    return declined_count > graded_count


def find_contradictions(count: Ints, minimum: Floats, maximum: Floats, mean: Floats) -> NDArray[np.bool_]:
    """Per submission, whether one review lies so far from the mean of the others that the result overrules it.

    The arguments summarise each submission's graded reviews as fractions of the scale, so SQL can aggregate them.
    """
    is_comparable = count > 1
    distance = np.maximum(maximum - mean, mean - minimum) * count / np.maximum(count - 1, 1)
    upper_quartile = float(np.quantile(np.append(distance[is_comparable], PRIOR_DISTANCES), 0.75))
    threshold = max(MIN_OUTLIER_DISTANCE, QUARTILE_FACTOR * upper_quartile)
    return is_comparable & (distance >= threshold - TOLERANCE)


def find_round_contradictions(round_: Round) -> NDArray[np.bool_]:
    """Apply `find_contradictions` to the reviews of `round_`."""
    size, submission = len(round_.staff), round_.submission
    fraction = (round_.grade - round_.bottom) / (round_.top - round_.bottom)
    minimum, maximum = np.ones(size), np.zeros(size)
    np.minimum.at(minimum, submission, fraction)
    np.maximum.at(maximum, submission, fraction)
    count = np.bincount(submission, minlength=size)
    return find_contradictions(count, minimum, maximum, group_mean(submission, fraction, size))
