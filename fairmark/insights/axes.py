"""The axes of a plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fairmark.grading.chart import TICKS, x_at, y_at

type Tick = tuple[float, str]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Sequence[float], *, least_step: float = 0.01) -> Self:
        """The nearest round numbers on either side."""
        rough = max((max(values) - min(values)) / (TICKS + 1), least_step)
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        first, last = math.floor(round(min(values) / step, 6)), math.ceil(round(max(values) / step, 6))
        if first == last:  # the values are all one, and an axis needs a length
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls(first * step, last * step, step)

    def x(self, value: float) -> float:
        return x_at((value - self.low) / (self.high - self.low))

    def y(self, value: float) -> float:
        return y_at((value - self.low) / (self.high - self.low))

    def x_ticks(self) -> list[Tick]:
        return [(self.x(value), short(value)) for value in self._steps()]

    def y_ticks(self) -> list[Tick]:
        return [(self.y(value), short(value)) for value in self._steps()]

    def _steps(self) -> list[float]:
        return [self.low + index * self.step for index in range(round((self.high - self.low) / self.step) + 1)]


def short(value: float) -> str:
    """Without trailing zeros or the dust of arithmetic."""
    return f"{round(value, 6):zg}".replace("-", "−")
