"""How far one assignment's grades are from those that staff would give, judged by hiding staff grades in turn."""

import math
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _
from scipy.stats import binomtest

from fairmark.analysis.evaluation import Evaluation, cross_validate, make_folds
from fairmark.grading.consensus.methods import METHODS
from fairmark.grading.consensus.rounds import in_steps
from fairmark.grading.consensus.types import Course, Floats, MethodError, Options
from fairmark.insights.findings import Accuracy, Intervals, MethodRow, Span
from fairmark.insights.thinning import bands_of, dots_of, evenly_picked

FEWEST_FOR_ERROR = 5
FEWEST_TO_COMPARE = 10
FOLDS = 5
RISK = 0.05  # of calling any of the methods closer or further by chance
LEAST_DIFFERENCE = 0.02  # of the error: in a huge class even a difference that nobody would notice is beyond chance
STAND_INS = {"sabtxt-bert": "sabtxt"}  # a language model is too slow to train for a report
PROMISED_COVERAGE = 0.9
MOST_SPANS = 40


class Candidate(NamedTuple):
    method: str
    shifted: bool


PLAIN_MEAN = Candidate("mean", shifted=False)


def accuracy_of(course: Course, method: str, *, shifts: bool, options: Options) -> tuple[Accuracy, Intervals | None]:
    """Judge the last round, in which at least `FEWEST_FOR_ERROR` submissions must be testable."""

    def as_it_would_run(name: str) -> Candidate:
        return Candidate(name, shifts and not METHODS[name].on_staff_scale)

    own = as_it_would_run(STAND_INS.get(method, method))
    candidates = list(
        dict.fromkeys([own, PLAIN_MEAN, *(as_it_would_run(one) for one in METHODS if one not in STAND_INS)])
    )
    folds = make_folds(course, FOLDS, seed=0, first=options.first)
    found = {}
    for candidate, step in in_steps(candidates, options):
        try:
            found[candidate] = cross_validate(course, folds, candidate.method, step, shifted=candidate.shifted)
        except MethodError:
            if candidate == own:
                raise

    ours = found[own]
    rows = {candidate: _row(candidate, each, ours, rivals=len(found) - 1) for candidate, each in found.items()}
    ranked = sorted(rows.values(), key=lambda row: row["error"])
    error_low, error_high = map(math.sqrt, ours.mse_range())
    accuracy = Accuracy(
        own=rows[own],
        mean=rows[PLAIN_MEAN],
        best=next((row for row in ranked if row["verdict"] == "closer"), None),
        methods=ranked,
        left_out=[str(one.label) for name, one in METHODS.items() if as_it_would_run(name) not in found],
        stands_in=method in STAND_INS,
        can_compare=len(ours.staff) >= FEWEST_TO_COMPARE,
        error_low=error_low,
        error_high=error_high,
        correlation=None if math.isnan(ours.pearson) else ours.pearson,
        dots=dots_of(ours.staff, ours.estimate),
        bands=bands_of(ours.staff, ours.estimate, top=course.rounds[-1].top),
    )
    return accuracy, None if math.isnan(ours.coverage) else _tested_intervals(ours)


def intervals_of(low: Floats, high: Floats, staff: Floats | None = None) -> Intervals:
    """From the lowest to the highest. How often they hold is left open."""
    spans = [
        Span(float(low[index]), float(high[index]), None if staff is None else float(staff[index]))
        for index in evenly_picked(np.argsort(low + high, kind="stable").tolist(), MOST_SPANS)
    ]
    return Intervals(spans=spans, width=float(np.mean(high - low)), held=None, verdict=None)


def _tested_intervals(ours: Evaluation) -> Intervals:
    tested = len(ours.staff)
    held = round(ours.coverage * tested)
    intervals = intervals_of(ours.low, ours.high, ours.staff)
    intervals["held"] = held
    if binomtest(held, tested, PROMISED_COVERAGE).pvalue < RISK:
        intervals["verdict"] = "narrow" if ours.coverage < PROMISED_COVERAGE else "wide"
    elif tested >= FEWEST_TO_COMPARE:
        intervals["verdict"] = "right"
    return intervals


def _row(candidate: Candidate, theirs: Evaluation, ours: Evaluation, *, rivals: int) -> MethodRow:
    label = str(METHODS[candidate.method].label)
    error, our_error = math.sqrt(theirs.mse), math.sqrt(ours.mse)
    is_clear = (
        len(ours.staff) >= FEWEST_TO_COMPARE
        and abs(error - our_error) > LEAST_DIFFERENCE * our_error
        and theirs.differs_from(ours, risk=RISK / rivals)
    )
    return MethodRow(
        method=candidate.method,
        label=_("%(method)s, shifted to staff") % {"method": label} if candidate.shifted else label,
        error=error,
        gap=float(np.mean(theirs.estimate - theirs.staff)),
        is_own=theirs is ours,
        verdict="level" if not is_clear else "closer" if error < our_error else "further",
    )
