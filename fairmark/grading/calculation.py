"""The figures of a student's grade, such that each line follows on a calculator from the figures shown.

Stored grades have nine decimal places, so lines rounded separately to two would not add up, and a curve magnifies the
difference. Each line is therefore computed from the displayed operands, with the fewest decimal places that reproduce
the published grades.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal

from fairmark.common.numbers import STORED_PLACES, rounded
from fairmark.grading.crowd import get_submission_percent
from fairmark.grading.curve import Point, Segment, interpolate
from fairmark.grading.models import Grade

MIN_PLACES = 2
MAX_PLACES = STORED_PLACES + 3


@dataclass(frozen=True)
class Calculation:
    submission_grade: Decimal
    late_penalty: Decimal
    submission_percent: int
    submission_part: Decimal
    review_grade: Decimal | None  # None if the student is graded on the submission alone
    review_percent: int
    review_part: Decimal
    total: Decimal
    curve_points: Segment | None  # None if the total is only rescaled
    curved_grade: Decimal

    @property
    def has_unrounded_total(self) -> bool:
        return self.total != rounded(self.total)


def build_calculation(grade: Grade) -> Calculation | None:
    if not grade.shows_calculation:
        return None
    segment = _get_disclosed_segment(grade)
    expected = (grade.consensus, grade.result.review_grade, grade.crowd_grade, grade.curved_grade)
    for places in range(MIN_PLACES, MAX_PLACES + 1):
        if segment and _round_to(segment[0].crowd, places) == _round_to(segment[1].crowd, places):
            continue
        calculation = _calculate(grade, segment, places)
        actual = (calculation.submission_grade, calculation.review_grade, calculation.total, calculation.curved_grade)
        if all(rounded(left) == rounded(right) for left, right in zip(actual, expected, strict=True)):
            break
    return calculation


def _calculate(grade: Grade, segment: Segment | None, places: int) -> Calculation:
    result, run = grade.result, grade.publication.run
    submission_grade = _round_to(grade.consensus or Decimal(0), places)
    late_penalty = min(_round_to(Decimal(result.late_penalty), places), submission_grade)
    submission_percent = get_submission_percent(result, run.review_percent)
    review_percent = 100 - submission_percent
    submission_part = _round_to((submission_grade - late_penalty) * submission_percent / 100, places)
    review_grade = None if result.review_grade is None else _round_to(result.review_grade, places)
    review_part = (review_grade or Decimal(0)) * review_percent / 100
    if result.reviews_done < result.reviews_due:
        review_part = review_part * result.reviews_done / result.reviews_due
    review_part = _round_to(review_part, places)
    total = _round_to(submission_part + review_part, places)
    if segment:
        low, high = (Point(_round_to(crowd, places), _round_to(final, places)) for crowd, final in segment)
        segment, curved_grade = (low, high), interpolate((low, high), total)
    else:
        curved_grade = total * grade.publication.top / Decimal(run.parameters["top"])
    return Calculation(
        submission_grade=submission_grade,
        late_penalty=late_penalty,
        submission_percent=submission_percent,
        submission_part=submission_part,
        review_grade=review_grade,
        review_percent=review_percent,
        review_part=review_part,
        total=total,
        curve_points=segment,
        curved_grade=rounded(curved_grade),
    )


def _get_disclosed_segment(grade: Grade) -> Segment | None:
    """Return two points of the curve's line at `grade`, or None if the curve does no more than change the scale.

    An anchor typed beside a student is that student's exact grade. Such an end is replaced by the nearest round total
    on the same line, which gives the same result.
    """
    publication, total = grade.publication, grade.crowd_grade
    if total is None or grade.status == Grade.Status.ZERO or not publication.points:  # the student preview has none
        return None
    curve = publication.curve()
    if len(curve.points) == 2 and grade.curved_grade == curve.rescaled(total):
        return None
    segment = curve.get_segment(total)
    low, high = (point.crowd for point in segment)
    steps = list(_generate_steps(curve.crowd_top))
    unround_ends = {end for end in (low, high) if end % steps[0]} - {total, curve.crowd_top}
    # Typed anchors have few decimals. One with more came from a student, even if a later run has moved them.
    private_totals = {end for end in unround_ends if end != rounded(end)}
    # This scans the run's results, and is skipped if the set is empty.
    matching_results = publication.run.results.filter(crowd_grade__in=unround_ends - private_totals)
    private_totals.update(filter(None, matching_results.values_list("crowd_grade", flat=True)))
    for step in steps:
        start = (low / step).to_integral_value(ROUND_CEILING) * step if low in private_totals else low
        end = (high / step).to_integral_value(ROUND_FLOOR) * step if high in private_totals else high
        if start <= total <= end and start < end:
            break
    return Point(start, interpolate(segment, start)), Point(end, interpolate(segment, end))


def _generate_steps(max_grade: Decimal) -> Iterator[Decimal]:
    """For a `max_grade` of 10: 0.5, then 0.1, 0.01 and so on, down to the precision of a stored grade."""
    yield Decimal(5).scaleb(max_grade.adjusted() - 2)
    for exponent in range(max_grade.adjusted() - 2, -STORED_PLACES - 1, -1):
        yield Decimal(1).scaleb(exponent)


def _round_to(value: Decimal, places: int) -> Decimal:
    """Round half up to `places`, and drop trailing zeros after the second decimal place."""
    value = value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    return rounded(value) if value == rounded(value) else value.normalize()
