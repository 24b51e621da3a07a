"""`sabtxt`: thoroughness from the length of a review."""

from collections.abc import Iterator, Sequence

import numpy as np

from fairmark.grading.consensus.sabtxt.weighting import estimate, gap_to_staff
from fairmark.grading.consensus.types import Consensus, Course, Floats, Options, Round

COEFFICIENTS = 4


def sabtxt(course: Course, options: Options, /) -> Iterator[Consensus]:
    return estimate(course, options, thoroughness_by_length)


def thoroughness_by_length(earlier: Sequence[Round], current: Round, options: Options) -> Floats:
    """Longer is better, until enough staff-graded history shows which lengths were in fact accurate."""
    length = _lengths(current)
    if not earlier or np.ptp(length) == 0:
        return _stretched(length)
    gap = np.concatenate([gap_to_staff(past) for past in earlier]) * (current.top - current.bottom)
    checked = ~np.isnan(gap)
    past_length = np.concatenate([_lengths(past) for past in earlier])[checked]
    if len(past_length) <= COEFFICIENTS or np.ptp(past_length) == 0:
        return _stretched(length)
    longest = past_length.max()
    fit = np.linalg.lstsq(_features(past_length / longest), 1 / (1 + np.abs(gap[checked])))[0]
    # The fitted curve says nothing beyond the lengths it has seen, and its square term would run away there.
    return _stretched(_features(length.clip(past_length.min(), longest) / longest) @ fit)


def _lengths(round_: Round) -> Floats:
    """In characters, which also suits languages written without spaces."""
    return np.array([len(text.strip()) for text in round_.text], dtype=np.float64)


def _features(length: Floats) -> Floats:
    return np.column_stack([np.ones_like(length), length, length**2, np.sqrt(length)])


def _stretched(values: Floats) -> Floats:
    """Mapped linearly onto -1..1. Values that differ by rounding error alone all become 0."""
    spread = float(np.ptp(values))
    return 2 * (values - float(values.min())) / spread - 1 if spread > 1e-9 else np.zeros_like(values)
