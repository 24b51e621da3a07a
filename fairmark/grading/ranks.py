"""Ranks and the histogram of a class's crowd-grades."""

from bisect import bisect_right
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

HISTOGRAM_BIN_COUNT = 20


class Ranking:
    def __init__(self, crowd_grades: Iterable[Decimal | None]) -> None:
        self._ascending = sorted(grade for grade in crowd_grades if grade is not None)

    def get_rank(self, crowd_grade: Decimal | None) -> int:
        """1 is the highest. Equal grades share a rank, and None ranks after every grade."""
        not_higher_count = 0 if crowd_grade is None else bisect_right(self._ascending, crowd_grade)
        return len(self._ascending) - not_higher_count + 1

    def build_histogram(self, max_grade: Decimal) -> list[int]:
        counts, _ = np.histogram(np.array(self._ascending, dtype=float), HISTOGRAM_BIN_COUNT, (0, float(max_grade)))
        return [int(count) for count in counts]
