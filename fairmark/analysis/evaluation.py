"""How close a method comes to staff grades that it was not shown."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import chi2, t

from fairmark.analysis.metrics import kendall_distance, pearson, s_score, twin_gaps
from fairmark.analysis.review_files import NamedCourse
from fairmark.grading.consensus.methods import METHODS, grade_rounds
from fairmark.grading.consensus.penalties import exclude_penalties
from fairmark.grading.consensus.rounds import in_steps, review_counts, shifted_to_staff
from fairmark.grading.consensus.types import Course, Floats, Ints, MethodError, Options, Round

FEWEST_TO_CORRELATE = 3  # two points always correlate perfectly


@dataclass(frozen=True)
class Fold:
    course: Course  # without the staff grades that are held out
    held_out: list[Ints]  # submissions, per round


@dataclass(frozen=True)
class Evaluation:
    staff: Floats  # per held-out submission, in the same order for every method
    estimate: Floats
    low: Floats  # with `high`, the 90% interval; NaN for a method that gives none
    high: Floats
    pearson: float
    kendall_distance: float
    s_score: float
    twin_gap: float  # D

    @property
    def squared_errors(self) -> Floats:
        return (self.estimate - self.staff) ** 2

    @property
    def coverage(self) -> float:
        """Of the 90% intervals."""
        inside = ((self.low <= self.staff) & (self.staff <= self.high))[~np.isnan(self.low)]
        return float(inside.mean()) if len(inside) else math.nan

    @property
    def mse(self) -> float:
        return float(self.squared_errors.mean())

    def relative_to(self, baseline: Evaluation) -> tuple[float, float]:
        """The ratio of the two MSEs, and its standard error over submissions."""
        if baseline.mse < 1e-18:
            return math.nan, math.nan
        ratio = self.mse / baseline.mse
        residual = self.squared_errors - ratio * baseline.squared_errors
        return ratio, float(residual.std(ddof=1) / math.sqrt(len(residual)) / baseline.mse)

    def mse_range(self) -> tuple[float, float]:
        """A 90% confidence interval: the chi-squared one, widened where a few large errors make up most of the MSE."""
        errors = self.squared_errors
        freedom = len(errors) * min(1, 2 * self.mse**2 / errors.var()) if errors.var() > 0 else len(errors)
        low, high = self.mse * freedom / chi2.ppf([0.95, 0.05], freedom)
        return float(low), float(high)

    def differs_from(self, other: Evaluation, *, risk: float) -> bool:
        """Whether the two MSEs are further apart than chance would put them, by a paired t-test at the level `risk`."""
        gains = other.squared_errors - self.squared_errors
        noise = gains.std(ddof=1) / math.sqrt(len(gains))
        return bool(abs(gains.mean()) > max(noise * t.ppf(1 - risk / 2, len(gains) - 1), 1e-12))


def testable(round_: Round) -> Ints:
    """The submissions that have both a review and a staff grade that is not a penalty."""
    return np.flatnonzero(~np.isnan(exclude_penalties(round_).staff) & (review_counts(round_) > 0))


def make_folds(course: Course, folds: int, seed: int, staff_share: float = 1.0, *, first: int = 0) -> list[Fold]:
    """Holds out each staff grade once. At most `staff_share` of a round's submissions keep theirs in a fold.

    The rounds before `first` are history, and none of their grades is held out. Penalties are neither held out nor
    shown.
    """
    course = replace(course, rounds=[exclude_penalties(round_) for round_ in course.rounds])
    rng = np.random.default_rng(seed)
    decks = [
        rng.permutation(testable(r) if index >= first else testable(r)[:0]) for index, r in enumerate(course.rounds)
    ]
    dealt_before = np.cumsum([0, *map(len, decks)])
    if dealt_before[-1] < 2:
        raise MethodError("Comparing methods needs at least two submissions with both a review and a staff grade.")
    folds = min(folds, dealt_before[-1])
    made = []
    for fold in range(folds):
        held_out = [each[(fold - dealt) % folds :: folds] for each, dealt in zip(decks, dealt_before, strict=False)]
        rounds = []
        for round_, hidden in zip(course.rounds, held_out, strict=True):
            available = np.setdiff1d(np.flatnonzero(~np.isnan(round_.staff)), hidden)
            shown = rng.permutation(available)[: round(staff_share * len(round_.staff))]
            staff = np.full_like(round_.staff, np.nan)
            staff[shown] = round_.staff[shown]
            rounds.append(replace(round_, staff=staff))
        made.append(Fold(replace(course, rounds=rounds), held_out))
    return made


def evaluate(named: NamedCourse, folds: Sequence[Fold], method: str, options: Options) -> Evaluation:
    """Cross-validates a course from files, which can also tell of identical submissions."""
    same_as = {index: assignment.same_as for index, assignment in enumerate(named.assignments)}
    return cross_validate(named.course, folds, method, options, same_as=same_as)


def cross_validate(
    course: Course,
    folds: Sequence[Fold],
    method: str,
    options: Options,
    *,
    shifted: bool = False,
    same_as: Mapping[int, Sequence[tuple[int, int]]] | None = None,
) -> Evaluation:
    """Judges the rounds from `options.first` on. If `shifted`, grades move by their gap to the fold's staff grades."""
    if METHODS[method].uses_history or METHODS[method].on_staff_scale:
        runs = [grade_rounds(fold.course, method, step) for fold, step in in_steps(folds, options)]
    else:  # it never reads a staff grade, so one run serves every fold
        runs = [grade_rounds(folds[0].course, method, options)] * len(folds)

    tables, twins = [], []
    for index, round_ in enumerate(course.rounds[options.first :], options.first):
        estimate, low, high = np.full((3, len(round_.staff)), np.nan)
        for fold, run in zip(folds, runs, strict=True):
            result, hidden = run[index - options.first], fold.held_out[index]
            grade = shifted_to_staff(fold.course.rounds[index], result) if shifted else result.grade
            estimate[hidden] = grade[hidden]
            twins.append(twin_gaps(grade, (same_as or {}).get(index, ())))
            if result.low is not None and result.high is not None:
                low[hidden], high[hidden] = result.low[hidden], result.high[hidden]
        tables.append(np.array([estimate, round_.staff, low, high])[:, ~np.isnan(estimate)])

    compared = [(table[0], table[1]) for table in tables]
    estimate, staff, low, high = np.hstack(tables)
    twin_total, twin_pairs = np.sum(twins, axis=0)
    return Evaluation(
        staff=staff,
        estimate=estimate,
        low=low,
        high=high,
        pearson=_within_assignments(pearson, compared),
        kendall_distance=_within_assignments(kendall_distance, compared),
        s_score=_within_assignments(s_score, compared),
        twin_gap=twin_total / twin_pairs if twin_pairs else math.nan,
    )


def _within_assignments(metric: Callable[[Floats, Floats], float], compared: Sequence[tuple[Floats, Floats]]) -> float:
    """Averaged by size. Pooling the assignments would credit a method for knowing which of them was easier."""
    found = [(metric(estimate, staff), len(staff)) for estimate, staff in compared if len(staff) >= FEWEST_TO_CORRELATE]
    defined = [(value, size) for value, size in found if not math.isnan(value)]
    return sum(value * size for value, size in defined) / sum(size for _, size in defined) if defined else math.nan
