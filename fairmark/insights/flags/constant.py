"""Reviewers who gave one grade to work that others found clearly different."""

from collections.abc import Iterator, Sequence

from django.utils.translation import ngettext

from fairmark.insights.flags.leads import Lead, gave_beside_others, points
from fairmark.insights.ledger import Ledger

FEWEST_REVIEWS = 4  # three alike are common among honest reviewers
LEAST_RANGE = 0.3  # of the scale


def constant_grades(ledgers: Sequence[Ledger]) -> Iterator[Lead]:
    ledger = ledgers[-1]
    for reviewer, reviews in ledger.by_reviewer.items():
        if len(reviews) < FEWEST_REVIEWS or len({review.grade for review in reviews}) > 1:
            continue
        opinions = [opinion for review in reviews if (opinion := ledger.second_opinion(review)) is not None]
        if opinions and (spread := max(opinions) - min(opinions)) >= LEAST_RANGE * ledger.top:
            summary = ngettext(
                "Gave %(grade)s to %(count)s submission, which others graded from %(low)s to %(high)s.",
                "Gave %(grade)s to all %(count)s submissions, which others graded from %(low)s to %(high)s.",
                len(reviews),
            ) % {
                "grade": points(reviews[0].grade),
                "count": len(reviews),
                "low": points(min(opinions)),
                "high": points(max(opinions)),
            }
            yield Lead([reviewer], summary, [gave_beside_others(review, ledger) for review in reviews], spread)
