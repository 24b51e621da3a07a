"""Which submissions staff should check next."""

import numpy as np

from fairmark.common.check_budget import check_budget, random_checks
from fairmark.courses.models import Assignment
from fairmark.grading.consensus.checks import check_order
from fairmark.grading.consensus.methods import grade_rounds
from fairmark.grading.consensus.types import Options
from fairmark.grading.inputs import inputs_load


def check_order_for(assignment: Assignment) -> list[int]:
    """The ids of the submissions without a staff grade, in the order in which to check them now."""
    inputs = inputs_load(assignment, with_history=True)
    # Whichever method grades the assignment, this one knows most about its reviewers.
    [estimate] = grade_rounds(inputs.course, "calibrated", Options(first=len(inputs.course.rounds) - 1))
    round_, ids = inputs.course.rounds[-1], inputs.submission_ids[-1]
    rows = assignment.submissions.values_list("pk", "check_lot", "is_steered_to")
    # Work that reviewers were steered to stays in the random share, whatever lots later work draws.
    lot_of = {pk: lot - is_steered_to for pk, lot, is_steered_to in rows}
    lots = np.array([lot_of[pk] for pk in ids.tolist()])
    budget = check_budget(len(ids), assignment.check_percent)
    random_count = max(random_checks(budget), int(np.sum(lots < 0)))
    order = check_order(round_, estimate, lots, budget, random_count, inputs.penalties)
    return [int(pk) for pk in ids[order[np.isnan(inputs.round_with_penalties.staff[order])]]]
