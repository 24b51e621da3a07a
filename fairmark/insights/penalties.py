"""Keep detected penalties out of the flags, which would otherwise blame reviewers for differing from them."""

from dataclasses import replace

from fairmark.grading.consensus.penalties import find_penalties
from fairmark.grading.inputs import Inputs
from fairmark.insights.ledger import Ledger


def mark_detected_penalties(ledger: Ledger, inputs: Inputs) -> Ledger:
    """Return `ledger` with each detected penalty moved from `staff` to `penalised`, as if staff had marked it."""
    detected_ids = ledger.staff.keys() & {
        submission_id
        for round_, submission_ids in zip(inputs.course.rounds, inputs.submission_ids, strict=True)
        if not round_.is_practice  # a practice round's ids are sample ids
        for submission_id in submission_ids[find_penalties(round_)].tolist()
    }
    staff = {pk: grade for pk, grade in ledger.staff.items() if pk not in detected_ids}
    return replace(ledger, staff=staff, penalised=ledger.penalised | detected_ids)
