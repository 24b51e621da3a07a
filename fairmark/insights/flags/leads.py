"""What a search finds, before people's ids have become names."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.utils.translation import gettext as _

from fairmark.common.numbers import exact, rounded
from fairmark.insights.ledger import Declined, Graded, Ledger


@dataclass(frozen=True)
class Clue:
    review: Graded | Declined
    fact: str


@dataclass(frozen=True)
class Lead:
    students: Sequence[int]  # the reviewers whom it is about; none if it is about the work
    summary: str
    clues: Sequence[Clue]
    strength: float  # orders the leads of one kind
    quote: str = ""


def points(value: float) -> str:
    return exact(rounded(Decimal(value)))


def gave(review: Graded) -> Clue:
    return Clue(review, _("Gave %(grade)s") % {"grade": points(review.grade)})


def gave_beside_others(review: Graded, ledger: Ledger) -> Clue:
    opinion = ledger.second_opinion(review)
    if opinion is None:
        return gave(review)
    grades = {"grade": points(review.grade), "opinion": points(opinion)}
    if review.submission in ledger.staff:
        return Clue(review, _("Gave %(grade)s; staff gave %(opinion)s") % grades)
    return Clue(review, _("Gave %(grade)s; others gave %(opinion)s") % grades)
