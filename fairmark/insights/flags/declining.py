"""Reviewers who keep declining work that nobody else had trouble with."""

from collections import Counter
from collections.abc import Iterator, Sequence

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.insights.flags.leads import Clue, Lead
from fairmark.insights.ledger import Declined, Ledger, grouped

FEWEST_DECLINES = 3
LEAST_SHARE = 0.25  # of all that they were given and finished
REASON_CHARACTERS = 120


def habitual_declining(ledgers: Sequence[Ledger]) -> Iterator[Lead]:
    """Over the course, since the declines that are free on each assignment can be taken every time."""
    finished = Counter(review.reviewer for ledger in ledgers for review in ledger.graded)
    finished.update(review.reviewer for ledger in ledgers for review in ledger.declined)
    lone = [decline for ledger in reversed(ledgers) for decline in _unsupported(ledger)]
    still_at_it = {decline.reviewer for decline in _unsupported(ledgers[-1])}
    for reviewer, declines in grouped(lone, lambda decline: decline.reviewer).items():
        if reviewer in still_at_it and len(declines) >= max(FEWEST_DECLINES, LEAST_SHARE * finished[reviewer]):
            summary = ngettext(
                "Declined %(declines)s of %(count)s review so far, counting only work that nobody else declined and "
                "declines that staff have not accepted.",
                "Declined %(declines)s of %(count)s reviews so far, counting only work that nobody else declined and "
                "declines that staff have not accepted.",
                finished[reviewer],
            ) % {"declines": len(declines), "count": finished[reviewer]}
            yield Lead([reviewer], summary, [_with_reason(decline) for decline in declines], len(declines))


def _with_reason(decline: Declined) -> Clue:
    return Clue(decline, _("Declined: “%(reason)s”") % {"reason": Truncator(decline.reason).chars(REASON_CHARACTERS)})


def _unsupported(ledger: Ledger) -> list[Declined]:
    declines = Counter(decline.submission for decline in ledger.declined)
    return [decline for decline in ledger.declined if declines[decline.submission] == 1 and not decline.is_accepted]
