"""The names of teams. Letter case does not tell two apart."""

from collections.abc import Collection, Iterator
from itertools import count

from django.db.models import Q, Value
from django.db.models.functions import Length, Lower
from django.utils.translation import gettext as _

from fairmark.courses.models import Assignment


def teams_by_name(assignment: Assignment) -> dict[str, int]:
    return {name.casefold(): pk for name, pk in assignment.teams.exclude(name="").values_list("name", "pk")}


def free_names(assignment: Assignment, *, going: Collection[int] = (), wanted: Collection[str] = ()) -> Iterator[str]:
    """The third team is Team 3, unless that is taken or `wanted`. Teams that are `going` give up their names."""
    named = assignment.teams.exclude(name="").exclude(pk__in=going)
    start = named.count() + 1
    first, stem = _numbered(start), _numbered(start).partition(str(start))[0]
    # Earlier numbers are shorter or sort before it, so a large class's names need not be read.
    later = Q(length__gt=len(first)) | Q(length=len(first), lower__gte=Lower(Value(first)))
    rivals = named.alias(length=Length("name"), lower=Lower("name")).filter(later, name__istartswith=stem)
    taken = {name.casefold() for name in (*rivals.values_list("name", flat=True), *wanted)}
    yield from (name for name in map(_numbered, count(start)) if name.casefold() not in taken)


def _numbered(number: int) -> str:
    return _("Team %(number)s") % {"number": number}
