"""Reviewers who handed in reviews within seconds of being given the work."""

from collections.abc import Iterator, Sequence
from statistics import median

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from fairmark.insights.flags.leads import Clue, Lead, points
from fairmark.insights.ledger import Graded, Ledger

MOST_SECONDS = 30
SHARE_OF_THE_USUAL = 0.2  # some work can be judged in half a minute
FEWEST_REVIEWS = 2  # one may have been of an empty page


def done_in_seconds(ledgers: Sequence[Ledger]) -> Iterator[Lead]:
    ledger = ledgers[-1]
    usual = median(review.seconds for review in ledger.graded) if ledger.graded else 0
    limit = min(MOST_SECONDS, SHARE_OF_THE_USUAL * usual)
    for reviewer, reviews in ledger.by_reviewer.items():
        hasty = [review for review in reviews if review.seconds < limit]
        if len(hasty) >= FEWEST_REVIEWS:
            summary = ngettext(
                "Handed in %(hasty)s of %(count)s review within %(limit)s of getting the work. "
                "A review in this class usually takes %(usual)s.",
                "Handed in %(hasty)s of %(count)s reviews within %(limit)s of getting the work. "
                "A review in this class usually takes %(usual)s.",
                len(reviews),
            ) % {"hasty": len(hasty), "count": len(reviews), "limit": _duration(limit), "usual": _duration(usual)}
            yield Lead([reviewer], summary, [_with_time(review) for review in hasty], len(hasty))


def _with_time(review: Graded) -> Clue:
    figures = {"grade": points(review.grade), "time": _duration(review.seconds)}
    return Clue(review, _("Gave %(grade)s after %(time)s") % figures)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return _("%(seconds)s s") % {"seconds": round(seconds)}
    if seconds < 7200:
        return _("%(minutes)s min") % {"minutes": round(seconds / 60)}
    return _("%(hours)s h") % {"hours": round(seconds / 3600)}
