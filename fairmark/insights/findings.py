"""The figures that the jobs store as JSON for the pages. Their size does not grow with the class."""

from typing import Literal, NamedTuple, TypedDict


class Dot(NamedTuple):
    """Points of a scatter plot that lie too close together to be drawn apart."""

    x: float
    y: float
    points: int


class Band(NamedTuple):
    """The points of a scatter plot in one stretch of its x axis, for the table beside it."""

    start: float
    end: float
    points: int
    average: float  # this and the next two are of y
    lowest: float
    highest: float


class Span(NamedTuple):
    low: float
    high: float
    staff: float | None


class MethodRow(TypedDict):
    method: str
    label: str
    error: float  # the root mean square, in points
    gap: float  # to staff, on average; positive is generous
    is_own: bool
    verdict: Literal["closer", "further", "level"]  # than the run's own method


class Accuracy(TypedDict):
    own: MethodRow
    mean: MethodRow
    best: MethodRow | None  # of those that are clearly closer than the run's own
    methods: list[MethodRow]
    left_out: list[str]
    stands_in: bool  # the run's own method was not measured, and `own` is its nearest relative
    can_compare: bool
    error_low: float
    error_high: float
    correlation: float | None
    dots: list[Dot]  # the staff's grade, and the method's
    bands: list[Band]


class Intervals(TypedDict):
    spans: list[Span]
    width: float  # on average
    held: int | None  # how many of the held-out staff grades they hold
    verdict: Literal["narrow", "wide", "right"] | None


class Distribution(TypedDict):
    counts: list[int]
    quartiles: list[float]
    full_marks_percent: float


class Coverage(TypedDict):
    counts: list[int]  # of submissions, by their number of graded reviews; the last takes in all above it
    is_capped: bool
    fewest: int
    most: int
    average: float
    thin: int  # graded by one review alone
    ungraded: int


class OrderEffect(TypedDict):
    percent: float  # f_h
    pairs: int
    is_clear: bool
    by_number: list[float]  # the percentage for reviewers' second review, their third, and so on


class Findings(TypedDict):
    staff_grades: int  # on work that was also reviewed
    staff_grades_needed: int
    staff_grades_to_compare: int
    accuracy: Accuracy | None
    intervals: Intervals | None
    distribution: Distribution | None
    coverage: Coverage | None
    order_effect: OrderEffect | None
    assignments: int  # that the reviewers' records cover
    helpful_marks: int
    flags: dict[str, int]  # by kind


class Evidence(TypedDict):
    assignment: str
    earlier_title: str  # empty for the report's own assignment
    submission: int
    authors: str
    reviewer: str
    fact: str


class Outcome(TypedDict):
    students: int
    up: int
    down: int
    moved: int
    typical: float | None  # the median size of a move
    largest: float | None
    average_before: float | None
    average_after: float | None
    dots: list[Dot]  # the grade now, and its change
    bands: list[Band]
