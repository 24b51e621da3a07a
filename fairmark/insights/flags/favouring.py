"""Two students who each graded the other's work far above what others gave it, and above their own habit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from django.utils.translation import gettext as _

from fairmark.insights.flags.leads import Lead, gave_beside_others
from fairmark.insights.ledger import Graded, Ledger, grouped

LEAST_FAVOUR = 0.2  # of the scale
TIMES_THE_USUAL = 2.5  # the class's median distance. Chance seldom goes so far in both directions.


class Favour(NamedTuple):
    review: Graded
    ledger: Ledger
    size: float  # as a share of the scale


def mutual_favours(ledgers: Sequence[Ledger]) -> Iterator[Lead]:
    """Over the course, since two students seldom get each other's work on the same assignment."""
    favours = list(_beyond_habit(ledgers))
    usual = median(abs(favour.size) for favour in favours) if favours else 0
    least = max(LEAST_FAVOUR, TIMES_THE_USUAL * usual)
    between = defaultdict[tuple[int, int], list[Favour]](list)
    for favour in favours:
        for author in favour.ledger.authors.get(favour.review.submission, ()):
            between[favour.review.reviewer, author].append(favour)
    for (one, other), given in between.items():
        if one < other and (returned := between.get((other, one))):
            smaller = min(fmean(favour.size for favour in side) for side in (given, returned))
            if smaller >= least and any(favour.ledger is ledgers[-1] for favour in given + returned):
                summary = _(
                    "Each graded the other's work at least %(percent)s%% of the scale above what others gave it, "
                    "beyond how generous they are to everyone else."
                ) % {"percent": round(100 * smaller)}
                clues = [gave_beside_others(favour.review, favour.ledger) for favour in given + returned]
                yield Lead([one, other], summary, clues, smaller)


def _beyond_habit(ledgers: Sequence[Ledger]) -> Iterator[Favour]:
    """How far each grade lies above the second opinion, less how far its reviewer's other grades do."""
    gaps = (
        Favour(review, ledger, (review.grade - opinion) / ledger.top)
        for ledger in ledgers
        for review in ledger.graded
        if (opinion := ledger.second_opinion(review)) is not None
    )
    for own in grouped(gaps, lambda gap: gap.review.reviewer).values():
        total = sum(gap.size for gap in own)
        for review, ledger, size in own:
            yield Favour(review, ledger, size - (total - size) / max(len(own) - 1, 1))
