"""Students in several sections, which a class list writes as "001 and 002" or "001, 002, and 003"."""

import re

from django.db.models import Case, CharField, F, Q, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Concat, Replace, StrIndex
from django.db.models.lookups import Exact, GreaterThan

_JOINERS = (", and ", " and ", ", ")
_JOINER = "|".join(_JOINERS)
_SEVERAL = ", "  # no one section has this name
_FENCE = "\n"


def in_any_section(field: str, sections: list[str]) -> Q:
    """Matches the rows whose `field` is one of the sections, or lists one."""
    return Q((f"{field}__regex", f"(^|{_JOINER})({'|'.join(map(re.escape, sections))})($|{_JOINER})"))


def share_a_section(one: Combinable, other: Combinable) -> Q:
    """Matches where the two are the same, or one lists the other. No index can answer it.

    A part in common is not enough: "Media and Society 1" and "Media and Society 2" are two sections.
    """
    ours, theirs = _fenced(one), _fenced(other)
    return Q(Exact(one, other)) | Q(GreaterThan(StrIndex(ours, theirs), 0)) | Q(GreaterThan(StrIndex(theirs, ours), 0))


def section_key() -> Case:
    """What an enrolment is indexed by: its section, or one key for all who are in several."""
    return Case(When(_is_list(F("section")), then=Value(_SEVERAL)), default=F("section"), output_field=CharField())


def keys_near(section: str) -> tuple[str, ...]:
    """Everyone who shares a section with this has one of these keys."""
    return *re.split(_JOINER, section), _SEVERAL


def _is_list(section: Combinable) -> Q:
    return Q(*(GreaterThan(StrIndex(section, Value(joiner)), 0) for joiner in _JOINERS), _connector=Q.OR)


def _fenced(sections: Combinable) -> Concat:
    """With a fence at both ends of each section, so that 1 is not found in 10."""
    for joiner in _JOINERS:
        sections = Replace(sections, Value(joiner), Value(_FENCE), output_field=CharField())
    return Concat(Value(_FENCE), sections, Value(_FENCE), output_field=CharField())
