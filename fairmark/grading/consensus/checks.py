"""The order in which staff should grade an assignment's submissions.

A check removes its own submission's error, and teaches the method how the rest of the class stands with staff.
The most doubtful submissions are best for the first and can be bad for the second, as they tend to err the same way.
So each pick is the most doubtful one that keeps the checked work, taken together, like the class.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fairmark.grading.consensus.contested import find_round_contradictions
from fairmark.grading.consensus.groups import group_mean, group_median, group_sum, ratio
from fairmark.grading.consensus.penalties import find_penalties
from fairmark.grading.consensus.rounds import in_canonical_order, review_counts
from fairmark.grading.consensus.types import Consensus, Floats, Ints, Round

DISAGREEMENT_SHARE = 0.25  # of a submission's doubt; the rest is its lack of precise reviewers
# What a pick gives up, in units of the average doubt, for each standard deviation by which it adds to a lean of one.
LEAN_COST = 0.08
PANEL = 250  # a larger class is balanced in random parts of this size, which keeps the time linear
SMALLEST_SPREAD = 1e-6  # of a trait: anything less is rounding error


def check_order(
    round_: Round, estimate: Consensus, lots: Floats, budget: int, random_checks: int, penalties: Floats | None = None
) -> Ints:
    """Every submission's index: those with no grade, then contradictory ones, and last those that staff have graded.

    `lots` has a random number per submission. The `random_checks` lowest are spread evenly over the first `budget`
    checks, whatever their reviews say. A submission whose value in `penalties` is not NaN needs no check, and does
    not count as one.
    """
    by_lot = np.argsort(lots, kind="stable")
    is_penalised = np.zeros(len(lots), dtype=np.bool_) if penalties is None else ~np.isnan(penalties[by_lot])
    is_penalised |= find_penalties(round_)[by_lot]
    by_lot, penalised = by_lot[~is_penalised], by_lot[is_penalised]
    checked, reviewed = ~np.isnan(round_.staff[by_lot]), review_counts(round_)[by_lot] > 0
    drawn = np.arange(len(by_lot)) < random_checks
    contradictory = find_round_contradictions(round_)[by_lot]
    first = np.concatenate([by_lot[~checked & ~reviewed], by_lot[~checked & contradictory]])
    # Contradictory submissions are excluded from the balance. Their traits are extreme, so offsetting them would
    # spend the later picks on the opposite extreme.
    regular = reviewed & ~contradictory
    chosen = _most_useful_first(in_canonical_order(round_), estimate, by_lot[regular], (checked | drawn)[regular])
    # Counted from the first check of all, so that the random ones keep their turns when the order is made anew.
    waiting = np.flatnonzero(drawn & regular & ~checked)
    turns = (2 * waiting + 1) * budget // max(2 * random_checks, 1) - checked.sum() - len(first)
    chosen_before = np.maximum.accumulate((turns - np.arange(len(waiting))).clip(0, len(chosen)))
    return np.concatenate([first, np.insert(chosen, chosen_before, by_lot[waiting]), by_lot[checked], penalised])


def _most_useful_first(round_: Round, estimate: Consensus, reviewed: Ints, taken: NDArray[np.bool_]) -> Ints:
    """The `reviewed` submissions that are not `taken` already."""
    if taken.all():
        return reviewed[:0]
    precision = np.ones_like(round_.grade) if estimate.precision is None else estimate.precision[round_.reviewer]
    doubt = np.where(taken, -np.inf, _doubts(round_, precision, reviewed))
    traits = _traits(round_, estimate, precision, reviewed)

    # Dealt like cards, so that there is a row for each place and a column for each panel.
    panels = math.ceil(len(reviewed) / PANEL)
    blanks = -len(reviewed) % panels
    doubt = np.pad(doubt, (0, blanks), constant_values=-np.inf).reshape(-1, panels)
    traits = np.pad(traits, ((0, blanks), (0, 0))).reshape(len(doubt), panels, -1)
    lean = np.einsum("sp,spt->pt", np.isinf(doubt), traits)
    panel, picks = np.arange(panels), []
    for _ in range(len(doubt)):
        best = np.argmax(doubt - LEAN_COST * np.einsum("spt,pt->sp", traits, lean), axis=0)
        picks.append((best * panels + panel)[np.isfinite(doubt[best, panel])])
        doubt[best, panel] = -np.inf
        lean += traits[best, panel]
    return reviewed.take(np.concatenate(picks))


def _doubts(round_: Round, precision: Floats, reviewed: Ints) -> Floats:
    """Each grade's expected squared error, relative to the class's.

    The width of its interval would not do: before staff grades, the widest are simply those at the ends of the scale.
    """
    count, submission = len(round_.staff), round_.submission
    gaps = round_.grade - group_mean(submission, round_.grade, count)[submission]
    disagreement = ratio(group_mean(submission, gaps**2, count), review_counts(round_))[reviewed]
    imprecision = 1 / group_sum(submission, precision, count)[reviewed]
    relative_disagreement = disagreement / (disagreement.mean() + SMALLEST_SPREAD**2)
    doubts: Floats = (
        DISAGREEMENT_SHARE * relative_disagreement + (1 - DISAGREEMENT_SHARE) * imprecision / imprecision.mean()
    )
    return doubts


def _traits(round_: Round, estimate: Consensus, precision: Floats, reviewed: Ints) -> Floats:
    """A row of standard scores per submission, for whatever can tell which way its grade is off."""
    count, submission, grade = len(round_.staff), round_.submission, round_.grade
    mean = group_mean(submission, grade, count)
    at_an_end = (grade <= round_.bottom) | (grade >= round_.top)
    traits = np.column_stack(
        [
            estimate.grade,
            estimate.grade - mean,
            (mean if estimate.second_opinion is None else estimate.second_opinion) - mean,
            group_median(submission, grade, count, np.ones_like(grade)) - mean,
            group_mean(submission, grade, count, precision) - mean,
            group_mean(submission, at_an_end.astype(np.float64), count),
        ]
    )[reviewed]
    scores: Floats = (traits - traits.mean(axis=0)) / (traits.std(axis=0) + SMALLEST_SPREAD)
    return scores
