"""Which students an LMS can find by a key."""

import re
from string import whitespace

from django.db.models import Count, Expression, F, Min, Q, QuerySet
from django.db.models.functions import Left, Lower
from django.db.models.lookups import In

from fairmark.courses.models import Enrolment
from fairmark.lms.formats.base import Format, Key
from fairmark.sheets.writing import FORMULA_STARTS

RISKY_STARTS = (*FORMULA_STARTS, *whitespace)
HARMLESS_ID = re.compile(r"[\w.@+-]*")  # whatever it starts with, a spreadsheet can call nothing with it


def id_columns(key: Key) -> dict[str, F | Expression]:
    return {f"id_{place}": column for place, column in enumerate(key.ids())}


def key_for(lms: Format, chosen: str, students: QuerySet[Enrolment]) -> tuple[Key, QuerySet[Enrolment]]:
    """The one that is chosen, or else the first that finds the most, with the students whom it cannot find."""
    candidates = [key for key in lms.keys if key.name == chosen] or [key for key in lms.keys if not key.is_guess]
    missed = [(key, _missed_by(key, students)) for key in candidates]
    return min(missed, key=lambda pair: pair[1].count()) if len(missed) > 1 else missed[0]


def _missed_by(key: Key, students: QuerySet[Enrolment]) -> QuerySet[Enrolment]:
    columns = id_columns(key)
    missed = Q(*((name, "") for name in reversed(columns)))  # the last is the likeliest to settle it
    for column in columns.values():
        if unusable := _unusable(column, students):
            missed |= Q(In(Lower(column), unusable))
    return students.alias(**columns).filter(missed)


def _unusable(column: F | Expression, students: QuerySet[Enrolment]) -> list[str]:
    """The ids, in lower case, that are shared or could run as a formula, since ids go out unguarded."""
    ids = students.order_by().annotate(given=Lower(column)).values("given").annotate(holders=Count("pk"))
    doubtful = ids.alias(start=Min(Left("given", 1))).filter(Q(holders__gt=1) | Q(start__in=RISKY_STARTS))
    found = doubtful.values_list("given", "holders")
    return [given for given, holders in found if given and (holders > 1 or not HARMLESS_ID.fullmatch(given))]
