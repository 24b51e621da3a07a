"""The curve from crowd-grades to final grades."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, Self

from fairmark.common.numbers import stored


class Point(NamedTuple):
    crowd: Decimal
    final: Decimal


type Segment = tuple[Point, Point]


def interpolate(segment: Segment, crowd: Decimal) -> Decimal:
    left, right = segment
    return left.final + (right.final - left.final) * (crowd - left.crowd) / (right.crowd - left.crowd)


@dataclass(frozen=True)
class Curve:
    """Straight lines through the anchors. Unless an anchor moves them, its ends join the two scales' ends."""

    crowd_top: Decimal
    top: Decimal
    points: list[Point]

    @classmethod
    def through(cls, anchors: Iterable[Point], *, crowd_top: Decimal, top: Decimal) -> Self:
        finals = {Decimal(0): Decimal(0), crowd_top: top, **dict(anchors)}
        return cls(crowd_top, top, sorted(Point(*pair) for pair in finals.items()))

    def get_segment(self, crowd: Decimal) -> Segment:
        index = bisect_left(self.points, crowd, 1, len(self.points) - 1, key=lambda point: point.crowd)
        return self.points[index - 1], self.points[index]

    def at(self, crowd: Decimal) -> Decimal:
        return stored(interpolate(self.get_segment(crowd), crowd))

    def rescaled(self, crowd: Decimal) -> Decimal:
        """The final grade of a student who is outside the curve."""
        return stored(crowd * self.top / self.crowd_top)
