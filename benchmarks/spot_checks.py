"""Playing the staff of a class whose true grades are known, to see what their checks are worth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairmark.analysis.simulation import SimulatedClass
from fairmark.common.check_budget import USUAL_CHECK_PERCENT, check_budget, random_checks
from fairmark.grading.consensus.checks import check_order
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Course, Floats, Options, Round


def checked_at_random(known: SimulatedClass, lots: Sequence[Floats]) -> SimulatedClass:
    """Staff grade the lowest lots of each round."""
    return known.with_rounds(
        replace(round_, staff=np.where(its_lots.argsort().argsort() < _budget(round_), truth, np.nan))
        for round_, truth, its_lots in zip(known.course.rounds, known.truth, lots, strict=True)
    )


def checked_in_order(
    known: SimulatedClass, lots: Sequence[Floats], *, batches: int = 1, random_share: float | None = None
) -> SimulatedClass:
    """Staff follow the check order, round by round. It is made anew for each batch."""
    rounds: list[Round] = []
    for round_, truth, its_lots in zip(known.course.rounds, known.truth, lots, strict=True):
        budget, staff = _budget(round_), np.full(len(truth), np.nan)
        drawn = random_checks(budget) if random_share is None else round(random_share * budget)
        rounds.append(replace(round_, staff=staff))
        for batch in np.array_split(np.arange(budget), batches):
            [estimate] = grade_rounds(Course(rounds, known.course.reviewers), "calibrated", Options(len(rounds) - 1))
            picked = check_order(rounds[-1], estimate, its_lots, budget, drawn)[: len(batch)]
            staff[picked] = truth[picked]
    return known.with_rounds(rounds)


def unchecked_errors(known: SimulatedClass, method: str = "calibrated") -> Floats:
    """Per round, the mean squared error of the grades that staff did not give."""
    results = zip(known.course.rounds, grade_rounds(known.course, method), known.truth, strict=True)
    return np.array([np.nanmean((result.grade - truth)[np.isnan(each.staff)] ** 2) for each, result, truth in results])


def _budget(round_: Round) -> int:
    return check_budget(len(round_.staff), USUAL_CHECK_PERCENT)
