"""Submissions whose reviews contradict each other, by the rule that also puts them in the staff queue."""

from collections.abc import Iterator, Sequence

import numpy as np
from django.utils.translation import gettext as _

from fairmark.grading.consensus.contested import find_contradictions
from fairmark.insights.flags.leads import Lead, gave, points
from fairmark.insights.ledger import Ledger


def sharp_disagreement(ledgers: Sequence[Ledger]) -> Iterator[Lead]:
    ledger = ledgers[-1]
    grades = {
        pk: [review.grade for review in reviews] for pk, reviews in ledger.by_submission.items() if len(reviews) > 1
    }
    if not grades:
        return
    counts = np.array([len(values) for values in grades.values()])
    minimum, maximum, total = np.array([(min(values), max(values), sum(values)) for values in grades.values()]).T
    is_contradictory = find_contradictions(
        counts, minimum / ledger.top, maximum / ledger.top, total / counts / ledger.top
    )
    median_range = float(np.median(maximum - minimum))
    settled_ids = ledger.staff.keys() | ledger.penalised | ledger.set_aside
    for submission_id, is_flagged in zip(grades, is_contradictory, strict=True):
        if is_flagged and submission_id not in settled_ids:
            reviews = sorted(ledger.by_submission[submission_id], key=lambda review: review.grade)
            low, high = reviews[0].grade, reviews[-1].grade
            summary = _(
                "Its grades run from %(low)s to %(high)s. In this class the highest and lowest are usually "
                "%(usual)s apart. A staff grade would settle it."
            ) % {"low": points(low), "high": points(high), "usual": points(median_range)}
            yield Lead([], summary, [gave(review) for review in reviews], high - low)
