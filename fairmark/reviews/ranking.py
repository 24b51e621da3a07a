"""A reviewer's ranking of what they have reviewed. Place 1 is the best, and tied work shares a place."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import permutations
from typing import Any

from django.utils.translation import gettext as _

from fairmark.common.errors import Invalid
from fairmark.common.numbers import exact
from fairmark.reviews.models import label_of

# Both are keyed by the review's number.
type Grades = Mapping[int, Decimal]
type Places = Mapping[int, int]


def places_as_given(grades: Grades, places: Mapping[int, float]) -> Places:
    """Accept a complete ranking if it agrees with the grades."""
    for better, worse in permutations(sorted(grades), 2):
        if grades[better] > grades[worse] and places[better] >= places[worse]:
            raise Invalid(_out_of_order(grades, better, worse), field="rank")
    return _numbered({number: places[number] for number in grades})


def places_with_one_given(grades: Grades, earlier: Places, number: int, place: int) -> Places:
    """Put one review at a place. Work that was there moves down, unless it has the same grade and so ties."""
    others = _numbered({other: was for other, was in earlier.items() if other != number})
    ties = any(was == place and grades[other] == grades[number] for other, was in others.items())
    return places_as_given(grades, {**others, number: place if ties else place - 0.5})


def places_from_grades(grades: Grades, earlier: Places) -> Places:
    """Rank by grade. `earlier` has the places of reviews whose grade is unchanged, whose order among equals stays."""
    last_place_at = {grades[number]: earlier[number] for number in sorted(earlier, key=earlier.__getitem__)}
    return _numbered(
        {number: (-grade, earlier.get(number, last_place_at.get(grade, 0))) for number, grade in grades.items()}
    )


def places_after_regrading(grades: Grades, earlier: Places) -> Places:
    """Rank by the new grades. Among equals, the reviewer's own order stays."""
    return _numbered({number: (-grade, earlier[number]) for number, grade in grades.items()})


def _out_of_order(grades: Grades, better: int, worse: int) -> str:
    return _(
        "You gave %(better)s a higher grade (%(high)s) than %(worse)s (%(low)s), but did not rank it higher. "
        "Change a grade or a place."
    ) % {
        "better": label_of(better),
        "high": _short(grades[better]),
        "worse": label_of(worse),
        "low": _short(grades[worse]),
    }


def _short(grade: Decimal) -> str:
    return exact(round(grade, 4))


def _numbered(keys: Mapping[int, Any]) -> Places:
    """Number as in a race: 1, 2, 2, 4."""
    in_order = sorted(keys.values())
    return {number: in_order.index(key) + 1 for number, key in keys.items()}
