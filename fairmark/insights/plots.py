"""Where the marks of the plots go, and their figures as tables. insights/_plot.html draws both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext as _

from fairmark.common.filters import grade, signed
from fairmark.grading.chart import HEIGHT, TICKS, WIDTH, bars_of, x_at
from fairmark.insights.axes import Axis, Tick, short
from fairmark.insights.findings import Accuracy, Coverage, Distribution, Dot, Findings, Intervals, OrderEffect, Outcome

type Line = tuple[float, float, float, float]
SMALLEST_DOT, STAFF_DOT, LARGEST_DOT = 2.5, 3.2, 8


@dataclass(frozen=True)
class Plot:
    across: str
    up: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    bars: Sequence[dict[str, float]] = ()
    spans: Sequence[Line] = ()
    dots: Sequence[tuple[float, float, float]] = ()  # with their radii
    rings: Sequence[tuple[float, float, float]] = ()
    guide: Line | None = None
    width: int = WIDTH
    height: int = HEIGHT


def report_plots(findings: Findings, top: float) -> dict[str, Plot]:
    plots = {}
    if accuracy := findings["accuracy"]:
        plots["against_staff"] = _against_staff(accuracy, top)
    if intervals := findings["intervals"]:
        plots["intervals"] = _intervals(intervals)
    if distribution := findings["distribution"]:
        plots["distribution"] = _distribution(distribution, top)
    if coverage := findings["coverage"]:
        plots["coverage"] = _coverage(coverage)
    if effect := findings["order_effect"]:
        plots["order_effect"] = _order_effect(effect)
    return plots


def moves_plot(outcome: Outcome) -> Plot | None:
    if not outcome["dots"]:
        return None
    grades, changes, _counts = zip(*outcome["dots"], strict=True)
    across, up = Axis.around(grades), Axis.around([0, *changes])
    return Plot(
        across=_("Final grade now"),
        up=_("Change"),
        headings=[_("Final grade now"), _("Students"), _("Average change"), _("Lowest"), _("Highest")],
        rows=[
            [_between(start, end), count, *(signed(Decimal(move)) for move in moves)]
            for start, end, count, *moves in outcome["bands"]
        ],
        x_ticks=across.x_ticks(),
        y_ticks=up.y_ticks(),
        dots=_sized(outcome["dots"], across, up),
        guide=_level(up, 0),
    )


def _against_staff(accuracy: Accuracy, top: float) -> Plot:
    staff, peers, _counts = zip(*accuracy["dots"], strict=True)
    axis = Axis.around([*staff, *peers], least_step=top / 20)
    return Plot(
        across=_("Staff grade"),
        up=_("Grade from the reviews"),
        headings=[_("Staff grade"), _("Submissions"), _("Average from the reviews"), _("Lowest"), _("Highest")],
        rows=[[_between(start, end), count, *map(_grade, given)] for start, end, count, *given in accuracy["bands"]],
        x_ticks=axis.x_ticks(),
        y_ticks=axis.y_ticks(),
        dots=_sized(accuracy["dots"], axis, axis),
        guide=(0, HEIGHT, WIDTH, 0),
    )


def _intervals(intervals: Intervals) -> Plot:
    spans = intervals["spans"]
    up = Axis.around([value for span in spans for value in span if value is not None])
    lines, hits, misses, rows = [], [], [], []
    for x, (low, high, staff) in zip(_centres(len(spans)), spans, strict=True):
        lines.append((x, up.y(low), x, up.y(high)))
        if staff is None:
            rows.append([_between(low, high)])
        elif low <= staff <= high:
            hits.append((x, up.y(staff), STAFF_DOT))
            rows.append([_between(low, high), _grade(staff), _("Yes")])
        else:
            misses.append((x, up.y(staff), STAFF_DOT))
            rows.append([_between(low, high), _grade(staff), _("No")])
    return Plot(
        across=_("Submissions, from weakest to strongest"),
        up=_("Grade"),
        headings=[_("Likely range"), _("Staff grade"), _("In the range")] if hits or misses else [_("Likely range")],
        rows=rows,
        x_ticks=[],
        y_ticks=up.y_ticks(),
        spans=lines,
        dots=hits,
        rings=misses,
    )


def _distribution(distribution: Distribution, top: float) -> Plot:
    counts = distribution["counts"]
    up, step = _count_axis(counts), top / len(counts)
    return Plot(
        across=_("Grade, before reviewing and the curve"),
        up=_("Submissions"),
        headings=[_("Grade"), _("Submissions")],
        rows=[[_between(index * step, (index + 1) * step), count] for index, count in enumerate(counts) if count],
        x_ticks=Axis(0, top, top / TICKS).x_ticks(),
        y_ticks=up.y_ticks(),
        bars=bars_of(counts, ceiling=up.high),
    )


def _coverage(coverage: Coverage) -> Plot:
    counts = {str(reviews): count for reviews, count in enumerate(coverage["counts"])}
    if coverage["is_capped"]:
        last, count = counts.popitem()
        counts[f"{last}+"] = count
    return _columns(_("Graded reviews"), _("Submissions"), counts, _count_axis(coverage["counts"]))


def _order_effect(effect: OrderEffect) -> Plot:
    percents = {str(number): round(percent) for number, percent in enumerate(effect["by_number"], 2)}
    up = Axis(0, 100, 25)
    return _columns(
        _("Place in the order of reading"), _("Ranked above an earlier one (%)"), percents, up, _level(up, 50)
    )


def _columns(across: str, up: str, values: dict[str, int], axis: Axis, guide: Line | None = None) -> Plot:
    return Plot(
        across=across,
        up=up,
        headings=[across, up],
        rows=list(values.items()),
        x_ticks=list(zip(_centres(len(values)), values, strict=True)),
        y_ticks=axis.y_ticks(),
        bars=bars_of(list(values.values()), ceiling=axis.high, gap=0.3 * WIDTH / len(values)),
        guide=guide,
    )


def _sized(dots: Sequence[Dot], across: Axis, up: Axis) -> list[tuple[float, float, float]]:
    """A dot's area shows how many points it stands for."""
    unit = min(4, LARGEST_DOT / math.sqrt(max(points for x, y, points in dots)))
    return [(across.x(x), up.y(y), round(max(SMALLEST_DOT, unit * math.sqrt(points)), 1)) for x, y, points in dots]


def _grade(value: float) -> str:
    return grade(Decimal(value))


def _between(low: float, high: float) -> str:
    return _("%(low)s to %(high)s") % {"low": short(round(low, 2)), "high": short(round(high, 2))}


def _count_axis(counts: Sequence[int]) -> Axis:
    return Axis.around([0, *counts], least_step=1)


def _centres(columns: int) -> list[float]:
    return [x_at((index + 0.5) / columns) for index in range(columns)]


def _level(up: Axis, value: float) -> Line:
    return 0, up.y(value), WIDTH, up.y(value)
