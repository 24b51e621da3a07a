"""Where the marks of a chart go. The template draws them, so that they take the page's colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from fairmark.common.numbers import exact
from fairmark.grading.curve import Curve, Point
from fairmark.grading.letters import Threshold

WIDTH, HEIGHT = 360, 220  # of the plot, without its labels
TICKS = 5


@dataclass(frozen=True)
class Band:
    """One bar in figures: the students between two crowd-grades, and where the curve puts them."""

    students: int
    low: Point
    high: Point


@dataclass(frozen=True)
class Chart:
    bars: list[dict[str, float]]
    points: list[dict[str, float]]
    ticks: list[dict[str, float | str]]
    letters: list[tuple[str, float]]  # each with the height of its line
    bands: list[Band]
    width: int = WIDTH
    height: int = HEIGHT


def chart_of(histogram: Sequence[int], curve: Curve, thresholds: Sequence[Threshold]) -> Chart:
    shares = [Decimal(step) / TICKS for step in range(TICKS + 1)]
    edges = [curve.crowd_top * step / len(histogram) for step in range(len(histogram) + 1)]
    ends = pairwise(Point(edge, curve.at(edge)) for edge in edges)
    return Chart(
        bars=bars_of(histogram, ceiling=max(*histogram, 1) / 0.6),  # kept low, to leave room for the curve
        points=[{"x": x_at(crowd / curve.crowd_top), "y": y_at(final / curve.top)} for crowd, final in curve.points],
        ticks=[
            {"x": x_at(part), "y": y_at(part), "crowd": exact(part * curve.crowd_top), "final": exact(part * curve.top)}
            for part in shares
        ],
        letters=[(label, y_at(least / curve.top)) for least, label in thresholds],
        bands=[Band(count, low, high) for count, (low, high) in zip(histogram, ends, strict=True) if count],
    )


def bars_of(counts: Sequence[float], *, ceiling: float, gap: float = 2) -> list[dict[str, float]]:
    """Bars side by side across the plot. A count of `ceiling` would reach its top."""
    width = WIDTH / len(counts)
    return [
        {
            "x": round(index * width + gap / 2, 1),
            "y": y_at(count / ceiling),
            "width": round(width - gap, 1),
            "height": round(HEIGHT * count / ceiling, 1),
            "count": count,
        }
        for index, count in enumerate(counts)
        if count
    ]


def x_at(share: Decimal | float) -> float:
    return round(WIDTH * float(share), 1)


def y_at(share: Decimal | float) -> float:
    return round(HEIGHT * float(1 - share), 1)
